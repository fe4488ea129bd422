"""CSV and its kin: bytes to a header and cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from kentron.tables import limits
from kentron.tables.cells import Body
from kentron.tables.formats.decoding import ENCODINGS, Decoded, decoded, encoding_of
from kentron.tables.formats.records import records
from kentron.tables.formats.separators import find_separator
from kentron.tables.formats.text_cells import DelimitedText
from kentron.tables.layout import Layout, Record, find_layout, head_of
from kentron.tables.layout.shape import are_years
from kentron.tables.options import ReadOptions
from kentron.tables.typing.spellings import is_number

TYPED_FROM_BYTES = 200_000
_SEPARATOR_WORDS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", " ": "spaces"}
# Excel's own way to name the separator, as a file's first line.
_DECLARATION = re.compile(rb'"?sep=([^\r\n"\x80-\xff])"?[,;\t]*(?=\r?\n)')


@dataclass(frozen=True)
class Dialect:
    """What the start of a file tells about all of it."""

    source: str
    options: ReadOptions
    encoding: str
    separator: str
    layout: Layout
    width: int
    notes: tuple[str, ...]
    byte_order_mark: bool

    def body(self, data: bytes, lines_before: int = 0) -> Body:
        """From whole lines anywhere in the file, in UTF-8."""
        layout = replace(self.layout, lines_above=max(self.layout.lines_above - lines_before, 0))
        text = DelimitedText(self.source, data, self.separator, layout, self.width, lines_before)
        typed = text.typed(self.options.decimal) if len(data) >= TYPED_FROM_BYTES else None
        cells = typed or text.strings()
        return Body(
            self.source,
            layout.header or ("",) * self.width,
            cells,
            self.notes,
            layout,
            separator=self.separator,
            byte_order_mark=self.byte_order_mark,
            verbatim=lambda: text.without_empty_lines(text.strings() if typed else cells),
            whole_lines=partial(text.whole_lines, len(cells.lines)) if typed else None,
        )


def read_delimited(source: str, raw: bytes, options: ReadOptions, expected: Sequence[str]) -> Body:
    content = decoded(source, raw, options.encoding or encoding_of(source, raw))
    return dialect_of(source, content, options, expected).body(content.data)


def dialect_of(source: str, content: Decoded, options: ReadOptions, expected: Sequence[str]) -> Dialect:
    declared = _DECLARATION.match(content.data)
    # Its line stays, empty, so that the line numbers hold.
    data = content.data[declared.end() :] if declared else content.data
    separator = options.sep or (declared[1].decode() if declared else find_separator(source, data))
    head = head_of(records(source, data, separator), options.header_row or 0)
    limits.check_width(source, max((len(record.cells) for record in head), default=0))
    if not head and options.header_row:
        head = head_of(records(source, data, separator))
    header_row = options.header_row
    if _has_row_names(head, separator, data):
        if header_row is None and all(map(is_number, head[0].cells)):
            header_row = head[0].line
        head[0].cells.insert(0, "")
    layout = find_layout(source, head, header_row, expected)
    rows = [record for record in head if record.line >= layout.first_data_line]
    width = len(layout.header) or _usual_width(rows)
    notes = list(layout.notes)
    if options.sep is None and not declared and separator != "," and width > 1:
        notes.insert(0, f"Split the rows at {_SEPARATOR_WORDS[separator]} (--sep C for another separator).")
    if options.encoding is None and not content.encoding.startswith("utf"):
        notes.insert(0, f"Read the text as {ENCODINGS[content.encoding]} (--encoding E for another encoding).")
    return Dialect(source, options, content.encoding, separator, layout, width, tuple(notes), content.needs_mark)


def _has_row_names(head: list[Record], separator: str, data: bytes) -> bool:
    """R writes no cell above its row names, so that the header is one cell short."""
    if len(head) < 2:
        return False
    first, *rest = head
    names = {record.cells[0] for record in rest}
    shifted = all(len(record.cells) == len(first.cells) + 1 for record in rest) and any(r.cells[-1] for r in rest)
    if not shifted or len(names) < len(rest):
        return False
    if data.startswith(b'"'):
        return True
    if all(map(is_number, first.cells)):
        # Above rows of numbers alone, such a line may give the table's size.
        return are_years(first.cells) or not any(map(is_number, names))
    # Between bare commas, this shape is more likely a stray decimal comma.
    return separator != ","


def _usual_width(rows: list[Record]) -> int:
    widths = sorted(len(record.cells) for record in rows)
    return widths[len(widths) // 2]
