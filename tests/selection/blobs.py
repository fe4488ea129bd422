import numpy as np

from kentron.rows import as_rows
from kentron.selection import choose


def blobs(centers, size=60, seed=0):
    """Round normal groups with an sd of 1, in the order of their centers."""
    centers = np.repeat(np.reshape(centers, (len(centers), -1)), size, axis=0)
    return centers + np.random.default_rng(seed).normal(size=centers.shape)


def z_scores(values):
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)


def squared_distances(values, centers):
    return np.nansum((values[:, None] - centers) ** 2, axis=2)


TRIANGLE = [[0, 0], [8, 0], [4, 7]]


def choose_in(values, missing="error", **options):
    return choose(as_rows(values, missing=missing), **options)
