"""Bisecting k-means (Steinbach, Karypis and Kumar, 2000): split one cluster in two until there are k.

The tree only proposes centers. In the end each row goes to the nearest of them, as in every other fit.
"""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.rows.sampling import rows_at
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows
from kentron.search.fitting import fit
from kentron.search.lloyd import checked_centers
from kentron.search.seeding import float64_seeds
from kentron.search.settings import Progress, Settings
from kentron.search.streaming.learners import Learner, learner_for
from kentron.search.streaming.mini_batch import Urn
from kentron.search.streaming.stream import Rules, Stream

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
    found = _assigned(learner_for(Stream.starting_at(centers), rows))
    if np.bincount(found.labels[members], minlength=k).all():
        return found
    # Seldom, a leaf loses all its rows to other branches. Lloyd's loop then runs just until no cluster is empty.
    return _fitted(rows, Settings(k, init=centers, tol=math.inf))


def _split(whole: InMemory, leaf: _Leaf, how: Bisection, factor: float, rng: np.random.Generator) -> list[_Leaf]:
    if len(leaf.members) < 2:
        return [leaf._replace(rank=math.inf)]

    def seeds_from(sample: InMemory) -> Floats:
        if callable(how.init):
            return checked_centers(how.init(leaf.members), whole.n_columns, 2, factor)
        return sample.take(_two_rows(sample, how.init, rng)).values

    centers, labels, sizes, within_ss = _halves(_subset(whole, leaf.members), seeds_from, how, rng)
    if not sizes.all():
        return [leaf._replace(rank=math.inf, center=centers[sizes.argmax()])]
    ranks = -(sizes if how.by_size else within_ss)
    return [
        _Leaf(float(ranks[side]), leaf.path + bytes([side]), leaf.members[labels == side], centers[side])
        for side in (0, 1)
    ]


def _halves(
    rows: InMemory, seeds_from: Callable[[InMemory], Floats], how: Bisection, rng: np.random.Generator
) -> Clusters:
    """Many rows are split on a sample and then take one step, unless that step shows that the sample misled."""

    def settled(some: InMemory, seeds: Floats) -> Clusters:
        some, columns = some.narrowed(seeds.any(axis=0)) if isinstance(some, SparseRows) else (some, slice(None))
        found = _fitted(some, Settings(2, init=seeds[:, columns], max_iter=how.max_iter, tol=how.tol * some.n_columns))
        centers = np.zeros_like(seeds)
        centers[:, columns] = found.centers
        return found._replace(centers=centers)

    size = max(_SAMPLE_BY_TOL / how.tol, _FEWEST_SAMPLED) if how.tol else math.inf
    sample = _subset(rows, _urn(rows, rng).draw(int(size)), keep_weights=False) if rows.n_rows > 2 * size else rows
    best = min((settled(sample, seeds_from(sample)) for _ in range(how.starts)), key=lambda each: each.within_ss.sum())
    if sample is rows:
        return best
    learner = learner_for(Stream.starting_at(best.centers), rows)
    learner.learn(Rules(), rng, None)
    halves, usual_error = _assigned(learner), best.within_ss.sum() / size / size
    is_borne_out = ((halves.centers - best.centers) ** 2).sum() <= _MISLED * usual_error
    return halves if is_borne_out and halves.sizes.all() else settled(rows, halves.centers)


def _fitted(rows: InMemory, settings: Settings) -> Clusters:
    found = fit(rows, settings)
    return Clusters(found.centers, found.labels, found.sizes, found.within_ss)


def _assigned(learner: Learner) -> Clusters:
    cost = learner.assign()
    return Clusters(learner.stream().centers, learner.labels(), cost.sizes, cost.within_ss)


def _subset(rows: InMemory, members: Counts, keep_weights: bool = True) -> InMemory:
    if keep_weights and len(members) == rows.n_rows:
        return rows
    weights = rows.weights[members] if keep_weights and len(rows.weights) else None
    if isinstance(rows, SparseRows):
        return rows.subset(members, weights)
    return DenseRows(rows_at(rows.values, members), weights, blanks=False, threads=rows.threads)


def _urn(rows: InMemory, rng: np.random.Generator) -> Urn:
    return Urn(rows.n_rows, rows.weights if len(rows.weights) else None, rng)


def _two_rows(rows: InMemory, method: str, rng: np.random.Generator) -> Counts:
    """If the two are alike, the loop gives the farthest row to the empty side."""
    return float64_seeds(rows, 2, rng) if method == "k-means++" else _urn(rows, rng).draw(2)
