"""What every format hands over: a header, and the cells below it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from kentron.arrays import Counts


@dataclass(frozen=True, eq=False)
class Cells:
    """A batch of rows. A column is of strings, or of the type that the source stores."""

    frame: pl.DataFrame
    lines: Counts
    stored: pl.DataFrame | None = None
    """Where a column mixes numbers with text, as in a sheet: the cells stored as numbers, under the column's name."""

    def take(self, rows: Counts) -> "Cells":
        if len(rows) == len(self.lines):
            return self
        stored = None if self.stored is None else self.stored[rows]
        return replace(self, frame=self.frame[rows], lines=self.lines[rows], stored=stored)

    def stored_numbers(self, column: str) -> pl.Series | None:
        return None if self.stored is None else self.stored.get_column(column, default=None)


@dataclass(frozen=True, eq=False)
class Body:
    """A source, parsed but not yet understood."""

    source: str
    header: tuple[str, ...]
    """A cell for each column, as it was written: "" for none."""
    cells: Cells
    notes: tuple[str, ...] = ()
    laid_out: bool = False
    """A text file or a sheet, where people put blank rows and remarks among the rows."""
    first_data_line: int = 0
    """The rows above this line hold units."""
    separator: str | None = None
    byte_order_mark: bool = False
    """Whether CSV written from this source needs one, to open rightly in the program that wrote the source."""
    n_index_columns: int = 0
    verbatim: Callable[[], Cells] | None = None
    """Gives the cells as they were written, where `cells` took a short cut."""


def positional_names(n_columns: int) -> list[str]:
    return [f"column {position + 1}" for position in range(n_columns)]
