"""Which rows k-means++ draws, for a caller who wants their numbers."""

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows
from kentron.search.sample import ROWS_A_CENTER, sample_of, seeding_size
from kentron.search.seeding import float64_seeds, seed_rows

_SPARSE_ROWS = 8192  # `python -m benchmarks.family` shows its effect.


def seed_numbers(rows: DenseRows | SparseRows, k: int, tries: int, rng: np.random.Generator) -> Counts:
    """Each of the k rows is the best of `tries`. At 0, their number grows with k."""
    rows.check_k(k)
    rows, _ = rows.in_range()
    if isinstance(rows, SparseRows):
        return _sparse_seed_numbers(rows, k, tries, rng)
    sample = sample_of(rows, k, seeding_size(rows, k), rng)
    chosen, _ = seed_rows(sample.rows, sample.copy, k, "k-means++", rng, rows.threads, tries)
    return _numbers_of(sample.take(chosen), rows)


def _sparse_seed_numbers(rows: SparseRows, k: int, tries: int, rng: np.random.Generator) -> Counts:
    """By the rows' own distances, which the search's sketch would blur."""
    distances = rows.distances_to_own(rows.spread.mean[np.newaxis], np.zeros(rows.n_rows, np.int32))
    typical = rows.spread.total_ss / rows.weights.sum() or 1.0
    numbers, weights = rows.draw(max(_SPARSE_ROWS, ROWS_A_CENTER * k), distances / typical + 1, rng)
    return numbers[float64_seeds(rows.subset(numbers, weights).narrowed(), k, rng, tries)]


def _numbers_of(seeds: Floats, rows: DenseRows) -> Counts:
    """For each seed, the first row of positive weight that equals it. A sample does not keep its rows' numbers."""
    labels = rows.nearest(seeds)
    equal = np.flatnonzero(rows.distances_to_own(seeds, labels) == 0)
    equal = equal[rows.weights[equal] > 0] if len(rows.weights) else equal
    numbers = np.full(len(seeds), rows.n_rows)
    np.minimum.at(numbers, labels[equal], equal)
    return numbers[DenseRows(seeds, None, blanks=False, threads=rows.threads).nearest(seeds)]  # Seeds may repeat.
