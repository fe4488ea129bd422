"""The zip archive of an xlsx file: made safe for the parser, and read for the hidden and merged cells."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from kentron.errors import InputError
from kentron.tables import limits

_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c [^<>]*?\bt=)"e"')
# A formula whose value is an empty text has the type "str".
_UNCOMPUTED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_HIDING = re.compile(rb"""\s(?:hidden=["'](?:1|true)|(?:ht|width)=["']0(?:\.0*)?)["']""")
_MERGED_DOWN = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})([0-9]{1,7}):\1([0-9]{1,7})["']""")
_MOST_COLUMNS = 16_384


class Archive(NamedTuple):
    data: bytes
    has_uncomputed_formulas: bool
    """As in a workbook that a program wrote, and no spreadsheet has opened."""


def checked_archive(source: str, data: bytes) -> Archive:
    """Refuse what would exhaust memory: the parser holds the whole rectangle around a sheet's cells."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
            raise limits.too_large_unpacked(source, limits.MAX_WORKBOOK_BYTES, "Save the sheet as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{source} is an archive, but no xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        has_errors = has_uncomputed = False
        for _, content in _parts(archive):
            # Up to column Z, even a sheet with every row is under the limit.
            if re.search(rb' r="[A-Z](?:[A-Z]|[0-9]{8})', content):
                _check_span(source, content)
            has_errors |= b' t="e"' in content
            has_uncomputed |= b"</f>" in content and bool(_UNCOMPUTED.search(content))
        return Archive(_with_errors_as_text(archive) if has_errors else data, has_uncomputed)


def _parts(archive: zipfile.ZipFile) -> Iterator[tuple[str, bytes]]:
    for name in dict.fromkeys(archive.namelist()):
        # Reading a part also proves that it is no larger than it claims.
        with archive.open(name) as stream:
            yield name, stream.read(archive.getinfo(name).file_size + 1)


def _with_errors_as_text(archive: zipfile.ZipFile) -> bytes:
    """The parser would drop #DIV/0! and #N/A, and fail on newer errors such as #SPILL!."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name, content in _parts(archive):
            copy.writestr(name, _ERROR_CELL.sub(rb'\1"str"', content) if b' t="e"' in content else content)
    return buffer.getvalue()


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


class SheetView(NamedTuple):
    """Rows and columns count from 1."""

    hidden_rows: set[int]
    hidden_columns: set[int]
    merged_down: list[tuple[int, int, int]]
    """The column, first row and last row of each cell that spans several rows."""


def sheet_view(data: bytes, name: str) -> SheetView:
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
