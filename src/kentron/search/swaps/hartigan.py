"""Hartigan's method (1975): move one row at a time wherever that lowers the cost, counting the shift of both means.

Taking a row of weight w from a cluster of weight W saves w d^2 W / (W - w), and putting it in costs w d^2 W / (W + w).
So a grouping that no such move improves is stable for Lloyd too, but not the other way round.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels, Singles
from kentron.engine.blanks import by_blanks
from kentron.engine.compiling import helper, inlined, kernel
from kentron.engine.frame import look_up
from kentron.engine.team import NO_TASK, as_team, dismiss, has_helpers, join, new_team, next_task, open_round, team_size
from kentron.engine.vectors.across import append, total
from kentron.engine.vectors.lanes import (
    Lanes,
    as_doubles,
    as_singles,
    counting,
    element,
    fma,
    gather,
    greater,
    lesser,
    load,
    spread,
    sqrt,
    store,
    where,
)
from kentron.engine.vectors.layout import LANES, aligned, padded
from kentron.search.swaps import blanks
from kentron.search.tiled_rows import WIDTH, Float32Copy, TiledRows, gather_tile, tile_odds, to_four

SCAN_PART = 256  # The due rows that a member of a team scans at a time: see `python -m benchmarks.threads`.
DUE = -1.0  # The slack of a row that the next pass must look at.
_FEWEST_LOOKS = 6  # At all rows, whatever the budget. `python -m benchmarks.quality` shows its effect.
WORK_BETWEEN_SIGNALS = 300_000_000  # A kernel returns after this much, so that Python can answer Ctrl-C.


class Clusters(NamedTuple):
    """Each row's cluster and rival, and each cluster's sums."""

    # By row:
    own: Labels
    rival: Labels  # The best cluster to move to.
    near: Singles  # The squared distance to the own center.
    far: Singles  # The squared distance to the rival's, times W / (W + w).
    slack: Singles  # How far the two centers may drift before a move could pay.
    # By cluster:
    sums: Floats
    masses: Floats
    counts: Counts
    explained: Floats  # |sum|^2 / mass. The cost is a constant, less the total of these.
    centers: Singles
    cells: Floats | None  # With blanks: each column's mass and its row count, a vector of each in turn.


class Workspace(NamedTuple):
    touched: Labels  # By cluster: whether its sum has changed since its center was set.
    drifts: Singles
    masses: Singles
    discounts: Singles  # W / (W + 1), and infinity for padding.
    due: Labels
    movers: Labels
    work: Floats  # One number: the vector instructions so far, roughly.
    team: Counts
    scan: Counts  # For a team: the due rows' number, whether they go by weight, and where each part's movers end.
    # For one thread alone:
    tile: Singles
    lanes: Singles
    rivals: Labels


def new_clusters(tiled: TiledRows, k: int) -> Clusters:
    room, width = tiled.rows.shape
    by_row = aligned((5, room), np.float32)
    own, rival = by_row[:2].view(np.int32)
    near, far, slack = by_row[2:]
    centers = np.zeros((padded(k, 4), width), np.float32)
    sums, cells = aligned((k, width)), aligned((k, 2 * width)) if tiled.blanks else None
    return Clusters(own, rival, near, far, slack, sums, np.zeros(k), np.zeros(k, np.int64), np.zeros(k), centers, cells)


def new_workspace(tiled: TiledRows, k: int) -> Workspace:
    room, width = tiled.rows.shape
    drifts, masses = np.zeros((2, padded(k, 16)), np.float32)
    parts = room // SCAN_PART + 1
    due, movers = np.empty((2, room + (parts + 2) * WIDTH), np.int32)
    touched, discounts = np.zeros(k, np.int32), np.full(padded(k, 16), np.inf, np.float32)
    shared = touched, drifts, masses, discounts, due, movers, np.zeros(1), new_team(), np.empty(2 + parts, np.int64)
    return Workspace(*shared, *_own_scratch(width))


def for_another_thread(space: Workspace) -> Workspace:
    """The same workspace, for another member of its team."""
    tile, lanes, rivals = _own_scratch(len(space.tile) // WIDTH - 4)
    return space._replace(tile=tile, lanes=lanes, rivals=rivals)


def _own_scratch(width: int) -> tuple[Singles, Singles, Labels]:
    tile = aligned((width + 4) * WIDTH, np.float32)
    return tile, tile[width * WIDTH : -WIDTH], tile[-WIDTH:].view(np.int32)


@inlined
def _shift_row(tiled: TiledRows, clusters: Clusters, space: Workspace, row: int, cluster: int, sign: int) -> None:
    """Add a row to a cluster's sums, or with a sign of -1 take it out."""
    weight, width = sign * np.float64(element(tiled.weights, row)), tiled.rows.shape[1]
    for column in range(0, width, LANES):
        values, at = as_doubles(load(tiled.rows, row * width + column, LANES)), cluster * width + column
        store(clusters.sums, at, fma(values, weight, load(clusters.sums, at, LANES)))
    clusters.masses[np.uint64(cluster)] += weight
    clusters.counts[np.uint64(cluster)] += sign
    space.touched[np.uint64(cluster)] = 1


@helper
def _move_centers(clusters: Clusters, space: Workspace) -> None:
    """Put the touched clusters' centers at their means, and note how far each went."""
    width = clusters.sums.shape[1]
    for cluster in range(len(clusters.masses)):
        space.drifts[cluster] = 0
        if not space.touched[cluster]:
            continue
        filled = clusters.counts[cluster] > 0 and clusters.masses[cluster] > 0
        mass = clusters.masses[cluster] if filled else 0.0
        explained, squares = spread(0.0, LANES), spread(np.float32(0), LANES)
        for at in range(cluster * width, (cluster + 1) * width, LANES):
            if not filled:
                store(clusters.sums, at, spread(0.0, LANES))
                continue
            mean = load(clusters.sums, at, LANES) * (1 / mass)
            step = as_singles(mean) - load(clusters.centers, at, LANES)
            explained, squares = fma(mean, mean, explained), fma(step, step, squares)
            store(clusters.centers, at, as_singles(mean))
        clusters.masses[cluster], clusters.explained[cluster] = mass, total(explained) * mass
        space.drifts[cluster], space.touched[cluster] = math.sqrt(total(squares)), 0
        space.work[0] += 40 + width


shift_row = by_blanks("blanks", _shift_row, blanks.shift_row)
move_centers = by_blanks("cells", _move_centers, blanks.move_centers)


class Descent:
    """A grouping of the rows that moves improve. It starts with each row at its nearest center."""

    def __init__(self, copy: Float32Copy, centers: Floats, threads: int = 1) -> None:
        k, tiled = len(centers), copy.tiled
        self.tiled, self.clusters, self.space = tiled, new_clusters(tiled, k), new_workspace(tiled, k)
        self.clusters.centers[:k] = copy.centers_like_rows(centers)
        as_team(partial(_adopt, tiled, self.clusters), self.space.team, self._members(threads, 1))
        self._look, self.is_settled = self.space.work[0], False
        self._first_cost = float((self.clusters.far * tiled.weights).sum(dtype=np.float64))

    def settle(self, tolerance: float = 0.0, budget: float = math.inf, threads: int = 1) -> None:
        """Move rows until a look at all of them gains no more than `tolerance` times the cost of a cluster.

        The budget of work may end that sooner, but allows for a few looks.
        """
        work = self.space.work
        end = work[0] + max(budget, _FEWEST_LOOKS * self._look)
        self.is_settled, members = False, self._members(threads, _FEWEST_LOOKS)
        while work[0] < end and not self.is_settled:
            limit = min(end, work[0] + WORK_BETWEEN_SIGNALS)
            run = partial(_settle, self.tiled, self.clusters, tolerance, limit)
            self.is_settled = any(as_team(run, self.space.team, members))

    def _members(self, threads: int, looks: int) -> list[Workspace]:
        look = self.tiled.n_rows * (len(self.clusters.masses) + 8) * (self.tiled.n_columns + 4) / 12
        return [self.space, *(for_another_thread(self.space) for _ in range(1, team_size(threads, look, looks * look)))]

    def cost(self) -> float:
        """The cost by the distances last scanned, and never more than at the start."""
        return min(self._first_cost, float((self.clusters.near * self.tiled.weights).sum(dtype=np.float64)))


@inlined
def _keep_rival(
    state: tuple[Lanes, Lanes, Lanes], own: Lanes, cluster: int, distances: Lanes, discounts: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    near, far, rival = state
    offer = where(own == cluster, math.inf, distances * discounts)
    return where(own == cluster, distances, near), lesser(offer, far), where(offer < far, cluster, rival)


@inlined
def _discounts(space: Workspace, cluster: int, weights: Lanes, by_weight: bool) -> Lanes:
    if by_weight and element(space.discounts, cluster) < 1e30:
        return element(space.masses, cluster) / (weights + element(space.masses, cluster))
    return spread(element(space.discounts, cluster), WIDTH)


@helper
def _scan(tiled: TiledRows, clusters: Clusters, space: Workspace, count: int, by_weight: bool) -> int:
    """Find the rival of each due row. Lists the rows that seem to gain by moving, and returns their number.

    Rivals are ranked as for a row of average weight, unless `by_weight`.
    """
    store(space.due, count, spread(space.due[max(count - 1, 0)], WIDTH))
    k = len(clusters.masses)
    space.work[0] += (count + 16) * ((k + 2) * (tiled.n_columns + 4) / 12 + 0.7 * tiled.n_columns + 14)
    if count <= SCAN_PART or not has_helpers(space.team):
        return _scan_part(tiled, clusters, space, 0, count, by_weight, 0)
    space.scan[0], space.scan[1] = count, by_weight
    parts, movers = -(-count // SCAN_PART), 0
    open_round(space.team, parts)
    _scan_parts(tiled, clusters, space, True)
    for part in range(parts):
        for position in range(part * (SCAN_PART + WIDTH), space.scan[2 + part]):
            space.movers[movers] = space.movers[position]
            movers += 1
    return movers


@helper
def _scan_parts(tiled: TiledRows, clusters: Clusters, space: Workspace, leads: bool) -> None:
    """Each part lists its movers in a stretch of its own."""
    part = next_task(space.team, leads, NO_TASK)
    while part != NO_TASK:
        start, stretch, by_weight = part * SCAN_PART, part * (SCAN_PART + WIDTH), space.scan[1] > 0
        stop = min(start + SCAN_PART, space.scan[0])
        space.scan[2 + part] = _scan_part(tiled, clusters, space, start, stop, by_weight, stretch)
        part = next_task(space.team, leads, part)


@helper
def _scan_part(
    tiled: TiledRows, clusters: Clusters, space: Workspace, done: int, count: int, by_weight: bool, movers: int
) -> int:
    """Scan the due rows from `done` up to `count`. The list of movers goes on at `movers`, and its end is returned."""
    k, due = len(clusters.masses), space.due
    for first in range(done, count, WIDTH):
        rows, start = load(due, first, WIDTH), element(due, first)
        whole = first + WIDTH <= count and start % WIDTH == 0 and element(due, first + WIDTH - 1) == start + WIDTH - 1
        if whole:
            own, weights = load(clusters.own, start, WIDTH), load(tiled.weights, start, WIDTH)
        else:
            own, weights = gather(clusters.own, rows), gather(tiled.weights, rows)
            gather_tile(tiled, due, first, space.tile)
        state = spread(np.float32(0), WIDTH), spread(np.float32(1e37), WIDTH), own
        for cluster in range(0, k, 4):
            tiles = tiled.tiles if whole else space.tile
            a, b, c, d = to_four(tiles, start if whole else 0, tiled.n_columns, clusters.centers, cluster, tiled.blanks)
            state = _keep_rival(state, own, cluster, a, _discounts(space, cluster, weights, by_weight))
            state = _keep_rival(state, own, cluster + 1, b, _discounts(space, cluster + 1, weights, by_weight))
            state = _keep_rival(state, own, cluster + 2, c, _discounts(space, cluster + 2, weights, by_weight))
            state = _keep_rival(state, own, cluster + 3, d, _discounts(space, cluster + 3, weights, by_weight))
        near, far, rival = state
        mass = gather(space.masses, greater(own, 0))
        slack = sqrt(far) - sqrt(near * mass / greater(mass - weights, mass * 1e-6 + 1e-30))
        movers = append(space.movers, movers, rows, (slack < 0) & (counting(first, WIDTH) < count))
        if whole:
            store(clusters.near, start, near)
            store(clusters.far, start, far)
            store(clusters.slack, start, slack)
            store(clusters.rival, start, rival)
            continue
        store(space.lanes, 0, near)
        store(space.lanes, WIDTH, far)
        store(space.lanes, 2 * WIDTH, slack)
        store(space.rivals, 0, rival)
        for lane in range(min(WIDTH, count - first)):
            row = np.uint32(element(due, first + lane))
            clusters.near[row], clusters.far[row] = element(space.lanes, lane), element(space.lanes, WIDTH + lane)
            clusters.slack[row] = element(space.lanes, 2 * WIDTH + lane)
            clusters.rival[row] = element(space.rivals, lane)
    return movers


@inlined
def _best_move(tiled: TiledRows, clusters: Clusters, space: Workspace, row: int) -> tuple[int, float]:
    """The row's rival, and what a unit of its weight gains by moving there, by float64 on the present sums."""
    own, rival, width = element(clusters.own, row), element(clusters.rival, row), tiled.rows.shape[1]
    weight, home, away = element(tiled.weights, row), element(clusters.masses, own), element(clusters.masses, rival)
    if element(clusters.counts, own) < 2 or home <= weight or own == rival:
        return rival, 0.0
    leaving = joining = length = spread(0.0, LANES)
    for column in range(0, width, LANES):
        values = as_doubles(load(tiled.rows, row * width + column, LANES))
        out = values * home - load(clusters.sums, own * width + column, LANES)
        into = values * away - load(clusters.sums, rival * width + column, LANES)
        leaving, joining, length = fma(out, out, leaving), fma(into, into, joining), fma(values, values, length)
    # The margins are far above rounding, so that near-duplicate rows cannot be passed around for ever.
    joining_factor = 1 / (away * (away + weight)) if element(clusters.counts, rival) else 0.0
    return rival, total(leaving * ((1 - 1e-10) / (home * (home - weight))) - joining * joining_factor - length * 1e-20)


@inlined
def _scan_with_blanks(tiled: TiledRows, clusters: Clusters, space: Workspace, count: int, by_weight: bool) -> int:
    movers = _scan(tiled, clusters, space, count, by_weight)
    if not blanks.is_tiny(tiled, clusters):
        return movers
    for row in range(tiled.n_rows):
        space.movers[row] = row
    return tiled.n_rows


_list_movers = by_blanks("blanks", _scan, _scan_with_blanks)
best_move = by_blanks("blanks", _best_move, blanks.best_move)


@helper
def sweep(tiled: TiledRows, clusters: Clusters, space: Workspace, by_weight: bool) -> float:
    """One pass over the rows whose slack has run out. Returns the gain, and leaves the centers at the means."""
    count = 0
    for first in range(0, tiled.n_rows, 16):
        drift = look_up(space.drifts, load(clusters.own, first, 16)) + look_up(
            space.drifts, load(clusters.rival, first, 16)
        )
        slack, rows = load(clusters.slack, first, 16) - drift, counting(first, 16)
        store(clusters.slack, first, slack)
        count = append(space.due, count, rows, ~(slack >= 0) & (rows < tiled.n_rows))
    for cluster in range(len(clusters.masses)):
        mass = np.float32(clusters.masses[cluster])
        space.masses[cluster], space.discounts[cluster] = mass, mass / (mass + np.float32(1))
    gain, movers = 0.0, _list_movers(tiled, clusters, space, count, by_weight)
    for position in range(movers):
        row = element(space.movers, position)
        own, (rival, saving) = element(clusters.own, row), best_move(tiled, clusters, space, row)
        if saving > 0:
            shift_row(tiled, clusters, space, row, own, -1)
            shift_row(tiled, clusters, space, row, rival, 1)
            clusters.own[row], clusters.rival[row] = rival, own
            gain += saving * element(tiled.weights, row)
    space.work[0] += (
        tiled.n_rows * (1 if len(space.drifts) == 16 else 4)
        + movers * (60 + 2 * tiled.rows.shape[1])
        + 500
        + 10 * len(clusters.masses)
    )
    move_centers(clusters, space)
    return gain


@inlined
def _cost_of(tiled: TiledRows, clusters: Clusters) -> float:
    """The cost by the distances last scanned."""
    cost = 0.0
    for first in range(0, tiled.n_rows, WIDTH):
        cost += tile_odds(tiled, clusters.near, first)
    return cost


@inlined
def _make_all_due(clusters: Clusters) -> None:
    for first in range(0, len(clusters.slack), 16):
        store(clusters.slack, first, spread(np.float32(DUE), 16))


@kernel
def _adopt(tiled: TiledRows, clusters: Clusters, space: Workspace) -> None:
    if not join(space.team):
        _scan_parts(tiled, clusters, space, False)
        return
    # A row of no cluster has its nearest center as its rival.
    for cluster in range(len(clusters.masses)):
        space.discounts[cluster], space.touched[cluster] = 1, 1
    for row in range(tiled.n_rows):
        space.due[row], clusters.own[row] = row, -1
    _scan(tiled, clusters, space, tiled.n_rows, False)
    dismiss(space.team)
    for row in range(tiled.n_rows):
        clusters.own[row] = clusters.rival[row] = max(clusters.rival[row], 0)
        shift_row(tiled, clusters, space, row, clusters.own[row], 1)
    move_centers(clusters, space)


@kernel
def _settle(tiled: TiledRows, clusters: Clusters, tolerance: float, work_limit: float, space: Workspace) -> bool:
    """Returns whether it is done."""
    if not join(space.team):
        _scan_parts(tiled, clusters, space, False)
        return False
    done = False
    while space.work[0] < work_limit and not done:
        _make_all_due(clusters)
        gain = sweep(tiled, clusters, space, True)
        enough = tolerance * _cost_of(tiled, clusters) / len(clusters.masses)
        done = gain <= enough
        while not done and space.work[0] < work_limit and sweep(tiled, clusters, space, False) > enough:
            pass
    dismiss(space.team)
    return done
