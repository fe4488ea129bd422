"""Excel workbooks: bytes to the header and cells of one sheet."""

import zipfile
import zlib
from collections.abc import Sequence
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from kentron.errors import InputError
from kentron.tables.cells import Body
from kentron.tables.formats.sheet_cells import filled_down, sheet_cells
from kentron.tables.formats.sheet_view import sheet_view
from kentron.tables.formats.workbook_archive import checked_archive
from kentron.tables.layout import Record, find_layout, head_of
from kentron.tables.options import ReadOptions
from kentron.tables.spellings import ANY_NUMBER
from kentron.tables.wording import quoted

_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
)


def read_workbook(source: str, data: bytes, options: ReadOptions, expected: Sequence[str]) -> Body:
    try:
        archive = checked_archive(source, data)
        book = fastexcel.read_excel(archive.data)
        name = _choose_sheet(source, book, options.sheet, expected)
        cells, first_column = sheet_cells(book, name)
        view = sheet_view(data, name)
    except _DAMAGE as error:
        raise InputError(
            f"{source} is damaged, locked with a password, or no workbook. Save it again as xlsx or CSV."
        ) from error
    height, width = cells.frame.shape
    several = len(book.sheet_names) > 1
    place = f"{source}, sheet {quoted(name)}" if several else source
    rows = (Record(line, line, [cell or "" for cell in row]) for line, row in enumerate(cells.frame.iter_rows(), 1))
    layout = find_layout(place, head_of(rows, min(options.header_row or 0, height)), options.header_row, expected)
    notes = layout.notes
    if several and options.sheet is None:
        others = quoted([other for other in book.sheet_names if other != name])
        notes = (f"Read the sheet {quoted(name)}, and not {others} (--sheet NAME for another).", *notes)
    if archive.has_uncomputed_formulas:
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
    return next(name for name, merit in merits.items() if merit[:2] == best[:2] and 4 * merit[2] >= best[2])


def _merit(book: fastexcel.ExcelReader, name: str, expected: Sequence[str]) -> tuple[bool, bool, int]:
    """Whether a sheet shows numbers, whether it has the expected names, and the numbers in its first rows."""
    try:
        sheet = book.load_sheet(name, header_row=None, dtypes="string", n_rows=50)
    except fastexcel.FastExcelError:
        return False, False, 0
    if not sheet.width:
        return False, False, 0
    cells = pl.concat(sheet.to_polars().get_columns()).str.strip_chars()
    numbers = int(cells.str.contains(ANY_NUMBER).sum())
    return sheet.visible == "visible" and numbers > 0, set(expected) <= set(cells), numbers
