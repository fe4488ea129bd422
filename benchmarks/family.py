"""BisectingKMeans, k_means and kmeans_plusplus beside scikit-learn's, all with their defaults, taking turns.

python -m benchmarks.family [--small] [--only TF-IDF] [--cpu-time]
"""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.datasets import Shape
from benchmarks.mini_batch import print_table, whole

SHAPES = [
    Shape("places", 200),
    Shape("flights", 20),
    Shape("Hubble pixels", 16),
    Shape("Fashion-MNIST", 32, "float32"),
    Shape("token embeddings", 128, "float32"),
    Shape("blobs", 50, "float32", 1_000_000, 32),
]


def called(function: str, library: Any, values: Any, k: int, seed: int) -> np.ndarray:
    return getattr(library, function)(values, k, random_state=seed)[0]


if __name__ == "__main__":
    functions = {name: partial(called, name) for name in ("k_means", "kmeans_plusplus")}
    print_table(__doc__, {"BisectingKMeans": partial(whole, "BisectingKMeans"), **functions}, SHAPES, [20])
