"""The hidden and merged cells of an xls file, of which the parser tells nothing. See [MS-CFB] and [MS-XLS]."""

from collections.abc import Iterator, Sequence
from struct import iter_unpack, unpack_from

from kentron.tables.formats.workbook_archive import SheetView

_BEGIN, _END, _SHEET, _ROW, _COLUMNS, _MERGED = 0x809, 0x0A, 0x85, 0x208, 0x7D, 0xE5
_ROW_IS_HIDDEN, _COLUMNS_ARE_HIDDEN = 0x20, 0x01
_ENTRY_BYTES, _MINI_SECTOR_BYTES = 128, 64


def xls_view(data: bytes, position: int) -> SheetView:
    """Of the sheet at this position from 0."""
    stream = _workbook_stream(data)
    starts = [unpack_from("<I", record)[0] for kind, record in _records(stream, 0) if kind == _SHEET]
    view = SheetView(set(), set(), [])
    for kind, record in _records(stream, starts[position]):
        if kind == _ROW and record[12] & _ROW_IS_HIDDEN:
            view.hidden_rows.add(unpack_from("<H", record)[0] + 1)
        elif kind == _COLUMNS and record[8] & _COLUMNS_ARE_HIDDEN:
            first, last = unpack_from("<2H", record)
            view.hidden_columns.update(range(first + 1, last + 2))
        elif kind == _MERGED:
            spans = iter_unpack("<4H", record[2:])
            view.merged_down.extend(
                (left + 1, top + 1, bottom + 1) for top, bottom, left, right in spans if left == right
            )
    return view


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """The records of the part that begins here, without those of the charts within it."""
    depth = 0
    while True:
        kind, length = unpack_from("<2H", stream, at)
        depth += (kind == _BEGIN) - (kind == _END)
        if depth <= 0:
            return
        if depth == 1:
            yield kind, stream[at + 4 : at + 4 + length]
        at += 4 + length


def _workbook_stream(data: bytes) -> bytes:
    """The file is a small file system, whose allocation table links each stream's sectors."""
    sectors = _cut(data, 1 << unpack_from("<H", data, 30)[0])[1:]
    n_table_sectors, directory, _, smallest_plain, mini_table, _, more, n_more = unpack_from("<8I", data, 44)
    listed = data[76:512]
    for _ in range(min(n_more, len(sectors))):
        listed, more = listed + sectors[more][:-4], _integers(sectors[more])[-1]
    table = _integers(b"".join(sectors[at] for at in _integers(listed)[:n_table_sectors]))
    entries = _cut(_chain(sectors, table, directory), _ENTRY_BYTES)
    # Excel 95 calls it Book.
    names = [name.encode("utf-16-le") for name in ("workbook\0", "book\0")]
    entry = next((entry for name in names for entry in entries if entry.lower().startswith(name)), b"")
    start, size = unpack_from("<2I", entry, 116)
    if size >= smallest_plain:
        return _chain(sectors, table, start)
    mini_sectors = _cut(_chain(sectors, table, unpack_from("<I", entries[0], 116)[0]), _MINI_SECTOR_BYTES)
    return _chain(mini_sectors, _integers(_chain(sectors, table, mini_table)), start)


def _chain(sectors: Sequence[bytes], table: Sequence[int], at: int) -> bytes:
    found: dict[int, bytes] = {}
    while at < len(sectors) and at not in found:
        found[at], at = sectors[at], table[at]
    return b"".join(found.values())


def _cut(data: bytes, size: int) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def _integers(data: bytes) -> tuple[int, ...]:
    return unpack_from(f"<{len(data) // 4}I", data)
