"""MiniBatchKMeans beside scikit-learn's, both with their defaults, taking turns.

python -m benchmarks.mini_batch [--small] [--only TF-IDF] [--cpu-time]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import cluster

import kentron
from benchmarks import sparse, speed
from benchmarks.datasets import Shape

SHAPES = [
    Shape("letters", 26),
    Shape("places", 200),
    Shape("flights", 20),
    Shape("Hubble pixels", 16),
    Shape("token embeddings", 128, "float32"),
    Shape("blobs", 50, "float32", 1_000_000, 32),
]
TEXT_KS = [20, 200]
STREAM_BATCH = 4096

Method = Callable[[Any, Any, int, int], np.ndarray]
"""From a library, the rows, k and a seed to the centers."""


def whole(estimator: str, library: Any, values: Any, k: int, seed: int) -> np.ndarray:
    return getattr(library, estimator)(k, random_state=seed).fit(values).cluster_centers_


def streamed(library: Any, values: Any, k: int, seed: int) -> np.ndarray:
    model = library.MiniBatchKMeans(k, random_state=seed)
    for first in range(0, values.shape[0], STREAM_BATCH):
        model.partial_fit(values[first : first + STREAM_BATCH])
    return model.cluster_centers_


def compare(method: Method, values: Any, k: int, seeds: int, clock: Callable[[], float]) -> str:
    """On both sides, the cost is that of the nearest centers."""
    seconds, costs = np.empty((2, 2, seeds))
    method(kentron, values, k, seeds)  # Compiles the kernels.
    method(cluster, values[:STREAM_BATCH], k, seeds)
    for seed in range(seeds):
        for side, library in enumerate((kentron, cluster)):
            time.sleep(0.05)  # The last library's threads stop spinning.
            start = clock()
            centers = method(library, values, k, seed)
            seconds[side, seed] = clock() - start
            costs[side, seed] = (sparse if issparse(values) else speed).cost(values, centers)
    ours, theirs = seconds.mean(axis=1)
    return f"{ours:.3f} | {theirs:.3f} | {theirs / ours:.1f}x | {costs[0].mean() / costs[1].mean():.3f}"


def print_table(description: str, methods: dict[str, Method], shapes: list[Shape], text_ks: list[int]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--small", action="store_true", help="two seeds, and at most 100,000 rows")
    parser.add_argument("--only", default="", help="a part of a data set's name")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1")
    options = parser.parse_args()
    seeds, clock = 2 if options.small else 7, time.process_time if options.cpu_time else time.perf_counter

    def print_rows(title: str, values: Any, k: int) -> None:
        for name, method in methods.items():
            print(f"| {title} | {k} | {name} | {compare(method, values, k, seeds, clock)} |", flush=True)

    print("| data, shuffled | k | method | Kentron, s | scikit-learn, s | speed | cost, ours / theirs |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for shape in (shape for shape in shapes if options.only in shape.data):
        values = np.random.default_rng(0).permutation(shape.values())[: 100_000 if options.small else None]
        print_rows(shape.title(values), values, shape.k)
    if options.only in (title := "simulated TF-IDF, 100,000 x 50,000, sparse"):
        documents = sparse.simulated_documents(100_000, 50_000)
        for k in text_ks:
            print_rows(title, documents, k)


if __name__ == "__main__":
    print_table(__doc__, {"fit": partial(whole, "MiniBatchKMeans"), "partial_fit": streamed}, SHAPES, TEXT_KS)
