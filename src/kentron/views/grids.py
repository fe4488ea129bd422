"""The shaded tables that have a column for each group, for the page, the notebook and the workbook alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rich.cells import cell_len

from kentron.grouping import Analysis
from kentron.grouping.explanation.crosstabs import Crosstab
from kentron.grouping.explanation.profile_lines import ProfileLine
from kentron.grouping.explanation.profiles import STANDS_OUT
from kentron.text import amount
from kentron.views.colors import MOST_GROUPS_SHOWN, SHARE, heat_color, shade
from kentron.views.summary import mark

# In the widths of a digit. A sheet of A4 has about 91, in the widest of the usual fonts.
_PAPER, _LABEL_ROOM, _LONGEST_WORD, _PADDING, _BADGE = 88, 22, 14, 1.6, 3
_BOLD = 1.1
KEY = (
    "The deeper the color, the larger the difference against the column's spread. "
    f"Bold marks a difference of {STANDS_OUT} standard deviations or more."
)
GROUP_KEY = (
    "A rule finds most of a group's members without the model. "
    "Stability tells how much of a group comes back when the rows are resampled and grouped again, from 0 to 1."
)


@dataclass(frozen=True)
class Cell:
    text: str
    value: object
    shade: str = ""
    is_bold: bool = False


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
        """What the longest word takes, as a number must never be broken."""
        cells = (cell for row in self.rows for cell in row.cells)
        words = (_longest_word(cell.text, isinstance(cell.value, str)) for cell in cells)
        return _BOLD * max(_BADGE, *words) + _PADDING

    @property
    def blocks(self) -> list[range]:
        """The groups, in tables that each fit on a sheet of paper."""
        label = min(max(cell_len(row.label) for row in self.rows) + _PADDING, _LABEL_ROOM)
        most = max(int((_PAPER - label) / self.cell_width) - 1, 1)
        return even_blocks(min(len(self.rows[0].cells) - 1, MOST_GROUPS_SHOWN), most)

    @property
    def width(self) -> float:
        """The least that the widest of those tables takes."""
        label = max(_longest_word(text, True) for text in (self.heading, *(row.label for row in self.rows)))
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


def crosstab_key(analysis: Analysis) -> str:
    by = " by their weight" if analysis.prepared.preparation.weight_column else ""
    return (
        "These columns had no part in forming the groups. "
        f"Each cell counts rows{by}, and is shaded by its share of the group."
    )


def _profile_cells(line: ProfileLine) -> list[Cell]:
    cells = [
        Cell(text, value, heat_color(height), bool(mark(height)))
        for text, value, height in zip(line.texts, line.values, line.heights, strict=False)
    ]
    return [*cells, Cell(line.texts[-1], line.values[-1])]


def _longest_word(text: str, may_break: bool) -> int:
    longest = max(map(cell_len, text.split()), default=0)
    return min(longest, _LONGEST_WORD) if may_break else longest
