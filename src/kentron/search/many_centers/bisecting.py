"""Bisecting k-means (Steinbach, Karypis and Kumar, 2000): split one cluster in two until there are k.

The tree only proposes centers. In the end each row goes to the nearest of them, as in every other fit.
"""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.exact import NO_LABEL
from kentron.rows.sampling import rows_at
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows
from kentron.search.fitting import fit
from kentron.search.lloyd import checked_centers
from kentron.search.many_centers.halving import Members, step
from kentron.search.seeding import float64_seeds
from kentron.search.settings import Progress, Settings
from kentron.search.streaming.learners import learner_for
from kentron.search.streaming.mini_batch import Urn
from kentron.search.streaming.stream import Stream

# `python -m benchmarks.family` shows the effect of these.
_SAMPLE_BY_TOL, _FEWEST_SAMPLED = 0.2, 200  # The squared error of a sample's mean falls as one over its rows.
_MISLED = 40  # Times that error. Two equal halves would move by about 4 times it.

InMemory = DenseRows | SparseRows


@dataclass(frozen=True)
class Bisection:
    """How one cluster is split, and which."""

    init: str | Callable[[Counts], Floats]  # "random", "k-means++", or from the rows' numbers to two centers.
    starts: int
    max_iter: int
    tol: float  # Of the cluster's mean squared distance from its mean.
    by_size: bool  # Whether the cluster of most rows is next. Else it is that of the highest cost.


class Clusters(NamedTuple):
    centers: Floats
    labels: Labels
    sizes: Counts
    within_ss: Floats


class _Leaf(NamedTuple):
    rank: float  # The lowest is split next. Infinite for a cluster that cannot be split.
    path: bytes  # The side taken at each split.
    members: Counts
    center: Floats


def bisect(rows: InMemory, k: int, how: Bisection, seed: int, progress: Progress | None = None) -> Clusters:
    """The clusters are numbered from one side of the tree to the other."""
    rows.check_k(k)
    (scaled, factor), rng = rows.in_range(), np.random.default_rng(seed)
    members = np.flatnonzero(rows.weights) if len(rows.weights) else np.arange(rows.n_rows)
    leaves = [_Leaf(0.0, b"", members, scaled.spread.mean)]
    while len(leaves) < k and leaves[0].rank < math.inf:
        for leaf in _split(scaled, heapq.heappop(leaves), how, factor, rng):
            heapq.heappush(leaves, leaf)
        if progress:
            progress("Splitting", len(leaves), k)
    centers = np.array([leaf.center for leaf in sorted(leaves, key=lambda leaf: leaf.path)]) / factor
    centers = np.resize(centers, (k, rows.n_columns))  # There may be fewer distinct rows than k.
    learner = learner_for(Stream.starting_at(centers), rows)
    cost, labels = learner.assign(), learner.labels()
    if np.bincount(labels[members], minlength=k).all():
        return Clusters(centers, labels, cost.sizes, cost.within_ss)
    # Seldom, a leaf loses all its rows to other branches. Lloyd's loop then runs just until no cluster is empty.
    return _fitted(rows, Settings(k, init=centers, tol=math.inf))


def _split(rows: InMemory, leaf: _Leaf, how: Bisection, factor: float, rng: np.random.Generator) -> list[_Leaf]:
    """Many rows are split on a sample, and then all of them for as long as the centers move by more than its error."""
    if (count := len(leaf.members)) < 2:
        return [leaf._replace(rank=math.inf)]
    weights = rows.weights[leaf.members] if len(rows.weights) else np.ones(count)
    size = max(_SAMPLE_BY_TOL / how.tol, _FEWEST_SAMPLED) if how.tol else math.inf
    sample, first = (leaf.members, weights), how
    if count > 2 * size:
        sample = leaf.members[Urn(count, weights, rng).draw(int(size))], np.ones(int(size))
        # A border that slides off a tight group hardly moves the centers, and on a sample it is cheap to wait for it.
        first = replace(how, tol=0.0)

    def seeds() -> Floats:
        if callable(how.init):
            return checked_centers(how.init(leaf.members), rows.n_columns, 2, factor)
        if how.init == "random":
            return rows.take(sample[0][Urn(len(sample[0]), sample[1], rng).draw(2)]).values
        return rows.take(sample[0][float64_seeds(_subset(rows, *sample), 2, rng)]).values

    tries = (_halves(rows, *sample, seeds(), first) for _ in range(how.starts))
    best = min(tries, key=lambda each: each.within_ss.sum())
    if count > 2 * size:
        best = _halves(rows, leaf.members, weights, best.centers, how, _MISLED * best.within_ss.sum() / size / size)
    centers, labels, sizes, within_ss = best
    if not sizes.all():
        return [leaf._replace(rank=math.inf, center=centers[sizes.argmax()])]
    ranks = -(sizes if how.by_size else within_ss)
    return [
        _Leaf(float(ranks[side]), leaf.path + bytes([side]), leaf.members[labels == side], centers[side])
        for side in (0, 1)
    ]


def _halves(
    rows: InMemory, numbers: Counts, weights: Floats, centers: Floats, how: Bisection, least_shift: float = 0.0
) -> Clusters:
    """The Lloyd loop for two centers. Where a step fails, the exact loop takes over, which can fill an empty side."""
    members = Members(numbers, weights, np.full(len(numbers), NO_LABEL, np.int32))
    for _ in range(how.max_iter):
        if (move := step(rows, members, centers)) is None:
            settings = Settings(2, init=centers, max_iter=how.max_iter, tol=how.tol * rows.n_columns)
            return _fitted(_subset(rows, numbers, weights), settings)
        centers = move.means
        if not move.changed or move.shift <= max(how.tol * move.variance, least_shift):
            break
    assert move is not None
    return Clusters(centers, members.sides, move.sizes, move.within_ss)


def _fitted(rows: InMemory, settings: Settings) -> Clusters:
    found = fit(rows, settings)
    return Clusters(found.centers, found.labels, found.sizes, found.within_ss)


def _subset(rows: InMemory, numbers: Counts, weights: Floats) -> InMemory:
    if isinstance(rows, SparseRows):
        return rows.subset(numbers, weights)
    return DenseRows(rows_at(rows.values, numbers), weights, blanks=False, threads=rows.threads)
