"""Greedy k-means++ (Arthur and Vassilvitskii, 2007): each center is the best of a few rows drawn by distance."""

import math
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Singles
from kentron.engine.compiling import inlined, kernel
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import Lanes, element, fma, lesser, load, spread, store
from kentron.engine.vectors.layout import OCTET, padded
from kentron.rows.dense import DenseRows
from kentron.rows.sparse import SparseRows
from kentron.search.points import WIDTH, Points, add_up_odds, draw_row, to_four

_WORK_BETWEEN_SIGNALS = 2_000_000_000


class _Seeding(NamedTuple):
    chosen: Counts
    chances: Floats  # By center and candidate.
    nearest: Singles  # Each row's squared distance to the centers so far.
    running: Floats
    drawn: Counts
    candidates: Singles
    outcomes: Singles  # By tile, candidate and lane: `nearest`, if that candidate were taken.
    costs: Singles  # By candidate and lane.


def greedy_seeds(points: Points, k: int, rng: np.random.Generator) -> tuple[Counts, float]:
    """The numbers of k rows, and the points' cost with those as centers."""
    room, tries = len(points.weights), _tries(k)
    state = _Seeding(
        np.empty(k, np.int64),
        rng.random((k, tries)),
        np.ones(room, np.float32),
        np.empty(room // WIDTH),
        np.empty(tries, np.int64),
        np.empty((tries, points.rows.shape[1]), np.float32),
        np.empty(room * tries, np.float32),
        np.empty((tries, WIDTH), np.float32),
    )
    state.chances[0] = state.chances[0, 0]  # The first center is drawn by weight alone.
    step = max(1, _WORK_BETWEEN_SIGNALS // (points.rows.size * tries))
    for first in range(0, k, step):
        _seed(points, state, first, min(first + step, k))
    return state.chosen, float(state.costs.sum(axis=1).min())


def float64_seeds(rows: DenseRows | SparseRows, k: int, rng: np.random.Generator) -> Counts:
    """The numbers of k rows, by the same method on the rows themselves. It is slower, and blurs nothing."""
    weights = rows.weights / rows.weights.max() if len(rows.weights) else np.ones(rows.n_rows)
    chosen, nearest, odds = np.empty(k, np.int64), np.full(rows.n_rows, np.inf), weights
    for center in range(k):
        running = np.cumsum(odds if odds.any() else weights)
        drawn = np.searchsorted(running, (1 - rng.random(_tries(k) if center else 1)) * running[-1])
        outcomes = rows.squared_distances(rows.take(drawn).values)
        np.minimum(outcomes, nearest[:, np.newaxis], out=outcomes)
        outcomes[weights == 0] = 0  # Such a row may lie infinitely far away.
        best = np.einsum("i,ij->j", weights, outcomes).argmin()
        chosen[center], nearest = drawn[best], outcomes[:, best].copy()
        odds = nearest * weights
    return chosen


def _tries(k: int) -> int:
    return padded(2 + int(math.log(k)), 4)  # Four cost no more than one.


@inlined
def _try(points: Points, state: _Seeding, first: int, candidate: int, distances: Lanes, nearest: Lanes) -> None:
    outcome = lesser(distances, nearest)
    store(state.outcomes, first * len(state.drawn) + candidate * WIDTH, outcome)
    cost = fma(outcome, load(points.weights, first, WIDTH), load(state.costs, candidate * WIDTH, WIDTH))
    store(state.costs, candidate * WIDTH, cost)


@kernel
def _seed(points: Points, state: _Seeding, start: int, stop: int) -> None:
    tries, width = len(state.drawn), points.rows.shape[1]
    for center in range(start, stop):
        add_up_odds(points, state.nearest, state.running)
        for candidate in range(tries):
            row = draw_row(points, state.nearest, state.running, element(state.chances, center * tries + candidate))
            state.drawn[candidate] = row
            store(state.costs, candidate * WIDTH, spread(np.float32(0), WIDTH))
            for column in range(0, width, OCTET):
                store(state.candidates, candidate * width + column, load(points.rows, row * width + column, OCTET))
        for first in range(0, points.n_rows, WIDTH):
            nearest = load(state.nearest, first, WIDTH) if center else spread(np.float32(math.inf), WIDTH)
            for candidate in range(0, tries, 4):
                a, b, c, d = to_four(points.tiles, first, points.n_columns, state.candidates, candidate)
                _try(points, state, first, candidate, a, nearest)
                _try(points, state, first, candidate + 1, b, nearest)
                _try(points, state, first, candidate + 2, c, nearest)
                _try(points, state, first, candidate + 3, d, nearest)
        best, least = 0, math.inf
        for candidate in range(tries):
            cost = total(load(state.costs, candidate * WIDTH, WIDTH))
            if cost < least:
                best, least = candidate, cost
        state.chosen[center] = state.drawn[best]
        for first in range(0, points.n_rows, WIDTH):
            store(state.nearest, first, load(state.outcomes, first * tries + best * WIDTH, WIDTH))
