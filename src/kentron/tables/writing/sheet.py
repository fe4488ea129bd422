"""Writing xlsx, with a type for each cell and never a formula."""

import os
import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from kentron.errors import InputError
from kentron.tables.cells import Body, as_strings
from kentron.tables.writing.columns import OutputColumn

_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767
_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", timedelta: "[hh]:mm:ss"}


def check_sheet(path: str | os.PathLike[str], frame: pl.DataFrame) -> None:
    too_long = any((column.str.len_chars() > _CHARACTERS).any() for column in frame.select(pl.col(pl.String)))
    if frame.height >= _ROWS or frame.width > _COLUMNS or too_long:
        raise InputError(
            f"{path} cannot hold this table: a sheet has at most {_ROWS:,} rows, {_COLUMNS:,} columns "
            f"and {_CHARACTERS:,} characters a cell. Write .csv or .parquet."
        )


def write_sheet(titles: list[str], columns: list[OutputColumn], body: Body, path: Path) -> None:
    """What the source hides stays hidden."""
    import xlsxwriter

    options = {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True}
    try:
        # After a failure, XlsxWriter leaves its temporary files behind.
        with (
            TemporaryDirectory(prefix=".", dir=path.parent) as folder,
            xlsxwriter.Workbook(path, options | {"tmpdir": folder}) as book,
        ):
            _fill(book, titles, zip(*map(_typed_values, columns), strict=True), body)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


def _fill(book: Any, titles: list[str], rows: Iterator[tuple[object, ...]], body: Body) -> None:
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    formats = {kind: book.add_format({"num_format": form}) for kind, form in _FORMATS.items()}
    sheet.freeze_panes(1, 0)
    for at, title in enumerate(titles):
        sheet.set_column(at, at, min(max(len(title) + 2, 12), 40), None, {"hidden": at in body.hidden_columns})
        sheet.write_string(0, at, _not_markup(title), bold)
    for row, values in enumerate(rows, 1):
        if body.hidden_lines and body.cells.lines[row - 1] in body.hidden_lines:
            sheet.set_row(row, None, None, {"hidden": True})
        for at, value in enumerate(values):
            if isinstance(value, str):
                sheet.write_string(row, at, _not_markup(value))
            elif value is not None:
                sheet.write(row, at, value, formats.get(type(value)))


def _not_markup(text: str) -> str:
    """XlsxWriter copies a string of the form <r>...</r> into the sheet as XML."""
    return text + " " if re.fullmatch("(?s)<r>.*</r>", text) else text


def _typed_values(column: OutputColumn) -> list[object]:
    cells = column.cells.fill_nan(None) if column.cells.dtype.is_float() else column.cells
    long_integers = cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= 1e15).any()
    if (cells.dtype.is_numeric() or cells.dtype == pl.Boolean) and not long_integers:
        return cells.to_list()
    text = as_strings(cells)
    values = text.to_list()
    for typed in [*_readings(text), *([] if column.numbers is None else [column.numbers])]:
        for row, value in zip(typed.is_not_null().arg_true(), typed.drop_nulls().to_list(), strict=True):
            values[row] = value
    return values


def _readings(text: pl.Series) -> Iterator[pl.Series]:
    """The cells that are dates, moments, times, and TRUE or FALSE, each with null for the other cells."""
    # A sheet has no dates before 1900, no time zones, and nothing finer than milliseconds.
    iso = text.str.extract(r"^((?:19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}(?: [0-9:]{8}(?:\.[0-9]{3})?)?)(?:000)*$")
    yield iso.str.to_date("%Y-%m-%d", strict=False)
    yield iso.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
    clock = text.str.extract_groups(r"^([0-9]{2,4}):([0-5][0-9]):([0-5][0-9])$").struct.unnest().cast(pl.Int64)
    yield clock.select(pl.duration(hours=pl.nth(0), minutes=pl.nth(1), seconds=pl.nth(2))).to_series()
    yield text.replace_strict({"TRUE": True, "FALSE": False}, default=None, return_dtype=pl.Boolean)
