"""The rows that seeding and the search work on."""

import math

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.rows.dense import DenseRows
from kentron.rows.protocol import Rows
from kentron.rows.taken import Taken
from kentron.search.gaps import Closing
from kentron.search.hartigan import Descent
from kentron.search.points import framed, unclipped_points
from kentron.search.seeding import float64_seeds, greedy_seeds


class Ground:
    """Rows in memory, of positive weight and without blanks, that seeding and the search work on."""

    def __init__(self, rows: Rows, taken: Taken) -> None:
        values, weights = taken.values, taken.weights
        if not weights.all():
            values, weights = values[weights > 0], weights[weights > 0]
        if rows.special:
            values = np.where(np.isnan(values), rows.spread.mean, values)
        self.values, self.weights, self._spherical = values, weights, rows.spherical
        self.rows = DenseRows(values, np.array(weights), blanks=False, threads=1)
        self._seeded = False
        self._closing: Closing | None = None
        self.points, self._frame, self._least_sharp = unclipped_points(values, weights, self.rows.frame)

    def descent_from(self, centers: Floats, threads: int = 1) -> Descent:
        closed = self._closing.applied_to(centers) if self._closing else centers
        return Descent(self.points, framed(closed, self._frame, len(centers)), threads)

    def finished(self, descent: Descent, seeds: Floats, budget: float = math.inf, threads: int = 1) -> Floats:
        """The centers at the end of a descent."""
        descent.settle(budget=budget, threads=threads)
        return self.means_of(descent.grouping.own, seeds)

    def claim(self, descent: Descent, centers: Floats) -> float:
        """What the descent believes that its centers cost, in the rows' units; 0 where float32 cannot tell."""
        if not (cost := descent.cost()) > self._least_sharp:
            return 0.0
        mean = cost / self._frame.scale / self._frame.scale / len(self.weights)
        if self._spherical:
            # For means of length r, the search lowers the mean of 1 - r^2, and cosine distance costs the mean of 1 - r.
            # That is at least 1 - sqrt(mean of r^2), so a fit that comes near this bound has nothing to gain.
            mean /= 1 + math.sqrt(max(1 - mean, 0))
        return mean * float(self.weights.sum())

    def settled(self, centers: Floats, threads: int = 1) -> Floats:
        """The centers at which no single row gains by moving."""
        return self.finished(self.descent_from(centers, threads), centers, threads=threads)

    def means_of(self, labels: Labels, seeds: Floats) -> Floats:
        return usable_means(self.rows.means_of(labels, seeds), seeds, self._spherical)

    def seeds(self, k: int, method: str, rng: np.random.Generator, threads: int = 1) -> Floats:
        return self.values[self._seed_rows(k, method, rng, threads)]

    def placed(self, centers: Floats) -> Floats:
        """Centers in the columns that the search works on."""
        return centers

    def rivals(self, starts: list[Floats]) -> list[Floats]:
        """Centers to try beside those that the search finds."""
        return []

    def summary(self, k: int, rng: np.random.Generator) -> Taken:
        """Weighted rows, in the data's own columns, that stand for all in a search for k centers."""
        return Taken(self.values, self.weights)

    def _seed_rows(self, k: int, method: str, rng: np.random.Generator, threads: int = 1) -> Counts:
        if method == "k-means++":
            first, self._seeded = not self._seeded, True
            chosen, cost = greedy_seeds(self.points, k, rng, threads)
            if not cost > self._least_sharp:
                chosen = float64_seeds(self.rows, k, rng)
                if first:
                    self._close_gaps(chosen)
            return chosen
        # Sorting by exponential clocks draws without replacement, in proportion to weight.
        distinct: dict[bytes, int] = {}
        for row in np.argsort(rng.exponential(size=len(self.weights)) / self.weights):
            distinct.setdefault((self.values[row] + 0.0).tobytes(), row)
            if len(distinct) == k:
                break
        return np.resize(list(distinct.values()), k)

    def _close_gaps(self, seed_rows: Counts) -> None:
        """Narrow the gaps that would cost a cluster more than these seeds cost in all."""
        width = math.sqrt(2 * self.rows.cost_at(self.values[seed_rows]) / float(self.weights.min()))
        if 0 < width < math.inf and (closing := Closing.of(self.values, width)):
            self._closing, closed = closing, closing.applied_to(self.values)
            frame = DenseRows(closed, None, blanks=False, threads=1).frame
            self.points, self._frame, self._least_sharp = unclipped_points(closed, self.weights, frame)


def usable_means(means: Floats, seeds: Floats, spherical: bool) -> Floats:
    """On the sphere, a mean of zero has no direction, and its seed stands in."""
    return np.where(means.any(axis=1, keepdims=True), means, seeds) if spherical else means
