"""Cosine k-means beside faiss's spherical k-means, on all of the token embeddings and from the same start.

python -m benchmarks.cosine [--ks 16,256,1024] [--rounds 3]
"""

import argparse
import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.datasets import Shape
from benchmarks.peers import ITERATIONS, Outcome, give_peers_their_best_blas, timed
from benchmarks.speed import measure, table_row


class Directions(Shape):
    """Rows of unit length, which faiss needs. Their Euclidean cost at unit centers is twice the cosine cost."""

    def values(self) -> np.ndarray:
        values = super().values()
        return values / np.linalg.norm(values, axis=1, keepdims=True)


def fit_kentron(values: np.ndarray, start: np.ndarray) -> np.ndarray:
    from kentron import KMeans

    return KMeans(len(start), init=start, metric="cosine", max_iter=ITERATIONS, tol=0).fit(values).cluster_centers_


def fit_faiss(values: np.ndarray, start: np.ndarray) -> np.ndarray:
    import faiss

    unsampled = {"max_points_per_centroid": len(values), "min_points_per_centroid": 1}
    model = faiss.Kmeans(values.shape[1], len(start), niter=ITERATIONS, spherical=True, **unsampled)
    model.train(values, init_centroids=start.astype(np.float32))
    return model.centroids


FITS = {"Kentron": fit_kentron, "faiss": fit_faiss}


def time_fit(name: str, folder: Path, warm_up: bool) -> Outcome:
    values, start = np.load(folder / "rows.npy"), np.load(folder / "start.npy")
    with warnings.catch_warnings(action="ignore"):
        if warm_up:
            FITS[name](values, start)
        return timed(lambda: FITS[name](values, start))


class SphericalLibrary:
    """Stands in for `speed.Library`, with a process of its own."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def run(self, task: str, folder: Path, form: str, turn: int, limit: float | None) -> Outcome:
        time.sleep(0.1)  # The last library's threads stop spinning.
        return self._process.submit(time_fit, self.name, folder, turn == 0).result()


def main() -> None:
    give_peers_their_best_blas()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ks", default="16,256,1024")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    libraries = [SphericalLibrary(name) for name in FITS]
    print(f"Milliseconds for {ITERATIONS} iterations, with faiss's cost against Kentron's where it differs.\n")
    print("| data | k | Kentron | faiss | speed-up |\n|---|--:|--:|--:|--:|")
    for k in map(int, options.ks.split(",")):
        result = measure(Directions("token embeddings", k, "float32"), "iterations", libraries, options.rounds)
        print(table_row(result, list(FITS)), flush=True)


if __name__ == "__main__":
    main()
