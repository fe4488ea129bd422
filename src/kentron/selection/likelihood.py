"""How well a partition describes its rows: the classification likelihood, less BIC's price for each parameter.

Each group is a Student t distribution, so that a heavy tail earns no group of its own, and the best of four shapes
counts (round, one shared ellipsoid, one long axis each, an ellipsoid each), so that a long group earns no second one.
"""

from collections.abc import Iterator
from math import log

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.selection.partition import Partition

FREEDOM = 5
PRIOR_ROWS = 5
"""A group's variance leans toward the common one by this many rows, as a few close rows prove little."""


def can_estimate_shape(values: Floats) -> bool:
    """Whether there are rows enough for a covariance matrix, and few enough columns for it to be cheap."""
    rows, columns = values.shape
    return 1 < columns <= 100 and rows >= 5 * columns


def likelihood(groups: Partition) -> float:
    """Higher is better. The terms that are the same for every partition of these rows are left out."""
    rows, columns = groups.values.shape
    variance = groups.squared_residuals.mean() / columns
    if variance == 0:
        return np.inf
    best = max(
        -log_volume / 2
        - (FREEDOM + columns) / 2 * np.log1p(distances / (FREEDOM - 2)).sum()
        - (parameters + groups.k * (columns + 1)) * log(rows) / 2
        for distances, log_volume, parameters in _shapes(groups, variance)
    )
    return float(best + label_likelihood(groups.sizes))


def label_likelihood(sizes: Counts) -> float:
    """The log-likelihood of the labels, where each group's chance is its share of the rows."""
    return float(sizes @ np.log(np.maximum(sizes, 1) / sizes.sum()))


def _shapes(groups: Partition, variance: float) -> Iterator[tuple[Floats, float, int]]:
    """For each shape: the rows' squared Mahalanobis distances, the sum of their log-determinants, the parameters."""
    rows, columns = groups.values.shape
    sums = np.bincount(groups.labels, groups.squared_residuals, groups.k)
    variances = (sums / columns + PRIOR_ROWS * variance) / (groups.sizes + PRIOR_ROWS)
    yield groups.squared_residuals / variances[groups.labels], columns * groups.sizes @ np.log(variances), groups.k
    if not can_estimate_shape(groups.values):
        return
    entries = columns * (columns + 1) // 2
    yield *_ellipsoid(groups.residuals, variance, columns - 1), entries
    shapes = {1: columns + 1} | ({columns - 1: entries} if groups.k * entries < rows else {})
    for long_axes, parameters in shapes.items():
        fitted = [_ellipsoid(groups.residuals[own], variance, long_axes) for own in groups.members]
        yield np.concatenate([each[0] for each in fitted]), sum(each[1] for each in fitted), groups.k * parameters


def _ellipsoid(residuals: Floats, variance: float, long_axes: int) -> tuple[Floats, float]:
    """The longest axes get their own spreads, and the others share one."""
    rows, columns = residuals.shape
    prior = columns + 2
    spreads, axes = np.linalg.eigh((residuals.T @ residuals + prior * variance * np.eye(columns)) / (rows + prior))
    spreads[:-long_axes] = spreads[:-long_axes].mean()
    return (residuals @ axes) ** 2 @ (1 / spreads), rows * np.log(spreads).sum()
