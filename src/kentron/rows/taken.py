"""A few rows taken out of many: those with the highest keys, found block by block."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kentron.arrays import Floats, Labels


@dataclass(frozen=True)
class Taken:
    values: Floats
    weights: Floats
    labels: Labels | None = None


@dataclass(frozen=True)
class Leaders:
    """The rows with the highest positive keys so far, by their numbers."""

    count: int
    rows: np.ndarray
    keys: Floats

    @classmethod
    def none(cls, count: int) -> "Leaders":
        return cls(count, np.empty(0, np.intp), np.empty(0))

    def joined_by(self, keys: Floats, first_row: int) -> "Leaders":
        """Let the next block compete. Of rows with equal keys, the earlier leads."""
        entrants = np.flatnonzero(keys > (self.keys.min() if len(self.keys) == self.count else 0))
        return self.merged(Leaders(self.count, entrants + first_row, keys[entrants]))

    def merged(self, later: "Leaders") -> "Leaders":
        rows, keys = np.concatenate([self.rows, later.rows]), np.concatenate([self.keys, later.keys])
        if len(keys) > self.count:
            bar = np.partition(keys, -self.count)[-self.count]
            kept = keys > bar
            kept[np.flatnonzero(keys == bar)[: self.count - np.count_nonzero(kept)]] = True
            rows, keys = rows[kept], keys[kept]
        return replace(self, rows=rows, keys=keys)

    def drawn(self) -> tuple[np.ndarray, float]:
        """With odds over a uniform number as the keys: a sample of the leaders but the last, and the key to beat."""
        bar = self.keys.min() if len(self.keys) == self.count else 0.0
        return self.rows[self.keys > bar], bar

    def sample(self, take: Callable[[np.ndarray], Taken], odds: Callable[[Taken], Floats]) -> Taken:
        rows, bar = self.drawn()
        taken = take(rows)
        return Taken(taken.values, standing_for_all(taken.weights, bar, odds(taken))) if bar and len(rows) else taken


def standing_for_all(weights: Floats, bar: float, odds: Floats) -> Floats:
    """Drawn rows' weights over their chances of being drawn."""
    return weights * np.maximum(1.0, bar / odds)
