"""The one exact pass that ends the algorithm "fast". Clusters that it leaves empty are filled without a second."""

from functools import partial
from typing import Any

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.rows.protocol import Cost, Rows
from kentron.rows.sampling import TopRows
from kentron.rows.storage.dense import DenseRows
from kentron.search.settings import Progress

_ROUNDING = 1 + 2.0**-30  # Two ways to add up the same squared distance differ by less.
_MOST_REFILLS = 16


def last_pass(rows: Rows, centers: Floats, relocate: bool, progress: Progress) -> tuple[Labels, Cost] | None:
    """The labels and their cost, or None where it takes the Lloyd loop to fill a cluster. Empty centers are moved."""
    labels, cost = rows.labelled(centers, partial(progress, "Labelling"))
    for _ in range(_MOST_REFILLS):
        if not relocate or cost.sizes.all() or not cost.within_ss.any():
            return labels, cost
        if not (len(labels) and _refill(rows, centers, labels, cost)):  # A file beyond memory keeps no labels.
            break
    return None


def _refill(rows: Rows, centers: Floats, labels: Labels, cost: Cost) -> bool:
    """Put the empty centers on the farthest rows, if those have weight. Only the rows near them can then change."""
    plain: Any = rows.plain
    empty, own = np.flatnonzero(cost.sizes == 0), plain.distances_to_own(centers, labels)
    farthest = plain.take(TopRows.none(len(empty)).joined_by(own, 0).rows)
    if not len(far := farthest.values[farthest.weights > 0]):
        return False
    centers[empty[: len(far)]] = far
    doubtful = np.flatnonzero(plain.distances_to_own(far, plain.nearest(far)) <= own * _ROUNDING)
    touched = np.zeros(len(centers), bool)
    touched[labels[doubtful]] = True
    labels[doubtful] = DenseRows.of(plain.take(doubtful), rows.threads).nearest(centers)
    touched[labels[doubtful]] = True
    members = np.flatnonzero(touched[labels])
    taken = DenseRows.of(plain.take(members), rows.threads)
    squares = rows.objective.cost(taken.distances_to_own(centers, labels[members]))
    cost.sizes[touched] = np.bincount(labels[members], minlength=len(centers))[touched]
    cost.within_ss[touched] = np.bincount(labels[members], taken.weights * squares, len(centers))[touched]
    return True
