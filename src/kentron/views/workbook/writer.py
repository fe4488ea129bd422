"""Writing a sheet from the top down: paragraphs, tables and charts."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from rich.cells import cell_len

from kentron.tables.writing.sheet import write_cell
from kentron.text import printable, shortened
from kentron.views.colors import QUIET, group_color, ink_on, on_white
from kentron.views.grids import Cell, Grid

Style = dict[str, Any]
Styled = tuple[object, Style]
"""A cell's value, with the properties of an XlsxWriter format."""

TEXT: Style = {"text_wrap": True}
COUNT: Style = {"num_format": "#,##0"}
SHARE: Style = {"num_format": "0.0%"}
DECIMAL: Style = {"num_format": "0.00"}
NOTE: Style = {"font_color": QUIET}
HEADING: Style = {"bold": True, "font_size": 13}
_TITLE: Style = {"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"}
_LONGEST_TEXT = 2000
_PARAGRAPH_WIDTH = 120
"""In characters, as are the columns' widths."""
_FONT_SIZE, _LINE_SPACING, _TALLEST_ROW = 11, 1.36, 409
_CHART_ROWS, _CHART_PIXELS = 18, {"width": 820, "height": 340}
_SECONDS_A_DAY = 86_400


class Writer:
    def __init__(self, book: Any, name: str, widths: Sequence[float]) -> None:
        self.book, self.sheet, self.row = book, book.add_worksheet(name), 0
        self._widths = widths
        self._format: Callable[..., Any] = cache(lambda **style: book.add_format({"valign": "top"} | style))
        for at, width in enumerate(widths):
            self.sheet.set_column(at, at, width)
        self.sheet.hide_gridlines(2)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(math.ceil(sum(widths) / (2 * _PARAGRAPH_WIDTH)), 0)

    def line(self, cells: Sequence[Styled] = ()) -> None:
        for at, (value, style) in enumerate(cells):
            shown = shortened(value, _LONGEST_TEXT) if isinstance(value, str) else value
            is_blank = isinstance(value, float) and math.isnan(value)
            write_cell(self.sheet, self.row, at, None if is_blank else shown, self._format(**style))
        self.row += 1

    def paragraph(self, text: str, style: Style | None = None) -> None:
        """Across the first columns. A spreadsheet fits no row to merged cells, so this sets its height."""
        style, last, width = TEXT | (style or {}), 0, self._widths[0]
        while width < _PARAGRAPH_WIDTH or not last:
            last += 1
            width += self._widths[last] if last < len(self._widths) else 8
        size = style.get("font_size", _FONT_SIZE)
        lines = math.ceil(cell_len(printable(text)) * size / _FONT_SIZE / width) or 1
        self.sheet.set_row(self.row, min(lines * size * _LINE_SPACING + 2, _TALLEST_ROW))
        self.sheet.merge_range(self.row, 0, self.row, last, "", self._format(**style))
        self.line([(text, style)])

    def table(self, titles: Sequence[str], rows: Sequence[Sequence[Styled]]) -> None:
        """A title stands to the right, above numbers."""
        sides = ["right" if "num_format" in style else "left" for _, style in rows[0]]
        self.line([(title, _TITLE | {"align": side}) for title, side in zip(titles, sides, strict=True)])
        for row in rows:
            self.line([(value, {"bottom": 1, "bottom_color": "#d9dee3"} | style) for value, style in row])
        self.line()

    def group_titles(self, leading: Sequence[str], names: Sequence[str]) -> None:
        titles = [(title, _TITLE | {"align": "right" if at else "left"}) for at, title in enumerate(leading)]
        self.line([*titles, *((name, _TITLE | badge(g) | {"valign": "top"}) for g, name in enumerate(names))])

    def grid_rows(self, grid: Grid, units: Sequence[str | None] | None = None) -> None:
        for row, unit in zip(grid.rows, units or [None] * len(grid.rows), strict=True):
            self.line([(row.label, TEXT), *(_native(cell, unit) for cell in (row.cells[-1], *row.cells[:-1]))])

    def chart(self, chart: Any, title: str) -> None:
        chart.set_title({"name": title, "name_font": {"size": 12}})
        chart.set_size(_CHART_PIXELS)
        self.sheet.insert_chart(self.row, 0, chart, {"description": title})
        self.row += _CHART_ROWS

    def source(self, role: str, row: int, column: int, values: Sequence[object]) -> dict[str, Any]:
        """A chart's reference to the cells from here down. It carries a copy, which previews draw from."""
        copy = [printable(value) if isinstance(value, str) else value if value == value else "" for value in values]
        return {role: [self.sheet.name, row, column, row + len(values) - 1, column], f"{role}_data": copy}


def badge(group: int) -> Style:
    """For a group that counts from 0."""
    color = group_color(group)
    return {"bg_color": color, "font_color": ink_on(color), "bold": True, "align": "center"}


def _native(cell: Cell, unit: str | None) -> Styled:
    """The unrounded number, in a format that shows it as the page does."""
    style: Style = {"align": "right", "bold": cell.is_bold}
    if cell.shade:
        style["bg_color"] = on_white(cell.shade)
    if cell.value is None:
        return None, style
    if not isinstance(cell.value, int | float):
        return cell.text, style | TEXT
    figure, _, remark = cell.text.partition(" ")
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
