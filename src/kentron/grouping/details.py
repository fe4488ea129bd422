"""What only the report tells: the next best k, and the rows that fit their group least."""

from dataclasses import dataclass, replace

import numpy as np

from kentron.grouping.analysis import Analysis, analyze, choose_for, smallest
from kentron.grouping.crosstabs import counterparts, joint_counts
from kentron.search import Progress
from kentron.selection import Choice

NEARLY_AS_NEAR = 1.1
_LISTED = 8
_LONGEST_SWEEP = 30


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


@dataclass(frozen=True, eq=False)
class Alternative:
    """The groups at another k."""

    analysis: Analysis
    sources: tuple[tuple[tuple[int, int], ...], ...]
    """For each of its groups, the main groups (from 1) that its rows come from, and how many; the most first."""
    counterparts: tuple[int, ...]
    """For each of its groups, the main group most like it, or a new number if that is taken. From 0."""


@dataclass(frozen=True, eq=False)
class Details:
    choice: Choice | None
    """None where there are too few rows to compare numbers of groups."""
    alternative: Alternative | None
    borderline: tuple[BorderlineRow, ...]
    borderline_count: int
    outlying: tuple[OutlyingRow, ...]
    outlying_count: int


def details_of(analysis: Analysis, progress: Progress | None = None) -> Details:
    choice = sweep_for(analysis, progress) if len(analysis.labels) > 2 else None
    other_k = choice and (choice.runner_up if choice.k == len(analysis.groups) else choice.k)
    # Limits that suit one number of groups may be impossible for another.
    is_free = not (analysis.options.size_min or analysis.options.size_max)
    alternative = _alternative(analysis, other_k, progress) if other_k and is_free else None
    return Details(choice, alternative, *_borderline(analysis), *_outlying(analysis))


def sweep_for(analysis: Analysis, progress: Progress | None = None) -> Choice:
    """The comparison of numbers of groups, which a given k has spared so far."""
    options, k = analysis.options, len(analysis.groups)
    k_max = options.k_max or (k + 2 if 10 <= k <= _LONGEST_SWEEP else None)
    return analysis.choice or choose_for(analysis.prepared, k_max, options.seed, progress)


def _alternative(analysis: Analysis, k: int, progress: Progress | None) -> Alternative:
    other = analyze(analysis.prepared.as_if_whole(), replace(analysis.options, k=k), progress)
    shared = joint_counts(other.labels, analysis.labels)
    sources = tuple(
        tuple((int(main) + 1, int(row[main])) for main in np.argsort(-row, kind="stable") if row[main])
        for row in shared
    )
    return Alternative(other, sources, counterparts(shared))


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
    squares = batch.subset(rows).rows().squared_distances(centers)
    squares[np.arange(len(rows)), analysis.labels[rows]] = np.inf
    others = squares.argmin(axis=1)
    listed = (
        BorderlineRow(name, int(analysis.labels[row]) + 1, int(other) + 1, max(float(ratios[row]) - 1, 0))
        for name, row, other in zip(analysis.prepared.names_of(rows), rows, others, strict=True)
    )
    return tuple(listed), count


def _outlying(analysis: Analysis) -> tuple[tuple[OutlyingRow, ...], int]:
    prepared = analysis.prepared
    far = analysis.model.far_rows(prepared.batch, analysis.labels, analysis.distances)
    listed = []
    for name, row in zip(prepared.names_of(far[:_LISTED]), far, strict=False):
        group = int(analysis.labels[row])
        column = int(np.nanargmax(np.abs(prepared.batch.scaled[row] - analysis.model.centers[group])))
        is_cosine = prepared.preparation.metric == "cosine"
        value = prepared.batch.scaled[row, column] if is_cosine else prepared.measurements[column][row]
        center = analysis.profiles.centers[group, column]
        listed.append(OutlyingRow(name, group + 1, column, float(value), float(center)))
    return tuple(listed), len(far)
