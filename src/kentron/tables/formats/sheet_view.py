"""How a sheet looks to its owner, which the parser does not tell: what is hidden, and which cells are merged."""

import io
import re
import zipfile
from typing import NamedTuple
from xml.etree import ElementTree

from kentron.tables.formats.workbook_archive import column_number

_HIDING = re.compile(rb"""\s(?:hidden=["'](?:1|true)|(?:ht|width)=["']0(?:\.0*)?)["']""")
_MERGED_DOWN = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})([0-9]{1,7}):\1([0-9]{1,7})["']""")
_MOST_COLUMNS = 16_384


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
