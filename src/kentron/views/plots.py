"""The groups as Matplotlib plots. Each function draws on the `ax` that it is given."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.collections import PathCollection
from matplotlib.colors import FuncNorm, to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from kentron.arrays import Floats
from kentron.grouping import Analysis
from kentron.grouping.encoders import Logarithm
from kentron.grouping.explanation.scatter import Axis, Projection, Shading
from kentron.text import shortened
from kentron.views.colors import group_color, heat_color, ink_on

Plane = tuple[Axis, Axis]
MOST_MARKED = 30
_MOST_HEAT_COLUMNS = 40
_LABEL_PLACES = (
    ((6, 0), "left", "center"),
    ((-6, 0), "right", "center"),
    ((0, 5), "center", "bottom"),
    ((0, -5), "center", "top"),
)


def plot_groups(
    ax: Axes, analysis: Analysis, projection: Projection, plane: Plane, palette: Sequence[int] | None = None
) -> None:
    """The rows in their groups' colors, with each group's number at its middle. `palette` picks other colors."""
    colors = [group_color(place) for place in palette or range(len(analysis.groups))]
    _scatter(ax, plane, c=np.array([to_rgb(color) for color in colors])[analysis.labels[projection.rows]])
    if len(colors) <= MOST_MARKED:
        _number_groups(ax, analysis, colors, projection.marks(analysis, plane))
    if projection.names:
        _name_points(ax, plane, projection.names)


def _number_groups(ax: Axes, analysis: Analysis, colors: Sequence[str], marks: Floats) -> None:
    ax.autoscale_view()
    places = ax.transLimits.transform(ax.transScale.transform(marks))
    for place, (group, color, mark) in enumerate(zip(analysis.groups, colors, marks, strict=True)):
        if np.isnan(mark).any():
            continue
        # A number steps aside for those that it would hide, and for a lone row.
        hidden = int((np.abs(places[:place] - places[place]) < 0.035).all(axis=1).sum())
        offset = (7 + 15 * hidden, 7) if group.size == 1 else (15 * hidden, 0)
        badge = {"boxstyle": "circle,pad=0.22", "facecolor": color, "edgecolor": "white", "linewidth": 1.2}
        number = ax.annotate(str(group.number), tuple(mark), offset, textcoords="offset points", bbox=badge)
        number.set(color=ink_on(color), size=9, weight="bold", ha="center", va="center_baseline")


def _name_points(ax: Axes, plane: Plane, names: Sequence[str]) -> None:
    """Label each point where that covers nothing else, the outermost points first."""
    # The layout has to settle before the places of labels can be compared.
    ax.figure.figure.draw_without_rendering()
    points = np.column_stack([axis.values for axis in plane])
    drawn = np.flatnonzero(~np.isnan(points).any(axis=1))
    pixels, unit = ax.transData.transform(points), ax.figure.dpi / 72
    taken = [Bbox([pixels[row]] * 2).padded(3 * unit) for row in drawn]
    taken += [number.get_window_extent().padded(5 * unit) for number in ax.texts]
    middle = pixels[drawn].sum(axis=0) / max(len(drawn), 1)
    for row in sorted(drawn.tolist(), key=lambda row: -np.hypot(*(pixels[row] - middle))):
        label = ax.annotate(shortened(names[row], 24), tuple(points[row]), (0, 0), textcoords="offset points")
        label.set(size=7.5, color="#3d464e", parse_math=False, in_layout=False)
        for offset, across, up in _LABEL_PLACES:
            label.set(position=offset, ha=across, va=up)
            box = label.get_window_extent()
            if ax.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                taken.append(box.padded(unit))
                break
        else:
            label.remove()


def add_legend(ax: Axes, analysis: Analysis, shading: Shading | None) -> None:
    if shading and shading.levels:
        _legend(ax, shading.levels, shading.palette, shading.axis.label)
    elif not shading and len(analysis.groups) <= 10:
        _legend(ax, [f"{group.number}: {group.name}" for group in analysis.groups], range(len(analysis.groups)))


def plot_shaded(ax: Axes, plane: Plane, shading: Shading) -> None:
    """The rows, colored by a column of numbers or of categories."""
    axis = shading.axis
    if shading.levels:
        colors = np.array([to_rgb(group_color(place)) for place in shading.palette])
        _scatter(ax, plane, c=colors[axis.values.astype(int)])
        return
    blank = np.isnan(axis.values)
    _scatter(ax, plane, where=blank, c="#cccccc")
    norm = FuncNorm(_log_scale(axis.log)) if axis.log else None
    points = _scatter(ax, plane, where=~blank, c=axis.values[~blank], cmap="viridis", norm=norm)
    bar = ax.figure.colorbar(points, ax=ax, aspect=30, pad=0.02)
    if bar.solids:
        bar.solids.set_alpha(1)
    bar.set_label(shortened(axis.label, 45), parse_math=False)
    _set_ticks(bar.ax.yaxis, axis)


def plot_centers(ax: Axes, analysis: Analysis) -> None:
    """A heatmap of the centers, colored by their contrast with all rows and labeled with their real values."""
    profiles = analysis.profiles
    shown = profiles.leading_columns(_MOST_HEAT_COLUMNS)
    ax.imshow([[to_rgb(heat_color(value)) for value in profiles.contrasts[:, j]] for j in shown], aspect="auto")
    if len(analysis.groups) <= MOST_MARKED:
        for row, j in enumerate(shown):
            for group, value in enumerate(profiles.centers[:, j]):
                ax.text(group, row, profiles.text(value, j), ha="center", va="center", size=8, color="black")
    ax.set_xticks(range(len(analysis.groups)), [str(group.number) for group in analysis.groups])
    ax.set_yticks(range(len(shown)), [shortened(profiles.columns[j], 32) for j in shown], parse_math=False)
    ax.set_xlabel("Group")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def _scatter(ax: Axes, plane: Plane, where: np.ndarray | slice = slice(None), **style: Any) -> PathCollection:
    x, y = plane
    count = len(x.values)
    size, alpha = float(np.clip(420 / count**0.5, 6, 55)), 0.85 if count < 500 else 0.6
    for axis, drawn, set_scale in ((x, ax.xaxis, ax.set_xscale), (y, ax.yaxis, ax.set_yscale)):
        if axis.log:
            set_scale("function", functions=_log_scale(axis.log))
        drawn.set_label_text(shortened(axis.label, 45) + (" (log scale)" if axis.log else ""), parse_math=False)
        _set_ticks(drawn, axis)
    ax.spines[["top", "right"]].set_visible(False)
    return ax.scatter(x.values[where], y.values[where], s=size, alpha=alpha, lw=0, rasterized=count > 500, **style)


def _log_scale(log: Logarithm) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """A logarithm and its inverse that turn linear at 0, so that the margins of a plot have a place too."""
    knee = (log.least + log.shift) / 4
    return lambda values: np.arcsinh(values / knee), lambda places: np.sinh(places) * knee


def _set_ticks(drawn: MatplotlibAxis, axis: Axis) -> None:
    finite = axis.values[~np.isnan(axis.values)]
    if axis.is_spread or not len(finite):
        drawn.set_major_locator(NullLocator())
        return
    largest = np.abs(finite).max()
    if axis.log and finite.max() > 100 * (finite.min() + axis.log.shift):
        low, high = np.log10([finite.min() + axis.log.shift, finite.max()])
        powers = np.arange(np.ceil(low), high, np.ceil((high - low) / 4.5))
        drawn.set_major_locator(FixedLocator((10**powers).tolist()))
    else:
        drawn.set_major_locator(MaxNLocator(6 if largest < 1e5 else 4, steps=[1, 2, 5, 10]))
    if 1e-4 < largest < 1e10:
        drawn.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.12g}".replace("-", "−")))


def _legend(ax: Axes, labels: Sequence[str], palette: Sequence[int], title: str = "") -> None:
    """Below the plot, where it hides no rows."""
    labels = [shortened(label, 56) for label in labels]
    dots = [Line2D([], [], color=group_color(place), marker="o", linestyle="") for place in palette]
    across = max(1, 60 // (max(map(len, labels)) + 7))
    below = ax.transAxes + ScaledTranslation(0, -0.5, ax.figure.dpi_scale_trans)
    legend = ax.legend(dots, labels, loc="upper center", ncols=across, frameon=False, handletextpad=0, columnspacing=1)
    legend.set_bbox_to_anchor((0.5, 0), below)
    legend.set_title(shortened(title, 56))
    for text in (*legend.get_texts(), legend.get_title()):
        text.set_parse_math(False)
