"""The zip archive of an xlsx or ods file: made safe for the parser, and read for the hidden and merged cells."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple
from xml.etree import ElementTree

from kentron.errors import InputError
from kentron.tables import limits

_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c [^<>]*?\bt=)"e"')
# A formula whose value is an empty text has the type "str".
_UNCOMPUTED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_HIDING = re.compile(rb"""\s(?:hidden=["'](?:1|true)|(?:ht|width)=["']0(?:\.0*)?)["']""")
_MERGED_DOWN = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})([0-9]{1,7}):\1([0-9]{1,7})["']""")
_ODS_TIME = re.compile(
    rb'office:time-value="(-?)P(?:(\d{1,9})D)?T?(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})(\.\d+)?S)?"'
)
# LibreOffice stores the TRUE and FALSE of a converted workbook as numbers.
_ODS_TRUTH = re.compile(rb'office:value="[01]"([^<>]*><text:p>(TRUE|FALSE)<)')
_ODS_MOMENT = re.compile(rb'(office:date-value="[0-9-]{10})T')
_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class SheetView(NamedTuple):
    """Rows and columns count from 1."""

    hidden_rows: set[int]
    hidden_columns: set[int]
    merged_down: list[tuple[int, int, int]]
    """The column, first row and last row of each cell that spans several rows."""


class Archive(NamedTuple):
    data: bytes
    has_uncomputed_formulas: bool
    """As in a workbook that a program wrote, and no spreadsheet has opened."""
    view_of: Callable[[str], SheetView]


def checked_archive(source: str, data: bytes) -> Archive:
    """Refuse what would exhaust memory: the parser holds the whole rectangle around a sheet's cells."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
            raise limits.too_large_unpacked(source, limits.MAX_WORKBOOK_BYTES, "Save the sheet as CSV.")
        if "content.xml" in archive.namelist():
            with archive.open("content.xml") as content_file:
                views = _ods_views(source, content_file)
            return Archive(_rewritten(archive, _typed_as_in_xlsx), False, views.__getitem__)
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{source} is an archive, but no xlsx or ods workbook. Unpack it, or save it as xlsx or CSV."
            )
        has_errors = has_uncomputed = False
        for _, content in _parts(archive):
            # Up to column Z, even a sheet with every row is under the limit.
            if re.search(rb' r="[A-Z](?:[A-Z]|[0-9]{8})', content):
                _check_span(source, content)
            has_errors |= b' t="e"' in content
            has_uncomputed |= b"</f>" in content and bool(_UNCOMPUTED.search(content))
        parsed = _rewritten(archive, _with_errors_as_text) if has_errors else data
        return Archive(parsed, has_uncomputed, partial(_xlsx_view, data))


def _parts(archive: zipfile.ZipFile) -> Iterator[tuple[str, bytes]]:
    for name in dict.fromkeys(archive.namelist()):
        # Reading a part also proves that it is no larger than it claims.
        with archive.open(name) as stream:
            yield name, stream.read(archive.getinfo(name).file_size + 1)


def _rewritten(archive: zipfile.ZipFile, change: Callable[[bytes], bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name, content in _parts(archive):
            copy.writestr(name, change(content))
    return buffer.getvalue()


def _with_errors_as_text(content: bytes) -> bytes:
    """The parser would drop #DIV/0! and #N/A, and fail on newer errors such as #SPILL!."""
    return _ERROR_CELL.sub(rb'\1"str"', content) if b' t="e"' in content else content


def _typed_as_in_xlsx(content: bytes) -> bytes:
    """The times, moments and truth values of an ods file as an xlsx file gives them. The parser would drop times."""

    def clock(time: re.Match[bytes]) -> bytes:
        sign, days, hours, minutes, seconds, fraction = time.groups(b"")
        parts = (sign, 24 * int(days or 0) + int(hours or 0), int(minutes or 0), int(seconds or 0))
        return b'office:string-value="%s%02d:%02d:%02d%s"' % (*parts, fraction[:4] if fraction.strip(b".0") else b"")

    content = _ODS_TRUTH.sub(lambda cell: b'office:boolean-value="%s"%s' % (cell[2].lower(), cell[1]), content)
    return _ODS_MOMENT.sub(rb"\1 ", _ODS_TIME.sub(clock, content))


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_span(source: str, sheet: bytes) -> None:
    letters = set(re.findall(rb' r="([A-Z]{1,7})[0-9]+"[^>/]*>', sheet))
    rows = set(re.findall(rb' r="[A-Z]+([0-9]{1,10})"[^>/]*>', sheet))
    last = max(letters, key=lambda column: (len(column), column), default=b"A")
    n_columns = column_number(last)
    n_rows = max(map(int, rows), default=0)
    if n_rows * n_columns > limits.MAX_SPANNED_CELLS:
        raise limits.too_sparse(source, n_rows, n_columns)


def _xlsx_view(data: bytes, name: str) -> SheetView:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheet = archive.read(_part_of(archive, name))
    merged = [(column_number(column), int(first), int(last)) for column, first, last in _MERGED_DOWN.findall(sheet)]
    view, row = SheetView(set(), set(), merged), 0
    for kind, tag in re.findall(rb"<(?:\w+:)?(row|col)(\s[^<>]*|/?>)", sheet) if _HIDING.search(sheet) else ():
        if kind == b"row":
            row = _attribute(tag, b"r") or row + 1
            view.hidden_rows.update([row] if _HIDING.search(tag) else [])
        elif _HIDING.search(tag):
            view.hidden_columns.update(range(_attribute(tag, b"min"), min(_attribute(tag, b"max"), _MOST_COLUMNS) + 1))
    return view


def _attribute(tag: bytes, name: bytes) -> int:
    found = re.search(rb"\s" + name + rb"""=["']([0-9]{1,9})["']""", tag)
    return int(found[1]) if found else 0


def _part_of(archive: zipfile.ZipFile, name: str) -> str:
    """The file in the archive that holds a sheet."""
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{part}")) for part in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    sheet = {sheet.get("name"): sheet for sheet in book.iterfind(".//{*}sheet")}[name]
    attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
    target = {link.get("Id"): link.get("Target", "") for link in links}[attributes["id"]]
    parts = {part.replace("\\", "/").lower(): part for part in archive.namelist()}
    return parts["xl/" + target.lower().removeprefix("/").removeprefix("xl/")]


def _ods_views(source: str, content: IO[bytes]) -> dict[str, SheetView]:
    """Each sheet's view, by its name. The parser loads all sheets at once, so they share the limit on cells."""
    views: dict[str, SheetView] = {}
    view, spanned = SheetView(set(), set(), []), 0
    row, column, height, width = 1, 1, 0, 0
    for _, element in ElementTree.iterparse(content):
        is_hidden = element.get(f"{_ODS}visibility", "visible") != "visible"
        if element.tag == f"{_ODS}table-column":
            end = column + _count(element, "columns-repeated")
            view.hidden_columns.update(range(column, min(end, _MOST_COLUMNS + 1)) if is_hidden else ())
            column = end
        elif element.tag == f"{_ODS}table-row":
            end, filled = row + _count(element, "rows-repeated"), _ods_row(element, row, view)
            height, width = end - 1 if filled else height, max(width, filled)
            if spanned + height * width > limits.MAX_SPANNED_CELLS:
                raise limits.too_sparse(source, height, width)
            view.hidden_rows.update(range(row, min(end, _MOST_ROWS + 1)) if is_hidden and filled else ())
            row = end
            element.clear()
        elif element.tag == f"{_ODS}table":
            views[element.get(f"{_ODS}name", "")] = view
            view, spanned = SheetView(set(), set(), []), spanned + height * width
            row, column, height, width = 1, 1, 0, 0
    return views


def _ods_row(element: ElementTree.Element, row: int, view: SheetView) -> int:
    """The number of its last filled column. Its merged cells are added to the view."""
    column = filled = 0
    for cell in element:
        if (span := _count(cell, "rows-spanned")) > 1:
            view.merged_down.append((column + 1, row, row + span - 1))
        column += _count(cell, "columns-repeated")
        if len(cell) or any(key.endswith(("value", "formula")) for key in cell.attrib):
            filled = column
    return filled


def _count(element: ElementTree.Element, what: str) -> int:
    written = element.get(f"{_ODS}number-{what}", "")
    return int(written[:18]) if written.isdecimal() else 1
