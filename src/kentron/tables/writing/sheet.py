"""Writing xlsx, with a type for each cell and never a formula."""

import os
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import polars as pl
from rich.cells import cell_len

from kentron.errors import InputError
from kentron.tables.cells import Body, as_strings
from kentron.tables.writing.columns import OutputColumn

_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767
SHEET_LIMITS = f"a sheet has at most {_ROWS:,} rows, {_COLUMNS:,} columns and {_CHARACTERS:,} characters a cell"
_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", timedelta: "[hh]:mm:ss"}
_NARROWEST, _WIDEST, _ROWS_MEASURED = 10, 40, 200


def fits_sheet(columns: Sequence[pl.Series]) -> bool:
    too_long = any((cells.str.len_chars() > _CHARACTERS).any() for cells in columns if cells.dtype == pl.String)
    return len(columns[0]) < _ROWS and len(columns) <= _COLUMNS and not too_long


def check_sheet(path: str | os.PathLike[str], columns: Sequence[pl.Series]) -> None:
    if not fits_sheet(columns):
        raise InputError(f"{path} cannot hold this table: {SHEET_LIMITS}. Write .csv or .parquet.")


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """An XlsxWriter workbook that keeps one row in memory, so each sheet must be written from the top down."""
    import xlsxwriter

    options = {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True}
    try:
        # After a failure, XlsxWriter leaves its temporary files behind.
        with (
            TemporaryDirectory(prefix=".", dir=path.parent) as folder,
            xlsxwriter.Workbook(path, options | {"tmpdir": folder}) as book,
        ):
            yield book
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


def write_cell(sheet: Any, row: int, column: int, value: object, style: Any = None) -> None:
    """Text stays text, and becomes neither a formula nor a link."""
    if isinstance(value, str):
        # XlsxWriter copies a string of the form <r>...</r> into the sheet as XML.
        sheet.write_string(row, column, value + " " if re.fullmatch("(?s)<r>.*</r>", value) else value, style)
    else:
        sheet.write(row, column, value, style)


@dataclass(frozen=True, eq=False)
class SheetRows:
    """A table on its way into a sheet. Rows and columns count from 0."""

    titles: Sequence[str]
    columns: Sequence[OutputColumn]
    hidden_rows: Set[int]
    hidden_columns: Set[int]

    @classmethod
    def of(cls, titles: Sequence[str], columns: Sequence[OutputColumn], body: Body) -> Self:
        """What the source hides stays hidden."""
        rows = np.flatnonzero(np.isin(body.cells.lines, list(body.hidden_lines)))
        return cls(titles, columns, set(rows.tolist()), body.hidden_columns)

    @property
    def cells(self) -> list[pl.Series]:
        return [column.cells for column in self.columns]

    def without(self, rows: Set[int], columns: Set[int]) -> Self:
        """Only the other rows and columns, none of them hidden."""
        is_kept = ~np.isin(np.arange(len(self.cells[0])), list(rows))
        places = [at for at in range(len(self.titles)) if at not in columns]
        kept = [
            OutputColumn(own.cells.filter(is_kept), None if own.numbers is None else own.numbers.filter(is_kept))
            for own in (self.columns[at] for at in places)
        ]
        return type(self)([self.titles[at] for at in places], kept, set(), set())

    def add_to(self, book: Any, name: str | None = None) -> Any:
        sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
        formats = {kind: book.add_format({"num_format": form}) for kind, form in _FORMATS.items()}
        sheet.freeze_panes(1, 0)
        for at, (title, cells) in enumerate(zip(self.titles, self.cells, strict=True)):
            texts = [title, *as_strings(cells.head(_ROWS_MEASURED)).drop_nulls()]
            width = max(cell_len(text[:_WIDEST]) for text in texts) + 3
            sheet.set_column(at, at, min(max(width, _NARROWEST), _WIDEST), None, {"hidden": at in self.hidden_columns})
            write_cell(sheet, 0, at, title, bold)
        for row, values in enumerate(zip(*map(_typed_values, self.columns), strict=True)):
            if row in self.hidden_rows:
                sheet.set_row(row + 1, None, None, {"hidden": True})
            for at, value in enumerate(values):
                if value is not None:
                    write_cell(sheet, row + 1, at, value, formats.get(type(value)))
        return sheet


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
