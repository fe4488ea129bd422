"""The swap search as a whole: its budget of work, and how several starts share it."""

import numpy as np

from kentron.arrays import Floats
from kentron.engine.threads import in_turns
from kentron.rows.protocol import Rows
from kentron.search.ground import Ground
from kentron.search.hartigan import Descent
from kentron.search.settings import Progress
from kentron.search.swaps import TOLERANCE, Budget, swap

# In rows.
_SMALL_TABLE = 3000
_MIDDLE_TABLE = 4000


def swap_search(
    ground: Ground, starts: list[Floats], rows: Rows, effort: float, rng: np.random.Generator, progress: Progress
) -> tuple[Floats, float]:
    """The best centers that the budget finds, and the cost that it claims for them.

    Several starts share half of the budget, and the best one gets the rest.
    """
    budget = _budget(rows, ground, len(starts[0]), effort)

    def settled(seeds: Floats, threads: int) -> Descent:
        descent = ground.descent_from(seeds, threads)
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
    centers = ground.finished(best, seeds, budget.work, rows.threads)
    return centers, ground.claim(best, centers)


def _budget(rows: Rows, ground: Ground, k: int, effort: float) -> Budget:
    """At most the work of about three of scikit-learn's starts on a small table, and a fraction of one on a large.

    Swaps stop sooner where none gains. On a small table they are cheap enough to be patient.
    """
    n, width = rows.n_rows, ground.points.n_columns / 2 + 45
    patience = k * min(max(40 * (_SMALL_TABLE / n) ** 2, 4), 60) + 8 if k > 1 else 0
    by_rows = 15 * min(n, _MIDDLE_TABLE) + 0.4 * max(n - _MIDDLE_TABLE, 0)
    return Budget(effort * (1.2e6 + 6e5 * k + by_rows * width * k), effort * patience)
