"""CSV and its kin: bytes to a separator, a header and cells."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import NamedTuple

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body
from kentron.tables.formats.decoding import Decoded, decoded, encoding_notes, encoding_of
from kentron.tables.formats.text_cells import DelimitedText, records
from kentron.tables.layout import HEAD_ROWS, Layout, Record, find_layout, head_of
from kentron.tables.layout.shape import are_years
from kentron.tables.options import ReadOptions
from kentron.tables.typing.spellings import is_blank, is_number, tidy_cell

TYPED_FROM_BYTES = 200_000
# The separator is judged on this much of a file's start, or on more where that holds too few lines.
_START_BYTES, _FEWEST_START_LINES, _WIDE_START_BYTES, _CELLS_JUDGED = 20_000, 15, 1_000_000, 30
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
    notes = encoding_notes(content, options) + notes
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


class _Split(NamedTuple):
    """How well a separator divides the first rows."""

    even_rows: int
    numbers: int
    cells: int
    header_line: float = inf
    """Of the row above the first numbers, if it is as wide as their row."""


def find_separator(source: str, data: bytes) -> str:
    """The separator that gives the most rows of one width with numbers in them. A tie goes to the rarer character."""
    start = data[: data.find(b"\n", _START_BYTES) + 1 or None]
    if start.count(b"\n") < _FEWEST_START_LINES:
        start = data[:_WIDE_START_BYTES].decode("utf-8", "ignore").encode()
    heads = {mark: _lenient_head(source, start, mark) for mark in "\t;|, " if mark.encode() in start}
    splits = {mark: _judge(head) for mark, head in heads.items()}
    by_spaces = splits.pop(" ", None)
    best = max(splits, key=lambda mark: splits[mark].even_rows, default=",")
    rival = splits.get(best, _Split(0, 0, 0))
    if " " not in heads and best == "\t":
        by_spaces = _judge(_lenient_head(source, start, " ")) if b"\t\t" in start else None
    if by_spaces and _spaces_win(by_spaces, rival, heads.get(" ", [])) and not _is_prose(by_spaces, heads, start):
        best = " "
    elif not rival.even_rows:
        best = max(splits, key=lambda mark: sum(len(record.cells) > 1 for record in heads[mark]), default=",")
    return "\t" if _is_one_column(heads.get(best, []), best) else best


def _lenient_head(source: str, start: bytes, separator: str) -> list[Record]:
    """A wrong separator, or the end of the sample, may well break the quoting."""
    found = []
    try:
        for record in records(source, start, separator):
            found.append(record)
            if record.line > 2 * HEAD_ROWS:
                break
    except InputError:
        pass
    return head_of(found)


def _judge(head: list[Record]) -> _Split:
    widths = [len(record.cells) for record in head]
    numbers = [sum(map(is_number, map(tidy_cell, record.cells[:_CELLS_JUDGED]))) for record in head]
    data = [at for at, width in enumerate(widths) if width > 1 and numbers[at]]
    if not data:
        return _Split(0, 0, 0)
    width = Counter(widths[at] for at in data).most_common(1)[0][0]
    even = [at for at in data if widths[at] == width]
    header_line = head[data[0] - 1].line if data[0] > 0 and widths[data[0] - 1] == widths[data[0]] else inf
    has_header = data[0] > 0 and widths[data[0] - 1] == width
    return _Split(
        len(even) + has_header, sum(numbers[at] for at in even), min(width, _CELLS_JUDGED) * len(even), header_line
    )


def _spaces_win(spaces: _Split, rival: _Split, head: list[Record]) -> bool:
    if 2 * sum(any(cell.endswith((",", ";", "|")) for cell in record.cells) for record in head) > len(head):
        return False
    only_numbers = spaces.numbers == spaces.cells and rival.numbers < rival.cells
    if rival.header_line < spaces.header_line and rival.even_rows > 2 and not only_numbers:
        return False
    if spaces.even_rows == rival.even_rows:
        return only_numbers
    return spaces.even_rows > rival.even_rows and (spaces.numbers >= rival.numbers or only_numbers)


def _is_prose(spaces: _Split, heads: dict[str, list[Record]], start: bytes) -> bool:
    """Whether the numbers between spaces are parts of texts, as in "Room 12" or "I give it 5 stars"."""
    if " " not in heads or spaces.numbers == spaces.cells:
        return False
    widths = {mark: [len(record.cells) for record in head] for mark, head in heads.items() if head}
    own = widths.pop(" ")
    if any(min(counts) == max(counts) > 1 for counts in widths.values()):
        return True
    under_one_name = own[0] == 1 and own[1:2] != [1] and not (start.startswith(b'"') and own[1] == 2)
    has_header = spaces.even_rows > sum(any(map(is_number, record.cells)) for record in heads[" "])
    is_ragged = 2 * spaces.even_rows <= len(own)
    return 2 * spaces.numbers <= spaces.cells and (is_ragged or (under_one_name and not has_header))


def _is_one_column(head: list[Record], separator: str) -> bool:
    """One name above cells such as 1,5 or 1 250, whose mark is no separator."""
    if separator not in ", " or len(head) < 2 or len(head[0].cells) > 1:
        return False
    cells = [tidy_cell(separator.join(record.cells)) for record in head[1:]]
    whole = (len(record.cells) == 1 or is_number(cell) for record, cell in zip(head[1:], cells, strict=True))
    return (is_number(cells[0]) or is_blank(cells[0])) and all(whole)
