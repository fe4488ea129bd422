"""The search among many centers on rows with blanks, which it sees filled in from each row's own center.

Between its rounds, Lloyd's steps on the rows as they are find those centers afresh.
"""

from itertools import islice

import numpy as np

from kentron.arrays import Floats
from kentron.rows.protocol import Rows
from kentron.rows.storage.dense import DenseRows
from kentron.search.lloyd import lloyd
from kentron.search.many_centers.near_search import Recipe, near_search, searched_rows
from kentron.search.settings import Progress

# `python -m benchmarks.blanks` shows what these cost and gain.
_ROUNDS = 0.1, 0.3, 0.5  # Shares of the recipe's steps. The first round has only the columns' means to fill in.
_ITERATIONS = 2  # After each round.


def near_search_with_blanks(
    rows: Rows, k: int, recipe: Recipe, rng: np.random.Generator, progress: Progress
) -> tuple[float, Floats]:
    """The cost on the searched rows, which estimates that on all, and k centers."""
    searched = searched_rows(rows, k, recipe, rng)
    values, weights = searched.values, searched.weights if len(searched.weights) else None
    blank, measured = np.isnan(values), DenseRows(values, weights, blanks=True, threads=rows.threads)
    filled, centers = np.where(blank, rows.spread.mean.astype(values.dtype), values), None
    for share in _ROUNDS:
        complete = DenseRows(filled, weights, blanks=False, threads=rows.threads)
        steps = max(1, round(share * recipe.steps))
        means = near_search(complete, k, centers, recipe._replace(steps=steps), rng, progress).means
        partition = measured.partition(k, rows.threads)
        start = means.take(range(k), axis=0, mode="clip")[:, : rows.n_columns]
        *_, last = islice(lloyd(partition, start, relocate=True), 2 * _ITERATIONS)
        centers = last.centers
        np.copyto(filled, centers.astype(values.dtype)[partition.labels()], where=blank)
    return float(partition.cost(last.centers).within_ss.sum()), np.array(last.centers)
