"""Whether a grouping comes back when the rows are resampled."""

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.rows import as_rows
from kentron.search import Settings, fit
from kentron.selection.labelled_rows import joint_counts
from kentron.selection.samples import drawn

# Tuned on `benchmarks.real_tables`.
RESAMPLES, RESAMPLED_ROWS, QUICK_EFFORT = 8, 1000, 0.05


def quick_fit(values: Floats, k: int, seed: int, effort: float = QUICK_EFFORT) -> tuple[Floats, Counts]:
    """The centers and labels of a short search on one thread."""
    found = fit(as_rows(np.ascontiguousarray(values), threads=1), Settings(k, seed=seed, effort=effort))
    return found.centers, found.labels.astype(np.int64)


def stability(values: Floats, centers: Floats, seed: int) -> float:
    """The mean agreement of these centers' groups with those found on random halves of the rows."""
    rng, rows = np.random.default_rng([seed, 2]), as_rows(values, threads=1)
    size = min(max(RESAMPLED_ROWS, 30 * len(centers)), len(values) // 2)
    if size < len(centers):
        return 0.0
    labels = rows.nearest(centers)
    halves = (values[drawn(len(values), size, rng)] for _ in range(RESAMPLES))
    return float(np.mean([agreement(labels, rows.nearest(quick_fit(half, len(centers), seed)[0])) for half in halves]))


def agreement(first: Labels | Counts, second: Labels | Counts) -> float:
    """The adjusted Rand index: 1 for the same groups, and about 0 for unrelated ones."""
    counts = joint_counts(first, second).astype(np.float64)
    both, ours, theirs, every = ((n * (n - 1)).sum() for n in (counts, counts.sum(1), counts.sum(0), counts.sum()))
    chance = ours * theirs / every
    room = (ours + theirs) / 2 - chance
    return float((both - chance) / room) if room else 1.0
