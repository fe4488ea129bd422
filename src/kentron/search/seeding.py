"""Greedy k-means++ (Arthur and Vassilvitskii, 2007): each center is the best of a few rows drawn by distance."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Singles
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.team import NO_TASK, as_team, dismiss, join, new_team, next_task, open_round, team_size
from kentron.engine.vectors.across import total
from kentron.engine.vectors.lanes import Lanes, element, fma, lesser, load, spread, store
from kentron.engine.vectors.layout import LANES, aligned, padded
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows
from kentron.search.tiled_rows import WIDTH, Float32Copy, TiledRows, draw_row, tile_odds, to_four

_WORK_BETWEEN_SIGNALS = 2_000_000_000
_PART_WORK, _MOST_PARTS = 30_000, 128  # How a team shares the rows. `python -m benchmarks.threads` shows their effect.
_TRYING = -1


class _Seeding(NamedTuple):
    chosen: Counts
    chances: Floats  # By center and candidate.
    nearest: Singles  # Each row's squared distance to the centers so far.
    running: Floats
    drawn: Counts
    candidates: Singles
    outcomes: Singles  # By tile, candidate and lane: `nearest`, if that candidate were taken.
    costs: Singles  # By part of the rows, candidate and lane.
    part_length: int
    stage: Counts  # One number: the candidate that is being taken, or _TRYING.
    team: Counts


def seed_rows(
    rows: DenseRows, copy: Float32Copy, k: int, method: str, rng: np.random.Generator, threads: int, tries: int = 0
) -> tuple[Counts, bool]:
    """The numbers of k weighted rows, by "k-means++" or at "random", and whether the copy was too blurred to serve.

    Each center of k-means++ is the best of `tries` rows. At 0, their number grows with k.
    """
    if method == "k-means++":
        chosen, cost = _greedy_seeds(copy.tiled, k, rng, threads, tries or _tries(k))
        return (chosen, False) if cost > copy.least_sharp else (float64_seeds(rows, k, rng, tries), True)
    # Sorting by exponential clocks draws without replacement, in proportion to weight.
    distinct: dict[bytes, int] = {}
    for row in np.argsort(rng.exponential(size=rows.n_rows) / rows.weights):
        distinct.setdefault((rows.values[row] + 0.0).tobytes(), row)
        if len(distinct) == k:
            break
    return np.resize(list(distinct.values()), k), False


def _greedy_seeds(tiled: TiledRows, k: int, rng: np.random.Generator, threads: int, drawn: int) -> tuple[Counts, float]:
    """The numbers of k rows, and the rows' cost with those as centers."""
    room, tries = len(tiled.weights), padded(drawn, 4)
    work = tiled.rows.size * tries // 8
    length = padded(-(-room // min(1 + work // _PART_WORK, _MOST_PARTS)), WIDTH)
    state = _Seeding(
        np.empty(k, np.int64),
        rng.random((k, drawn)).take(range(tries), axis=1, mode="wrap"),  # The kernel tries four at a time.
        np.ones(room, np.float32),
        np.cumsum(tiled.weights.reshape(-1, WIDTH).sum(axis=1), dtype=np.float64),
        np.empty(tries, np.int64),
        np.empty((tries, tiled.rows.shape[1]), np.float32),
        np.empty(room * tries, np.float32),
        aligned((-(-room // length), tries, WIDTH), np.float32),
        length,
        np.empty(1, np.int64),
        new_team(),
    )
    state.chances[0] = state.chances[0, 0]  # The first center is drawn by weight alone.
    size = team_size(threads, work, work * k)
    step = max(1, size * _WORK_BETWEEN_SIGNALS // (8 * work))
    for first in range(0, k, step):
        as_team(partial(_seed, tiled, state, first), state.team, [min(first + step, k)] * size)
    return state.chosen, float(state.running[-1])


def float64_seeds(rows: DenseRows | SparseRows, k: int, rng: np.random.Generator, tries: int = 0) -> Counts:
    """The numbers of k rows, by the same method on the rows themselves. It is slower, and blurs nothing."""
    weights = rows.weights / rows.weights.max() if len(rows.weights) else np.ones(rows.n_rows)
    chosen, nearest, odds = np.empty(k, np.int64), np.full(rows.n_rows, np.inf), weights
    for center in range(k):
        running = np.cumsum(odds if odds.any() else weights)
        drawn = np.searchsorted(running, (1 - rng.random((tries or _tries(k)) if center else 1)) * running[-1])
        outcomes = rows.squared_distances(_as_centers(rows, drawn))
        np.minimum(outcomes, nearest[:, np.newaxis], out=outcomes)
        outcomes[weights == 0] = 0  # Such a row may lie infinitely far away.
        best = np.einsum("i,ij->j", weights, outcomes).argmin()
        chosen[center], nearest = drawn[best], outcomes[:, best].copy()
        odds = nearest * weights
    return chosen


def _as_centers(rows: DenseRows | SparseRows, numbers: Counts) -> Floats:
    values = rows.take(numbers).values
    return np.where(blank, rows.spread.mean, values) if (blank := np.isnan(values)).any() else values


def _tries(k: int) -> int:
    return padded(2 + int(math.log(k)), 4)  # Four cost no more than one.


@inlined
def _try(
    tiled: TiledRows, state: _Seeding, part: int, first: int, candidate: int, distances: Lanes, nearest: Lanes
) -> None:
    outcome, place = lesser(distances, nearest), (part * len(state.drawn) + candidate) * WIDTH
    store(state.outcomes, first * len(state.drawn) + candidate * WIDTH, outcome)
    store(state.costs, place, fma(outcome, load(tiled.weights, first, WIDTH), load(state.costs, place, WIDTH)))


@inlined
def _try_all(tiled: TiledRows, state: _Seeding, part: int, start: int, stop: int) -> None:
    tries = len(state.drawn)
    for candidate in range(tries):
        store(state.costs, (part * tries + candidate) * WIDTH, spread(np.float32(0), WIDTH))
    for first in range(start, stop, WIDTH):
        nearest = load(state.nearest, first, WIDTH)
        for candidate in range(0, tries, 4):
            a, b, c, d = to_four(tiled.tiles, first, tiled.n_columns, state.candidates, candidate, tiled.blanks)
            _try(tiled, state, part, first, candidate, a, nearest)
            _try(tiled, state, part, first, candidate + 1, b, nearest)
            _try(tiled, state, part, first, candidate + 2, c, nearest)
            _try(tiled, state, part, first, candidate + 3, d, nearest)


@helper
def _work_on_parts(tiled: TiledRows, state: _Seeding, leads: bool) -> None:
    part = next_task(state.team, leads, NO_TASK)
    while part != NO_TASK:
        start, taken = part * state.part_length, state.stage[0]
        stop = min(start + state.part_length, tiled.n_rows)
        if taken == _TRYING:
            _try_all(tiled, state, part, start, stop)
        else:
            for first in range(start, stop, WIDTH):
                store(state.nearest, first, load(state.outcomes, first * len(state.drawn) + taken * WIDTH, WIDTH))
                state.running[first // WIDTH] = tile_odds(tiled, state.nearest, first)
        part = next_task(state.team, leads, part)


@inlined
def _on_all_parts(tiled: TiledRows, state: _Seeding, stage: int) -> None:
    state.stage[0] = stage
    open_round(state.team, len(state.costs))
    _work_on_parts(tiled, state, True)


@inlined
def _cheapest(state: _Seeding) -> int:
    best, least, tries = 0, math.inf, len(state.drawn)
    for candidate in range(tries):
        costs = spread(np.float32(0), WIDTH)
        for part in range(len(state.costs)):
            costs += load(state.costs, (part * tries + candidate) * WIDTH, WIDTH)
        if total(costs) < least:
            best, least = candidate, total(costs)
    return best


@kernel
def _seed(tiled: TiledRows, state: _Seeding, start: int, stop: int) -> None:
    if not join(state.team):
        _work_on_parts(tiled, state, False)
        return
    tries, width = len(state.drawn), tiled.rows.shape[1]
    for center in range(start, stop):
        for candidate in range(tries):
            row = draw_row(tiled, state.nearest, state.running, element(state.chances, center * tries + candidate))
            state.drawn[candidate] = row
            for column in range(0, width, LANES):
                store(state.candidates, candidate * width + column, load(tiled.filled, row * width + column, LANES))
        if not center:
            for first in range(0, tiled.n_rows, WIDTH):
                store(state.nearest, first, spread(np.float32(math.inf), WIDTH))
        _on_all_parts(tiled, state, _TRYING)
        best = _cheapest(state)
        state.chosen[center] = state.drawn[best]
        _on_all_parts(tiled, state, best)
        for tile in range(1, len(state.running)):
            state.running[tile] += state.running[tile - 1]
    dismiss(state.team)
