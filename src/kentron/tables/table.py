"""A table as the layers above see it: typed columns, and where each row came from."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import polars as pl

from kentron.arrays import Counts, Floats
from kentron.tables.cells import Body

Kind = Literal["number", "text", "date"]


class Stray(NamedTuple):
    """A cell that is no number, in a column of numbers. `row` is its line in the source."""

    row: int
    value: str


@dataclass(frozen=True, eq=False)
class Column:
    """One column, with a value for each of the table's rows."""

    name: str
    """Unique in the table, and never empty."""
    kind: Kind
    values: Floats
    """The numbers, finite, with NaN for blanks and strays. All NaN in a text or date column."""
    text: pl.Series
    """Each value as a string, trimmed, with null for blanks. Use `labels()`: a column of numbers may not keep it."""
    strays: tuple[Stray, ...] = ()
    """The first few cells that are no numbers, in a column that mostly holds numbers."""
    problem: str | None = None
    """Why `values` must not be used (strays, an ambiguous format), as the whole message for an InputError."""
    named: bool = True
    """False where the source gave no name, and `name` is made up from the position."""
    is_index: bool = False
    """A pandas index, or an unnamed first column as R and pandas write their row names."""
    leading_zeros: bool = False
    """Whole numbers written as "007": the mark of a code."""
    categorical: bool = False
    """The source's own type says that the values are categories."""
    unit: str | None = None
    """The currency or unit that stood in the cells. 12% is read as 12."""
    decimal: str = "."
    """The decimal mark with which `parse_numbers` reads more cells of this column."""

    def labels(self) -> pl.Series:
        """Each value as a string for people to read, in a column of any kind, with null for blanks."""
        if len(self.text) == len(self.values):
            return self.text
        return pl.Series(self.name, self.values).fill_nan(None).cast(pl.String).str.strip_suffix(".0")


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of measurements in a source."""

    source: str
    """What to call the source in a message: a file's name, "standard input" or "the table"."""
    columns: tuple[Column, ...]
    lines: Counts
    """Each row's line in a text file, row in a sheet, or position from 1 in anything else."""
    notes: tuple[str, ...]
    """Each guess as a sentence, with the flag that overrides it."""
    body: Body = field(repr=False)
    """The source's header and all rows below it, totals and remarks too, for `write_table`."""

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)
