"""The search among many centers on rows with blanks, which it sees filled in from each row's own center.

Between its rounds, Lloyd's steps on the rows as they are find those centers afresh.
"""

from itertools import islice

import numpy as np

from kentron.arrays import Floats
from kentron.rows.protocol import Rows
from kentron.rows.storage.dense import DenseRows
from kentron.search.lloyd import lloyd
from kentron.search.many_centers.near_search import near_search
from kentron.search.many_centers.recipe import Recipe, searched_rows
from kentron.search.sample import hartigan_size, sample_of
from kentron.search.settings import Progress
from kentron.search.swaps.hartigan import Descent

# `python -m benchmarks.blanks` shows what these cost and gain.
_ROUNDS = 0.1, 0.3, 0.5  # Shares of the recipe's steps. The first round has only the columns' means to fill in.
_ITERATIONS = 2  # After each round.
_NARROW, _TOLERANCE, _MOST_LOOKS = 64, 3e-4, 40  # Columns, a share of a cluster's cost, and looks at all rows.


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
        found = near_search(complete, k, centers, recipe._replace(steps=steps), rng, progress)
        partition = measured.partition(k, rows.threads)
        *_, last = islice(lloyd(partition, found.centers(k, rows.n_columns), relocate=True), 2 * _ITERATIONS)
        centers = last.centers
        np.copyto(filled, centers.astype(values.dtype)[partition.labels()], where=blank)
    cost = float(partition.cost(last.centers).within_ss.sum())
    return cost, _settled(rows.objective.over(measured), np.array(last.centers), rng)


def _settled(rows: Rows, centers: Floats, rng: np.random.Generator) -> Floats:
    """After Hartigan's moves by the true cost. Among few columns a filled blank misleads most, and moves are cheap."""
    k = len(centers)
    if rows.n_columns > _NARROW or rows.n_rows > hartigan_size(rows, k):
        return centers
    sample = sample_of(rows, k, rows.n_rows, rng)
    descent = Descent(sample.copy, centers, rows.threads)
    descent.settle(_TOLERANCE, _MOST_LOOKS * descent.space.work[0], rows.threads)
    is_sharp = descent.cost() > sample.copy.least_sharp
    return sample.centers_of(descent.clusters.own, centers) if is_sharp else centers
