"""Plain NumPy twins of the fast routines, and rows that are hard for them."""

import itertools

import numpy as np
from hypothesis import strategies as st


def squared_distances(rows, centers):
    rows = np.ascontiguousarray(rows, dtype=np.float64)
    return np.stack([((rows - center) ** 2).sum(axis=1) for center in centers], axis=1)


def nearest(rows, centers):
    return squared_distances(rows, centers).argmin(axis=1)


def means(rows, labels, centers, weights=None):
    weights = np.ones(len(rows)) if weights is None else weights
    result = np.array(centers, dtype=np.float64)
    for cluster in np.unique(labels[weights > 0]):
        result[cluster] = np.average(rows[labels == cluster].astype(np.float64), 0, weights[labels == cluster])
    return result


def cost(rows, centers, labels, weights=None):
    return float(np.average(((rows - centers[labels]) ** 2).sum(axis=1), weights=weights)) * (
        len(rows) if weights is None else weights.sum()
    )


def cost_of_labels(rows, labels, weights=None):
    return cost(rows, means(rows, labels, np.zeros((labels.max() + 1, rows.shape[1])), weights), labels, weights)


def best_cost(rows, k, weights=None):
    """By trying every labelling."""
    labellings = itertools.product([0], *[range(k)] * (len(rows) - 1))
    return min(cost_of_labels(rows, np.array(labels), weights) for labels in labellings)


def blobs(centers, each, spread=1.0, seed=0):
    """Simulated groups, shuffled, with their true labels."""
    rng, centers = np.random.default_rng(seed), np.asarray(centers, dtype=np.float64)
    labels = rng.permutation(np.repeat(np.arange(len(centers)), each))
    return centers[labels] + spread * rng.normal(size=(len(labels), centers.shape[1])), labels


def same_groups(labels, others):
    return len(set(zip(labels, others, strict=True))) == len(set(labels)) == len(set(others))


FORMS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "strided": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    "every other row": lambda rows: np.repeat(rows, 2, axis=0)[::2],
    "reversed": lambda rows: rows[::-1].copy()[::-1],
}


@st.composite
def hard_cases(draw, most_rows=200, most_columns=40, most_centers=70, least_columns=1):
    """Rows and centers with ties, near ties, offsets, outliers, and any type and layout."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, d, k = (int(rng.integers(1, most + 1)) for most in (most_rows, most_columns, most_centers))
    d = int(rng.choice([d, 1 + d % 5])) + least_columns - 1
    dtype = rng.choice([np.float64, np.float64, np.float64, np.float32, np.float16, np.uint8])
    rows = [
        rng.normal(size=(n + k, d)),
        rng.integers(0, 3, (n + k, d)) * 1.0,
        rng.integers(0, 4, (n + k, d)) * 0.1,
        rng.normal(size=(n + k, d)) * 10.0 ** rng.integers(-3, 3, d),
        rng.normal(size=(n + k, d)) * 1e-3 + rng.integers(0, 2, (n + k, 1)) * 50,
    ][rng.integers(5)]
    if dtype == np.float64:
        rows = (rows + rng.choice([0, 0, 1e3, 1.7e9])) * rng.choice([1, 1, 1e-120, 1e-25, 1e25, 1e100])
        rows[rng.integers(n + k)] *= rng.choice([1, 1e6, 1e15, 1e30])
    rows = (np.abs(rows) % 256 if dtype == np.uint8 else rows).astype(dtype)
    return FORMS[rng.choice(list(FORMS))](rows[:n]), rows[n:].astype(np.float64)
