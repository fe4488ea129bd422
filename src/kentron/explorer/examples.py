"""The built-in data sets. Each is made up or simulated to show one thing about k-means."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.explorer.dataset import Dataset


def named_example(key: str) -> Dataset:
    for dataset in all_examples():
        if dataset.key == key:
            return dataset
    keys = ", ".join(dataset.key for dataset in all_examples())
    raise InputError(f"There is no example {key!r}. Choose one of {keys}.")


@cache
def all_examples() -> tuple[Dataset, ...]:
    return _blobs_2d(), _nine_values(), _worked_24(), _blobs_3d(), _no_groups(), _rings(), _empty(), _units(), _moves()


def _blobs(seed: int, means: ArrayLike, spread: ArrayLike, size: int) -> Floats:
    middles = np.repeat(np.array(means, dtype=np.float64), size, axis=0)
    return middles + np.random.default_rng(seed).normal(size=middles.shape) * np.asarray(spread)


def _nine_values() -> Dataset:
    return Dataset(
        "nine-values",
        "Nine values on a line",
        "Few enough to check by hand. The start 0, 2, 3 ends in a grouping that is stable, and far from the best.",
        ("value",),
        np.array([[0.0], [2], [3], [4], [5], [10], [16], [18], [20]]),
        preset=np.array([[0.0], [2], [3]]),
        asked_row=5,
    )


def _worked_24() -> Dataset:
    left = [(1, 1), (1, 3), (2, 1), (2, 2), (3, 1), (3, 2), (3, 3), (4, 2)]
    top = [(3, 7), (4, 6), (4, 8), (5, 7), (5, 9), (6, 7), (6, 8), (7, 8)]
    right = [(10, 2), (8, 2), (9, 1), (9, 4), (10, 3), (10, 4), (11, 1), (11, 3)]
    return Dataset(
        "worked-24",
        "Worked example, 24 points",
        "Whole numbers, to follow with pencil and paper. At K = 3, Reset always returns to the first start.",
        ("x", "y"),
        np.array(left + top + right, dtype=np.float64),
        preset=np.array([[1.0, 2], [2, 3], [9, 3]]),
        resets_to_preset=True,
        asked_row=len(left + top),
    )


def _blobs_2d() -> Dataset:
    return Dataset(
        "blobs-2d",
        "Blobs in 2-D",
        "Three simulated, round groups: what k-means is made for.",
        ("x", "y"),
        # Two groups lie near each other, so that a random start often ends with one center for both.
        _blobs(2, [(2.5, 5), (12, 8), (13, 2.5)], 1.0, 36).round(1),
        preset=np.array([[4.0, 9], [8, 9], [11, 10]]),
        asked_row=40,
    )


def _blobs_3d() -> Dataset:
    return Dataset(
        "blobs-3d",
        "Blobs in 3-D",
        "Four simulated groups. Turn the view: groups that overlap from one side are far apart from another.",
        ("x", "y", "z"),
        _blobs(5, [(2, 2, 2), (8, 8, 2), (2, 8, 7), (8, 2, 7)], 0.85, 22).round(1),
        k=4,
    )


def _no_groups() -> Dataset:
    return Dataset(
        "no-groups",
        "No groups at all",
        "Simulated points, scattered evenly. K-means returns K clusters all the same, and gives no warning.",
        ("x", "y"),
        np.random.default_rng(8).uniform((0, 0), (12, 9), (90, 2)).round(1),
    )


def _rings() -> Dataset:
    angles = np.concatenate([np.linspace(0, 2 * np.pi, size, endpoint=False) for size in (26, 64)])
    radii = np.repeat([1.5, 5], [26, 64]) + np.random.default_rng(2).normal(0, 0.22, len(angles))
    return Dataset(
        "rings",
        "Rings, where k-means fails",
        "Two simulated rings. The border between two centres is always straight, so no start can part them.",
        ("x", "y"),
        np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]).round(1),
        k=2,
    )


def _empty() -> Dataset:
    ring = np.array([(-1, 0), (-0.6, 0.9), (-0.5, -1), (0, 0.2), (0.1, 1.5), (0, -1.4), (0.7, 0.7), (0.8, -0.5)])
    return Dataset(
        "empty-cluster",
        "A centre ends up empty",
        "Made-up points. From the first start, centre 2 takes a little of both groups, then loses it all.",
        ("x", "y"),
        np.vstack([np.add(ring, (3, 3)), np.subtract((9, 3), ring)]).round(1),
        preset=np.array([[0.5, 3], [6, 4], [11.5, 3]]),
        asked_row=6,
    )


def _units() -> Dataset:
    lengths = _blobs(4, [(0.3,), (0.8,)], 0.06, 30).round(2)
    # Evenly spread weights would make the split by weight stable in z-scores too.
    weights = _blobs(3, [(1000,)], 300, 60).round(-1)
    return Dataset(
        "units",
        "Units matter",
        "Simulated parcels, short and long. In raw units the grams drown out the metres: switch to z-scores.",
        ("weight (g)", "length (m)"),
        np.hstack([weights, lengths]),
        k=2,
        preset=np.array([[700, 0.35], [1300, 0.75]]),
    )


def _moves() -> Dataset:
    features = _blobs(7, [(0.6, 30, 60), (1.4, 18, 20), (0.9, 62, 26)], (0.14, 6, 6.5), 25)
    return Dataset(
        "movement",
        "Simulated movement features",
        "Each point sums up one simulated walk. A cluster of them is a pattern in three numbers, not an intention.",
        ("speed (m/s)", "turning (°/s)", "time still (%)"),
        np.column_stack([features[:, 0].round(2), features[:, 1:].round()]),
    )
