"""Which data sets a page offers, and where it opens."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from numpy.typing import ArrayLike

from kentron.errors import InputError
from kentron.explorer.dataset import MOST_CENTERS, Dataset, own_dataset
from kentron.explorer.examples import all_examples, named_example
from kentron.explorer.scene import Choice, Scene, scale_for
from kentron.explorer.starts import Start, first_start
from kentron.grouping import Prepared

MOST_SERVED_ROWS = 50_000
MOST_RECORDED_ROWS = 3_000


@dataclass(frozen=True)
class Lesson:
    """The data sets on offer. The page opens on the first, in these units and with this start."""

    datasets: Sequence[Dataset]
    scale: str
    start: Start
    k: int | None
    """Where it is given, it holds for every data set."""


def lesson_for(
    prepared: Prepared | None,
    example: str | None,
    k: int | None,
    offline: bool,
    start: ArrayLike | None = None,
    seed: int | None = None,
    scale: str | None = None,
) -> Lesson:
    if k is not None and not (isinstance(k, Integral) and 2 <= k <= MOST_CENTERS):
        raise InputError(f"The explorer cannot open with k = {k!r}. Give a k from 2 to {MOST_CENTERS}.")
    named = []
    if prepared is not None:
        named = [own_dataset(prepared, MOST_RECORDED_ROWS if offline else MOST_SERVED_ROWS)]
    elif example is not None:
        named = [named_example(example)]
    # Recordings take room, so a file holds only what was named. A server can offer the rest for nothing.
    datasets = named if named and offline else named + [other for other in all_examples() if other not in named]
    first = datasets[0]
    opening = first_start(first, first.first_columns, k, start, seed)
    most_k = Scene(Choice(first, first.first_columns, "raw")).most_k
    if opening.kind == "placed" and not 2 <= opening.k <= most_k:
        raise InputError(
            f"The explorer cannot open {first.title} with k = {opening.k}, as --start asks. "
            f"Give 2 to {MOST_CENTERS} centers, and no more than there are different points."
        )
    return Lesson(datasets, scale_for(scale), opening, k and int(k))
