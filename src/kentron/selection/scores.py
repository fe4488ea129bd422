"""The classic scores of each k, as scikit-learn defines them, and the gap statistic. NaN stands for undefined."""

from collections.abc import Sequence

import numpy as np

from kentron.arrays import Floats
from kentron.rows import as_rows
from kentron.search import Progress, Settings, fit
from kentron.selection.labelled_rows import LabelledRows, squared_gaps
from kentron.selection.likelihood import label_likelihood
from kentron.selection.samples import distinct_places, drawn
from kentron.selection.sweep import SweptFit

SILHOUETTE_ROWS, LONG_RANGE = 3000, 30
BLOCK_ROWS, PARTITIONS_TOGETHER = 128, 15
GAP_ROWS = 2000
GAP_EFFORT = 0.1
REFERENCES = 10


def classic_scores(
    points: Sequence[SweptFit], sample: Floats, n_rows: int, cells: int, rng: np.random.Generator
) -> dict[str, tuple[float, ...]]:
    """`sample` is complete rows drawn evenly, and `cells` is the number of values in the whole table."""
    # Scores that count rows take the weights at a mean of 1, so that their unit does not matter.
    unit = float(points[0].sizes.sum() / n_rows)
    points = [SweptFit(point.centers, point.sizes / unit, point.wcss / unit) for point in points]
    partitions = [LabelledRows.around(sample, point.centers) for point in points]
    # The silhouette's work grows with the squares of both the rows and the range.
    few = drawn(len(sample), SILHOUETTE_ROWS if len(points) <= LONG_RANGE else SILHOUETTE_ROWS // 2, rng)
    few_values, silhouettes = sample[few], list[float]()
    for first in range(0, len(partitions), PARTITIONS_TOGETHER):
        together = partitions[first : first + PARTITIONS_TOGETHER]
        silhouettes += _silhouettes([LabelledRows(few_values, each.labels[few], each.k) for each in together])
    return {
        "silhouette": tuple(silhouettes),
        "calinski_harabasz": tuple(_calinski_harabasz(point, points[0].wcss) for point in points),
        "davies_bouldin": tuple(_davies_bouldin(LabelledRows(sample, each.labels, each.k)) for each in partitions),
        "bic": tuple(_bic(point, cells) for point in points),
    }


def _calinski_harabasz(point: SweptFit, total: float) -> float:
    k, rows = len(point.sizes), round(point.sizes.sum())
    return (total / point.wcss - 1) * (rows - k) / (k - 1) if k > 1 and point.wcss > 0 else np.nan


def _bic(point: SweptFit, cells: int) -> float:
    """Of round normal groups with one variance, each row counted in its own group."""
    if point.wcss == 0:
        return np.nan
    misfit = cells * (np.log(2 * np.pi * point.wcss / cells) + 1) - 2 * label_likelihood(point.sizes)
    return float(misfit + (point.centers.size + len(point.sizes)) * np.log(point.sizes.sum()))


def _davies_bouldin(groups: LabelledRows) -> float:
    groups = groups.only(groups.sizes > 0)
    if not 1 < groups.k < len(groups.values):
        return np.nan
    radii = np.bincount(groups.labels, np.sqrt(groups.squared_residuals)) / groups.sizes
    gaps = np.sqrt(squared_gaps(groups.means))
    return float((np.add.outer(radii, radii) / np.where(gaps > 0, gaps, np.inf)).max(axis=1).mean())


def _silhouettes(partitions: Sequence[LabelledRows]) -> tuple[float, ...]:
    """Several partitions of the same rows at once, so that they share each block of distances."""
    values = partitions[0].values - np.median(partitions[0].values, axis=0)
    norms = np.einsum("ij,ij->i", values, values)
    membership = np.hstack([np.eye(each.k)[each.labels] for each in partitions])
    ends = np.cumsum([each.k for each in partitions])
    totals = np.zeros(len(partitions))
    for start in range(0, len(values), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        distances = -2 * values[block] @ values.T
        distances += norms
        distances += norms[block, None]
        np.fill_diagonal(distances[:, block], 0)
        sums = np.sqrt(np.abs(distances, out=distances), out=distances) @ membership
        for place, (each, end) in enumerate(zip(partitions, ends, strict=True)):
            totals[place] += _summed_widths(sums[:, end - each.k : end], each, block)
    defined = [1 < np.count_nonzero(each.sizes) < len(values) for each in partitions]
    return tuple(np.where(defined, totals / len(values), np.nan).tolist())


def _summed_widths(sums: Floats, groups: LabelledRows, block: slice) -> float:
    """`sums` holds each row's summed distance to each group. A row that is alone in its group scores 0."""
    own = np.arange(len(sums)), groups.labels[block]
    fellows = groups.sizes[groups.labels[block]] - 1
    means = np.divide(sums, groups.sizes, out=np.full(sums.shape, np.inf), where=groups.sizes > 0)
    means[own] = np.inf
    within, between = sums[own] / np.maximum(fellows, 1), means.min(axis=1)
    larger = np.maximum(within, between)
    counted = (fellows > 0) & (larger > 0) & np.isfinite(larger)
    return float(((between - within)[counted] / larger[counted]).sum())


def gap_scores(sample: Floats, k_max: int, seed: int, progress: Progress) -> dict[str, tuple[float, ...]]:
    """The gap and its standard error at each k (Tibshirani, Walther and Hastie, 2001).

    It sets the curve against that of uniform rows, which fill a box along the principal axes.
    """
    rng = np.random.default_rng(seed)
    values = sample[drawn(len(sample), GAP_ROWS, rng)]
    left, spreads, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    turned = left * spreads
    uniform = []
    for done in range(REFERENCES):
        progress("Gap statistic", done, REFERENCES)
        uniform.append(_log_curve(rng.uniform(turned.min(axis=0), turned.max(axis=0), turned.shape), k_max, seed))
    gap = np.mean(uniform, axis=0) - _log_curve(values, k_max, seed)
    error = np.std(uniform, axis=0) * np.sqrt(1 + 1 / REFERENCES)
    return {"gap": tuple(gap.tolist()), "gap_error": tuple(error.tolist())}


def _log_curve(values: Floats, k_max: int, seed: int) -> Floats:
    """NaN from the k that gives each distinct row a group of its own, where the cost is 0."""
    rows, curve = as_rows(values), np.full(k_max, np.nan)
    for k in range(1, min(k_max + 1, len(distinct_places(values)))):
        curve[k - 1] = np.log(fit(rows, Settings(k, seed=seed, effort=GAP_EFFORT)).wcss)
    return curve
