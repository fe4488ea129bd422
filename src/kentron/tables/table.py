"""A table as the layers above see it: typed columns, and where each row came from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from kentron.arrays import Counts, Floats
from kentron.tables.cells import Body
from kentron.tables.forking import check_polars_runs
from kentron.tables.large_files.parts import Parts, Result

ColumnKind = Literal["number", "text", "date"]


class Stray(NamedTuple):
    """A cell that is no number, in a column of numbers. `row` is its line in the source."""

    row: int
    value: str


@dataclass(frozen=True, eq=False)
class Column:
    """One column, with a value for each of the table's rows."""

    name: str
    """Unique in the table, and never empty."""
    kind: ColumnKind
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
    hidden: bool = False
    """In its sheet."""
    leading_zeros: bool = False
    """Whole numbers written as "007": the mark of a code."""
    categorical: bool = False
    """The source's own type says that the values are categories."""
    order: tuple[str, ...] = ()
    """The values from the lowest to the highest, where the source's own type ranks them."""
    unit: str | None = None
    """The currency or unit that stood in the cells. 12% is read as 12."""
    decimal: str = "."
    """The decimal mark with which `parse_numbers` reads more cells of this column."""
    blank_code: float | None = None
    """A number such as -999 that was read as a blank."""

    def labels(self) -> pl.Series:
        """Each value as a string for people to read, in a column of any kind, with null for blanks."""
        check_polars_runs()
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
    row_notes: tuple[str, ...]
    column_notes: tuple[str, ...]
    body: Body = field(repr=False)
    """The source's header and all rows below it, totals and remarks too, for `write_table`."""
    keeps_999: bool
    """Whether the user said that -999 and its kin are numbers here."""
    parts: Parts | None = field(default=None, repr=False)
    """Where the rows here are only a sample of a large file: the way to all of them."""
    places: Counts | None = field(default=None, repr=False)
    """In the first sample of such a file, each row's place among all rows."""

    @property
    def notes(self) -> tuple[str, ...]:
        """Each guess as a sentence, with the flag that overrides it."""
        return self.row_notes + self.column_notes

    @property
    def n_all_rows(self) -> int:
        return self.parts.n_rows if self.parts else self.n_rows

    def column(self, name: str) -> Column:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def fold(self, stage: str, task: Callable[["Table"], Result], merge: Callable[[Result, Result], Result]) -> Result:
        """A task's result for all rows: of this table, or merged over the parts that it is a sample of."""
        return self.parts.passes.fold(stage, self.parts.loaders, task, merge) if self.parts else task(self)

    def stream(self, stage: str, task: Callable[["Table"], Result], receive: Callable[[Result], object]) -> None:
        """The same for results that are too large to merge."""
        if self.parts:
            self.parts.passes.stream(stage, self.parts.loaders, task, receive)
        else:
            receive(task(self))

    def per_source_row(self, values: np.ndarray, filler: float) -> np.ndarray:
        """From a value for each item, one for each row below the header, totals and remarks too, as in `--out`."""
        if self.n_rows == self.body.n_rows:
            return values
        check_polars_runs()
        lines = (self.body.verbatim() if self.body.verbatim else self.body.cells).lines
        spread = np.full(len(lines), filler, values.dtype)
        spread[np.searchsorted(lines, self.lines)] = values
        return spread

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)
