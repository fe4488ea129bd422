"""The types that pandas writes to Parquet and Arrow, and that Polars cannot show as they are."""

import json
import os
import re
from typing import Any

import numpy as np
import polars as pl

# A pandas Period is a count of these units since 1970.
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "T": "m", "s": "s", "S": "s"}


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
