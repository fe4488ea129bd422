"""What the explorer can show: a table of numbers, and how to introduce it."""

from dataclasses import dataclass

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

    @property
    def first_columns(self) -> tuple[int, ...]:
        return tuple(range(min(len(self.columns), MOST_SHOWN_COLUMNS)))

    def complete_rows(self, columns: tuple[int, ...]) -> Counts:
        """The rows that can be drawn in these columns, as they have no blank there."""
        rows = np.flatnonzero(~np.isnan(self.values[:, columns]).any(axis=1))
        if len(rows) < 2:
            names = quoted([self.columns[column] for column in columns])
            raise InputError(
                f"Fewer than two rows of {self.title} have a value in all of {names}. Choose other columns."
            )
        return rows


def own_dataset(prepared: Prepared, most_rows: int) -> Dataset:
    """A user's table in its own units, or a random sample of it that says so."""
    columns, total = prepared.preparation.names, len(prepared.batch.used)
    about = f"{counted(total, 'row')} with {counted(len(columns), 'column')} of measurements."
    kept = np.arange(total)
    if total > most_rows:
        kept = np.sort(np.random.default_rng(0).choice(total, most_rows, replace=False))
        about += f" The page draws and clusters a random sample of {most_rows:,} rows."
    values = np.column_stack([column[kept] for column in prepared.measurements])
    # The page leaves out the rows that it cannot draw and says so itself, so the notes on blanks do not hold for it.
    untrue = notes_on_blanks(prepared.batch.n_rows_with_blanks, 0, "missing")
    notes = tuple(note for note in prepared.notes if note not in untrue)
    return Dataset(OWN_KEY, prepared.table.source, about, columns, values, names=prepared.names_of(kept), notes=notes)
