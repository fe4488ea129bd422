"""Delimited text, a record at a time: for a file's first rows, and for files too irregular for Polars."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.layout import HEAD_ROWS, Record
from kentron.tables.spellings import is_blank, is_number, tidy_cell

_HEAD_CELLS = 20_000


def records(source: str, data: bytes, separator: str, lines_before: int = 0) -> Iterator[Record]:
    """The records of UTF-8 text. A space as separator stands for any run of spaces and tabs."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        stream = io.BytesIO(data)
        while raw := stream.readline(limits.MAX_LINE_BYTES):
            if len(raw) == limits.MAX_LINE_BYTES:
                raise InputError(
                    f"{source} has a line over the limit of {limits.MAX_LINE_BYTES:,} bytes. Give each item its own."
                )
            line = raw.decode("utf-8")
            # NumPy writes its header as a comment.
            taken.append(line.replace("\t", " ").removeprefix("# ").strip() + "\n" if separator == " " else line)
            yield taken[-1]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=separator == " " or pads_quotes(data, separator))
    line = lines_before + 1
    try:
        for cells in reader:
            if cells and (len(taken) > 1 or cells[-1].endswith("\n")):
                _check_quotes(source, line, taken, separator)
            yield Record(line, lines_before + reader.line_num, cells)
            line = lines_before + reader.line_num + 1
            taken.clear()
    except csv.Error as error:
        raise limits.long_cell(source, line) from error


def pads_quotes(data: bytes, separator: str) -> bool:
    """Whether spaces stand between a separator and a quotation mark, which Polars would take as part of the cell."""
    return f'{separator} "'.encode() in data if b'"' in data else False


def _check_quotes(source: str, line: int, lines: list[str], separator: str) -> None:
    """A quotation mark that is never closed would swallow the rows after it."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError(f"{source}, row {line}: a quotation mark is never closed. Close or remove it.") from error


def head_of(all_records: Iterable[Record], from_line: int = 0) -> list[Record]:
    """The first records that are not empty: fewer of them in a wide table."""
    head: list[Record] = []
    n_cells = 0
    for record in all_records:
        if record.line >= from_line and any(record.cells):
            head.append(record)
            n_cells += len(record.cells)
            if len(head) == HEAD_ROWS or (n_cells > _HEAD_CELLS and len(head) >= 15):
                break
    return head


class _Split(NamedTuple):
    """How well a separator divides the first rows."""

    even_rows: int
    numbers: int
    cells: int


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
    if by_spaces and _spaces_win(by_spaces, rival, heads.get(" ", [])):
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
    has_header = data[0] > 0 and widths[data[0] - 1] == width
    return _Split(len(even) + has_header, sum(numbers[at] for at in even), min(width, 30) * len(even))


def _spaces_win(spaces: _Split, rival: _Split, head: list[Record]) -> bool:
    if 2 * sum(any(cell.endswith((",", ";", "|")) for cell in record.cells) for record in head) > len(head):
        return False
    only_numbers = spaces.numbers == spaces.cells and rival.numbers < rival.cells
    if spaces.even_rows == rival.even_rows:
        return only_numbers
    return spaces.even_rows > rival.even_rows and (spaces.numbers >= rival.numbers or only_numbers)


def _is_one_column(head: list[Record], separator: str) -> bool:
    """One name above cells such as 1,5 or 1 250, whose mark is no separator."""
    if separator not in ", " or len(head) < 2 or len(head[0].cells) > 1:
        return False
    cells = [tidy_cell(separator.join(record.cells)) for record in head[1:]]
    whole = (len(record.cells) == 1 or is_number(cell) for record, cell in zip(head[1:], cells, strict=True))
    return (is_number(cells[0]) or is_blank(cells[0])) and all(whole)
