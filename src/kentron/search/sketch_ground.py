"""The ground for wide sparse rows."""

import math

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.engine.vectors.layout import padded
from kentron.rows.dense import DenseRows
from kentron.rows.protocol import Rows
from kentron.rows.sparse import SparseRows
from kentron.rows.taken import Taken
from kentron.search import sparse_hartigan
from kentron.search.ground import Ground, usable_means
from kentron.search.hartigan import Descent
from kentron.search.sketch import sketch_of

MOST_AXES = 128
_SETTLED = 0.01  # Hartigan passes end when one gains no more than this share of what all have.
_MOST_PASSES = 30
_MOST_PASSES_TO_THE_END = 1000
_OVERLOOKED = 0.02  # The share of the cost that the k dearest rows may hold, beyond what k average rows do.


class SketchGround(Ground):
    """For wide sparse rows: a dense sketch of a sample. What the search finds there is settled on all rows."""

    def __init__(self, rows: Rows, sparse: SparseRows, k: int, rng: np.random.Generator) -> None:
        self._all, self._sparse = rows, sparse
        mean, labels = sparse.spread.mean[np.newaxis], np.zeros(sparse.n_rows, np.int32)
        typical = sparse.spread.total_ss / sparse.weights.sum() or 1.0
        distances = np.minimum(sparse.distances_to_own(mean, labels), 1e30 * typical)
        size, width = max(8192, min(256 * k, 16_384), 16 * k), min(padded(k + k // 4 + 4, 8), MOST_AXES)
        self._sample = sample = sparse.drawn(size, distances / typical + 1, rng)
        self._sketch = sketch_of(sample.as_scipy(slice(None)), sample.weights, width, rng)
        super().__init__(sparse, Taken(self._sketch.values, sample.weights))
        self._spherical = rows.spherical

    def seeds(self, k: int, method: str, rng: np.random.Generator, threads: int = 1) -> Floats:
        return self._sample.take(self._seed_rows(k, method, rng, threads)).values

    def placed(self, centers: Floats) -> Floats:
        return self._sketch.of_centers(centers)

    def claim(self, descent: Descent, centers: Floats) -> float:
        """The sketch cannot tell the cost, and is blind to far rows off its axes. It is trusted if none is left."""
        sparse, k = self._sparse, len(centers)
        centers = self._all.as_centers(centers)
        costs = sparse.weighted(sparse.distances_to_own(centers, sparse.nearest(centers)))
        excess = np.partition(costs, -k)[-k:].sum() - k * costs.mean()
        return math.inf if super().claim(descent, centers) and excess <= _OVERLOOKED * costs.sum() else 0.0

    def rivals(self, starts: list[Floats]) -> list[Floats]:
        """With more clusters than topics, the best cuts follow single columns, which the sketch blurs."""
        return [self._settled(starts[0], _SETTLED / 5, _MOST_PASSES)]

    def summary(self, k: int, rng: np.random.Generator) -> Taken:
        seeds = self._seed_rows(2 * k, "k-means++", rng)
        labels = self.rows.nearest(self.values[seeds])
        means = self._means(self._sample, labels, self._sample.take(seeds).values)
        return Taken(self._all.as_centers(means), np.bincount(labels, self.weights, 2 * k).astype(np.float64))

    def means_of(self, labels: Labels, seeds: Floats) -> Floats:
        """From the sample's labels and placed seeds. An empty cluster starts at the row nearest its seed."""
        stand_ins = DenseRows(seeds, None, blanks=False, threads=1).nearest(self.values)
        centers = self._means(self._sample, labels[: len(self.values)], self._sample.take(stand_ins).values)
        return self._settled(centers, _SETTLED, _MOST_PASSES)

    def settled(self, centers: Floats, threads: int = 1) -> Floats:
        """Moves of sparse rows are made one after another, on one thread."""
        return self._settled(centers, 0.0, _MOST_PASSES_TO_THE_END)

    def _settled(self, centers: Floats, tolerance: float, most_passes: int) -> Floats:
        """The centers after Hartigan moves on all rows."""
        sparse, centers = self._sparse, self._all.as_centers(centers)
        labels = sparse.nearest(centers)
        matrix = sparse.matrix if self._spherical else sparse_hartigan.without_offsets(sparse.matrix, sparse.weights)
        sparse_hartigan.settle(matrix, sparse.weights, labels, len(centers), self._spherical, tolerance, most_passes)
        return self._means(sparse, labels, centers)

    def _means(self, rows: SparseRows, labels: Labels, fallback: Floats) -> Floats:
        return usable_means(rows.means_of(labels, fallback), fallback, self._spherical)
