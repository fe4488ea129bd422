"""Which rows seeding and the search work on: all of them, or a weighted sample."""

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.engine.vectors.layout import OCTET, padded
from kentron.rows.protocol import Rows
from kentron.rows.sparse import SparseRows
from kentron.rows.taken import Taken
from kentron.search.ground import Ground
from kentron.search.sketch_ground import MOST_AXES, SketchGround

_MOST_DENSE_CELLS = 2**21


def ground_of(rows: Rows, k: int, size: int, rng: np.random.Generator) -> Ground:
    plain = rows.plain
    if isinstance(plain, SparseRows) and _needs_sketch(plain, size):
        return SketchGround(rows, plain, k, rng)
    return Ground(rows, sample_of(rows, k, size, rng))


def sample_of(rows: Rows, k: int, size: int, rng: np.random.Generator) -> Taken:
    """All rows if there are at most `size`. Else a sample of that size which cannot miss a small far group.

    A row's odds rise with its squared distance from a rough set of centers, and with the rarity of its center.
    """
    if rows.n_rows <= size:
        return rows.spaced(size)
    spaced = rows.spaced(max(size // 4, 2 * k))
    rough = Ground(rows, Taken(spaced.values, np.ones(len(spaced.values))))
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
    affordable = 20 * rows.n_rows // (16 * padded(rows.n_columns, OCTET) + 100)
    size = min(max(8192, min(affordable, 65_536)), 2**22 // rows.n_columns)
    return int(max(size * max(effort, 1), 16 * k))


def hartigan_size(rows: Rows, k: int) -> int:
    cells = 50_000_000 if rows.in_memory else 5_000_000
    return max(seeding_size(rows, k), cells // (rows.n_columns + 8))


def starting_centers(rows: Rows, k: int, method: str, rng: np.random.Generator) -> Floats:
    """Draw k rows, by "k-means++" or at "random" (distinct rows)."""
    rows, factor = rows.in_range()
    return ground_of(rows, k, seeding_size(rows, k), rng).seeds(k, method, rng, rows.threads) / factor
