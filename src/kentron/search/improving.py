"""From seeds to better centers, by Hartigan moves and swaps, within a budget of work."""

from dataclasses import dataclass

import numpy as np

from kentron.arrays import Floats
from kentron.engine.threads import map_on_threads
from kentron.rows.protocol import Rows
from kentron.search.hartigan import Grouping, Workspace, grouped_around, new_workspace, settle
from kentron.search.points import framed
from kentron.search.starts import Ground
from kentron.search.swaps import TOLERANCE, swap


def search_size(rows: Rows, k: int, effort: float) -> int:
    """How many rows the swap search works on."""
    return int(max(min(8192, 2**20 // rows.n_columns) * max(effort, 1), 16 * k))


def hartigan(ground: Ground, seeds: Floats) -> Floats:
    """The centers at which no single row gains by moving."""
    search = _Search.around(ground, seeds)
    settle(ground.points, search.grouping, search.space)
    return search.centers()


def swap_search(ground: Ground, starts: list[Floats], rows: Rows, effort: float, rng: np.random.Generator) -> Floats:
    """The best centers that the budget finds. Several starts share half of it, and the best one gets the rest."""
    k = len(starts[0])
    work, failures = _budget(rows, k, effort)

    def begin(start: tuple[Floats, np.random.Generator]) -> _Search:
        search = _Search.around(ground, start[0])
        settle(ground.points, search.grouping, search.space, TOLERANCE)
        if len(starts) > 1:
            swap(ground.points, search.grouping, search.space, work / 2 / len(starts), failures, start[1])
        return search

    searches = map_on_threads(
        begin,
        [(seeds, rng) for seeds, rng in zip(starts, rng.spawn(len(starts)) if len(starts) > 1 else [rng], strict=True)],
        rows.threads,
    )
    best = (
        min(searches, key=lambda search: float(search.grouping.near.astype(float) @ ground.points.weights))
        if len(starts) > 1
        else searches[0]
    )
    swap(ground.points, best.grouping, best.space, work if len(starts) == 1 else work / 2, failures, rng)
    settle(ground.points, best.grouping, best.space)
    return best.centers()


def _budget(rows: Rows, k: int, effort: float) -> tuple[float, float]:
    n, d = rows.n_rows, rows.n_columns
    return effort * (2e7 + 20 * n * k), effort * (100 + 30 * k) * (k > 1)


@dataclass(frozen=True)
class _Search:
    ground: Ground
    seeds: Floats
    grouping: Grouping
    space: Workspace

    @classmethod
    def around(cls, ground: Ground, seeds: Floats) -> "_Search":
        space = new_workspace(ground.points, len(seeds))
        return cls(
            ground, seeds, grouped_around(ground.points, framed(seeds, ground.rows.frame, len(seeds)), space), space
        )

    def centers(self) -> Floats:
        return self.ground.means_of(self.grouping.own, self.seeds)
