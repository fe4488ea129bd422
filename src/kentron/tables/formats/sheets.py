"""Workbooks in xlsx, xls and ods form: bytes to the header and cells of one sheet."""

import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from kentron.arrays import Counts
from kentron.errors import InputError
from kentron.tables.cells import Body, Cells, positional_names
from kentron.tables.formats.isolation import read_apart
from kentron.tables.formats.workbook_archive import checked_archive
from kentron.tables.formats.xls import xls_view
from kentron.tables.layout import Record, find_layout, head_of
from kentron.tables.options import ReadOptions
from kentron.tables.typing.spellings import ANY_NUMBER
from kentron.text import quoted

ZIP, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
    struct.error,
)
# A sheet is judged by the numbers in its first rows, and needs a fair share of those that the best sheet has.
_ROWS_JUDGED, _FAIR_SHARE = 50, 0.25
# The parser writes a time or a duration as a moment at the start of the sheet's calendar.
_SPAN_OF_TIME = r"^(?:1899-12-31|190[04]-[0-9-]{5}) [0-9:.]+$"


def read_workbook(source: str, data: bytes, options: ReadOptions, expected: Sequence[str]) -> Body:
    read = partial(_body, source, data, options, tuple(expected))
    return read() if data.startswith(ZIP) else read_apart(read, _damaged(source))


def _damaged(source: str) -> InputError:
    return InputError(f"{source} is damaged, locked with a password, or no workbook. Save it again as xlsx or CSV.")


def _body(source: str, data: bytes, options: ReadOptions, expected: Sequence[str]) -> Body:
    try:
        archive = checked_archive(source, data) if data.startswith(ZIP) else None
        book = fastexcel.read_excel(archive.data if archive else data)
        name = _choose_sheet(source, book, options.sheet, expected)
        cells, first_column = sheet_cells(book, name)
        view = archive.view_of(name) if archive else xls_view(data, book.sheet_names.index(name))
    except _DAMAGE as error:
        raise _damaged(source) from error
    height, width = cells.frame.shape
    several = len(book.sheet_names) > 1
    place = f"{source}, sheet {quoted(name)}" if several else source
    rows = (Record(line, line, [cell or "" for cell in row]) for line, row in enumerate(cells.frame.iter_rows(), 1))
    layout = find_layout(place, head_of(rows, min(options.header_row or 0, height)), options.header_row, expected)
    notes = layout.notes
    if several and options.sheet is None:
        others = quoted([other for other in book.sheet_names if other != name])
        notes = (f"Read the sheet {quoted(name)}, and not {others} (--sheet NAME for another).", *notes)
    if archive and archive.has_uncomputed_formulas:
        notes = (*notes, "Formulas with no saved value are blanks (open and save the workbook to compute them).")
    merged = ((column - first_column, first, last) for column, first, last in view.merged_down)
    return Body(
        source,
        layout.header or ("",) * width,
        filled_down(cells.take(np.arange(layout.lines_above, height)), merged),
        notes,
        layout,
        byte_order_mark=True,
        hidden_lines=frozenset(() if options.keep_hidden else view.hidden_rows),
        hidden_columns=frozenset(() if options.keep_hidden else (at - first_column for at in view.hidden_columns)),
    )


def _choose_sheet(source: str, book: fastexcel.ExcelReader, wanted: str | int | None, expected: Sequence[str]) -> str:
    """The sheet that was asked for, or else the first visible one that holds a fair share of the numbers."""
    names = book.sheet_names
    if wanted is not None:
        known = {str(position): name for position, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
        if str(wanted).casefold() not in known:
            raise InputError(f"{source} has no sheet {quoted(str(wanted))}. Give --sheet one of {quoted(names)}.")
        names = [known[str(wanted).casefold()]]
    if not names:
        raise InputError(f"{source} has no sheets. Save it again as xlsx or CSV.")
    if len(names) == 1:
        return names[0]
    merits = {name: _merit(book, name, expected) for name in names}
    best = max(merits.values())
    return next(name for name, merit in merits.items() if merit[:2] == best[:2] and merit[2] >= _FAIR_SHARE * best[2])


def _merit(book: fastexcel.ExcelReader, name: str, expected: Sequence[str]) -> tuple[bool, bool, int]:
    """Whether a sheet shows numbers, whether it has the expected names, and the numbers in its first rows."""
    try:
        sheet = book.load_sheet(name, header_row=None, dtypes="string", n_rows=_ROWS_JUDGED)
    except fastexcel.FastExcelError:
        return False, False, 0
    if not sheet.width:
        return False, False, 0
    cells = pl.concat(sheet.to_polars().get_columns()).str.strip_chars()
    numbers = int(cells.str.contains(ANY_NUMBER).sum())
    return sheet.visible == "visible" and numbers > 0, set(expected) <= set(cells), numbers


def sheet_cells(book: fastexcel.ExcelReader, name: str) -> tuple[Cells, int]:
    """The cells, and the sheet's number for their first column.

    The parser gives a column one type, so the sheet is loaded once for each type that its cells may have.
    """
    sheet = _load(book, name, "string")
    texts = _frame(sheet)
    lines = np.arange(texts.height) + 1
    if texts.is_empty():
        return Cells(texts, lines), 1
    if timed := [column.name for column in texts if _holds_times(column)]:
        spans = _frame(_load(book, name, "duration"))
        texts = texts.with_columns(_as_clock_times(texts[column], spans[column]) for column in timed)
    columns = list(map(_exact, texts, _frame(_load(book, name, "float")), _frame(_load(book, name, "boolean"))))
    cells = Cells(pl.DataFrame(text for text, _ in columns), lines, pl.DataFrame(stored for _, stored in columns))
    return cells, sheet.selected_columns[0].absolute_index + 1


def filled_down(cells: Cells, merged: Iterable[tuple[int, int, int]]) -> Cells:
    """Each row that a merged cell spans gets its value. A merge is a column's position, and a first and last line."""
    sources: dict[str, Counts] = defaultdict(lambda: np.arange(len(cells.lines)))
    for position, first, last in merged:
        if 0 <= position < cells.frame.width and len(cells.lines) and first >= cells.lines[0]:
            start = first - cells.lines[0]
            sources[cells.frame.columns[position]][start : start + last - first + 1] = start
    if not sources or cells.stored is None:
        return cells
    # Where all of an item's cells are merged, it is still one item.
    is_empty = cells.frame.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
    picks = [pl.col(name).gather(np.where(is_empty, np.arange(len(rows)), rows)) for name, rows in sources.items()]
    return replace(cells, frame=cells.frame.with_columns(picks), stored=cells.stored.with_columns(picks))


def _load(
    book: fastexcel.ExcelReader, name: str, dtype: Literal["string", "float", "boolean", "duration"]
) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _frame(sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    frame = sheet.to_polars()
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
