"""The columns to write: the source's own, and the added ones lined up with them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from kentron.tables.cells import Cells, narrowed
from kentron.tables.reading import unique_names
from kentron.tables.table import Column, Table
from kentron.tables.typing.numbers import parse_numbers, units_of
from kentron.tables.typing.spellings import tidy

Added = Mapping[str, ArrayLike | pl.Series]


@dataclass(frozen=True, eq=False)
class OutputColumn:
    """A column to write."""

    cells: pl.Series
    numbers: pl.Series | None = None
    """The values of those cells that are numbers written as text, for the formats that have types."""


def output_columns(table: Table, added: Added, typed: bool) -> list[OutputColumn]:
    cells = table.body.verbatim() if table.body.verbatim else table.body.cells
    columns = {column.name: column for column in table.columns}
    own = [
        OutputColumn(series, _numbers(cells, series, columns.get(name)) if typed else None)
        for name, series in zip(unique_names(table.body.header), cells.frame, strict=True)
    ]
    return own + [OutputColumn(spread(values, table, cells)) for values in added.values()]


def _numbers(cells: Cells, series: pl.Series, column: Column | None) -> pl.Series | None:
    """Numbers become numbers wherever that loses nothing: 007, $5 and a 17-digit identifier stay text."""
    stored = cells.stored_numbers(series.name)
    if stored is not None or series.dtype != pl.String or column is None or column.kind != "number":
        return stored
    text = tidy(series)
    if column.leading_zeros or (column.problem and not column.strays) or text.str.contains("^-?[0-9]{16,}$").any():
        return None
    values = parse_numbers(text, column.decimal)
    if column.unit:
        values[(units_of(text) != "").fill_null(False).to_numpy()] = np.nan
    return pl.Series(values, nan_to_null=True)


def spread(values: ArrayLike | pl.Series, table: Table, cells: Cells) -> pl.Series:
    """Place a value for each of the table's rows among all the source's rows."""
    items: Any = values.tolist() if isinstance(values, np.ndarray) and values.dtype == object else values
    series = narrowed(pl.Series("", items, strict=False))
    if len(series) != table.n_rows:
        raise ValueError(f"An added column has {len(series)} values for {table.n_rows} rows.")
    if len(series) == len(cells.lines):
        return series
    picks = np.full(len(cells.lines), len(series))
    picks[np.searchsorted(cells.lines, table.lines)] = np.arange(len(series))
    return series.extend_constant(None, 1).gather(picks)
