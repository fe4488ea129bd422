"""Excel workbooks: bytes to a header and cells."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body, Cells, positional_names
from kentron.tables.layout import Record, find_layout
from kentron.tables.options import ReadOptions
from kentron.tables.records import head_of
from kentron.tables.spellings import ANY_NUMBER
from kentron.tables.wording import quoted


def read_workbook(source: str, data: bytes, options: ReadOptions, expected: Sequence[str]) -> Body:
    try:
        _check_size(source, data)
        book = fastexcel.read_excel(data)
        name, texts = _choose_sheet(source, book, options.sheet, expected)
        cells = _with_exact_numbers(book, name, texts)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(
            f"{source} is damaged, locked with a password, or no workbook. Save it again as xlsx or CSV."
        ) from error
    several = len(book.sheet_names) > 1
    place = f"{source}, sheet {quoted(name)}" if several else source
    rows = (Record(line, line, [cell or "" for cell in row]) for line, row in enumerate(cells.frame.iter_rows(), 1))
    layout = find_layout(place, head_of(rows, min(options.header_row or 0, texts.height)), options.header_row, expected)
    notes = layout.notes
    if several and options.sheet is None:
        others = quoted([other for other in book.sheet_names if other != name])
        notes = (f"Read the sheet {quoted(name)}, and not {others} (--sheet NAME for another).", *notes)
    body = cells.take(np.arange(layout.lines_above, texts.height))
    header = layout.header or ("",) * texts.width
    return Body(source, header, body, notes, True, layout.first_data_line, byte_order_mark=True)


def _check_size(source: str, data: bytes) -> None:
    """Refuse what would exhaust memory: the parser holds the whole rectangle around a sheet's cells."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
            raise limits.too_large_unpacked(source, limits.MAX_WORKBOOK_BYTES, "Save the sheet as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{source} is an archive, but no xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        for part in archive.infolist():
            # Reading a part also proves that it is no larger than it claims.
            with archive.open(part) as stream:
                content = stream.read(part.file_size + 1)
            # Up to column Z, even a sheet with every row is under the limit.
            if re.search(rb' r="[A-Z](?:[A-Z]|[0-9]{8})', content):
                _check_span(source, content)


def _check_span(source: str, sheet: bytes) -> None:
    letters = set(re.findall(rb' r="([A-Z]{1,7})[0-9]+"[^>/]*>', sheet))
    rows = set(re.findall(rb' r="[A-Z]+([0-9]{1,10})"[^>/]*>', sheet))
    last = max(letters, key=lambda column: (len(column), column), default=b"A")
    n_columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last)))
    n_rows = max(map(int, rows), default=0)
    if n_rows * n_columns > limits.MAX_SPANNED_CELLS:
        raise limits.too_sparse(source, n_rows, n_columns)


def _choose_sheet(
    source: str, book: fastexcel.ExcelReader, wanted: str | int | None, expected: Sequence[str]
) -> tuple[str, pl.DataFrame]:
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
        return names[0], _load(book, names[0], "string")
    merits = {name: _merit(book, name, expected) for name in names}
    best = max(merits.values())
    name = next(name for name, merit in merits.items() if merit[:2] == best[:2] and 4 * merit[2] >= best[2])
    return name, _load(book, name, "string")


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


def _load(book: fastexcel.ExcelReader, name: str, dtype: Literal["string", "float", "boolean"]) -> pl.DataFrame:
    frame = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
    frame.columns = positional_names(frame.width)
    return frame


def _with_exact_numbers(book: fastexcel.ExcelReader, name: str, texts: pl.DataFrame) -> Cells:
    """Read as strings, a sheet's numbers lose digits and look like text. Only true numbers also read as booleans."""
    cells = Cells(texts, np.arange(texts.height) + 1)
    if texts.is_empty():
        return cells
    floats, booleans = _load(book, name, "float"), _load(book, name, "boolean")
    stored = pl.DataFrame(
        pl.select(pl.when(flags.is_not_null() & ~text.is_in(["true", "false"])).then(numbers)).to_series()
        for text, numbers, flags in zip(texts, floats, booleans, strict=True)
    )
    exact = texts.select(
        pl.coalesce(
            pl.lit(numbers).cast(pl.String).str.strip_suffix(".0"),
            pl.col(numbers.name).str.replace(r"^([0-9-]{10}) 00:00:00$", "${1}").str.strip_prefix("1899-12-31 "),
        )
        for numbers in stored
    )
    return replace(cells, frame=exact, stored=stored)
