"""MiniBatchKMeans beside scikit-learn's, both with their defaults. Run: python -m benchmarks.mini_batch [--small]"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.cluster import MiniBatchKMeans as TheirMiniBatchKMeans

from benchmarks.datasets import Shape
from benchmarks.speed import cost
from kentron import MiniBatchKMeans

SHAPES = [
    Shape("letters", 26),
    Shape("places", 200),
    Shape("flights", 20),
    Shape("Hubble pixels", 16),
    Shape("token embeddings", 128, "float32"),
    Shape("blobs", 50, "float32", 1_000_000, 32),
]
STREAM_BATCH = 4096


def whole(model: Any, values: np.ndarray) -> None:
    model.fit(values)


def streamed(model: Any, values: np.ndarray) -> None:
    for first in range(0, len(values), STREAM_BATCH):
        model.partial_fit(values[first : first + STREAM_BATCH])


def compare(learn: Callable[[Any, np.ndarray], None], values: np.ndarray, k: int, seeds: int) -> str:
    seconds, costs = np.empty((2, 2, seeds))
    for seed in range(seeds):
        for side, make in enumerate((MiniBatchKMeans, TheirMiniBatchKMeans)):
            learn(make(k), values[:STREAM_BATCH])
            time.sleep(0.05)  # The last library's threads stop spinning.
            model, start = make(k, random_state=seed), time.perf_counter()
            learn(model, values)
            seconds[side, seed] = time.perf_counter() - start
            costs[side, seed] = cost(values, model.cluster_centers_)
    ours, theirs = seconds.mean(axis=1)
    return f"{ours:.3f} | {theirs:.3f} | {theirs / ours:.1f}x | {costs[0].mean() / costs[1].mean():.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="two seeds, and at most 100,000 rows")
    small = parser.parse_args().small
    print("| data, shuffled | k | method | Kentron, s | scikit-learn, s | speed | cost, ours / theirs |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for shape in SHAPES:
        values = np.random.default_rng(0).permutation(shape.values())[: 100_000 if small else None]
        for method, learn in (("fit", whole), ("partial_fit", streamed)):
            figures = compare(learn, values, shape.k, 2 if small else 7)
            print(f"| {shape.title(values)} | {shape.k} | {method} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
