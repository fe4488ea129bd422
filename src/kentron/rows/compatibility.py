"""The one table of what does not combine. A pair of traits that is not in it works."""

from enum import StrEnum
from functools import cache
from itertools import product

from kentron.errors import InputError


class Trait(StrEnum):
    """A storage, an objective or a method, by the words that a message has for it."""

    SPARSE = "sparse input"
    DASK = "Dask input"
    BLOCKS = "a large memory-mapped array"  # Or any other rows that are read a block at a time.
    CUDA = "the device cuda"
    COSINE = "cosine distance"
    BLANKS = "blanks (missing='ignore')"
    SIZES = "size limits (size_min, size_max)"
    HARTIGAN = "Hartigan's algorithm"
    ONE_COLUMN = "the optimum of one column"
    SWAPS_ALONE = "the swap search as the only start"
    NEAR_SEARCH = "the search among near centers"
    PARTIAL_FIT = "partial_fit"
    MINI_BATCH = "MiniBatchKMeans"
    MINI_BATCH_FIT = "MiniBatchKMeans.fit"


Traits = frozenset[Trait]

_PLURALS = Trait.BLANKS, Trait.SIZES
_IN_MEMORY = ": they need dense rows in memory."
_OBJECTIVES = [Trait.SIZES, Trait.COSINE, Trait.BLANKS]

# No trait of the first list combines with any of the second. The first line that applies ends the message.
_CONFLICTS = [
    ([Trait.COSINE], [Trait.BLANKS], ". Fill them in or drop their rows."),
    ([Trait.BLANKS, Trait.SIZES, Trait.SPARSE, Trait.DASK], [Trait.CUDA], ". Use the device cpu."),
    ([Trait.BLANKS, Trait.SIZES], [Trait.SPARSE], f"{_IN_MEMORY} Pass X.toarray()."),
    ([Trait.BLANKS, Trait.SIZES], [Trait.DASK], f"{_IN_MEMORY} Pass X.compute()."),
    ([Trait.BLANKS, Trait.SIZES], [Trait.BLOCKS], f"{_IN_MEMORY} Pass numpy.asarray(X) if there is room."),
    ([Trait.HARTIGAN], [Trait.CUDA, *_OBJECTIVES], ". Use the algorithm auto or lloyd."),
    ([Trait.SIZES], [Trait.PARTIAL_FIT], ": they need all rows at once. Use fit."),
    ([Trait.MINI_BATCH], [Trait.CUDA], ". Use KMeans, or copy X to the host."),
    ([Trait.MINI_BATCH_FIT], [Trait.DASK], ": it draws random rows, which Dask cannot serve fast. Use KMeans."),
    # No caller can ask for these three. The search's plan goes another way instead.
    ([Trait.ONE_COLUMN], _OBJECTIVES, "."),
    ([Trait.SWAPS_ALONE], [Trait.SIZES], "."),
    ([Trait.NEAR_SEARCH], [Trait.SPARSE, Trait.CUDA, Trait.BLANKS, Trait.SIZES], "."),
]


def combines(trait: Trait, others: Traits) -> bool:
    return _conflict(others | {trait}) is None


def refuse_conflicts(traits: Traits) -> None:
    if message := _conflict(traits):
        raise InputError(message)


@cache
def _conflict(traits: Traits) -> str | None:
    for these, those, ending in _CONFLICTS:
        for this, that in product(these, those):
            if {this, that} <= traits:
                verb = "do" if this in _PLURALS else "does"
                return f"{this[0].upper()}{this[1:]} {verb} not combine with {that}{ending}"
    return None
