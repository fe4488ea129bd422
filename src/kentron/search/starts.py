"""Where the Lloyd loop starts: seeds on the rows or on a sample of them, improved by the search that was asked for."""

from functools import cached_property

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.rows.dense import DenseRows
from kentron.rows.protocol import Rows
from kentron.rows.taken import Taken
from kentron.search.points import Points, points_of
from kentron.search.seeding import greedy_seeds


class Ground:
    """Rows in memory, of positive weight and without blanks, that seeding and the search work on."""

    def __init__(self, rows: Rows, taken: Taken) -> None:
        values, weights = taken.values, taken.weights
        if not weights.all():
            values, weights = values[weights > 0], weights[weights > 0]
        if rows.special:
            values = np.where(np.isnan(values), rows.spread.mean, values)
        self.values, self.weights, self._special = values, weights, rows.special
        self.rows = DenseRows(values, np.array(weights), blanks=False, threads=1)

    @cached_property
    def points(self) -> Points:
        return points_of(self.values, self.weights, self.rows.frame)

    def means_of(self, labels: Labels, seeds: Floats) -> Floats:
        """The clusters' means. One that is empty, or zero and so without a direction, keeps its seed."""
        means = self.rows.means_of(labels, seeds)
        return np.where(means.any(axis=1, keepdims=True), means, seeds) if self._special else means

    def seeds(self, k: int, method: str, rng: np.random.Generator) -> Floats:
        if method == "k-means++":
            return self.values[greedy_seeds(self.points, k, rng)]
        # Sorting by exponential clocks draws without replacement, in proportion to weight.
        distinct: dict[bytes, int] = {}
        for row in np.argsort(rng.exponential(size=len(self.weights)) / self.weights):
            distinct.setdefault((self.values[row] + 0.0).tobytes(), row)
            if len(distinct) == k:
                break
        return self.values[np.resize(list(distinct.values()), k)]


def ground_of(rows: Rows, k: int, size: int, rng: np.random.Generator) -> Ground:
    """All rows if there are at most `size`. Else a sample of that size which cannot miss a small far group.

    A row's odds rise with its squared distance from a rough set of centers, and with the rarity of its center.
    """
    if rows.n_rows <= size:
        return Ground(rows, rows.spaced(size))
    spaced = rows.spaced(max(size // 4, 2 * k))
    rough = Ground(rows, Taken(spaced.values, np.ones(len(spaced.values))))
    centers = rough.seeds(min(k, 64), "k-means++", rng)
    labels = rough.rows.nearest(centers)
    typical = rough.rows.distances_to_own(centers, labels).mean() or rows.spread.variance * 1e-12 or 1.0
    rarity = len(labels) / len(centers) / np.maximum(np.bincount(labels, minlength=len(centers)), 1)

    def importance(labels: Labels, distances: Floats) -> Floats:
        return np.minimum(distances, 1e30 * typical) / typical + (1 + rarity / 2).take(labels)

    return Ground(rows, rows.sample(size, centers, importance, rng))


def seeding_size(rows: Rows, k: int) -> int:
    return max(min(16_384, 2**21 // rows.n_columns), 16 * k)


def starting_centers(rows: Rows, k: int, method: str, rng: np.random.Generator) -> Floats:
    """Draw k rows, by "k-means++" or at "random" (distinct rows)."""
    rows, factor = rows.in_range()
    return ground_of(rows, k, seeding_size(rows, k), rng).seeds(k, method, rng) / factor
