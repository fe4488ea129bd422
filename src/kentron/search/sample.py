"""The rows that seeding and the search work on."""

import math

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.vectors.layout import LANES, padded
from kentron.rows.protocol import Rows
from kentron.rows.sampling import WeightedRows
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows
from kentron.search.seeding import float64_seeds, greedy_seeds
from kentron.search.sketch import sketch_of
from kentron.search.swaps import sparse_hartigan
from kentron.search.swaps.hartigan import Descent
from kentron.search.tiled_rows import Closing, framed, unclipped_tiles

MOST_AXES = 128
_SETTLED = 0.01  # Hartigan passes end when one gains no more than this share of what all have.
_MOST_PASSES = 30
_MOST_PASSES_TO_THE_END = 1000
_OVERLOOKED = 0.02  # The share of the cost that the k dearest rows may hold, beyond what k average rows do.
_MOST_DENSE_CELLS = 2**21


class Ground:
    """Rows in memory, of positive weight and without blanks, that seeding and the search work on."""

    def __init__(self, rows: Rows, taken: WeightedRows) -> None:
        values, weights = taken.values, taken.weights
        if not weights.all():
            values, weights = values[weights > 0], weights[weights > 0]
        if rows.special:
            values = np.where(np.isnan(values), rows.spread.mean, values)
        self.values, self.weights, self._spherical = values, weights, rows.spherical
        self.rows = DenseRows(values, np.array(weights), blanks=False, threads=1)
        self._seeded = False
        self._closing: Closing | None = None
        self.tiled, self._frame, self._least_sharp = unclipped_tiles(values, weights, self.rows.frame)

    def descent_from(self, centers: Floats, threads: int = 1) -> Descent:
        closed = self._closing.applied_to(centers) if self._closing else centers
        return Descent(self.tiled, framed(closed, self._frame, len(centers)), threads)

    def finished(self, descent: Descent, seeds: Floats, budget: float = math.inf, threads: int = 1) -> Floats:
        """The centers at the end of a descent."""
        descent.settle(budget=budget, threads=threads)
        return self.means_of(descent.clusters.own, seeds)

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

    def summary(self, k: int, rng: np.random.Generator) -> WeightedRows:
        """Weighted rows, in the data's own columns, that stand for all in a search for k centers."""
        return WeightedRows(self.values, self.weights)

    def _seed_rows(self, k: int, method: str, rng: np.random.Generator, threads: int = 1) -> Counts:
        if method == "k-means++":
            first, self._seeded = not self._seeded, True
            chosen, cost = greedy_seeds(self.tiled, k, rng, threads)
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
            self.tiled, self._frame, self._least_sharp = unclipped_tiles(closed, self.weights, frame)


def usable_means(means: Floats, seeds: Floats, spherical: bool) -> Floats:
    """On the sphere, a mean of zero has no direction, and its seed stands in."""
    return np.where(means.any(axis=1, keepdims=True), means, seeds) if spherical else means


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
        super().__init__(sparse, WeightedRows(self._sketch.values, sample.weights))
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

    def summary(self, k: int, rng: np.random.Generator) -> WeightedRows:
        seeds = self._seed_rows(2 * k, "k-means++", rng)
        labels = self.rows.nearest(self.values[seeds])
        means = self._means(self._sample, labels, self._sample.take(seeds).values)
        return WeightedRows(self._all.as_centers(means), np.bincount(labels, self.weights, 2 * k).astype(np.float64))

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


def ground_of(rows: Rows, k: int, size: int, rng: np.random.Generator) -> Ground:
    plain = rows.plain
    if isinstance(plain, SparseRows) and _needs_sketch(plain, size):
        return SketchGround(rows, plain, k, rng)
    return Ground(rows, sample_of(rows, k, size, rng))


def sample_of(rows: Rows, k: int, size: int, rng: np.random.Generator) -> WeightedRows:
    """All rows if there are at most `size`. Else a sample of that size which cannot miss a small far group.

    A row's odds rise with its squared distance from a rough set of centers, and with the rarity of its center.
    """
    if rows.n_rows <= size:
        return rows.spaced(size)
    spaced = rows.spaced(max(size // 4, 2 * k))
    rough = Ground(rows, WeightedRows(spaced.values, np.ones(len(spaced.values))))
    centers = rough.seeds(min(k, 64), "k-means++", rng, rows.threads)
    labels = rough.rows.nearest(centers)
    typical = rough.rows.distances_to_own(centers, labels).mean() or rows.spread.variance * 1e-12 or 1.0
    rarity = len(labels) / len(centers) / np.maximum(np.bincount(labels, minlength=len(centers)), 1)

    def importance(labels: Labels, distances: Floats) -> Floats:
        return np.minimum(distances, 1e30 * typical) / typical + (1 + rarity / 2).take(labels)

    return rows.sample(size, centers, importance, rng)


def _needs_sketch(rows: SparseRows, size: int) -> bool:
    """Whether a dense sample would be large, or too few rows for so many columns."""
    cells = min(size, rows.n_rows) * rows.n_columns
    return cells > _MOST_DENSE_CELLS or (rows.n_rows > size and rows.n_columns > MOST_AXES)


def seeding_size(rows: Rows, k: int) -> int:
    return max(min(16_384, 2**21 // rows.n_columns), 16 * k)


def search_size(rows: Rows, k: int, effort: float) -> int:
    """The search's copies of the sample take at most about 20 bytes for each row of a large table."""
    affordable = 20 * rows.n_rows // (16 * padded(rows.n_columns, LANES) + 100)
    size = min(max(8192, min(affordable, 65_536)), 2**22 // rows.n_columns)
    return int(max(size * max(effort, 1), 16 * k))


def hartigan_size(rows: Rows, k: int) -> int:
    cells = 50_000_000 if rows.in_memory else 5_000_000
    return max(seeding_size(rows, k), cells // (rows.n_columns + 8))


def starting_centers(rows: Rows, k: int, method: str, rng: np.random.Generator) -> Floats:
    """Draw k rows, by "k-means++" or at "random" (distinct rows)."""
    rows, factor = rows.in_range()
    return ground_of(rows, k, seeding_size(rows, k), rng).seeds(k, method, rng, rows.threads) / factor
