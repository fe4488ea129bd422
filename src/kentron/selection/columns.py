"""What the columns show one by one: whether each has a gap of its own, and whether any follows another.

Where no column follows another, the rows are what shuffling each column would give. k-means still finds cells there,
around a heap of zeros or a category's values, but only a column's own gap can make them groups.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Floats

# Tuned on `benchmarks.real_tables shuffled` and `simulated`.
FEWEST_BINS, MOST_BINS, BINS_PER_CUBE_ROOT, WINDOW = 12, 48, 4, 3
TRIMMED = 0.005
GAP_EVIDENCE, GAP_DEPTH, WIDE_DEPTH, EMPTY_DEPTH = 3.0, 0.4, 0.85, 0.99
MOST_ON_ONE_VALUE = 0.15
FEWEST_ROWS, FEWEST_COLUMNS, MOST_COMPARED = 60, 3, 300
MAINLY, NEARLY_ALL = 0.7, 0.85
ALL_PAIRS_EVIDENCE, ONE_PAIR_EVIDENCE = 4.5, 8.0


@dataclass(frozen=True)
class ColumnSigns:
    gapped: tuple[str, ...]
    """The columns that have a gap of their own, the plainest first."""
    allow_groups: bool


def signs_of(records: Floats, smooth: Floats, names: Sequence[str]) -> ColumnSigns:
    """`smooth` is the records with their steps spread out, and `names` has the column of each coordinate."""
    evidence, depths = column_valleys(smooth)
    gapped = [j for j in np.argsort(-evidence) if evidence[j] >= GAP_EVIDENCE and depths[j] >= GAP_DEPTH]
    # One unpopular step of a rating is no gap.
    gapped = [j for j in gapped if depths[j] >= WIDE_DEPTH or not _has_heap(records[:, j])]
    # Several gaps that cut across each other make a grid of cells, which are groups only if nothing lies between them.
    least_depth = WIDE_DEPTH if len(gapped) == 1 else EMPTY_DEPTH
    are_real = [depths[j] >= least_depth and not _has_heap(records[:, j]) for j in gapped]
    can_tell = len(smooth) >= FEWEST_ROWS and len(set(names)) >= FEWEST_COLUMNS
    allow_groups = not can_tell or (bool(gapped) and all(are_real)) or _any_follows_another(smooth, names)
    return ColumnSigns(tuple(dict.fromkeys(names[j] for j in gapped)), allow_groups)


def rests_on_one_category(records: Floats, names: Sequence[str], influence: Floats, k: int) -> bool:
    """Whether one column makes most of the distance between k groups, and is a category or has about k values.

    Such values are apart by nature, which is no finding. `influence` is each coordinate's part in that distance.
    """
    columns = np.unique(names, return_inverse=True)[1]
    shares = np.bincount(columns, influence)
    own = records[:, columns == shares.argmax()]
    commonest = min(np.sort(np.unique(column, return_counts=True)[1])[-k:].sum() for column in own.T)
    return bool(len(shares) > 1 and shares.max() > MAINLY * shares.sum() and commonest >= NEARLY_ALL * len(own))


def influence_of(means: Floats, masses: np.ndarray, matrix: Floats | None = None) -> Floats:
    """Each coordinate's part in the spread of the groups' means, once they are multiplied by `matrix`."""
    offsets = means - np.average(means, axis=0, weights=masses)
    return masses @ (offsets * (offsets if matrix is None else offsets @ matrix @ matrix.T)) / masses.sum()


def column_valleys(values: Floats) -> tuple[Floats, Floats]:
    """The surest valley in each column's histogram: its evidence in standard errors, and its depth from 0 to 1."""
    bins = int(np.clip(BINS_PER_CUBE_ROOT * len(values) ** (1 / 3), FEWEST_BINS, MOST_BINS))
    low, high = np.quantile(values, [TRIMMED, 1 - TRIMMED], axis=0)
    places = np.rint((values.clip(low, high) - low) / np.where(high > low, high - low, 1) * (bins - 1)).astype(np.int64)
    counts = np.array([np.convolve(np.bincount(each, minlength=bins), np.ones(WINDOW), "same") for each in places.T])
    peaks = np.minimum(np.maximum.accumulate(counts, axis=1), np.maximum.accumulate(counts[:, ::-1], axis=1)[:, ::-1])
    evidence = (peaks - counts) / np.sqrt(peaks + counts + 1)
    surest = np.arange(len(counts)), evidence.argmax(axis=1)
    return evidence[surest], (peaks - counts)[surest] / np.maximum(peaks[surest], 1)


def _has_heap(column: Floats) -> bool:
    return bool(np.unique(column, return_counts=True)[1].max() > MOST_ON_ONE_VALUE * len(column))


def _any_follows_another(smooth: Floats, names: Sequence[str]) -> bool:
    """Pearson's chi-square between the thirds of each two columns, summed over the pairs and at its largest."""
    if smooth.shape[1] > MOST_COMPARED:
        return True
    rows, width = smooth.shape
    # Equal values must not be ranked in the order of the rows, which all columns share.
    ranks = np.lexsort((np.random.default_rng(0).random((width, rows)), smooth.T)).argsort(axis=1).T
    thirds = np.eye(3)[ranks * 3 // rows].reshape(rows, -1)
    thirds /= np.sqrt(thirds.sum(axis=0))
    squares = rows * (((thirds.T @ thirds) ** 2).reshape(width, 3, width, 3).sum(axis=(1, 3)) - 1)
    pairs = squares[np.triu(np.array(names)[:, None] != np.array(names))]
    # With four degrees of freedom, each has a mean of 4 and a variance of 8.
    together = (pairs.mean() - 4 * rows / (rows - 1)) * np.sqrt(len(pairs) / 8)
    return bool(together >= ALL_PAIRS_EVIDENCE or pairs.max() / 2 - np.log(len(pairs)) >= ONE_PAIR_EVIDENCE)
