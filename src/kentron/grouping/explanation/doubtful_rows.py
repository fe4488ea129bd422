"""The rows that fit their group least: those near a border, and those far from every group."""

from dataclasses import dataclass

import numpy as np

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
    """How much farther the other group's center is, as a share of the distance to its own."""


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
    outlying: tuple[OutlyingRow, ...]
    outlying_count: int


def doubtful_rows(analysis: Analysis) -> DoubtfulRows:
    return DoubtfulRows(*_borderline(analysis), *_outlying(analysis))


def _borderline(analysis: Analysis) -> tuple[tuple[BorderlineRow, ...], int]:
    batch, centers = analysis.prepared.batch, analysis.model.centers
    if len(centers) == 1:
        return (), 0
    second = np.concatenate([np.partition(block, 1, axis=1)[:, 1] for block in batch.distance_blocks(centers)])
    ratios = np.divide(second, analysis.distances, out=np.full(len(second), np.inf), where=analysis.distances > 0)
    count = int((ratios <= NEARLY_AS_NEAR).sum())
    if not count:
        return (), 0
    rows = smallest(ratios, min(count, _LISTED))
    squares = batch.subset(rows).euclidean_rows().squared_distances(centers)
    squares[np.arange(len(rows)), analysis.labels[rows]] = np.inf
    others = squares.argmin(axis=1)
    listed = (
        BorderlineRow(name, int(analysis.labels[row]) + 1, int(other) + 1, max(float(ratios[row]) - 1, 0))
        for name, row, other in zip(analysis.prepared.names_of(rows), rows, others, strict=True)
    )
    return tuple(listed), count


def _outlying(analysis: Analysis) -> tuple[tuple[OutlyingRow, ...], int]:
    prepared, preparation = analysis.prepared, analysis.prepared.preparation
    far = analysis.model.far_rows(prepared.batch, analysis.labels, analysis.distances)
    listed = []
    for name, row in zip(prepared.names_of(far[:_LISTED]), far, strict=False):
        group = int(analysis.labels[row])
        point = prepared.batch.scaled[row : row + 1]
        column = int(np.nanargmax(np.abs(preparation.by_column(np.hypot, point[0] - analysis.model.centers[group]))))
        value = prepared.measurements[column][row]
        if preparation.metric == "cosine" or np.ndim(value):
            value = preparation.unscaled(point)[0, column]
        center = analysis.profiles.centers[group, column]
        listed.append(OutlyingRow(name, group + 1, column, float(value), float(center)))
    return tuple(listed), len(far)
