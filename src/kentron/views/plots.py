"""The groups as Matplotlib plots. Each function draws on the `ax` that it is given."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.collections import PathCollection
from matplotlib.colors import FuncNorm, ListedColormap, to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation

from kentron.grouping import Analysis
from kentron.grouping.encoders import Logarithm
from kentron.grouping.explanation.scatter import Axis, Projection, Shading
from kentron.views.colors import MOST_GROUPS_SHOWN, group_color, heat_color, on_white
from kentron.views.lettering import clipped, folded, literal, width_of
from kentron.views.placing import PointLabels

Plane = tuple[Axis, Axis]
_MOST_IN_LEGEND = 10
_MOST_HEAT_COLUMNS = 40
_MOST_ABREAST = 16
_LEFT_MARGIN, _BOTTOM_MARGIN = 90, 35
"""The points that long titles and wide ticks may yet take from the axes."""
_CELL_SIZE, _SMALLEST_SIZE = 8, 4.5
_LEGEND, _LEGEND_SIZE = "kentron-legend", 8.5
_SHADES = ListedColormap(colormaps["viridis"](np.linspace(0.18, 0.95, 128)))
"""Without the ends, which vanish on a dark or a white page."""


def plot_rows(ax: Axes, analysis: Analysis, projection: Projection) -> None:
    """The most telling plot of the rows, with a legend. That comes first, as it takes room from the axes' titles."""
    shading, groups = projection.shading, analysis.groups
    if shading is None:
        if len(groups) <= _MOST_IN_LEGEND:
            _legend(ax, [f"{group.number}: {group.name}" for group in groups], range(len(groups)))
        plot_groups(ax, analysis, projection, projection.planes[0])
    else:
        if shading.levels:
            _legend(ax, shading.levels, shading.palette, shading.axis.label)
        plot_shaded(ax, projection.planes[0], shading)


def plot_groups(
    ax: Axes, analysis: Analysis, projection: Projection, plane: Plane, palette: Sequence[int] | None = None
) -> None:
    """The rows in their groups' colors, with each group's number at its middle. `palette` picks other colors."""
    colors = [group_color(place) for place in palette or range(len(analysis.groups))]
    _frame(ax, plane)
    _scatter(ax, plane, c=np.array([to_rgb(color) for color in colors])[analysis.labels[projection.rows]])
    labels = PointLabels(ax)
    marks = projection.marks(analysis, plane)
    for group, color, mark in zip(analysis.groups[:MOST_GROUPS_SHOWN], colors, marks, strict=False):
        if not np.isnan(mark).any():
            labels.add_number(group.number, mark, color, spare_point=group.size == 1)
    if projection.names:
        labels.add_names(projection.names, np.column_stack([axis.values for axis in plane]))


def plot_shaded(ax: Axes, plane: Plane, shading: Shading) -> None:
    """The rows, colored by a column of numbers or of categories."""
    axis = shading.axis
    _frame(ax, plane)
    if shading.levels:
        colors = np.array([to_rgb(group_color(place)) for place in shading.palette])
        _scatter(ax, plane, c=colors[axis.values.astype(int)])
        return
    blank = np.isnan(axis.values)
    _scatter(ax, plane, where=blank, c="#b4b4b4")
    norm = FuncNorm(_log_scale(axis.log)) if axis.log else None
    points = _scatter(ax, plane, where=~blank, c=axis.values[~blank], cmap=_SHADES, norm=norm)
    bar = ax.figure.colorbar(points, ax=ax, aspect=30, pad=0.02)
    if bar.solids:
        bar.solids.set_alpha(1)
    _set_title(bar.ax.yaxis, axis.label, _room(ax)[1])
    set_ticks(bar.ax.yaxis, axis)


def plot_centers(ax: Axes, analysis: Analysis) -> None:
    """A heatmap of the centers, colored by their contrast with all rows and labeled with their real values."""
    profiles, k = analysis.profiles, len(analysis.groups)
    shown = profiles.leading_columns(_MOST_HEAT_COLUMNS)
    colors = [[to_rgb(on_white(heat_color(value))) for value in profiles.heights[:, j]] for j in shown]
    ax.imshow(colors, aspect="auto", extent=(0.5, k + 0.5, len(shown) - 0.5, -0.5))
    numbers = range(1, k + 1, -(-k // MOST_GROUPS_SHOWN))
    if k <= _MOST_ABREAST:
        ax.set_xticks(numbers)
    else:
        ax.set_xticks(numbers, ["\n" * (at % 3) + str(number) for at, number in enumerate(numbers)], size=7)
    size = min(0.85 * _room(ax)[1] / len(shown), float(ax.xaxis.label.get_fontsize()))
    ax.set_yticks(range(len(shown)), [clipped(profiles.columns[j], 32) for j in shown], size=size)
    for label in ax.get_yticklabels():
        literal(label)
    ax.set_xlabel("Group (orange: above all rows, blue: below)")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    _write_cells(ax, [[profiles.center_text(group, j) for group in range(k)] for j in shown])


def _write_cells(ax: Axes, texts: Sequence[Sequence[str]]) -> None:
    """Across or upright, whichever allows the larger letters; not at all where they would be too small to read."""
    width, height = np.divide(_room(ax), (len(texts[0]), len(texts)))
    ems = max(width_of(text) for row in texts for text in row) + 0.3
    size, rotation = max((min(width / ems, height, _CELL_SIZE), 0), (min(height / ems, width, _CELL_SIZE) - 1.5, 90))
    if size >= _SMALLEST_SIZE:
        for row, line in enumerate(texts):
            for group, text in enumerate(line, 1):
                literal(ax.text(group, row, text, ha="center", va="center", size=size, rotation=rotation, color="k"))


def _frame(ax: Axes, plane: Plane) -> None:
    width, height = _room(ax)
    titles = ((ax.xaxis, ax.set_xscale, width - _LEFT_MARGIN), (ax.yaxis, ax.set_yscale, height - _BOTTOM_MARGIN))
    for axis, (drawn, set_scale, points) in zip(plane, titles, strict=True):
        if axis.log:
            set_scale("function", functions=_log_scale(axis.log))
        _set_title(drawn, axis.label + " (log scale)" * bool(axis.log), points)
        set_ticks(drawn, axis)
    _hang_legend(ax)
    ax.spines[["top", "right"]].set_visible(False)


def _room(ax: Axes) -> tuple[float, float]:
    """The width and the height in points, once the layout has made room for all that is drawn so far."""
    if engine := ax.figure.figure.get_layout_engine():
        engine.execute(ax.figure.figure)
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def _set_title(drawn: MatplotlibAxis, title: str, points: float) -> None:
    literal(drawn.set_label_text(folded(title, points / float(drawn.label.get_fontsize()))))


def _scatter(ax: Axes, plane: Plane, where: np.ndarray | slice = slice(None), **style: Any) -> PathCollection:
    x, y = plane
    count = len(x.values)
    size, alpha = float(np.clip(420 / count**0.5, 6, 55)), 0.85 if count < 500 else 0.6
    return ax.scatter(x.values[where], y.values[where], s=size, alpha=alpha, lw=0, rasterized=count > 500, **style)


def _log_scale(log: Logarithm) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """A logarithm and its inverse that turn linear at 0, so that the margins of a plot have a place too."""
    knee = (log.least + log.shift) / 4
    return lambda values: np.arcsinh(values / knee), lambda places: np.sinh(places) * knee


def set_ticks(drawn: MatplotlibAxis, axis: Axis) -> None:
    finite = axis.values[~np.isnan(axis.values)]
    if not len(finite):
        drawn.set_major_locator(NullLocator())
        return
    largest = np.abs(finite).max()
    if axis.log and finite.max() > 100 * (finite.min() + axis.log.shift):
        low, high = np.log10([finite.min() + axis.log.shift, finite.max()])
        powers = np.arange(np.ceil(low), high, np.ceil((high - low) / 4.5))
        drawn.set_major_locator(FixedLocator((10**powers).tolist()))
    else:
        drawn.set_major_locator(MaxNLocator(6 if largest < 1e5 else 4, steps=[1, 2, 5, 10], integer=axis.is_stack))
    if 1e-4 < largest < 1e10:
        drawn.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.12g}".replace("-", "−")))


def _legend(ax: Axes, labels: Sequence[str], palette: Sequence[int], title: str = "") -> None:
    """Below the plot, where it hides no rows."""
    ems = (_room(ax)[0] - _LEFT_MARGIN) / _LEGEND_SIZE
    labels = [folded(label, ems - 3, most_lines=1) for label in labels]
    dots = [Line2D([], [], color=group_color(place), marker="o", linestyle="") for place in palette]
    across = max(1, int(ems / (max(map(width_of, labels)) + 3)))
    spacing = {"handletextpad": 0, "columnspacing": 1, "labelspacing": 0.3}
    legend = ax.legend(dots, labels, loc="upper center", ncols=across, frameon=False, fontsize=_LEGEND_SIZE, **spacing)
    legend.set_gid(_LEGEND)
    _hang_legend(ax)
    legend.set_title(folded(title, 0.8 * ems, most_lines=1))
    for text in (*legend.get_texts(), legend.get_title()):
        literal(text)


def _hang_legend(ax: Axes) -> None:
    """Beneath the ticks and the title of the horizontal axis, however many lines that has."""
    if (legend := ax.get_legend()) and legend.get_gid() == _LEGEND:
        inches = 0.5 + 1.25 * float(ax.xaxis.label.get_fontsize()) / 72 * ax.get_xlabel().count("\n")
        legend.set_bbox_to_anchor((0.5, 0), ax.transAxes + ScaledTranslation(0, -inches, ax.figure.dpi_scale_trans))
