"""How well a partition describes its rows: the classification likelihood, less BIC's price for each parameter.

Each group is a Student t distribution, so that a heavy tail earns no group of its own, and the best of four shapes
counts (round, one shared ellipsoid, one long axis each, an ellipsoid each), so that a long group earns no second one.
"""

from collections.abc import Iterator
from math import log

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.selection.labelled_rows import LabelledRows

FREEDOM = 5  # Checked, like the next, by the heavy-tailed and unequal sets of `benchmarks.choosing_k simulated`.
PRIOR_ROWS = 5
"""A group's variance leans toward the common one by this many rows, as a few close rows prove little."""


def can_estimate_shape(values: Floats, rows_per_column: int = 5) -> bool:
    """Whether there are rows enough for a covariance matrix, and few enough columns for it to be cheap."""
    rows, columns = values.shape
    return 1 < columns <= 100 and rows >= rows_per_column * columns


def variance_floor(values: Floats) -> float:
    """The least spread of an axis. It is the same for every k, so a column that repeats another favors none."""
    squares = ((values - np.median(values, axis=0)) ** 2).mean(axis=1)
    return 1e-6 * float(np.median(squares) or squares.mean())


def likelihood(groups: LabelledRows, floor: float) -> float:
    """Higher is better. The terms that are the same for every partition of these rows are left out."""
    rows, columns = groups.values.shape
    variance = groups.squared_residuals.mean() / columns
    if variance == 0:
        return np.inf
    best = max(
        -log_volume / 2
        - (FREEDOM + columns) / 2 * np.log1p(distances / (FREEDOM - 2)).sum()
        - parameters * log(rows) / 2
        for distances, log_volume, parameters in _shapes(groups, variance, floor)
    )
    # A center is estimated from its own rows only. At the price of all rows, small groups in many columns would merge.
    price = groups.k * (columns * log(rows / groups.k) / 2 + log(rows))
    return float(best + label_likelihood(groups.sizes) - price)


def label_likelihood(sizes: Counts | Floats) -> float:
    """The log-likelihood of the labels, where each group's chance is its share of the rows."""
    return float(sizes @ np.log(np.maximum(sizes, 1) / sizes.sum()))


def _shapes(groups: LabelledRows, variance: float, floor: float) -> Iterator[tuple[Floats, float, int]]:
    """For each shape: the rows' squared Mahalanobis distances, the sum of their log-determinants, the parameters."""
    rows, columns = groups.values.shape
    sums = np.bincount(groups.labels, groups.squared_residuals, groups.k)
    variances = (sums / columns + PRIOR_ROWS * variance) / (groups.sizes + PRIOR_ROWS)
    yield groups.squared_residuals / variances[groups.labels], columns * groups.sizes @ np.log(variances), groups.k
    if not can_estimate_shape(groups.values):
        return
    entries = columns * (columns + 1) // 2
    common = groups.residuals.T @ groups.residuals / rows
    yield *_ellipsoid(groups.residuals, common, columns - 1, floor), entries
    members = [groups.residuals[own] for own in groups.members]
    # Like the variances, each group's ellipsoid leans toward the common one.
    own_shapes = [(each.T @ each + (columns + 2) * common) / (len(each) + columns + 2) for each in members]
    sizes = {1: columns + 1} | ({columns - 1: entries} if groups.k * entries < rows else {})
    for long_axes, parameters in sizes.items():
        fitted = [_ellipsoid(each, shape, long_axes, floor) for each, shape in zip(members, own_shapes, strict=True)]
        yield np.concatenate([each[0] for each in fitted]), sum(each[1] for each in fitted), groups.k * parameters


def _ellipsoid(residuals: Floats, covariance: Floats, long_axes: int, floor: float) -> tuple[Floats, float]:
    """The longest axes get their own spreads, and the others share one."""
    spreads, axes = np.linalg.eigh(covariance)
    spreads[:-long_axes] = spreads[:-long_axes].mean()
    spreads = np.maximum(spreads, floor)
    return (residuals @ axes) ** 2 @ (1 / spreads), len(residuals) * np.log(spreads).sum()
