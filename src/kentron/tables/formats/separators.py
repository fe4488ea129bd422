"""Which character separates the cells of a text file."""

from collections import Counter
from math import inf
from typing import NamedTuple

from kentron.errors import InputError
from kentron.tables.formats.records import records
from kentron.tables.layout import HEAD_ROWS, Record, head_of
from kentron.tables.typing.spellings import is_blank, is_number, tidy_cell


class _Split(NamedTuple):
    """How well a separator divides the first rows."""

    even_rows: int
    numbers: int
    cells: int
    header_line: float = inf
    """Of the row above the first numbers, if it is as wide as their row."""


def find_separator(source: str, data: bytes) -> str:
    """The separator that gives the most rows of one width with numbers in them. A tie goes to the rarer character."""
    start = data[: data.find(b"\n", 20_000) + 1 or None]
    if start.count(b"\n") < 15:
        start = data[:1_000_000].decode("utf-8", "ignore").encode()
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
    numbers = [sum(map(is_number, map(tidy_cell, record.cells[:30]))) for record in head]
    data = [at for at, width in enumerate(widths) if width > 1 and numbers[at]]
    if not data:
        return _Split(0, 0, 0)
    width = Counter(widths[at] for at in data).most_common(1)[0][0]
    even = [at for at in data if widths[at] == width]
    header_line = head[data[0] - 1].line if data[0] > 0 and widths[data[0] - 1] == widths[data[0]] else inf
    has_header = data[0] > 0 and widths[data[0] - 1] == width
    return _Split(len(even) + has_header, sum(numbers[at] for at in even), min(width, 30) * len(even), header_line)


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
