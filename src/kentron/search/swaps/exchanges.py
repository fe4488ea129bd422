"""Small groups under size limits: simulated annealing on moves of one row and exchanges of two.

Lloyd's steps stop early there, because a row pulls its own center a good part of the way towards itself. Each change
here counts the shift of both means, as Hartigan's moves do, and keeps the limits.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.source import Source, read_lanes
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import Lanes, element, fma, load, spread, store, where
from kentron.engine.vectors.layout import LANES, aligned, padded
from kentron.rows.objectives.many_clusters.lowest_bids import LISTED
from kentron.rows.objectives.many_clusters.members import NONE, Clusters, Members, at_labels, move
from kentron.rows.objectives.sizes import LimitedRows
from kentron.rows.protocol import Rows
from kentron.search.lloyd import lloyd
from kentron.search.sample import Sample
from kentron.search.settings import Progress, Settings
from kentron.search.swaps.even_split import even_split
from kentron.search.swaps.random_swap import swap_search

# `python -m benchmarks.size_limits` shows what these cost and gain.
_COOLING = 1, 0.7, 0.5, 0.3, 0.15, 0
_HOT, _MILD = 2.0, 0.4  # For an even split, and for a start that is good already.
_PAIRS, _FEWEST_SWEEPS, _MOST_SWEEPS = 8e6, 4, 32  # At each heat.
_ROWS_OF_SPLITS, _ROWS_OF_SHUFFLES, _MOST_SPLITS = 3000, 100, 8
_FULL_SWAPS_UP_TO = 4e6  # Rows x centers.
_FIRST_ITERATIONS = 4
_CROWD = 64  # A center that is nearest to so many times the rows that it may have makes the first assignment slow.
_CLOSE = 1.02  # Lloyd's loop may yet reverse a lead of this factor.
_MOST_PARTNERS = 32
_TURNS_A_CALL = 1 << 18
_EMPTY = 1e-12  # Of the weight that has left a column: more than rounding leaves behind.


class _Means(NamedTuple):
    """By cluster and column."""

    centers: Floats
    masses: Floats
    costs: Floats  # By cluster.


def suits_exchanges(rows: Rows, k: int) -> bool:
    return isinstance(rows, LimitedRows) and rows.has_small_groups(k)


def exchange_search(
    sample: Sample, starts: list[Floats], rows: Rows, settings: Settings, rng: np.random.Generator, progress: Progress
) -> list[Floats]:
    """The best centers that annealing finds, from the starts and from even splits of the rows."""
    assert isinstance(rows, LimitedRows)
    n, k, effort, is_given = rows.n_rows, settings.k, settings.effort, callable(settings.init)
    # The swaps know nothing of the limits. They still give the better start where there are many columns.
    swapped, _ = swap_search(sample, starts[:1], rows, effort * min(1, _FULL_SWAPS_UP_TO / (n * k)) ** 2, rng, progress)
    starts = [each for each in (swapped, *starts[1:]) if is_given or not _is_crowded(rows, each)]
    splits = 0 if is_given else max(1, round(effort * min(_ROWS_OF_SPLITS / n, _MOST_SPLITS)))
    # Among a few rows, even splits are all alike. Groups drawn by lot are not.
    shuffles = 0 if is_given else int(effort * min(_ROWS_OF_SHUFFLES / n, _MOST_SPLITS))
    pairs = n * n / k * padded(rows.n_columns, LANES) / LANES
    sweeps = math.ceil(effort * min(max(_PAIRS / pairs, _FEWEST_SWEEPS), _MOST_SWEEPS))
    found: list[tuple[float, Floats]] = []
    beginnings = chain(
        ((_after_lloyd(rows, start), _MILD) for start in starts),
        ((_split(rows, k, rng), _HOT) for _ in range(splits)),
        ((rng.permutation(np.arange(n, dtype=np.int32) % k), _HOT) for _ in range(shuffles)),
    )
    for labels, heat in beginnings:
        progress("Exchanging", len(found), len(starts) + splits + shuffles)
        found.append(min(_annealed(rows, labels, k, heat, sweeps, rng), key=lambda stage: stage[0]))
    least = min(cost for cost, _ in found)
    distinct = {cost: means for cost, means in found if shuffles or cost <= _CLOSE * least}
    return [rows.objective.searched_centers(means, swapped) for means in distinct.values()]


def _is_crowded(rows: LimitedRows, centers: Floats) -> bool:
    k = len(centers)
    return bool(np.bincount(rows.nearest(centers)).max() > _CROWD * rows.limits.tightened(rows.n_rows, k).most)


def _split(rows: LimitedRows, k: int, rng: np.random.Generator) -> Labels:
    return even_split(rows.objective.searched_values(rows.spaced(rows.n_rows).values, rows), k, rng)


def _after_lloyd(rows: LimitedRows, centers: Floats) -> Labels:
    partition = rows.partition(len(centers), rows.threads)
    deque(islice(lloyd(partition, rows.objective.as_centers(centers), relocate=True), 2 * _FIRST_ITERATIONS), 0)
    return partition.labels()


def _annealed(
    limited: LimitedRows, labels: Labels, k: int, heat: float, sweeps: int, rng: np.random.Generator
) -> Iterator[tuple[float, Floats]]:
    """The cost and the means: at first, and after the sweeps over the rows at each lower heat."""
    rows, n = limited.dense, limited.n_rows
    weights = rows.weights / rows.weights.max() if len(rows.weights) else np.ones(n)
    centers = np.tile(rows.spread.mean, (k, 1))
    for share in (*_COOLING, None):
        centers = rows.means_of(np.resize(labels, padded(n, 16)), centers)
        means = _Means(rows.pad_columns(centers), aligned((k, padded(rows.n_columns, LANES))), np.zeros(k))
        _measure(rows.source, weights, labels, means)
        yield float(means.costs.sum()), centers
        if share is None:
            return
        members, clusters = at_labels(rows, centers, labels, limited.limits, rows.threads)
        for first in range(0, sweeps * n, _TURNS_A_CALL):
            chances = rng.standard_exponential(min(_TURNS_A_CALL, sweeps * n - first))
            allowances = chances * (heat * share / math.sqrt(rows.n_columns))
            _take_turns(rows.source, weights, members, clusters, means, first, allowances)
        labels = members.homes


@inlined
def _gaps(source: Source, weights: Floats, means: _Means, row: int, at: int, column: int) -> tuple[Lanes, Lanes]:
    """A row's weight in some columns, and its gaps to a center there. Both are zero for a blank, and for NONE."""
    if row == NONE:
        return spread(0.0, LANES), spread(0.0, LANES)
    gaps = read_lanes(source, row, column) - load(means.centers, at + column, LANES)
    return where(gaps == gaps, spread(element(weights, row), LANES), 0.0), where(gaps == gaps, gaps, 0.0)


@kernel
def _measure(source: Source, weights: Floats, labels: Labels, means: _Means) -> None:
    for row in range(len(labels)):
        at = labels[row] * means.centers.shape[1]
        for column in range(0, source.n_columns, LANES):
            masses, gaps = _gaps(source, weights, means, row, at, column)
            store(means.masses, at + column, load(means.masses, at + column, LANES) + masses)
            means.costs[labels[row]] += total(masses * gaps * gaps)


@helper
def _rise(source: Source, weights: Floats, means: _Means, cluster: int, leaver: int, joiner: int, makes: bool) -> float:
    """What the cluster's cost rises by if one row leaves and another joins. It `makes` that change, or only tells."""
    at, rises = cluster * means.centers.shape[1], spread(0.0, LANES)
    for column in range(0, source.n_columns, LANES):
        lost, out = _gaps(source, weights, means, leaver, at, column)
        gained, into = _gaps(source, weights, means, joiner, at, column)
        masses, pull = load(means.masses, at + column, LANES) - lost + gained, gained * into - lost * out
        shift = where(masses > lost * _EMPTY, pull / masses, 0.0)
        rises += fma(gained * into, into, (lost * out * out + pull * shift) * -1.0)
        if makes:
            store(means.centers, at + column, load(means.centers, at + column, LANES) + shift)
            store(means.masses, at + column, where(masses > lost * _EMPTY, masses, 0.0))
    if makes:
        means.costs[cluster] += total(rises)
    return total(rises)


@kernel
def _take_turns(
    source: Source, weights: Floats, rows: Members, clusters: Clusters, means: _Means, first: int, allowances: Floats
) -> None:
    """Each row in turn makes its best change with a near cluster, if that costs less than the turn's allowance.

    The unit of an allowance is a row's mean cost in the tighter of the two clusters.
    """
    n, sizes = len(rows.homes), clusters.goals
    for turn in range(first, first + len(allowances)):
        row = turn % n
        home, away = np.int64(rows.homes[row]), np.int64(rows.listed[row, (turn // n + row) % min(LISTED, len(sizes))])
        if home == away:
            continue
        least = allowances[turn - first] * min(means.costs[home] / sizes[home], means.costs[away] / max(sizes[away], 1))
        may_move = sizes[home] > max(clusters.least, 1) and sizes[away] < clusters.most
        best, partner = row, NONE if may_move else clusters.firsts[away]
        for _ in range(min(sizes[away], _MOST_PARTNERS) + may_move):
            rise = _rise(source, weights, means, home, row, partner, False)
            rise += _rise(source, weights, means, away, partner, row, False)
            if rise < least:
                best, least = partner, rise
            partner = clusters.firsts[away] if partner == NONE else rows.following[partner]
        if best == row:
            continue
        _rise(source, weights, means, home, row, best, True)
        _rise(source, weights, means, away, best, row, True)
        move(rows, clusters, row, away, 0.0)
        if best == NONE:
            sizes[home], sizes[away] = sizes[home] - 1, sizes[away] + 1
        else:
            move(rows, clusters, best, home, 0.0)
