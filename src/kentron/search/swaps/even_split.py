"""A start that keeps any size limits: groups of one size, cut from the top down."""

import numpy as np

from kentron.arrays import Counts, Floats, Labels

_POWER_ITERATIONS = 4  # Towards a part's principal axis. `python -m benchmarks.size_limits` shows its effect.
_TINY = np.finfo(np.float64).tiny


def even_split(values: Floats, k: int, rng: np.random.Generator) -> Labels:
    """Labels whose sizes differ by one at most. Each part is cut in two along a long axis, where that gains most.

    A cluster is a run of `order`, and a part is a run of clusters.
    """
    n = len(values)
    edges, order, cuts = np.arange(k + 1) * n // k, np.arange(n), np.zeros(1, np.int64)
    while len(cuts) < k:
        counts, starts = np.diff(cuts, append=k), edges[cuts]
        parts, lengths = np.arange(len(cuts)).repeat(counts), np.diff(starts, append=n)
        along = _along_long_axes(values[order], starts, lengths, rng)
        rising = np.lexsort((along, parts.repeat(np.diff(edges))))
        order, sums = order[rising], np.append(0, along[rising].cumsum())[edges[:k]]
        before, ranks = edges[:k] - starts[parts], np.arange(k) - cuts[parts]
        gains = (sums - sums[cuts][parts]) ** 2 / np.maximum(before * (lengths[parts] - before), 1)
        # Each side gets a quarter at least, so that there are few levels.
        gains[np.minimum(ranks, counts[parts] - ranks) < np.maximum(counts[parts] // 4, 1)] = -1
        cuts = np.union1d(cuts, np.lexsort((-gains, parts))[cuts])
    labels = np.empty(n, np.int32)
    labels[order] = np.arange(k).repeat(np.diff(edges))
    return labels


def _along_long_axes(points: Floats, starts: Counts, lengths: Counts, rng: np.random.Generator) -> Floats:
    """Each point's place in its part, from -1 to 1, with the part's mean at 0."""
    points = points - (np.add.reduceat(points, starts) / lengths[:, np.newaxis]).repeat(lengths, axis=0)
    along = rng.standard_normal(len(points))
    for _ in range(_POWER_ITERATIONS):
        axes = np.add.reduceat(points * along[:, np.newaxis], starts)
        along = np.einsum("ij,ij->i", points, axes.repeat(lengths, axis=0))
        along /= np.maximum.reduceat(np.abs(along), starts).clip(min=_TINY).repeat(lengths)
    return along
