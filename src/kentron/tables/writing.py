"""A table's own rows and cells, written out with more columns."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from kentron.errors import InputError
from kentron.outputs import written_whole
from kentron.tables import limits
from kentron.tables.cells import Cells
from kentron.tables.columns import as_strings
from kentron.tables.numbers import parse_numbers, units_of
from kentron.tables.reading import unique_names
from kentron.tables.spellings import ANY_NUMBER, BLANK_NUMBER, tidy
from kentron.tables.table import Column, Table
from kentron.tables.wording import quoted

Added = Mapping[str, ArrayLike | pl.Series]

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_576, 16_384, 32_767


@dataclass(frozen=True, eq=False)
class _Output:
    """A column to write."""

    cells: pl.Series
    numbers: pl.Series | None = None
    """The values of those cells that are numbers written as text, for the formats that have types."""


def check_table_output(path: str | os.PathLike[str], table: Table | None = None) -> None:
    """Refuse, before any long work, a path whose format cannot be written or cannot hold the table."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*_TEXT_SUFFIXES, ".xlsx", ".parquet"):
        raise InputError(f"Cannot tell which format to write {path} in. End its name in .csv, .tsv, .xlsx or .parquet.")
    if suffix == ".xlsx" and table is not None:
        if table.parts:
            raise InputError(
                f"{table.source} is read in parts, and a sheet is written whole. "
                "Write .csv or .parquet, or add --load whole."
            )
        _check_sheet(path, table.body.cells.frame)


def write_table(table: Table, added: Added | Callable[[Table], Added], path: str | os.PathLike[str]) -> tuple[str, ...]:
    """Write every row of the source, and the added columns, which hold a value for each of the table's rows.

    For a table in parts, `added` is a function that gives those columns for any part.
    In them, None and NaN are written as blanks, and whole floats as integers. A column of the source that has an
    added column's name is kept under another, and the notes that come back say so.
    """
    check_table_output(path, table)
    suffix = Path(path).suffix.lower()
    added_to = added if callable(added) else lambda _: added
    own, added_titles = _titles(table), list(added_to(table))
    titles, notes = _renamed(own, set(added_titles))
    titles += added_titles
    with written_whole(path) as draft:
        if suffix == ".xlsx":
            outputs = _outputs(table, added_to(table), typed=True)
            _check_sheet(path, pl.DataFrame({str(at): output.cells for at, output in enumerate(outputs)}))
            _write_sheet(titles, outputs, draft)
        else:
            try:
                (_write_parquet if suffix == ".parquet" else _write_text)(titles, table, added_to, draft)
            except pl.exceptions.ComputeError as error:
                raise OSError(str(error).splitlines()[0]) from error
    return notes


def _titles(table: Table) -> list[str]:
    header = table.body.header
    return list(header) if any(header) else unique_names(header)


def _outputs(table: Table, added: Added, typed: bool) -> list[_Output]:
    cells = table.body.verbatim() if table.body.verbatim else table.body.cells
    columns = {column.name: column for column in table.columns}
    own = [
        _Output(series, _numbers(cells, series, columns.get(name)) if typed else None)
        for name, series in zip(unique_names(table.body.header), cells.frame, strict=True)
    ]
    return own + [_Output(_spread(values, table, cells)) for values in added.values()]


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


def _renamed(own: list[str], added: set[str]) -> tuple[list[str], tuple[str, ...]]:
    taken = added | {title.strip() for title in own}
    titles, notes = [], []
    for written in own:
        if (title := written.strip()) in added:
            while title in taken:
                title += "_input"
            taken.add(title)
            notes.append(f"The input's own column {quoted(written)} is written as {quoted(title)}.")
        titles.append(written if title == written.strip() else title)
    return titles, tuple(notes)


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


def _write_text(titles: list[str], table: Table, added_to: Callable[[Table], Added], path: Path) -> None:
    """A semicolon file stays one, so that it opens in the spreadsheet that wrote it."""
    separator = "\t" if path.suffix.lower() == ".tsv" else ";" if table.body.separator == ";" else ","
    comma = table.body.separator is not None and any(column.decimal == "," for column in table.columns)

    def rows_of(part: Table) -> tuple[pl.DataFrame, bool]:
        added = added_to(part)
        extended = _extended_lines(part, added) if separator == part.body.separator else None
        columns = extended or [_text_cells(output.cells, comma) for output in _outputs(part, added, typed=False)]
        return pl.DataFrame({str(at): column for at, column in enumerate(columns)}), not extended

    def append(rows: tuple[pl.DataFrame, bool]) -> None:
        frame, may_quote = rows
        frame.write_csv(
            file, include_header=False, separator=separator, quote_style="necessary" if may_quote else "never"
        )

    names = _defused(pl.Series([title or None for title in titles], dtype=pl.String)).to_list()
    with path.open("wb") as file:
        header = pl.DataFrame([names], dict.fromkeys(map(str, range(len(names))), pl.String), orient="row")
        header.write_csv(file, include_header=False, separator=separator, include_bom=table.body.byte_order_mark)
        table.stream("writing", rows_of, append)


def _extended_lines(table: Table, added: Added) -> list[pl.Series] | None:
    """The quick way: the source's own lines, uncut, and then the added columns. None if a cell needs a change."""
    cells = table.body.cells
    columns = [_spread(values, table, cells) for values in added.values()]
    is_plain = all(column.dtype.is_integer() or column.dtype == pl.Boolean for column in columns)
    if not (table.body.whole_lines and is_plain):
        return None
    if any(_defused(text) is not text for text in cells.frame.select(pl.col(pl.String))):
        return None
    lines = table.body.whole_lines()
    return None if lines is None else [lines, *columns]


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


def _write_parquet(titles: list[str], table: Table, added_to: Callable[[Table], Added], path: Path) -> None:
    def frame_of(part: Table) -> pl.DataFrame:
        return _typed_frame(titles, _outputs(part, added_to(part), typed=True))

    with path.open("wb") as file:
        if not table.parts:
            frame_of(table).write_parquet(file)
            return
        # A column's type is known only after its last part, so the parts wait beside the output.
        with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            pieces: list[Path] = []

            def keep(frame: pl.DataFrame) -> None:
                pieces.append(Path(folder, str(len(pieces))))
                frame.write_parquet(pieces[-1], compression="lz4", statistics=False)

            table.stream("writing", frame_of, keep)
            _join_pieces(pieces, file, table.parts.passes.reporter("packing"))


def _join_pieces(pieces: list[Path], file: BinaryIO, report: Callable[[int, int], None]) -> None:
    """Polars reads ahead of a plain scan by many row groups, so it is fed one piece at a time."""
    from polars.io.plugins import register_io_source

    scans = [pl.scan_parquet(piece, glob=False, hive_partitioning=False) for piece in pieces]
    schema = pl.concat([scan.clear().collect() for scan in scans], how="vertical_relaxed").schema

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        for done, piece in enumerate(pieces):
            report(done, len(pieces))
            yield pl.read_parquet(piece.read_bytes()).cast(schema)
            piece.unlink()

    rows = max(limits.PART_BYTES // (8 * len(schema)), 1)
    register_io_source(frames, schema=schema).sink_parquet(file, row_group_size=rows)


def _typed_frame(titles: list[str], outputs: list[_Output]) -> pl.DataFrame:
    columns = {}
    for name, output in zip(unique_names(titles), outputs, strict=True):
        columns[name] = as_strings(output.cells) if output.cells.dtype == pl.Object else output.cells
        if output.numbers is not None and output.numbers.count():
            rest = tidy(output.cells.filter(output.numbers.is_null()))
            if rest.str.contains(BLANK_NUMBER).all():
                columns[name] = _narrowed(output.numbers)
    return pl.DataFrame(columns)


def _check_sheet(path: str | os.PathLike[str], frame: pl.DataFrame) -> None:
    too_long = any((column.str.len_chars() > _SHEET_CHARACTERS).any() for column in frame.select(pl.col(pl.String)))
    if frame.height >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS or too_long:
        raise InputError(
            f"{path} cannot hold this table: a sheet has at most {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns "
            f"and {_SHEET_CHARACTERS:,} characters a cell. Write .csv or .parquet."
        )


def _write_sheet(titles: list[str], outputs: list[_Output], path: Path) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    try:
        with xlsxwriter.Workbook(path, options) as book:
            sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
            day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
            sheet.freeze_panes(1, 0)
            for at, title in enumerate(titles):
                sheet.set_column(at, at, min(max(len(title) + 2, 12), 40))
                sheet.write_string(0, at, _not_markup(title), bold)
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
