"""A sheet's cells, each as text that loses nothing."""

from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from kentron.tables.cells import Cells, positional_names

# The parser writes a time or a duration as a moment at the start of the sheet's calendar.
_SPAN_OF_TIME = r"^(?:1899-12-31|190[04]-[0-9-]{5}) [0-9:.]+$"


def sheet_cells(book: fastexcel.ExcelReader, name: str) -> Cells:
    """The parser gives a column one type, so the sheet is loaded once for each type that its cells may have."""
    texts = _load(book, name, "string")
    lines = np.arange(texts.height) + 1
    if texts.is_empty():
        return Cells(texts, lines)
    if timed := [column.name for column in texts if _holds_times(column)]:
        spans = _load(book, name, "duration")
        texts = texts.with_columns(_as_clock_times(texts[column], spans[column]) for column in timed)
    columns = list(map(_exact, texts, _load(book, name, "float"), _load(book, name, "boolean")))
    return Cells(pl.DataFrame(text for text, _ in columns), lines, pl.DataFrame(stored for _, stored in columns))


def _load(
    book: fastexcel.ExcelReader, name: str, dtype: Literal["string", "float", "boolean", "duration"]
) -> pl.DataFrame:
    frame = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
    frame.columns = positional_names(frame.width)
    return frame


def _exact(text: pl.Series, floats: pl.Series, flags: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A column's text with every digit, and its true numbers. Only those and TRUE and FALSE read as booleans."""
    is_truth = flags.is_not_null() & text.is_in(["true", "false"])
    numbers = pl.select(pl.when(flags.is_not_null() & ~is_truth).then(floats)).to_series()
    exact = pl.coalesce(
        numbers.cast(pl.String).str.strip_suffix(".0"),
        pl.when(is_truth).then(pl.lit(text).str.to_uppercase()),
        text.str.replace(r"^([0-9-]{10}) 00:00:00$", "${1}"),
    )
    return pl.select(exact).to_series(), numbers


def _holds_times(text: pl.Series) -> bool:
    """At midnight, a moment of 1900 is more likely a date."""
    moments = text.filter(text.str.contains(_SPAN_OF_TIME))
    return (moments.str.starts_with("1899") | ~moments.str.ends_with(" 00:00:00")).any()


def _as_clock_times(text: pl.Series, spans: pl.Series) -> pl.Series:
    """Such as 08:30:00, or 26:05:00 for more than a day."""
    hours = pl.lit(spans).dt.total_hours().cast(pl.String).str.zfill(2)
    clock = hours + pl.lit(text).str.slice(len("1899-12-31 00"))
    is_time = text.str.contains(_SPAN_OF_TIME) & spans.is_not_null()
    return pl.select(pl.when(is_time).then(clock).otherwise(text).alias(text.name)).to_series()
