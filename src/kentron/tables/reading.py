"""From any source to a Table."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from kentron.tables.options import ReadOptions
from kentron.tables.table import Column, Original, Table


def read_table(source: Any, options: ReadOptions | None = None, expected: Sequence[str] = ()) -> Table:
    """Read a path, "-" for standard input, a pandas, Polars or Arrow table, an array or a nested list.

    `expected` names the columns of numbers that a saved model needs.
    """
    name, first = "the table", 1
    if isinstance(source, str | Path):
        name, first = Path(source).name, 2
        data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
        cells = pl.read_csv(io.BytesIO(data), null_values=["NA"], infer_schema_length=None)
    elif isinstance(source, np.ndarray | list):
        values = np.asarray(source, dtype=float).reshape(len(source), -1)
        cells = pl.from_numpy(values, [f"column {i + 1}" for i in range(values.shape[1])], orient="row")
    else:
        cells = nw.from_native(source, eager_only=True).to_polars()
    columns = tuple(
        Column(s.name, "number", s.cast(pl.Float64).to_numpy(), pl.Series([], dtype=pl.String))
        if s.dtype.is_numeric() or s.null_count() == len(s)
        else Column(s.name, "text", np.full(len(s), np.nan), s.cast(pl.String))
        for s in cells
    )
    rows = np.arange(cells.height)
    return Table(name, columns, rows + first, (), lambda: Original(cells, rows))
