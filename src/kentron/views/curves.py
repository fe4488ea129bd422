"""The groups' curves over columns that form a series, such as hours or years."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from rich.cells import cell_len

from kentron.arrays import Floats
from kentron.grouping.explanation.scatter import Axis
from kentron.grouping.explanation.series import Series
from kentron.views.colors import group_color
from kentron.views.lettering import clipped, literal
from kentron.views.placing import PointLabels
from kentron.views.plots import set_ticks

MOST_BANDS = 5
"""More could not be told apart in one plot."""
_CELLS_FOR_TICKS, _LONGEST_TICK, _TITLE_CELLS = 50, 14, 36


def plot_curves(ax: Axes, series: Series, groups: Sequence[int]) -> None:
    """Each group's mean within its band, on the scale of all groups. They count from 0."""
    labels = PointLabels(ax)
    for group in groups:
        color, curve = group_color(group), series.means[group]
        ax.fill_between(series.positions, series.low[group], series.high[group], color=color, alpha=0.2, lw=0)
        ax.plot(series.positions, curve, color=color, lw=2)
        if not np.isnan(curve).all():
            at = _clearest(curve, series.means[[other for other in groups if other != group]])
            labels.add_number(group + 1, np.array([series.positions[at], curve[at]]), color)
    heights = np.concatenate([series.low, series.means, series.high], axis=None)
    ax.update_datalim([(series.positions[0], extreme.reduce(heights)) for extreme in (np.fmin, np.fmax)])
    ax.autoscale_view()
    set_ticks(ax.yaxis, Axis("", heights))
    _set_series_ticks(ax, series)
    literal(ax.set_title(clipped(series.name, _TITLE_CELLS), loc="left"))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", alpha=0.25)


def _clearest(curve: Floats, others: Floats) -> int:
    """Where the curve lies farthest from the others."""
    gaps = np.fmin.reduce(np.abs(others - curve), axis=0, initial=np.inf)
    return int(np.where(np.isnan(curve), -1, gaps).argmax())


def _set_series_ticks(ax: Axes, series: Series) -> None:
    """As many as have room, where the positions may be unevenly spaced."""
    ticks, positions = [clipped(tick, _LONGEST_TICK) for tick in series.ticks], series.positions
    least_gap = (positions[-1] - positions[0]) * (max(map(cell_len, ticks)) + 2) / _CELLS_FOR_TICKS
    shown = [0]
    for at, position in enumerate(positions):
        if position - positions[shown[-1]] >= least_gap:
            shown.append(at)
    ax.set_xticks([positions[at] for at in shown], [ticks[at] for at in shown])
    for label in ax.get_xticklabels():
        literal(label)
