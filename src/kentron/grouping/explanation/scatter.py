"""Where the rows go in a scatter plot: on real columns, or on their principal components."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.columns.lookup import find_column, numbers_of
from kentron.grouping.encoders import Logarithm, PlaceEncoder
from kentron.grouping.explanation.analysis import Analysis
from kentron.grouping.explanation.crosstabs import counterparts, levels_of
from kentron.grouping.options import PlotOptions
from kentron.grouping.prepared import Prepared
from kentron.selection.labelled_rows import joint_counts
from kentron.selection.samples import evenly
from kentron.tables import Column
from kentron.text import percent, quoted

MOST_POINTS = 6000
_MOST_LEVELS = 10
_MOST_LABELED = 60
_MOST_BINS = 70


@dataclass(frozen=True, eq=False)
class Axis:
    label: str
    values: Floats
    log: Logarithm | None = None
    meaning: str = ""
    """For a principal component, the columns that it follows most."""
    is_stack: bool = False
    """The values count the points of about the same value on the other axis, so that the dots form a histogram."""


@dataclass(frozen=True, eq=False)
class Shading:
    """A column to color by: its numbers, or for a category each point's place among the `levels`."""

    axis: Axis
    levels: tuple[str, ...] = ()
    palette: tuple[int, ...] = ()
    """For each level, the group whose color it takes."""


@dataclass(frozen=True, eq=False)
class Projection:
    rows: Counts
    """The rows of the batch that are drawn: all, or a sample that misses no group."""
    planes: tuple[tuple[Axis, Axis], ...]
    """The pairs of axes worth a plot, the most telling first."""
    names: tuple[str, ...]
    """The rows' names, where they are few enough to label."""
    on_components: bool
    shading: Shading | None

    def marks(self, analysis: Analysis, plane: tuple[Axis, Axis]) -> Floats:
        """The middle of each group's points, for its number to stand at; NaN where it has none."""
        labels, k = analysis.labels[self.rows], len(analysis.groups)
        drawn = ~np.isnan(plane[0].values + plane[1].values)
        counts = np.bincount(labels[drawn], minlength=k)
        marks = np.full((2, k), np.nan)
        for mark, axis in zip(marks, plane, strict=True):
            values = axis.log.of(axis.values[drawn]) if axis.log else axis.values[drawn]
            np.divide(np.bincount(labels[drawn], values, k), counts, out=mark, where=counts > 0)
            if axis.log:
                mark[:] = axis.log.undone(mark)
        return marks.T


def plot_columns(prepared: Prepared, options: PlotOptions) -> tuple[Column | None, Column | None, Column | None]:
    """The columns that --x, --y and --color name."""
    table = prepared.table
    x, y, color = (
        None if name is None else find_column(table, str(name), flag)
        for flag, name in (("--x", options.x), ("--y", options.y), ("--color", options.color))
    )
    for column in filter(None, (x, y)):
        numbers_of(table, column, "Give --x and --y columns of numbers.")
    return x, y, color


def project(analysis: Analysis, options: PlotOptions, shade_by_category: bool = False) -> Projection:
    """With `shade_by_category` and no --color, the category that follows the groups best gives the colors."""
    prepared = analysis.prepared
    x, y, color = plot_columns(prepared, options)
    linked = [tab.column for tab in analysis.crosstabs if tab.is_linked and len(tab.levels) <= _MOST_LEVELS]
    if color is None and shade_by_category and linked:
        color = find_column(prepared.table, linked[0], "--color")
    rows = _sample(analysis)
    is_map = not (x or y) and [type(encoder) for encoder in prepared.preparation.encoders] == [PlaceEncoder]
    on_components = not (x or y or is_map) and prepared.preparation.width > min(3, len(prepared.measurements))
    if on_components:
        planes = [_components(analysis, rows)]
    elif is_map:
        planes = [_map(prepared, rows)]
    elif x or y:
        given = [_column_axis(prepared, column, rows) for column in (x, y) if column]
        first, *others = given + [axis for axis in _leading_axes(analysis, rows) if axis.label != given[0].label]
        second = others[0] if others else _stack(prepared, first)
        planes = [(first, second) if x else (second, first)]
    else:
        axes, order = _leading_axes(analysis, rows), prepared.preparation.names
        planes = [(a, b) if order.index(a.label) < order.index(b.label) else (b, a) for a, b in combinations(axes, 2)]
        planes = planes or [(axes[0], _stack(prepared, axes[0]))]
    names = prepared.names_of(rows) if prepared.name and len(rows) <= _MOST_LABELED else ()
    return Projection(rows, tuple(planes), names, on_components, _shading(analysis, color, rows) if color else None)


def _map(prepared: Prepared, rows: Counts) -> tuple[Axis, Axis]:
    """Where the places lie around the date line, the longitudes run on past 180."""
    north, east = (_measured_axis(prepared, column, rows) for column in (0, 1))
    around = east.values % 360
    return (Axis(f"{east.label} (0 to 360)", around) if np.nanstd(around) < np.nanstd(east.values) / 2 else east), north


def _sample(analysis: Analysis) -> Counts:
    n_rows = len(analysis.labels)
    rows = [evenly(np.arange(n_rows), MOST_POINTS)]
    for group in analysis.groups:
        if group.share * MOST_POINTS < 10:
            rows.append(evenly(np.flatnonzero(analysis.labels == group.number - 1), 10))
    # In the table's order, the last group of a sorted table would cover the others.
    return np.random.default_rng(0).permutation(np.unique(np.concatenate(rows)))


def _leading_axes(analysis: Analysis, rows: Counts) -> list[Axis]:
    """The three columns that differ most between the groups."""
    prepared = analysis.prepared
    ranked = np.argsort(-analysis.profiles.importance, kind="stable")
    plotted = {*prepared.preparation.number_names, *(number.name for number in prepared.preparation.numbers.values())}
    return [
        _measured_axis(prepared, j, rows) for j in [j for j in ranked if prepared.preparation.names[j] in plotted][:3]
    ]


def _stack(prepared: Prepared, axis: Axis) -> Axis:
    """The second axis of a single column: each point's height in its bin."""
    drawn = np.flatnonzero(~np.isnan(axis.values))
    values = axis.log.of(axis.values[drawn]) if axis.log else axis.values[drawn]
    n_bins = min(2 * int(np.sqrt(len(drawn))) + 1, _MOST_BINS)
    places = values - values.min(initial=np.inf)
    bins = np.rint(places / (places.max(initial=0) or 1) * n_bins)
    distinct, ranks = np.unique(values, return_inverse=True)
    # Values that repeat, such as whole numbers, make their own bins.
    bins = ranks if len(distinct) <= min(_MOST_BINS, len(drawn) / 2) else bins
    order = np.argsort(bins, kind="stable")
    heights = np.full(len(axis.values), np.nan)
    heights[drawn[order]] = np.arange(1, len(drawn) + 1) - np.searchsorted(bins[order], bins[order])
    rows = "Rows" if len(heights) == prepared.n_rows else "Sampled rows"
    return Axis(f"{rows} of about that value", heights, is_stack=True)


def _measured_axis(prepared: Prepared, column: int, rows: Counts) -> Axis:
    number = prepared.preparation.numbers.get(column)
    values, log = prepared.measurements[column][rows], number.log if number else None
    # Later rows on a saved model's log scale may hold values that have no logarithm.
    return Axis(prepared.preparation.names[column], values, None if log and log.is_undefined(values).any() else log)


def _column_axis(prepared: Prepared, column: Column, rows: Counts) -> Axis:
    if column.name in prepared.preparation.number_names:
        return _measured_axis(prepared, prepared.preparation.names.index(column.name), rows)
    return Axis(column.name, column.values[prepared.batch.used[rows]])


def _components(analysis: Analysis, rows: Counts) -> tuple[Axis, Axis]:
    points = analysis.prepared.batch.scaled[rows]
    points = np.where(np.isnan(points), analysis.model.centers[analysis.labels[rows]], points)
    points -= points.mean(axis=0)
    preparation = analysis.prepared.preparation
    coordinates = preparation.unstretched(points)
    is_wide = points.shape[1] > len(points)
    variances, vectors = np.linalg.eigh(points @ points.T if is_wide else points.T @ points)
    variances = variances.clip(0)
    axes = []
    for rank in (1, 2):
        places = vectors[:, -rank] * np.sqrt(variances[-rank]) if is_wide else points @ vectors[:, -rank]
        # The sign of a component is arbitrary; this fixes it.
        places *= np.sign(places[np.abs(places).argmax()])
        share = percent(variances[-rank] / (variances.sum() or 1))
        loadings = places @ coordinates
        numbers = {
            own.name: loadings[preparation.spans[preparation.owners[j]].start] for j, own in preparation.numbers.items()
        }
        largest = np.abs(preparation.by_column(np.hypot, loadings)).max()
        meaning = _meaning(f"Component {rank}", numbers, largest)
        axes.append(Axis(f"Component {rank} ({share} of the variation)", places, meaning=meaning))
    return axes[0], axes[1]


def _meaning(component: str, loadings: dict[str, float], largest: float) -> str:
    """Only a number rises or falls, so nothing is said where another kind of column has the `largest` loading."""
    if max(map(abs, loadings.values()), default=0) < largest:
        return ""
    leading = [
        name
        for name in sorted(loadings, key=lambda name: -abs(loadings[name]))[:3]
        if abs(loadings[name]) > largest / 2
    ]
    ways = {
        "rises": [name for name in leading if loadings[name] > 0],
        "falls": [name for name in leading if loadings[name] < 0],
    }
    clauses = [f"{way} with {quoted(found)}" for way, found in ways.items() if found]
    return f"{component} {', and '.join(clauses)}." if clauses else ""


def _shading(analysis: Analysis, column: Column, rows: Counts) -> Shading:
    prepared = analysis.prepared
    if column.kind == "number" and column not in prepared.categories:
        numbers_of(prepared.table, column, "Give --color another column.")
        return Shading(_column_axis(prepared, column, rows))
    levels, codes = levels_of(column, prepared.batch.used[rows])
    if len(levels) > _MOST_LEVELS:
        levels, codes = (*levels[: _MOST_LEVELS - 1], "(others)"), np.minimum(codes, _MOST_LEVELS - 1)
    # The colors of later groups are harder to tell apart in a legend.
    is_few = len(analysis.groups) <= _MOST_LEVELS / 2 + 1
    palette = counterparts(joint_counts(codes, analysis.labels[rows])) if is_few else tuple(range(len(levels)))
    return Shading(Axis(column.name, codes.astype(np.float64)), levels, palette)
