"""Mini-batch k-means (Sculley, 2010): a stream of small random batches, until their cost stops falling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.search.settings import Progress
from kentron.search.streaming.learners import BatchOf, Learner
from kentron.search.streaming.stream import Rules


@dataclass(frozen=True)
class Stopping:
    most_steps: int
    shift: float  # Stop when the centers' squared moves add up to no more than this, if it is above 0.
    patience: int | None  # Stop when the smoothed cost has set no record in so many steps.
    smoothing: float  # The newest batch's share in the smoothed cost.


@dataclass(frozen=True)
class Ending:
    steps: int
    row_cost: float  # The smoothed cost of one row.


def descend(
    learner: Learner,
    draws: Iterator[Counts],
    batch_of: BatchOf,
    rules: Rules,
    stopping: Stopping,
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> Ending:
    smoothed, record, record_step = 0.0, math.inf, 0
    for step in range(1, stopping.most_steps + 1):
        before, drawn = learner.stream().centers if stopping.shift > 0 else None, next(draws)
        cost = learner.learn_drawn(drawn, batch_of, rules, rng)
        if progress:
            progress("Batches", step, stopping.most_steps)
        # The first cost is that of the start, which may be far off.
        share = 1.0 if step <= 2 else stopping.smoothing
        smoothed = cost / len(drawn) * share + (smoothed * (1 - share) if share < 1 else 0.0)
        if step <= 2 or smoothed < record:
            record, record_step = smoothed, step
        settled = before is not None and ((learner.stream().centers - before) ** 2).sum() <= stopping.shift
        if step > 1 and (settled or (stopping.patience is not None and step - record_step >= stopping.patience)):
            break
    return Ending(step, smoothed)


class Urn:
    """Draws row numbers with replacement, in proportion to weight, and in rising order, which suits a disk."""

    def __init__(self, n_rows: int, weights: Floats | None, rng: np.random.Generator) -> None:
        self._rng = rng
        self._running = None if weights is None else np.cumsum(weights, dtype=np.float64)
        self.total = float(n_rows if self._running is None else self._running[-1])

    def draw(self, count: int) -> np.ndarray:
        marks = np.sort(1 - self._rng.random(count)) * self.total
        return np.ceil(marks).astype(np.intp) - 1 if self._running is None else np.searchsorted(self._running, marks)
