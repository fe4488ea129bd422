"""A few weighted rows out of many: those with the highest keys, found block by block."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kentron.arrays import Floats, Labels


@dataclass(frozen=True)
class WeightedRows:
    values: Floats
    weights: Floats
    labels: Labels | None = None


@dataclass(frozen=True)
class TopRows:
    """The rows with the highest positive keys so far, by their numbers."""

    count: int
    rows: np.ndarray
    keys: Floats

    @classmethod
    def none(cls, count: int) -> "TopRows":
        return cls(count, np.empty(0, np.intp), np.empty(0))

    def joined_by(self, keys: Floats, first_row: int) -> "TopRows":
        """Let the next block compete. Of rows with equal keys, the earlier leads."""
        bar = self.keys.min() if len(self.keys) == self.count else 0
        entrants = np.flatnonzero(keys > bar) if bar else _highest(keys, self.count)
        return self.merged(TopRows(self.count, entrants + first_row, keys.take(entrants)))

    def merged(self, *later: "TopRows") -> "TopRows":
        rows = np.concatenate([each.rows for each in (self, *later)])
        keys = np.concatenate([each.keys for each in (self, *later)])
        kept = _highest(keys, self.count)
        return replace(self, rows=rows.take(kept), keys=keys.take(kept))

    def drawn(self) -> tuple[np.ndarray, float]:
        """With odds over a uniform number as the keys: a sample of all but the last, and the key to beat."""
        bar = self.keys.min() if len(self.keys) == self.count else 0.0
        return self.rows[self.keys > bar], bar

    def sample(
        self, take: Callable[[np.ndarray], WeightedRows], odds: Callable[[WeightedRows], Floats]
    ) -> WeightedRows:
        rows, bar = self.drawn()
        taken = take(rows)
        return (
            WeightedRows(taken.values, standing_for_all(taken.weights, bar, odds(taken)))
            if bar and len(rows)
            else taken
        )


def rows_at(values: Any, rows: Any) -> Any:
    """`values[rows]`. NumPy's `take` is the faster, but would first copy an array of another layout."""
    in_order = isinstance(values, np.ndarray) and values.flags.c_contiguous and values.flags.aligned
    return values.take(rows, axis=0) if in_order and not isinstance(rows, slice) else values[rows]


def standing_for_all(weights: Floats, bar: float, odds: Floats) -> Floats:
    """Drawn rows' weights over their chances of being drawn."""
    return weights * np.maximum(1.0, bar / odds)


def _highest(keys: Floats, count: int) -> np.ndarray:
    """The places, in order, of at most `count` positive keys."""
    bar = max(np.partition(keys, -count)[-count], 0.0) if len(keys) > count else 0.0
    kept = keys > bar
    if bar:
        kept[np.flatnonzero(keys == bar)[: count - np.count_nonzero(kept)]] = True
    return np.flatnonzero(kept)


def skipped(rng: Any, draws: int) -> np.random.Generator:
    """The generator, moved on by so many floats."""
    state = rng.bit_generator.state
    rng.bit_generator.advance(draws)
    # Advancing drops the half of a word that a draw of 32 bits left over, and drawing floats does not.
    rng.bit_generator.state = {**state, "state": rng.bit_generator.state["state"]}
    return rng
