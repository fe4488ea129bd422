"""Writing a sheet from the top down: paragraphs, tables and charts."""

import math
import re
import textwrap
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from rich.cells import cell_len

from kentron.arrays import Counts, Floats
from kentron.tables.writing.sheet import write_cell
from kentron.text import printable, shortened
from kentron.views.colors import QUIET, group_color, ink_on, on_white
from kentron.views.grids import Cell, Grid

Style = dict[str, Any]
Styled = tuple[object, Style]
"""A cell's value, with the properties of an XlsxWriter format."""

TEXT: Style = {"text_wrap": True}
WORDS: Style = TEXT | {"align": "left", "indent": 1}
"""Text that may stand to the right of a number."""
COUNT: Style = {"num_format": "#,##0"}
SHARE: Style = {"num_format": "0.0%"}
DECIMAL: Style = {"num_format": "0.00"}
NOTE: Style = {"font_color": QUIET}
HEADING: Style = {"bold": True, "font_size": 13}
_TITLE: Style = {"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"}
_LONGEST_TEXT, _MOST_DECIMALS = 32_000, 15
_PARAGRAPH_WIDTH = 120
"""In characters, as are the columns' widths."""
_FONT_SIZE, _LINE_SPACING, _TALLEST_ROW = 11, 1.36, 409
_CHART_ROWS, _CHART_PIXELS = 18, {"width": 820, "height": 340}
_ROWS_ABOVE_A_CHART = 14
"""After more, a chart starts a new sheet of paper, so that it is not cut in two."""
_SECONDS_A_DAY = 86_400


class Writer:
    def __init__(self, book: Any, name: str, widths: Sequence[float]) -> None:
        self.book, self.sheet, self.row = book, book.add_worksheet(name), 0
        self._widths = widths
        self._page_breaks: list[int] = []
        self._format: Callable[..., Any] = cache(lambda **style: book.add_format({"valign": "vcenter"} | style))
        for at, width in enumerate(widths):
            self.sheet.set_column(at, at, width)
        self.sheet.hide_gridlines(2)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(math.ceil(sum(widths) / (2 * _PARAGRAPH_WIDTH)), 0)

    def line(self, cells: Sequence[Styled] = (), widths: Sequence[float] | None = None) -> None:
        """Not every spreadsheet fits a row to its text, so this sets the height."""
        heights = [0.0]
        for at, ((value, style), width) in enumerate(zip(cells, widths or self._widths[: len(cells)], strict=True)):
            if isinstance(value, str):
                value = shortened(value, _LONGEST_TEXT)
                heights.append(_height(value, style, width))
            write_cell(self.sheet, self.row, at, None if _is_nan(value) else value, self._format(**style))
        if max(heights) > _FONT_SIZE * _LINE_SPACING:
            self.sheet.set_row(self.row, min(max(heights) + 2, _TALLEST_ROW))
        self.row += 1

    def paragraph(self, text: str, style: Style | None = None) -> None:
        """Across the first columns."""
        style = TEXT | (style or {})
        ends = list(accumulate(self._widths))
        last = min(bisect(ends, _PARAGRAPH_WIDTH), len(ends) - 1)
        self.sheet.merge_range(self.row, 0, self.row, last, "", self._format(**style))
        self.line([(text, style)], [ends[last]])

    def table(self, titles: Sequence[str], rows: Sequence[Sequence[Styled]]) -> None:
        """A title stands to the right, above numbers."""
        sides = [
            {"align": "right"} if "num_format" in style else WORDS if "indent" in style else {} for _, style in rows[0]
        ]
        self.line([(title, _TITLE | side) for title, side in zip(titles, sides, strict=True)])
        for row in rows:
            self.line([(value, {"bottom": 1, "bottom_color": "#d9dee3"} | style) for value, style in row])
        self.line()

    def group_titles(self, leading: Sequence[str], names: Sequence[str]) -> None:
        titles = [(title, _TITLE | {"align": "right" if at else "left"}) for at, title in enumerate(leading)]
        self.line([*titles, *((name, _TITLE | badge(g) | {"valign": "vcenter"}) for g, name in enumerate(names))])

    def grid_rows(self, grid: Grid, units: Sequence[str | None] | None = None) -> None:
        for row, unit in zip(grid.rows, units or [None] * len(grid.rows), strict=True):
            self.line([(row.label, TEXT), *(_native(cell, unit) for cell in (row.cells[-1], *row.cells[:-1]))])

    def figures(
        self, titles: Sequence[str], names: Sequence[str], labels: Sequence[str], values: Counts | Floats, style: Style
    ) -> None:
        """`values` has a row for each label, and a column for each group's name. Those come after the `titles`."""
        self.group_titles(titles, names)
        for label, row in zip(labels, values.tolist(), strict=True):
            self.line([(label, TEXT), *[(None, {})] * (len(titles) - 1), *((value, style) for value in row)])
        self.line()

    def chart(self, chart: Any, title: str) -> None:
        chart.set_title({"name": title, "name_font": {"size": 12}})
        chart.set_size(_CHART_PIXELS)
        if self.row > _ROWS_ABOVE_A_CHART:
            self._page_breaks.append(self.row)
            self.sheet.set_h_pagebreaks(self._page_breaks)
        self.sheet.insert_chart(self.row, 0, chart, {"description": title})
        self.row += _CHART_ROWS

    def source(self, role: str, row: int, column: int, values: Sequence[object]) -> dict[str, Any]:
        """A chart's reference to the cells from here down. It carries a copy, which previews draw from."""
        copy = [printable(value) if isinstance(value, str) else value for value in values]
        copy = ["" if _is_nan(value) else value for value in copy]
        return {role: [self.sheet.name, row, column, row + len(values) - 1, column], f"{role}_data": copy}


def fixed(decimals: int) -> Style:
    return {"num_format": f"#,##{0:.{min(max(decimals, 0), _MOST_DECIMALS)}f}"}


def badge(group: int) -> Style:
    """For a group that counts from 0."""
    color = group_color(group)
    return {"bg_color": color, "font_color": ink_on(color), "bold": True, "align": "center"}


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _height(text: str, style: Style, width: float) -> float:
    size = style.get("font_size", _FONT_SIZE)
    room = int((width - 2 * style.get("indent", 0)) * _FONT_SIZE / size)
    # The filler stands for the second half of a wide letter.
    lines = textwrap.wrap(re.sub(".", lambda sign: sign[0].ljust(cell_len(sign[0]), "x"), text), room)
    return (len(lines) if style.get("text_wrap") else 1) * size * _LINE_SPACING


def _native(cell: Cell, unit: str | None) -> Styled:
    """The unrounded number, in a format that shows it as the page does."""
    style: Style = {"align": "right", "bold": cell.is_bold}
    if cell.shade:
        style["bg_color"] = on_white(cell.shade)
    if cell.value is None:
        return None, style
    if not isinstance(cell.value, int | float):
        return cell.text, style | TEXT
    figure, remark = cell.figure, cell.remark
    value = cell.value / _SECONDS_A_DAY if ":" in figure else cell.value
    if value < 0 and ":" in figure:
        # A spreadsheet has no negative times.
        return cell.text, style
    return value, style | {"num_format": _number_format(figure, unit) + (_literal(f" {remark}") if remark else "")}


def _number_format(figure: str, unit: str | None) -> str:
    fraction = re.sub("[0-9]", "0", "".join(re.findall(r"\.[0-9]+", figure)))
    if figure.endswith("%"):
        return SHARE["num_format"]
    if ":" in figure:
        return ("[h]:mm:ss" if figure.count(":") > 1 else "[m]:ss") + fraction
    if "e" in figure:
        form = f"0{fraction}E+00"
    elif figure[-1] in "MBT":
        form = f"#,##0{fraction}{',' * ('MBT'.index(figure[-1]) + 2)}{_literal(figure[-1])}"
    else:
        form = f"#,##0{fraction}"
    if not unit:
        return form
    return _literal(unit) + form if unit[-1] in "$£¥€₹₩" else form + _literal(unit if unit == "%" else f" {unit}")


def _literal(text: str) -> str:
    return '"' + printable(text).replace('"', "″") + '"'
