"""A table's own rows and cells, written out with more columns."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from kentron.errors import InputError
from kentron.outputs import written_whole
from kentron.tables.cells import Cells
from kentron.tables.columns import as_strings
from kentron.tables.numbers import parse_numbers, units_of
from kentron.tables.reading import unique_names
from kentron.tables.spellings import ANY_NUMBER, BLANK_NUMBER, tidy
from kentron.tables.table import Column, Table
from kentron.tables.wording import quoted

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_576, 16_384, 32_767


@dataclass(frozen=True, eq=False)
class _Output:
    """A column to write."""

    title: str
    cells: pl.Series
    numbers: pl.Series | None = None
    """The values of those cells that are numbers written as text, for the formats that have types."""


def check_table_output(path: str | os.PathLike[str], table: Table | None = None) -> None:
    """Refuse, before any long work, a path whose format cannot be written or cannot hold the table."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*_TEXT_SUFFIXES, ".xlsx", ".parquet"):
        raise InputError(f"Cannot tell which format to write {path} in. End its name in .csv, .tsv, .xlsx or .parquet.")
    if suffix == ".xlsx" and table is not None:
        _check_sheet(path, table.body.cells.frame)


def write_table(
    table: Table, added_columns: Mapping[str, ArrayLike | pl.Series], path: str | os.PathLike[str]
) -> tuple[str, ...]:
    """Write every row of the source, and the added columns, which hold a value for each of the table's rows.

    In those, None and NaN are written as blanks, and whole floats as integers. A column of the source that has an
    added column's name is kept under another, and the notes that come back say so.
    """
    check_table_output(path)
    suffix = Path(path).suffix.lower()
    cells = table.body.verbatim() if table.body.verbatim else table.body.cells
    own, notes = _renamed(_own_columns(table, cells, typed=suffix not in _TEXT_SUFFIXES), set(added_columns))
    outputs = own + [_Output(title, _spread(values, table, cells)) for title, values in added_columns.items()]
    with written_whole(path) as draft:
        if suffix == ".xlsx":
            _check_sheet(path, pl.DataFrame({str(at): output.cells for at, output in enumerate(outputs)}))
            _write_sheet(outputs, draft)
        else:
            try:
                if suffix == ".parquet":
                    _write_parquet(outputs, draft)
                else:
                    _write_text(outputs, table, draft)
            except pl.exceptions.ComputeError as error:
                raise OSError(str(error).splitlines()[0]) from error
    return notes


def _own_columns(table: Table, cells: Cells, typed: bool) -> list[_Output]:
    header = table.body.header
    columns = {column.name: column for column in table.columns}
    return [
        _Output(title if any(header) else name, series, _numbers(cells, series, columns.get(name)) if typed else None)
        for title, name, series in zip(header, unique_names(header), cells.frame, strict=True)
    ]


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


def _renamed(own: list[_Output], added: set[str]) -> tuple[list[_Output], tuple[str, ...]]:
    taken = added | {output.title.strip() for output in own}
    outputs, notes = [], []
    for output in own:
        if (title := output.title.strip()) in added:
            while title in taken:
                title += "_input"
            taken.add(title)
            notes.append(f"The input's own column {quoted(output.title)} is written as {quoted(title)}.")
            output = replace(output, title=title)
        outputs.append(output)
    return outputs, tuple(notes)


def _spread(values: ArrayLike | pl.Series, table: Table, cells: Cells) -> pl.Series:
    """Place a value for each of the table's rows among all the source's rows."""
    items: Any = values.tolist() if isinstance(values, np.ndarray) and values.dtype == object else values
    series = _narrowed(pl.Series("", items, strict=False))
    if len(series) != table.n_rows:
        raise ValueError(f"An added column has {len(series)} values for {table.n_rows} rows.")
    if len(series) == len(cells.lines):
        return series
    picks = np.full(len(cells.lines), len(series))
    picks[np.searchsorted(cells.lines, table.lines)] = np.arange(len(series))
    return series.extend_constant(None, 1).gather(picks)


def _narrowed(series: pl.Series) -> pl.Series:
    if not series.dtype.is_float():
        return series
    series = series.fill_nan(None)
    return series.cast(pl.Int64) if ((series % 1 == 0) & (series.abs() < 2**53)).all() else series


def _write_text(outputs: list[_Output], table: Table, path: Path) -> None:
    """A semicolon file stays one, so that it opens in the spreadsheet that wrote it."""
    separator = "\t" if path.suffix.lower() == ".tsv" else ";" if table.body.separator == ";" else ","
    comma = table.body.separator is not None and any(column.decimal == "," for column in table.columns)
    titles = _defused(pl.Series([output.title or None for output in outputs], dtype=pl.String))
    frame = pl.DataFrame({str(at): _text_cells(output.cells, comma) for at, output in enumerate(outputs)})
    with path.open("wb") as file:
        header = pl.DataFrame([titles.to_list()], dict.fromkeys(frame.columns, pl.String), orient="row")
        header.write_csv(file, include_header=False, separator=separator, include_bom=table.body.byte_order_mark)
        frame.write_csv(file, include_header=False, separator=separator)


def _text_cells(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        return cells.cast(pl.String).str.replace(".", ",", literal=True) if decimal_comma else cells
    return cells if cells.dtype.is_numeric() else _defused(as_strings(cells))


def _defused(cells: pl.Series) -> pl.Series:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    rows = (cells.str.contains(r"^\s*[-=+@]") & cells.cast(pl.Float64, strict=False).is_null()).arg_true()
    suspects = cells.gather(rows)
    harmless = tidy(suspects).str.contains(f"{ANY_NUMBER}|^-+$")
    return cells if harmless.all() else cells.clone().scatter(rows.filter(~harmless), "'" + suspects.filter(~harmless))


def _write_parquet(outputs: list[_Output], path: Path) -> None:
    columns = {}
    for name, output in zip(unique_names([output.title for output in outputs]), outputs, strict=True):
        columns[name] = as_strings(output.cells) if output.cells.dtype == pl.Object else output.cells
        if output.numbers is not None and output.numbers.count():
            rest = tidy(output.cells.filter(output.numbers.is_null()))
            if rest.str.contains(BLANK_NUMBER).all():
                columns[name] = _narrowed(output.numbers)
    with path.open("wb") as file:
        pl.DataFrame(columns).write_parquet(file)


def _check_sheet(path: str | os.PathLike[str], frame: pl.DataFrame) -> None:
    too_long = any((column.str.len_chars() > _SHEET_CHARACTERS).any() for column in frame.select(pl.col(pl.String)))
    if frame.height >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS or too_long:
        raise InputError(
            f"{path} cannot hold this table: a sheet has at most {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns "
            f"and {_SHEET_CHARACTERS:,} characters a cell. Write .csv or .parquet."
        )


def _write_sheet(outputs: list[_Output], path: Path) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    try:
        with xlsxwriter.Workbook(path, options) as book:
            sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
            day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
            sheet.freeze_panes(1, 0)
            for at, output in enumerate(outputs):
                sheet.set_column(at, at, min(max(len(output.title) + 2, 12), 40))
                sheet.write_string(0, at, _not_markup(output.title), bold)
            for row, values in enumerate(zip(*map(_sheet_values, outputs), strict=True), 1):
                for at, value in enumerate(values):
                    if isinstance(value, str):
                        sheet.write_string(row, at, _not_markup(value))
                    elif isinstance(value, date):
                        sheet.write_datetime(row, at, value, moment if isinstance(value, datetime) else day)
                    elif value is not None:
                        sheet.write(row, at, value)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


def _not_markup(text: str) -> str:
    """XlsxWriter copies a string of the form <r>...</r> into the sheet as XML."""
    return text + " " if re.fullmatch("(?s)<r>.*</r>", text) else text


def _sheet_values(output: _Output) -> list[object]:
    cells = output.cells.fill_nan(None) if output.cells.dtype.is_float() else output.cells
    long_integers = cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= 1e15).any()
    if (cells.dtype.is_numeric() or cells.dtype == pl.Boolean) and not long_integers:
        return cells.to_list()
    text = as_strings(cells)
    # A sheet has no dates before 1900, and no time zones.
    iso = text.str.extract(r"^((?:19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}(?: [0-9:]{8})?)(?:\.0+)?$")
    days = iso.str.to_date("%Y-%m-%d", strict=False)
    moments = iso.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
    truths = text.replace_strict({"true": True, "false": False}, default=None, return_dtype=pl.Boolean)
    choices = [days, moments, truths, *([] if output.numbers is None else [output.numbers])]
    values = text.to_list()
    for choice in choices:
        for row, value in zip(choice.is_not_null().arg_true(), choice.drop_nulls().to_list(), strict=True):
            values[row] = value
    return values
