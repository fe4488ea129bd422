"""The rows that fit their group least: those near a border, and those far from every group."""

from dataclasses import dataclass

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.explanation.analysis import Analysis
from kentron.grouping.explanation.groups import smallest

NEARLY_AS_NEAR = 1.1
_LISTED = 8


@dataclass(frozen=True)
class BorderlineRow:
    name: str
    group: int
    other: int
    farther: float
    """How much farther the other group's center is, as a share of the distance to the nearer. For a displaced row, its
    own center is the farther one."""


@dataclass(frozen=True)
class OutlyingRow:
    name: str
    group: int
    column: int
    """Where the row differs most from its group."""
    value: float
    center: float


@dataclass(frozen=True)
class DoubtfulRows:
    """The first few of each kind, and the number of all."""

    borderline: tuple[BorderlineRow, ...]
    borderline_count: int
    displaced: tuple[BorderlineRow, ...]
    """Rows that size limits keep from their nearest center, the farthest from it first."""
    displaced_count: int
    outlying: tuple[OutlyingRow, ...]
    outlying_count: int


def doubtful_rows(analysis: Analysis) -> DoubtfulRows:
    own, other = _own_and_other(analysis)
    return DoubtfulRows(*_borderline(analysis, own, other), *_displaced(analysis, own, other), *_outlying(analysis))


def _own_and_other(analysis: Analysis) -> tuple[Floats, Floats]:
    """Each row's distance to its own center, and to the nearest of the others."""
    own, other, start = [], [], 0
    for block in analysis.prepared.batch.distance_blocks(analysis.model.centers):
        cells = np.arange(len(block)), analysis.labels[start : start + len(block)]
        own.append(block[cells])
        block[cells] = np.inf
        other.append(block.min(axis=1))
        start += len(block)
    return np.concatenate(own), np.concatenate(other)


def _borderline(analysis: Analysis, own: Floats, other: Floats) -> tuple[tuple[BorderlineRow, ...], int]:
    rows = np.flatnonzero((other <= NEARLY_AS_NEAR * own) & (own > 0) & ~_is_displaced(analysis, own, other))
    farther = np.maximum(other[rows] / own[rows] - 1, 0)
    return _listed(analysis, rows, farther, farther), len(rows)


def _displaced(analysis: Analysis, own: Floats, other: Floats) -> tuple[tuple[BorderlineRow, ...], int]:
    rows = np.flatnonzero(_is_displaced(analysis, own, other))
    # A row on another group's very center has no ratio to show.
    shown = rows[other[rows] > 0]
    farther = own[shown] / other[shown] - 1
    return _listed(analysis, shown, farther, -farther), len(rows)


def _is_displaced(analysis: Analysis, own: Floats, other: Floats) -> np.ndarray:
    return (other < own) & bool(analysis.options.size_flag)


def _listed(analysis: Analysis, rows: Counts, farther: Floats, rank: Floats) -> tuple[BorderlineRow, ...]:
    if not len(rows):
        return ()
    first = smallest(rank, _LISTED)
    rows, labels = rows[first], analysis.labels[rows[first]]
    squares = analysis.prepared.batch.subset(rows).euclidean_rows().squared_distances(analysis.model.centers)
    squares[np.arange(len(rows)), labels] = np.inf
    groups, others = (labels + 1).tolist(), (squares.argmin(axis=1) + 1).tolist()
    return tuple(map(BorderlineRow, analysis.prepared.names_of(rows), groups, others, farther[first].tolist()))


def _outlying(analysis: Analysis) -> tuple[tuple[OutlyingRow, ...], int]:
    prepared, preparation = analysis.prepared, analysis.prepared.preparation
    far = analysis.model.far_rows(prepared.batch, analysis.labels, analysis.distances)
    listed = []
    for name, row in zip(prepared.names_of(far[:_LISTED]), far, strict=False):
        group = int(analysis.labels[row])
        point = prepared.batch.coordinates[row : row + 1]
        offsets = np.abs(preparation.by_column(np.hypot, point[0] - analysis.profiles.means[group]))
        wild = [j for j, own in preparation.numbers.items() if np.any(own.is_wild([prepared.measurements[j][[row]]]))]
        column = wild[0] if wild else int(np.nan_to_num(offsets).argmax())
        value = prepared.measurements[column][row]
        if np.ndim(value):
            value = preparation.unscaled(point)[0, column]
        center = analysis.profiles.centers[group, column]
        listed.append(OutlyingRow(name, group + 1, column, float(value), float(center)))
    return tuple(listed), len(far)
