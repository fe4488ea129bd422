"""The workbook's native charts, each drawn from cells of its sheet."""

from collections.abc import Sequence

from kentron.arrays import Floats
from kentron.grouping.explanation.groups import Group
from kentron.views.colors import MOST_GROUPS_SHOWN, group_color
from kentron.views.workbook.writer import Style, Writer

_MOST_BARS_ABREAST, _MOST_IN_LEGEND = 6, 12
_GRID = {"major_gridlines": {"visible": True, "line": {"color": "#e6eaed"}}, "line": {"none": True}}


def size_chart(out: Writer, groups: Sequence[Group], first_row: int, share_column: int) -> None:
    """Of a table that has the groups' numbers in its first column."""
    groups = groups[:MOST_GROUPS_SHOWN]
    chart = out.book.add_chart({"type": "column"})
    chart.add_series(
        out.source("categories", first_row, 0, [group.number for group in groups])
        | out.source("values", first_row, share_column, [group.share for group in groups])
        | {"points": [{"fill": {"color": group_color(group.number - 1)}} for group in groups], "gap": 60}
    )
    chart.set_legend({"none": True})
    chart.set_x_axis({"name": "Group"})
    chart.set_y_axis(_GRID | {"num_format": "0%", "min": 0})
    out.chart(chart, "Each group's share")


def charted_figures(
    out: Writer,
    titles: Sequence[str],
    names: Sequence[str],
    labels: Sequence[str],
    values: Floats,
    style: Style,
    is_curve: bool = False,
) -> None:
    """`Writer.figures` beneath their chart, which takes the first title."""
    has_bars = not is_curve and (len(names) <= _MOST_BARS_ABREAST or len(labels) == 1)
    chart = out.book.add_chart({"type": "column" if has_bars else "line"})
    out.chart(chart, titles[0])
    top = out.row
    out.figures(titles, names, labels, values, style)
    for group, name in enumerate(names[:MOST_GROUPS_SHOWN]):
        paint = {"color": group_color(group)}
        chart.add_series(
            {"name": [out.sheet.name, top, group + len(titles)], "name_data": [name]}
            | out.source("categories", top + 1, 0, labels)
            | out.source("values", top + 1, group + len(titles), values[:, group].tolist())
            | ({"fill": paint} if has_bars else {"line": paint | {"width": 2}})
        )
    # The table's titles have the same colors.
    chart.set_legend({"position": "bottom"} if len(names) <= _MOST_IN_LEGEND else {"none": True})
    chart.set_x_axis({"label_position": "low"})
    chart.set_y_axis(_GRID | {"num_format": "General"})
