"""Which data sets a page offers, and how much of a user's table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral

from kentron.errors import InputError
from kentron.explorer.dataset import MOST_CENTERS, MOST_SHOWN_COLUMNS, Dataset, own_dataset
from kentron.explorer.examples import all_examples, named_example
from kentron.grouping import Prepared

MOST_SERVED_ROWS = 50_000
MOST_RECORDED_ROWS = 3_000


@dataclass(frozen=True)
class Lesson:
    """The data sets on offer. The page opens on the first, with k centers."""

    datasets: Sequence[Dataset]
    k: int


def lesson_for(prepared: Prepared | None, example: str | None, k: int | None, offline: bool) -> Lesson:
    if k is not None and not (isinstance(k, Integral) and 2 <= k <= MOST_CENTERS):
        raise InputError(f"The explorer cannot open with k = {k!r}. Give a k from 2 to {MOST_CENTERS}.")
    named = []
    if prepared is not None:
        named = [_own_part(prepared, offline)]
    elif example is not None:
        named = [named_example(example)]
    # Recordings take room, so a file holds only what was named. A server can offer the rest for nothing.
    datasets = named if named and offline else named + [other for other in all_examples() if other not in named]
    return Lesson(datasets, datasets[0].k if k is None else int(k))


def _own_part(prepared: Prepared, offline: bool) -> Dataset:
    own = own_dataset(prepared, MOST_RECORDED_ROWS if offline else MOST_SERVED_ROWS)
    own.complete_rows(own.first_columns)  # Refuses now what the page could not open on.
    if not offline or len(own.columns) <= MOST_SHOWN_COLUMNS:
        return own
    note = "The page holds the first three columns of measurements (--columns chooses others)."
    first = slice(MOST_SHOWN_COLUMNS)
    return replace(own, columns=own.columns[first], values=own.values[:, first], notes=(*own.notes, note))
