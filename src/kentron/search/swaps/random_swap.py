"""Swap search (after Fränti's random swap, 2018): move a center to a badly served row, repair, keep what gains."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Singles
from kentron.engine.blanks import by_blanks
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.team import fetch_and_add, peek
from kentron.engine.threads import in_turns, map_on_threads
from kentron.engine.vectors.across import append, total
from kentron.engine.vectors.lanes import counting, element, lesser, load, spread, store, where
from kentron.engine.vectors.layout import LANES, aligned
from kentron.rows.protocol import Rows
from kentron.search.sample import Sample, effort_on
from kentron.search.settings import Progress
from kentron.search.swaps.hartigan import (
    DUE,
    WORK_BETWEEN_SIGNALS,
    Clusters,
    Descent,
    Workspace,
    move_centers,
    new_clusters,
    new_workspace,
    shift_row,
    sweep,
)
from kentron.search.tiled_rows import WIDTH, TiledRows, add_square, add_up_odds, draw_row

# `python -m benchmarks.quality` shows what these cost and gain.
TOLERANCE = 1e-4  # A repair ends when a pass gains no more than this times the cost of a cluster.
_PATIENCE = 5  # A repair is given up when the excess cost is over this many times the last pass's gain.
_TRIALS_A_CALL = 256
_WORK_OF_A_CALL = 3 * WORK_BETWEEN_SIGNALS  # Enough trials to keep many scouts busy.
_CELLS_FOR_A_SCOUT = 150_000  # Rows x (columns + 60), from `python -m benchmarks.threads`.
_NO_TURN = -1
_NEXT, _SPENT, _WINS = range(3)
_SMALL_TABLE, _MIDDLE_TABLE = 3000, 4000  # Rows.
_TRIALS, _FEWEST_TRIALS, _MOST_TRIALS = 40, 4, 60  # Failures in a row, for each center. The first is for a small table.
_EXTRA_TRIALS = 8
_BASE_WORK, _WORK_A_CENTER, _ROW_OVERHEAD = 1.2e6, 6e5, 45  # Vector instructions.
_EARLY_LOOKS, _LATE_LOOKS = 15, 0.4  # At each row up to a middle table's, and at each row beyond.


class _Trials(NamedTuple):
    chances: Floats  # For each trial: one to draw the row, and three to draw the centers that may give way.
    running: Floats
    works: Floats  # What each trial took.
    turns: Floats  # Two numbers: the trials so far, and those up to the last gain.


class _Bench(NamedTuple):
    """What one thread makes its trials on."""

    trial: Clusters
    space: Workspace
    distances: Singles  # From each row to the new center.


class Budget(NamedTuple):
    work: float
    patience: float  # The failures in a row that end the search, beyond twice the trials up to its last gain.

    def share(self, fraction: float) -> "Budget":
        return Budget(self.work * fraction, self.patience)


def swap_search(
    sample: Sample, starts: list[Floats], rows: Rows, effort: float, rng: np.random.Generator, progress: Progress
) -> tuple[Floats, float]:
    """The best centers that the budget finds, and the cost that it claims for them.

    Several starts share half of the budget, and the best one gets the rest.
    """
    budget, starts = _budget(rows, sample, len(starts[0]), effort_on(rows, effort)), list(map(sample.placed, starts))

    def settled(seeds: Floats, threads: int) -> Descent:
        descent = Descent(sample.copy, seeds, threads)
        descent.settle(TOLERANCE, budget.work, threads)
        return descent

    def contender(start: tuple[Floats, np.random.Generator]) -> tuple[Descent, Floats]:
        descent = settled(start[0], 1)
        swap(descent, budget.share(0.5 / len(starts)), start[1])
        return descent, start[0]

    if len(starts) == 1:
        best, seeds = settled(starts[0], rows.threads), starts[0]
    else:
        contenders = in_turns(contender, list(zip(starts, rng.spawn(len(starts)), strict=True)), rows.threads)
        (best, seeds), budget = min(contenders, key=lambda each: each[0].cost()), budget.share(0.5)
    swap(best, budget, rng, progress, rows.threads)
    best.settle(budget=budget.work, threads=rows.threads)
    centers = sample.centers_of(best.clusters.own, seeds)
    claim = sample.claim(best.cost(), centers)
    if not claim and not sample.copy.closing and (sharper := sample.sharpened(centers)):
        return swap_search(sharper, [centers], rows, effort, rng, progress)
    return centers, claim


def _budget(rows: Rows, sample: Sample, k: int, effort: float) -> Budget:
    """At most the work of about three of scikit-learn's starts on a small table, and a fraction of one on a large.

    Swaps stop sooner where none gains. On a small table they are cheap enough to be patient.
    """
    n, width = rows.n_rows, sample.rows.n_columns / 2 + _ROW_OVERHEAD
    patience = (
        k * min(max(_TRIALS * (_SMALL_TABLE / n) ** 2, _FEWEST_TRIALS), _MOST_TRIALS) + _EXTRA_TRIALS if k > 1 else 0
    )
    by_rows = _EARLY_LOOKS * min(n, _MIDDLE_TABLE) + _LATE_LOOKS * max(n - _MIDDLE_TABLE, 0)
    return Budget(effort * (_BASE_WORK + _WORK_A_CENTER * k + by_rows * width * k), effort * patience)


def swap(
    descent: Descent, budget: Budget, rng: np.random.Generator, progress: Progress | None = None, threads: int = 1
) -> None:
    """Improve the grouping until the budget is spent."""
    if not descent.is_settled:  # The budget did not even pay for that, and a repair would have to finish it.
        return
    tiled, best, space = descent.tiled, descent.clusters, descent.space
    room, start = len(tiled.weights), space.work[0]
    k, scouts = len(best.masses), max(1, min(threads, room * (tiled.n_columns + 60) // _CELLS_FOR_A_SCOUT))
    benches = [
        _Bench(new_clusters(tiled, k), new_workspace(tiled, k), aligned(room, np.float32)) for _ in range(scouts)
    ]
    trials = _Trials(np.empty((_TRIALS_A_CALL, 4)), np.empty(room // WIDTH), np.empty(_TRIALS_A_CALL), np.zeros(2))
    while space.work[0] < start + budget.work:
        if progress:
            progress("Searching", int(100 * (space.work[0] - start) / budget.work), 100)
        rng.random(out=trials.chances)
        until = Budget(min(start + budget.work, space.work[0] + _WORK_OF_A_CALL), float(budget.patience))
        if scouts > 1:
            hopeful = _run_scouted(descent, benches, trials, until)
        else:
            hopeful = _run_trials(tiled, best, space, benches[0], trials, until, 0, _TRIALS_A_CALL, False, _NO_TURN)
        if not hopeful:
            return


def _run_scouted(descent: Descent, benches: list[_Bench], trials: _Trials, until: Budget) -> bool:
    """Nearly all trials fail, so threads make them side by side up to the first gain, and drop any after that.

    The outcome is that of one thread, bit for bit.
    """
    tiled, best, space = descent.tiled, descent.clusters, descent.space
    first, last, winner, bench = 0, 0, _NO_TURN, benches[0]
    while _run_trials(tiled, best, space, bench, trials, until, first, last, True, winner):
        first = last
        if first == _TRIALS_A_CALL or space.work[0] >= until.work:
            return True
        stop = min(first + max(1, math.ceil(3 * trials.turns[1] + until.patience - trials.turns[0])), _TRIALS_A_CALL)
        counters = np.array([first, 0, 0])
        scout = partial(_scout, tiled, best, trials, counters, stop, until.work - space.work[0])
        wins = dict(zip(map_on_threads(scout, benches, len(benches)), benches, strict=True))
        winner = min(wins.keys() - {_NO_TURN}, default=_NO_TURN)
        last, bench = min(int(counters[_NEXT]), stop) if winner == _NO_TURN else winner + 1, wins[winner]
    return False


@kernel
def _scout(
    tiled: TiledRows, best: Clusters, trials: _Trials, counters: Counts, stop: int, allowance: float, bench: _Bench
) -> int:
    """Take the next turns, until any thread has a gain. Returns the turn of this one's, which stays on its bench."""
    while peek(counters, _WINS) == 0 and peek(counters, _SPENT) < allowance:
        turn = fetch_and_add(counters, _NEXT, 1)
        if turn >= stop:
            break
        if _attempt(tiled, best, bench, trials, turn):
            fetch_and_add(counters, _WINS, 1)
            return turn
        fetch_and_add(counters, _SPENT, int(trials.works[turn]))
    return _NO_TURN


@kernel
def _run_trials(
    tiled: TiledRows,
    best: Clusters,
    space: Workspace,
    bench: _Bench,
    trials: _Trials,
    until: Budget,
    first: int,
    last: int,
    scouted: bool,
    winner: int,
) -> bool:
    """Make some trials, or take those that scouts have made. Returns whether there is still hope."""
    cost = add_up_odds(tiled, best.near, trials.running)
    for turn in range(first, last):
        if not cost > 0 or trials.turns[0] >= 3 * trials.turns[1] + until.patience:
            return False
        if space.work[0] >= until.work:
            break
        gains = turn == winner if scouted else _attempt(tiled, best, bench, trials, turn)
        space.work[0] += trials.works[turn]
        trials.turns[0] += 1
        if gains:
            _accept(tiled, best, bench.trial, space)
            trials.turns[1], cost = trials.turns[0], add_up_odds(tiled, best.near, trials.running)
    return True


@helper
def _attempt(tiled: TiledRows, best: Clusters, bench: _Bench, trials: _Trials, turn: int) -> bool:
    """Make one trial, and note its work. Returns whether it ends up better."""
    trial, space, k = bench.trial, bench.space, len(best.masses)
    space.work[0] = tiled.n_rows * (tiled.n_columns / 6 + 2) + k * (4 + tiled.rows.shape[1] / 2) + 500
    row = draw_row(tiled, best.near, trials.running, trials.chances[turn, 0])
    victim = _cheapest_of_three(tiled, best, trials, bench.distances, row, turn)
    _copy_clusters(best, trial)
    _replace(tiled, best, trial, space, bench.distances, victim)
    gains = _repair(tiled, best, trial, space, trials.running[len(trials.running) - 1])
    trials.works[turn] = space.work[0]
    return gains


@inlined
def _cheapest_of_three(
    tiled: TiledRows, best: Clusters, trials: _Trials, distances: Singles, row: int, turn: int
) -> int:
    """Measure all rows against the new center, and pick of three old ones that which would be missed least."""
    k, width = len(best.masses), tiled.rows.shape[1]
    a, b, c = int(trials.chances[turn, 1] * k), int(trials.chances[turn, 2] * k), int(trials.chances[turn, 3] * k)
    loss_a = loss_b = loss_c = zeros = spread(np.float32(0), WIDTH)
    for first in range(0, tiled.n_rows, WIDTH):
        new = zeros
        for column in range(tiled.n_columns):
            values = load(tiled.tiles, first * tiled.n_columns + column * WIDTH, WIDTH)
            new = add_square(new, values, element(tiled.filled, row * width + column), tiled.blanks)
        store(distances, first, new)
        own, weights = load(best.own, first, WIDTH), load(tiled.weights, first, WIDTH)
        loss = (lesser(load(best.far, first, WIDTH), new) - lesser(load(best.near, first, WIDTH), new)) * weights
        loss_a, loss_b = loss_a + where(own == a, loss, zeros), loss_b + where(own == b, loss, zeros)
        loss_c += where(own == c, loss, zeros)
    if total(loss_a) <= min(total(loss_b), total(loss_c)):
        return a
    return b if total(loss_b) <= total(loss_c) else c


@helper
def _copy_sums(source: Clusters, target: Clusters) -> None:
    for at in range(0, source.sums.size, LANES):
        store(target.sums, at, load(source.sums, at, LANES))
        store(target.centers, at, load(source.centers, at, LANES))
    for cluster in range(np.uint64(len(source.masses))):
        target.masses[cluster], target.counts[cluster] = source.masses[cluster], source.counts[cluster]
        target.explained[cluster] = source.explained[cluster]


@helper
def _copy_sums_and_cells(source: Clusters, target: Clusters) -> None:
    _copy_sums(source, target)
    for at in range(0, 2 * source.sums.size, LANES):
        store(target.cells, at, load(source.cells, at, LANES))


_copy_clusters = by_blanks("cells", _copy_sums, _copy_sums_and_cells)


@inlined
def _replace(
    tiled: TiledRows, best: Clusters, trial: Clusters, space: Workspace, distances: Singles, victim: int
) -> None:
    """Make `trial` the best grouping with the new center in the victim's place."""
    count = 0
    for first in range(0, tiled.n_rows, 16):
        own, rival, new = load(best.own, first, 16), load(best.rival, first, 16), load(distances, first, 16)
        near, far, rows = load(best.near, first, 16), load(best.far, first, 16), counting(first, 16)
        home = where(own == victim, where(new < far, own, rival), where(new < near, victim, own))
        due = (own == victim) | (rival == victim) | (new < far) | (new < near)
        store(trial.own, first, home)
        store(trial.rival, first, rival)
        store(trial.near, first, near)
        store(trial.far, first, far)
        store(trial.slack, first, where(due, DUE, load(best.slack, first, 16)))
        count = append(space.movers, count, rows, (home != own) & (rows < tiled.n_rows))
    for position in range(count):
        row = element(space.movers, position)
        shift_row(tiled, trial, space, row, element(best.own, row), -1)
        shift_row(tiled, trial, space, row, element(trial.own, row), 1)
    space.work[0] += count * (25 + tiled.rows.shape[1])
    move_centers(trial, space)


@inlined
def _repair(tiled: TiledRows, best: Clusters, trial: Clusters, space: Workspace, cost: float) -> bool:
    """Make Hartigan moves while there is hope. Returns whether the trial ends up better."""
    while True:
        gain, excess = sweep(tiled, trial, space, False), 1e-9 * cost
        # Cluster by cluster, so that an untouched one adds no rounding however far out it lies.
        for cluster in range(len(best.masses)):
            change = best.explained[cluster] - trial.explained[cluster]
            excess += change + (1e-13 * best.explained[cluster] if change else 0.0)
        if gain <= TOLERANCE * cost / len(best.masses) or excess > _PATIENCE * gain:
            return excess < 0


@inlined
def _accept(tiled: TiledRows, best: Clusters, trial: Clusters, space: Workspace) -> None:
    """Make the trial the best grouping, with fresh distances for the rows around the clusters that changed."""
    for cluster in range(len(best.masses)):
        space.drifts[cluster] = 1e30 if best.explained[cluster] != trial.explained[cluster] else 0
    _copy_clusters(trial, best)
    for first in range(0, tiled.n_rows, 16):
        store(best.own, first, load(trial.own, first, 16))
        store(best.rival, first, load(trial.rival, first, 16))
        store(best.near, first, load(trial.near, first, 16))
        store(best.far, first, load(trial.far, first, 16))
        store(best.slack, first, load(trial.slack, first, 16))
    sweep(tiled, best, space, False)
