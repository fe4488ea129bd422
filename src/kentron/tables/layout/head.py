"""The first rows of a text file or sheet, and what their cells hold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from kentron.tables.typing.bands import bands_among, is_band
from kentron.tables.typing.spellings import is_blank, is_number, tidy_cell

HEAD_ROWS = 120
_HEAD_CELLS, _FEWEST_HEAD_ROWS = 20_000, 15
# Empty lines cost time too, and a small packed file can hold hundreds of millions.
_HEAD_LINES = 100_000


class Record(NamedTuple):
    """A row, with its first and last line: a quoted cell may hold line breaks."""

    line: int
    last_line: int
    cells: list[str]


def head_of(all_records: Iterable[Record], from_line: int = 0) -> list[Record]:
    """The first records that are not empty: fewer of them in a wide table."""
    head: list[Record] = []
    n_cells = 0
    for record in all_records:
        if record.line > from_line + _HEAD_LINES:
            break
        if record.line >= from_line and any(record.cells):
            head.append(record)
            n_cells += len(record.cells)
            if len(head) == HEAD_ROWS or (n_cells > _HEAD_CELLS and len(head) >= _FEWEST_HEAD_ROWS):
                break
    return head


class Row:
    """A record, with the positions of its numbers and words."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.cells = [tidy_cell(cell) for cell in record.cells]
        self.filled = {position for position, cell in enumerate(self.cells) if cell}
        self.numbers = {position for position in self.filled if is_number(self.cells[position])}
        self.words = {position for position in self.filled - self.numbers if not is_blank(self.cells[position])}

    @property
    def first(self) -> str:
        return self.cells[min(self.filled)] if self.filled else ""

    def is_heading(self) -> bool:
        return len(self.filled) == len(self.words) == 1

    def repeats(self) -> bool:
        return len({self.cells[position] for position in self.filled}) < len(self.filled)

    def shared_with(self, header: Sequence[str]) -> set[int]:
        """The positions of the cells that read as their column's name."""
        return {at for at in self.filled if at < len(header) and self.cells[at] == header[at]}

    def follows(self, other: "Row") -> bool:
        return self.record.line == other.record.last_line + 1

    def is_comment(self) -> bool:
        return self.cells[0].startswith(("# ", "##", "//", "% ")) or (self.cells[0] == "#" and len(self.filled) == 1)


def filled_rows(head: Iterable[Record]) -> list[Row]:
    """A band such as 3+ counts as a number where it comes again among numbers. Alone, it may be a column's name."""
    rows = [row for row in map(Row, head) if row.filled]
    numeric = {at for row in rows for at in row.numbers}

    @cache
    def answers_in(at: int) -> set[str]:
        cells = [row.cells[at] for row in rows if at in row.filled]
        return bands_among(set(cells), len(cells))

    def is_item(row: Row, up: Row) -> bool:
        below_values = row.words & numeric & up.filled
        return bool(up.numbers and row.numbers) or any(row.cells[at] in answers_in(at) for at in below_values)

    # Another table's header stands apart or has no numbers, and one that is repeated on each page counts once.
    items = {tuple(row.cells): row for up, row in pairwise(rows) if row.follows(up) and is_item(row, up)}
    uses = Counter((at, row.cells[at]) for row in items.values() for at in row.words & numeric)
    bands = {(at, cell) for (at, cell), count in uses.items() if count > 1 and is_band(cell)}
    for row in rows if bands else ():
        found = {at for at in row.words if (at, row.cells[at]) in bands}
        row.words, row.numbers = row.words - found, row.numbers | found
    return rows
