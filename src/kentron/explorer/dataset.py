"""What the explorer can show: a table of numbers, and how to introduce it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.errors import InputError
from kentron.grouping import Prepared
from kentron.grouping.columns.blanks import notes_on_blanks
from kentron.text import counted, quoted

OWN_KEY = "own"
MOST_CENTERS = 8
MOST_SHOWN_COLUMNS = 3


@dataclass(frozen=True, eq=False)
class Dataset:
    key: str
    title: str
    about: str
    columns: tuple[str, ...]
    values: Floats
    """With NaN for blanks."""
    k: int = 3
    names: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    """What was guessed about a user's table."""
    preset: Floats | None = None
    """Starting centers that make the example's point, for its own k."""
    resets_to_preset: bool = False
    asked_row: int = 0
    """The row whose nearest center the page asks for."""

    @property
    def is_own(self) -> bool:
        return self.key == OWN_KEY

    @cached_property
    def first_columns(self) -> tuple[int, ...]:
        """The earliest columns that can be drawn together: three, or as many as there are."""
        widest: tuple[int, ...] = ()
        for first in range(len(self.columns)):
            columns: tuple[int, ...] = ()
            for column in range(first, len(self.columns)):
                columns += (column,) if self.can_draw((*columns, column)) else ()
                if len(columns) == MOST_SHOWN_COLUMNS:
                    return columns
            widest = max(widest, columns, key=len)
        return widest or (0,)

    def can_draw(self, columns: tuple[int, ...]) -> bool:
        return len(self._rows_without_blanks(columns)) > 1

    def complete_rows(self, columns: tuple[int, ...]) -> Counts:
        """The rows that are points in these columns, as they have no blank there."""
        if not self.can_draw(columns):
            names = quoted([self.columns[column] for column in columns])
            raise InputError(
                f"Fewer than two rows of {self.title} have a value in all of {names}. Choose other columns."
            )
        return self._rows_without_blanks(columns)

    def _rows_without_blanks(self, columns: tuple[int, ...]) -> Counts:
        return np.flatnonzero(~np.isnan(self.values[:, columns]).any(axis=1))


def own_dataset(prepared: Prepared, most_rows: int) -> Dataset:
    """A user's table in its own units, or a random sample of it that says so."""
    columns, total = prepared.preparation.names, len(prepared.batch.used)
    about = f"{counted(total, 'row')} with {counted(len(columns), 'column')} of measurements."
    kept = np.arange(total)
    if total > most_rows:
        kept = np.sort(np.random.default_rng(0).choice(total, most_rows, replace=False))
        about += f" The page draws and clusters a random sample of {most_rows:,} rows."
    values = np.column_stack([column[kept] for column in prepared.measurements])
    # A scene leaves out the rows with blanks and counts them itself, so the notes on blanks do not hold for it.
    untrue = notes_on_blanks(prepared.batch.n_rows_with_blanks, 0, "missing")
    notes = tuple(note for note in prepared.notes if note not in untrue)
    return Dataset(OWN_KEY, prepared.table.source, about, columns, values, names=prepared.names_of(kept), notes=notes)
