"""How far a row may lie from a center and still be like its members."""

import numpy as np

from kentron.arrays import Counts, Floats


def reaches_of(distances: Floats, members: list[Counts], spread: float) -> Floats:
    """Tukey's outer fence on each group's distances, and at least that of all rows: a small group shows too little.

    `spread` is a typical distance to the mean of all rows. It leaves some room around groups of identical rows.
    """

    def fence(values: Floats) -> float:
        low, high = np.quantile(values, [0.25, 0.75])
        return max(high + 3 * (high - low), 1.25 * high)

    least = fence(distances) or spread / 4
    return np.array([max(fence(distances[rows]), least) for rows in members])
