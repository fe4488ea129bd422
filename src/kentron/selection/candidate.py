"""What the rows say about the groups of one k."""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from kentron.arrays import Floats
from kentron.rows import as_rows
from kentron.selection.labelled_rows import LabelledRows
from kentron.selection.likelihood import can_estimate_shape, likelihood, variance_floor
from kentron.selection.valleys import Border, count_parts, measure_borders

# Checked by `benchmarks.choosing_k simulated`: heavy-tailed sets for outlier groups, and long ones for reshaping.
TINY_ROWS, TINY_RATIO = 10, 10
SMALL_ROWS, SMALL_RATIO, SCATTERED = 30, 5, 12
ROUND_ENOUGH = 1.2
RESHAPING_RIDGE, SETTLED_SHARE = 0.02, 0.002
RESHAPING_ROUNDS = 8
RESHAPING_ROWS_PER_COLUMN = 10
RIDGE_SLACK, BORDERS_WITHOUT_SLACK = 0.3, 4  # Checked by `simulated`, `noise` and `public`.


@dataclass(frozen=True)
class Candidate:
    """One k, judged. An outlier group, of a few outlying rows, neither counts as a group nor spoils the others."""

    k: int
    rows: int
    outlier_groups: int
    outlier_rows: int
    borders: tuple[Border, ...]
    """Between the other groups, as k-means draws them."""
    weakest: float
    """The evidence of the weakest border, as drawn or after reshaping, whichever is better."""
    ridges: int
    """The borders that cut through a dense place, as drawn or after reshaping, whichever are fewer."""
    likelihood: float

    @cached_property
    def groups(self) -> int:
        return self.k - self.outlier_groups

    def parts(self, least_evidence: float) -> int:
        return count_parts(self.groups, self.borders, least_evidence)


class Judge:
    """Judges any centers on one sample of complete rows."""

    def __init__(self, values: Floats, by_angle: bool = False) -> None:
        # A sample can miss the few rows that differ; the first column then stands for all.
        columns = np.flatnonzero(np.ptp(values, axis=0)).tolist() or [0]
        self._values = np.ascontiguousarray(values[:, columns])
        self._rows = as_rows(values, threads=1)
        self._floor = variance_floor(self._values)
        self.rows, self._by_angle = len(values), by_angle

    def partition(self, centers: Floats) -> LabelledRows:
        """A column that is constant in the sample still tells which center is nearest, so it is dropped after."""
        return LabelledRows(self._values, self._rows.nearest(centers).astype(np.int64), len(centers))

    def candidate(self, centers: Floats) -> Candidate:
        everything = self.partition(centers)
        regular = regular_groups(everything)
        groups = everything.only(regular)
        measured, reshaped = self._borders(groups, bends=True)
        if reshaped is not groups:
            labels = everything.labels.copy()
            labels[regular[labels]] = np.flatnonzero(regular)[reshaped.labels]
            everything = LabelledRows(self._values, labels, everything.k)
        outliers = everything.k - groups.k, self.rows - len(groups.values)
        weakest, fitness = max(map(_weakest, measured)), likelihood(everything, self._floor)
        return Candidate(everything.k, self.rows, *outliers, measured[0], weakest, _count_ridges(measured), fitness)

    def ridges(self, centers: Floats) -> int:
        """The candidate's `ridges` alone. A bend never makes one, so most of the work is spared."""
        measured, _ = self._borders(without_outliers(self.partition(centers)), bends=False)
        return _count_ridges(measured)

    def _borders(self, groups: LabelledRows, bends: bool) -> tuple[list[tuple[Border, ...]], LabelledRows]:
        """The borders as drawn and after any reshaping, and the groups after it."""
        drawn = measure_borders(groups, bends=bends)
        reshaped = groups if self._by_angle else _reshaped(groups)  # Reshaping would bend the angles.
        return [drawn] if reshaped is groups else [drawn, measure_borders(reshaped, bends=False)], reshaped


def regular_groups(groups: LabelledRows) -> np.ndarray:
    """All but the outlier groups, which are tiny, or small and scattered, beside the typical row's group."""
    sizes, squares = groups.sizes, groups.squared_residuals
    typical = np.median(sizes[groups.labels])
    tiny = sizes < np.clip(typical / TINY_RATIO, 2, TINY_ROWS)
    scattered = (sizes < min(typical / SMALL_RATIO, SMALL_ROWS)) & (
        np.bincount(groups.labels, squares, groups.k) > SCATTERED * sizes * np.median(squares)
    )
    return ~(tiny | scattered)


def without_outliers(groups: LabelledRows) -> LabelledRows:
    return groups.only(regular_groups(groups))


def _weakest(found: tuple[Border, ...]) -> float:
    return min((border.evidence for border in found), default=-np.inf)


def _count_ridges(measured: list[tuple[Border, ...]]) -> int:
    # Among many real borders, one looks weak by chance.
    least = -RIDGE_SLACK * log(max(len(measured[0]) / BORDERS_WITHOUT_SLACK, 1))
    return min(sum(border.evidence < least for border in found) for found in measured)


def _reshaped(groups: LabelledRows) -> LabelledRows:
    """Lloyd's steps in the space where the groups are round on average.

    Long groups that lie side by side blur on the line between their centers. Here the gap between them shows.
    """
    values, result = groups.values, groups
    if groups.k < 2 or not can_estimate_shape(values, RESHAPING_ROWS_PER_COLUMN):
        return result
    for _ in range(RESHAPING_ROUNDS):
        spreads, axes = np.linalg.eigh(groups.residuals.T @ groups.residuals)
        if spreads.max() <= ROUND_ENOUGH * max(spreads.min(), 0):
            break
        rounding = axes / np.sqrt(spreads / spreads.mean() + RESHAPING_RIDGE)
        moved = LabelledRows.around(values @ rounding, groups.means @ rounding)
        if moved.sizes.min() < 2:
            break
        result = moved
        if (moved.labels != groups.labels).mean() < SETTLED_SHARE:
            break
        groups = LabelledRows(values, moved.labels, groups.k)
    return result
