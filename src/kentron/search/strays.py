"""Lone rows far outside all that a stream has seen.

By the cost alone, one such row is worth a center, and two groups would be merged for good to free one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.rows.dense import DenseRows
from kentron.rows.gpu.arrays import on_host
from kentron.rows.protocol import Rows

FEWEST_IN_A_GROUP = 10
_FAR = 100  # A far row costs this many times the usual.
_NEIGHBORLY = 1 / 16  # A neighbor's squared distance, against that of the nearest center.
_MOST_JUDGED = 512  # The farthest rows of a batch.
_MOST_REMEMBERED = 64
_WEIGHED = 64  # Rows that tell a batch's usual weight.
_LARGEST_SHARE = 0.02  # Of the stream's weight. If far rows are more than that, the data have changed.


@dataclass(frozen=True)
class Strays:
    latest: Floats | None = None  # They are neighbors to later rows, so that a group may come one row at a time.
    weight: float = 0.0  # Of all that were set aside.

    def joined_by(self, batch: Rows, centers: Floats, weight: float, cost: float) -> tuple[Counts, "Strays"]:
        """The numbers of the batch's strays, and the strays so far, for a stream of this weight and cost."""
        labels = on_host(batch.nearest(centers))
        costs = on_host(batch.distances_to_own(centers, labels))
        far = np.flatnonzero(costs > _FAR * cost / weight)
        far = np.sort(far[np.argsort(-costs[far], kind="stable")[:_MOST_JUDGED]])
        plain: Any = batch.plain
        taken = plain.take(far)
        far, values, weights = (each[taken.weights > 0] for each in (far, taken.values, taken.weights))
        if not len(far):
            return far, self
        values = np.where(np.isnan(values), centers[labels[far]], values)
        earlier = values[:0] if self.latest is None else self.latest
        rows = DenseRows(values, None, blanks=False, threads=batch.threads)
        radii = _NEIGHBORLY * rows.distances_to_own(centers, labels[far])[:, np.newaxis]
        lone = (rows.squared_distances(np.vstack([earlier, values])) < radii).sum(axis=1) < FEWEST_IN_A_GROUP
        lone &= weights < FEWEST_IN_A_GROUP * batch.spaced(_WEIGHED).weights.mean()  # A heavy row stands for a group.
        set_aside = self.weight + float(weights[lone].sum())
        if set_aside > _LARGEST_SHARE * weight:
            return far[:0], self
        return far[lone], Strays(np.vstack([earlier, values[lone]])[-_MOST_REMEMBERED:].copy(), set_aside)


NO_STRAYS = Strays()
