"""From seeds to better centers, by Hartigan moves and swaps, within a budget of work."""

from dataclasses import dataclass

import numpy as np

from kentron.arrays import Floats
from kentron.engine.threads import in_turns
from kentron.rows.protocol import Rows
from kentron.search.ground import Ground
from kentron.search.hartigan import Grouping, Workspace, grouped_around, new_workspace, settle
from kentron.search.settings import Progress
from kentron.search.swaps import TOLERANCE, Budget, swap

# In rows.
_SMALL_TABLE = 3000
_MIDDLE_TABLE = 4000


def hartigan(ground: Ground, seeds: Floats) -> Floats:
    """The centers at which no single row gains by moving."""
    return _Search.around(ground, seeds).finished()


def swap_search(
    ground: Ground, starts: list[Floats], rows: Rows, effort: float, rng: np.random.Generator, progress: Progress
) -> Floats:
    """The best centers that the budget finds. Several starts share half of it, and the best one gets the rest."""
    budget = _budget(rows, ground, len(starts[0]), effort)

    def settled(seeds: Floats) -> _Search:
        search = _Search.around(ground, seeds)
        settle(ground.points, search.grouping, search.space, TOLERANCE)
        return search

    def contender(start: tuple[Floats, np.random.Generator]) -> _Search:
        search = settled(start[0])
        swap(ground.points, search.grouping, search.space, budget.share(0.5 / len(starts)), start[1])
        return search

    if len(starts) == 1:
        best = settled(starts[0])
    else:
        contenders = in_turns(contender, list(zip(starts, rng.spawn(len(starts)), strict=True)), rows.threads)
        best, budget = min(contenders, key=_Search.cost), budget.share(0.5)
    swap(ground.points, best.grouping, best.space, budget, rng, progress)
    return best.finished()


def _budget(rows: Rows, ground: Ground, k: int, effort: float) -> Budget:
    """At most the work of about three of scikit-learn's starts on a small table, and a fraction of one on a large.

    Swaps stop sooner where none gains. On a small table they are cheap enough to be patient.
    """
    n, width = rows.n_rows, ground.points.n_columns / 2 + 45
    patience = k * min(max(40 * (_SMALL_TABLE / n) ** 2, 4), 60) + 8 if k > 1 else 0
    by_rows = 15 * min(n, _MIDDLE_TABLE) + 0.4 * max(n - _MIDDLE_TABLE, 0)
    return Budget(effort * (1.2e6 + 6e5 * k + by_rows * width * k), effort * patience)


@dataclass(frozen=True)
class _Search:
    ground: Ground
    seeds: Floats
    grouping: Grouping
    space: Workspace

    @classmethod
    def around(cls, ground: Ground, seeds: Floats) -> "_Search":
        space = new_workspace(ground.points, len(seeds))
        return cls(ground, seeds, grouped_around(ground.points, ground.framed(seeds), space), space)

    def cost(self) -> float:
        return float((self.grouping.near * self.ground.points.weights).sum(dtype=np.float64))

    def finished(self) -> Floats:
        settle(self.ground.points, self.grouping, self.space)
        return self.ground.means_of(self.grouping.own, self.seeds)
