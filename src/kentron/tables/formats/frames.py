"""Tables whose columns already have types: DataFrames, Arrow tables, arrays and lists."""

import json
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body, Cells, positional_names
from kentron.tables.forking import check_polars_runs

# A pandas Period is a count of these units since 1970.
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "T": "m", "s": "s", "S": "s"}


def read_object(source: str, table: Any) -> Body:
    if isinstance(table, pl.LazyFrame):
        check_polars_runs()
        table = table.collect()
    if isinstance(table, pl.Series) or nw.dependencies.is_pandas_series(table):
        table = table.to_frame("" if table.name is None else table.name)
    if nw.dependencies.is_pandas_dataframe(table):
        return _from_pandas(source, table)
    if isinstance(table, Mapping):
        return from_columns(source, [str(name) for name in table], list(map(_column, table.values())))
    if isinstance(table, Sequence) and table and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        return read_object(source, {name: [row.get(name) for row in table] for name in names})
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        if not isinstance(table, pl.DataFrame):
            check_polars_runs()
            accept_offset_zones(str(getattr(table, "schema", "")))
        return from_columns(source, frame.columns, frame.to_polars().get_columns())
    return _from_array(source, table)


def _from_pandas(source: str, frame: Any) -> Body:
    """Column by column, which needs no PyArrow and copes with mixed objects and repeated names."""
    limits.check_width(source, frame.shape[1])
    index = frame.index
    counts_rows = index.names == [None] and index.dtype.kind in "iu"
    levels = [] if counts_rows else [index.get_level_values(level) for level in range(index.nlevels)]
    columns = [*levels, *(column for _, column in frame.items())]
    header = [_pandas_name(column.name) for column in columns]
    return from_columns(source, header, [_pandas_values(column) for column in columns], len(levels))


def _pandas_name(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(str(part) for part in parts if part is not None).strip()


def _pandas_values(column: Any) -> np.ndarray | pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy()
    values = np.array(column.astype(object))
    values[np.asarray(column.isna())] = None
    if column.dtype.name != "category":
        return values
    order = list(dict.fromkeys(map(str, column.dtype.categories.astype(object))))
    return _objects(values)[0].cast(pl.Enum(order) if column.dtype.ordered else pl.Categorical)


def _from_array(source: str, table: Any) -> Body:
    if isinstance(table, Sequence) and not isinstance(table, str | bytes):
        # An array within a list would lose its mask, and its dates would turn into counts of nanoseconds.
        array = np.array([list(row) if _is_more_than_numbers(row) else row for row in table], object)
    else:
        array = table if np.ma.isMaskedArray(table) else np.asarray(table)
    if array.ndim == 1 and array.dtype.names:
        return from_columns(source, array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim == 0:
        raise InputError(f"A {type(table).__name__} is not a table. Give a path, a DataFrame or an array.")
    if array.ndim > 2:
        raise InputError(f"{source} has {array.ndim} dimensions. Reshape it to a row for each item.")
    if (
        array.ndim == 1
        and array.dtype == object
        and any(isinstance(row, list | tuple) or np.ndim(row) for row in array)
    ):
        raise InputError(f"The rows of {source} differ in length. Fill the gaps with None.")
    array = array[:, None] if array.ndim == 1 else array
    limits.check_width(source, array.shape[1])
    return from_columns(source, [""] * array.shape[1], list(array.T))


def _is_more_than_numbers(row: object) -> bool:
    return isinstance(row, np.ndarray) and row.ndim > 0 and (np.ma.is_masked(row) or row.dtype.kind in "Mm")


def _column(values: Any) -> np.ndarray | pl.Series:
    if isinstance(values, np.ndarray | pl.Series):
        return values
    if nw.dependencies.is_pandas_series(values) or nw.dependencies.is_pandas_index(values):
        return _pandas_values(values)
    return np.asarray(values) if hasattr(values, "__array__") else np.array(values, object)


def from_columns(
    source: str, header: Sequence[str], columns: Sequence[np.ndarray | pl.Series], n_index_columns: int = 0
) -> Body:
    limits.check_width(source, len(columns))
    if any(len(column.shape) != 1 or column.shape != columns[0].shape for column in columns):
        raise InputError(f"The columns of {source} differ in shape. Give each a single value for every row.")
    series, stored = {}, {}
    for name, column in zip(positional_names(len(columns)), columns, strict=True):
        series[name], mixed_in = (plain(column), None) if isinstance(column, pl.Series) else _series(source, column)
        if mixed_in is not None:
            stored[name] = mixed_in
    if not all(column.dtype.is_numeric() for column in series.values()):
        check_polars_runs()
    frame = pl.DataFrame(series)
    cells = Cells(frame, np.arange(frame.height) + 1, pl.DataFrame(stored) if stored else None)
    return Body(source, tuple(header), cells, n_index_columns=n_index_columns)


def _series(source: str, values: np.ndarray) -> tuple[pl.Series, pl.Series | None]:
    if isinstance(values, np.ma.MaskedArray):
        rows = np.flatnonzero(np.ma.getmaskarray(values))
        series, stored = _series(source, values.data)
        return series.clone().scatter(rows, None), stored if stored is None else stored.scatter(rows, None)
    kind = values.dtype.kind
    if kind == "c":
        raise InputError(f"{source} holds complex numbers. Give their real and imaginary parts a column each.")
    if kind in "Mm":
        return pl.Series(values.astype(f"{kind}8[us]")), None
    if kind == "f" and values.dtype != np.float32:
        return pl.Series(values.astype(np.float64, copy=False)), None
    if kind in "biuf":
        return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False)), None
    return _objects(values.astype(object, copy=False), typed=True)


def _objects(values: np.ndarray, typed: bool = False) -> tuple[pl.Series, pl.Series | None]:
    """Python objects as strings, and the true numbers among them. With `typed`, numbers alone stay numbers."""
    items: list[Any] = [None if item is np.ma.masked else item for item in values.tolist()]
    # NumPy would print a vector rounded, and a long one in part.
    items = [item.tolist() if isinstance(item, np.ndarray) else item for item in items]
    types = set(map(type, items)) - {type(None)}
    if typed and types in ({np.datetime64}, {np.timedelta64}):
        kind = np.dtype(types.pop()).kind  # In one cast, older NumPy turns a missing duration into a number.
        return pl.Series(np.array(items, f"{kind}8").astype(f"{kind}8[us]")), None
    # NumPy counts its durations among the integers.
    numeric = {t for t in types if issubclass(t, numbers.Number) and not issubclass(t, bool | complex | np.timedelta64)}
    if typed and types == {int} and all(abs(item) < 2**63 for item in items if item is not None):
        return pl.Series(items, dtype=pl.Int64), None
    stored = pl.Series([float(i) if type(i) in numeric else None for i in items], dtype=pl.Float64) if numeric else None
    if typed and stored is not None and numeric == types:
        return stored, None
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String), stored


def accept_offset_zones(schema: str) -> None:
    """Polars panics on a zone such as +05:30 unless it is told not to. `schema` is any description of the columns."""
    if re.search("[-+][0-9]{2}:[0-9]{2}", schema):
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def plain(series: pl.Series) -> pl.Series:
    """A column with such a zone in UTC, periods as text, and any other extension type as it is stored."""
    dtype: Any = series.dtype
    if isinstance(dtype, pl.Datetime) and (dtype.time_zone or "").startswith(("+", "-")):
        return series.dt.convert_time_zone("UTC")
    if not hasattr(dtype, "ext_name"):
        return series
    stored = series.ext.storage()
    return _periods(stored, json.loads(dtype.ext_metadata())["freq"]) if dtype.ext_name() == "pandas.period" else stored


def _periods(counts: pl.Series, frequency: str) -> pl.Series:
    """A year gives its first day, and the others a text such as 2024-03, 2024Q1 or, for the rarest, W-SUN #2827."""
    unit = frequency.lstrip("0123456789").partition("-")[0]
    if unit == "Q":
        return (counts // 4 + 1970).cast(pl.String) + "Q" + (counts % 4 + 1).cast(pl.String)
    if unit not in _PERIOD_UNITS:
        return f"{frequency} #" + counts.cast(pl.String)
    moments = counts.fill_null(0).to_numpy().astype(f"M8[{_PERIOD_UNITS[unit]}]")
    shown = np.datetime_as_string(moments.astype("M8[D]") if _PERIOD_UNITS[unit] == "Y" else moments)
    return pl.Series(shown).set(counts.is_null(), None)
