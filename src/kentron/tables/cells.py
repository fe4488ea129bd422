"""What every format hands over: a header, and the cells below it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from kentron.arrays import Counts
from kentron.tables.layout import Layout


@dataclass(frozen=True, eq=False)
class Cells:
    """A batch of rows. A column is of strings, or of the type that the source stores."""

    frame: pl.DataFrame
    lines: Counts
    stored: pl.DataFrame | None = None
    """Where a column mixes numbers with text, as in a sheet: the cells stored as numbers, under the column's name."""
    misfits: Mapping[int, list[str]] = field(default_factory=dict)
    """By line, the cells of the rows that have too many or too few. In the frame, such a row is one text."""

    def take(self, rows: Counts) -> "Cells":
        if len(rows) == len(self.lines):
            return self
        stored = None if self.stored is None else self.stored[rows]
        return replace(self, frame=self.frame[rows], lines=self.lines[rows], stored=stored)

    @staticmethod
    def joined(batches: Sequence["Cells"]) -> "Cells":
        """Batches of a file, one below the other. A column whose types differ gets one that holds them all."""
        frame = pl.concat([batch.frame for batch in batches], how="vertical_relaxed", rechunk=True)
        return Cells(frame, np.concatenate([batch.lines for batch in batches]))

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
    layout: Layout | None = None
    separator: str | None = None
    byte_order_mark: bool = False
    """Whether CSV written from this source needs one, to open rightly in the program that wrote the source."""
    n_index_columns: int = 0
    verbatim: Callable[[], Cells] | None = None
    """Gives the cells as they were written, where `cells` took a short cut."""
    whole_lines: Callable[[], pl.Series | None] | None = None
    """Gives each row's line as it was written, if all of them can take more cells at their end."""
    is_part: bool = False
    is_continued: bool = False
    """A part of a text file, with more rows to come after it."""
    hidden_lines: frozenset[int] = frozenset()
    hidden_columns: frozenset[int] = frozenset()

    @property
    def laid_out(self) -> bool:
        """A text file or a sheet, where people put blank rows and remarks among the rows."""
        return self.layout is not None

    @property
    def n_rows(self) -> int:
        return len(self.cells.lines)

    def after(self, rows_before: int) -> "Body":
        """The same rows, numbered as a part of a longer table."""
        return replace(self, cells=replace(self.cells, lines=self.cells.lines + rows_before))


def positional_names(n_columns: int) -> list[str]:
    return [f"column {position + 1}" for position in range(n_columns)]


def as_strings(series: pl.Series) -> pl.Series:
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.Series(series.name, [None if item is None else str(item) for item in series.to_list()], pl.String)
    return series.cast(pl.String)


def narrowed(series: pl.Series) -> pl.Series:
    """Floats that are all whole as integers, and NaN as null."""
    if not series.dtype.is_float():
        return series
    series = series.fill_nan(None)
    return series.cast(pl.Int64) if ((series % 1 == 0) & (series.abs() < 2**53)).all() else series
