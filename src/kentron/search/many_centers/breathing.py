"""Breathing k-means (Fritzke, 2020): split the dearest clusters, then join the pairs that cost least to join.

Many centers move at once, and all the work is Lloyd's steps. That suits a GPU, where single swaps would leave it idle.
"""

import math
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.rows.protocol import Rows
from kentron.search.lloyd import lloyd
from kentron.search.settings import Progress

Partners = Callable[[Floats, Floats], tuple[Counts, Floats]]
"""From centers and their masses: the partner that each would cost least to join, and that cost."""

# `python -m benchmarks.gpu default` shows what these cost and gain.
_BREATHS, _FIRST_ITERATIONS, _ITERATIONS = 10, 6, 3
_SHARE_OF_CENTERS = 1 / 8  # That the first breath moves.
_WORTH_GOING_ON = 0.01  # After a gain below this share of its clusters' cost, a breath is followed by a smaller one.
_SPLIT = 0.2  # Of the cluster's radius.


class _Solution(NamedTuple):
    means: Floats
    masses: Floats
    within_ss: Floats

    @property
    def cost(self) -> float:
        return float(self.within_ss.sum())


def breathing_search(
    rows: Rows, starts: list[Floats], partners: Partners, effort: float, rng: np.random.Generator, progress: Progress
) -> Floats:
    """The best centers that a number of breaths find from the best start. A breath counts only if the cost falls."""
    best = min((_relaxed(rows, start, _FIRST_ITERATIONS) for start in starts), key=lambda each: each.cost)
    k, breaths = len(best.means), math.ceil(_BREATHS * effort)
    depth = deepest = min(math.ceil(_SHARE_OF_CENTERS * k) + 1, k - 1, rows.n_rows - k)
    failures = 0
    for breath in range(breaths):
        if not (depth and best.cost > 0 and failures < 2 * effort):
            break
        progress("Searching", breath, breaths)
        grown = _relaxed(rows, _split(best, depth, rng), _ITERATIONS)
        trial = _relaxed(rows, _joined(grown, k, partners), _ITERATIONS)
        if best.cost - trial.cost < _WORTH_GOING_ON * best.cost * depth / k:
            depth, failures = (depth // 2, failures) if depth > 1 else (deepest, failures + 1)
        best = min(best, trial, key=lambda each: each.cost)
    return np.array(best.means)


def _relaxed(rows: Rows, centers: Floats, iterations: int) -> _Solution:
    partition = rows.partition(len(centers), rows.threads)
    for step in islice(lloyd(partition, rows.objective.as_centers(centers), relocate=True), 2 * iterations):
        last = step
    return _Solution(last.centers, last.tally.masses()[:, 0], partition.cost(last.centers).within_ss)


def _split(clusters: _Solution, count: int, rng: np.random.Generator) -> Floats:
    """Part dear clusters' centers in two, in random directions. Chance varies the choice from breath to breath."""
    dear = np.argsort(-clusters.within_ss * rng.uniform(0.5, 1, len(clusters.means)), kind="stable")[:count]
    n_columns, masses = clusters.means.shape[1], clusters.masses[dear]
    deviations = np.sqrt(clusters.within_ss[dear] / np.where(masses > 0, masses, np.inf) / n_columns)
    steps = rng.normal(size=(count, n_columns)) * _SPLIT * deviations[:, np.newaxis]
    centers = np.vstack([clusters.means, clusters.means[dear] + steps])
    centers[dear] -= steps
    return centers


def _joined(clusters: _Solution, k: int, partners: Partners) -> Floats:
    """Join the cheapest pairs until k centers are left. A cluster joins once, before the costs are found afresh."""
    centers, masses = np.array(clusters.means), np.array(clusters.masses)
    while (spare := len(centers) - k) > 0:
        partner, costs = partners(centers, masses)
        free, kept = np.ones((2, len(centers)), bool)
        for one in np.argsort(costs, kind="stable")[: 2 * spare]:
            if spare and free[one] and free[other := partner[one]]:
                free[one] = free[other] = kept[one] = False
                masses[other] += masses[one]
                centers[other] += (centers[one] - centers[other]) * (masses[one] / (masses[other] or 1))
                spare -= 1
        centers, masses = centers[kept], masses[kept]
    return centers
