"""Where the rows go in a scatter plot: on real columns, or on their principal components."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.columns.lookup import find_column, numbers_of
from kentron.grouping.encoders import Logarithm
from kentron.grouping.explanation.analysis import Analysis
from kentron.grouping.explanation.crosstabs import counterparts, joint_counts, levels_of
from kentron.grouping.options import PlotOptions
from kentron.grouping.prepared import Prepared
from kentron.selection.samples import evenly
from kentron.tables import Column
from kentron.text import percent, quoted

MOST_POINTS = 6000
_MOST_LEVELS = 10
_MOST_LABELED = 60


@dataclass(frozen=True, eq=False)
class Axis:
    label: str
    values: Floats
    log: Logarithm | None = None
    meaning: str = ""
    """For a principal component, the columns that it follows most."""
    is_spread: bool = False
    """The values mean nothing, and only keep the points of a single column from hiding each other."""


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
    on_components = not (x or y) and prepared.preparation.width > min(3, len(prepared.measurements))
    if on_components:
        planes = [_components(analysis, rows)]
    elif x or y:
        given = [_column_axis(prepared, column, rows) for column in (x, y) if column]
        first, second, *_ = given + [axis for axis in _leading_axes(analysis, rows) if axis.label != given[0].label]
        planes = [(first, second) if x else (second, first)]
    else:
        axes = _leading_axes(analysis, rows)[: max(2, len(prepared.measurements))]
        order = [*prepared.preparation.names, ""]
        planes = [(a, b) if order.index(a.label) < order.index(b.label) else (b, a) for a, b in combinations(axes, 2)]
    names = prepared.names_of(rows) if prepared.name and len(rows) <= _MOST_LABELED else ()
    return Projection(rows, tuple(planes), names, on_components, _shading(analysis, color, rows) if color else None)


def _sample(analysis: Analysis) -> Counts:
    n_rows = len(analysis.labels)
    rows = [evenly(np.arange(n_rows), MOST_POINTS)]
    for group in analysis.groups:
        if group.share * MOST_POINTS < 10:
            rows.append(evenly(np.flatnonzero(analysis.labels == group.number - 1), 10))
    # In the table's order, the last group of a sorted table would cover the others.
    return np.random.default_rng(0).permutation(np.unique(np.concatenate(rows)))


def _leading_axes(analysis: Analysis, rows: Counts) -> list[Axis]:
    """The three columns that differ most between the groups, and then an axis that only spreads the points."""
    prepared = analysis.prepared
    ranked = np.argsort(-analysis.profiles.importance, kind="stable")
    axes = [_measured_axis(prepared, j, rows) for j in [j for j in ranked if prepared.measurements[j].ndim == 1][:3]]
    return [*axes, Axis("", np.random.default_rng(0).uniform(size=len(rows)), is_spread=True)]


def _measured_axis(prepared: Prepared, column: int, rows: Counts) -> Axis:
    number = prepared.preparation.numbers.get(column)
    return Axis(prepared.preparation.names[column], prepared.measurements[column][rows], number.log if number else None)


def _column_axis(prepared: Prepared, column: Column, rows: Counts) -> Axis:
    if column.name in prepared.preparation.names:
        return _measured_axis(prepared, prepared.preparation.names.index(column.name), rows)
    return Axis(column.name, column.values[prepared.batch.used[rows]])


def _components(analysis: Analysis, rows: Counts) -> tuple[Axis, Axis]:
    points = analysis.prepared.batch.scaled[rows]
    points = np.where(np.isnan(points), analysis.model.centers[analysis.labels[rows]], points)
    points -= points.mean(axis=0)
    is_wide = points.shape[1] > len(points)
    variances, vectors = np.linalg.eigh(points @ points.T if is_wide else points.T @ points)
    variances = variances.clip(0)
    axes = []
    for rank in (1, 2):
        places = vectors[:, -rank] * np.sqrt(variances[-rank]) if is_wide else points @ vectors[:, -rank]
        # The sign of a component is arbitrary; this fixes it.
        places *= np.sign(places[np.abs(places).argmax()])
        share = percent(variances[-rank] / (variances.sum() or 1))
        loadings = analysis.prepared.preparation.by_column(np.hypot, places @ points)
        meaning = _meaning(f"Component {rank}", loadings, analysis.profiles.columns)
        axes.append(Axis(f"Component {rank} ({share} of the variation)", places, meaning=meaning))
    return axes[0], axes[1]


def _meaning(component: str, loadings: Floats, columns: tuple[str, ...]) -> str:
    leading = [j for j in np.argsort(-np.abs(loadings))[:3] if abs(loadings[j]) > np.abs(loadings).max() / 2]
    ways = {"rises": [j for j in leading if loadings[j] > 0], "falls": [j for j in leading if loadings[j] < 0]}
    clauses = [f"{way} with {quoted([columns[j] for j in found])}" for way, found in ways.items() if found]
    return f"{component} {', and '.join(clauses)}." if clauses else ""


def _shading(analysis: Analysis, column: Column, rows: Counts) -> Shading:
    prepared = analysis.prepared
    if column.kind == "number" and column not in prepared.categories:
        numbers_of(prepared.table, column, "Give --color another column.")
        return Shading(_column_axis(prepared, column, rows))
    levels, codes = levels_of(column, prepared.batch.used[rows])
    if len(levels) > _MOST_LEVELS:
        levels, codes = (*levels[: _MOST_LEVELS - 1], "(others)"), np.minimum(codes, _MOST_LEVELS - 1)
    # With many groups the colors repeat, and two levels could get the same.
    is_few = len(analysis.groups) <= _MOST_LEVELS / 2 + 1
    palette = counterparts(joint_counts(codes, analysis.labels[rows])) if is_few else tuple(range(len(levels)))
    return Shading(Axis(column.name, codes.astype(np.float64)), levels, palette)
