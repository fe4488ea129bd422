"""The fit of a few rows that mini-batch k-means starts from."""

from dataclasses import replace

import numpy as np

from kentron.rows.protocol import Rows
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows
from kentron.search.fitting import Fit, fit
from kentron.search.settings import Settings
from kentron.search.sketch import Sketch, sketch_of
from kentron.search.swaps.sparse_hartigan import settle

# `python -m benchmarks.mini_batch` shows the effect of these.
_MOST_SEARCHED_CELLS = 2**21
_SKETCHED_COLUMNS, _MOST_AXES = 4096, 32
_SETTLED, _MOST_PASSES = 0.01, 10


def first_fit(rows: Rows, settings: Settings) -> Fit:
    """On wide sparse rows the usual search would outlast all batches, so it gets a rougher sketch and no rival."""
    plain, k, objective = rows.plain, settings.k, rows.objective
    is_wide = rows.n_rows * rows.n_columns > _MOST_SEARCHED_CELLS
    if not (isinstance(plain, SparseRows) and is_wide and isinstance(settings.init, str) and rows.in_range()[1] == 1):
        return fit(rows, settings)
    sketch = _rough_sketch(plain, min(k + 4, _MOST_AXES), np.random.default_rng(settings.seed))
    labels = fit(DenseRows(sketch.values, plain.weights, blanks=False, threads=rows.threads), settings).labels.copy()
    settle(plain, objective, labels, k, _SETTLED, _MOST_PASSES)
    spare = np.broadcast_to(plain.take(np.flatnonzero(plain.weights)[:1]).values, (k, rows.n_columns))
    centers = objective.searched_centers(plain.means_of(labels, spare), spare)
    return fit(rows, replace(settings, init=centers, starts=None))


def _rough_sketch(rows: SparseRows, width: int, rng: np.random.Generator) -> Sketch:
    table = rows.as_scipy(slice(None))
    table.data *= np.repeat(rows.weights > 0, np.diff(table.indptr))  # A row of weight zero may be huge.
    heft = table.power(2).T @ rows.weights
    columns = np.sort(np.argsort(-heft, kind="stable")[:_SKETCHED_COLUMNS])
    return sketch_of(table[:, columns], rows.weights, width, rng)
