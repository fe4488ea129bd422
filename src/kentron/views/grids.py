"""The shaded tables that have a column for each group, for the page, the notebook and the workbook alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rich.cells import cell_len

from kentron.grouping.explanation.crosstabs import Crosstab
from kentron.grouping.explanation.profile_lines import ProfileLine
from kentron.text import amount
from kentron.views.colors import MOST_GROUPS_SHOWN, SHARE, heat_color, shade
from kentron.views.summary import mark

# In the widths of a digit. A sheet of A4 has about 105, in the widest of the usual fonts.
_PAPER, _LABEL_ROOM, _LONGEST_WORD, _PADDING, _BADGE = 103, 18, 14, 1.3, 3
_BOLD, _SMALL, _PUNCTUATION, _OTHER_SIGN = 1.1, 0.76, 0.6, 1.4


@dataclass(frozen=True)
class Cell:
    text: str
    value: object
    shade: str = ""
    is_bold: bool = False

    @property
    def figure(self) -> str:
        return self.text if isinstance(self.value, str) else self.text.partition(" ")[0]

    @property
    def remark(self) -> str:
        """What follows a number, such as how few values it rests on."""
        return self.text[len(self.figure) + 1 :]

    @property
    def width(self) -> float:
        """Of its longest word. One of a category may be broken, but never a number."""
        if isinstance(self.value, str):
            return _longest_word(self.text)
        return max(sum(map(_sign_width, self.figure)), _SMALL * sum(map(_sign_width, self.remark)))


@dataclass(frozen=True)
class GridRow:
    label: str
    cells: Sequence[Cell]
    """For each group, and last for all rows."""


@dataclass(frozen=True)
class Grid:
    heading: str
    """Of the rows' labels."""
    rows: Sequence[GridRow]

    @cached_property
    def cell_width(self) -> float:
        return _BOLD * max(_BADGE, *(cell.width for row in self.rows for cell in row.cells)) + _PADDING

    @property
    def blocks(self) -> list[range]:
        """The groups, in tables that each fit on a sheet of paper."""
        label = min(max(cell_len(row.label) for row in self.rows) + _PADDING, _LABEL_ROOM)
        most = max(int((_PAPER - label) / self.cell_width) - 1, 1)
        return even_blocks(min(len(self.rows[0].cells) - 1, MOST_GROUPS_SHOWN), most)

    @property
    def width(self) -> float:
        """The least that the widest of those tables takes."""
        label = max(_longest_word(text) for text in (self.heading, *(row.label for row in self.rows)))
        return label + _PADDING + (len(self.blocks[0]) + 1) * self.cell_width


def even_blocks(count: int, most: int) -> list[range]:
    size = math.ceil(count / math.ceil(count / most))
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def profile_grid(lines: Sequence[ProfileLine]) -> Grid:
    return Grid("Column", [GridRow(line.label, _profile_cells(line)) for line in lines])


def crosstab_grid(tab: Crosstab) -> Grid:
    rows = []
    columns = zip(tab.levels, tab.counts.T.tolist(), tab.shares.T, tab.totals.tolist(), strict=True)
    for level, counts, shares, total in columns:
        cells = [Cell(amount(count), count, shade(SHARE, share)) for count, share in zip(counts, shares, strict=True)]
        rows.append(GridRow(level, [*cells, Cell(amount(total), total)]))
    return Grid("Value", rows)


def _profile_cells(line: ProfileLine) -> list[Cell]:
    cells = [
        Cell(text, value, heat_color(height), bool(mark(height)))
        for text, value, height in zip(line.texts, line.values, line.heights, strict=False)
    ]
    return [*cells, Cell(line.texts[-1], line.values[-1])]


def _longest_word(text: str) -> int:
    return min(max(map(cell_len, text.split()), default=0), _LONGEST_WORD)


def _sign_width(sign: str) -> float:
    return 1 if sign.isdigit() else _PUNCTUATION if sign in ",.:()-" else _OTHER_SIGN
