"""Fit a simulated 3 GB .npy file in a process that may hold 1.5 GB. Linux only: it uses RLIMIT_DATA.

python -m benchmarks.memory_map [--gigabytes 3] [--cap 1.5] [--dtype float32]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.datasets import simulated
from kentron import KMeans

COLUMNS, K, PIECE = 32, 50, 1_000_000


def write(path: Path, gigabytes: float, dtype: np.dtype) -> int:
    """One piece of simulated groups, over and over with fresh noise."""
    n_rows, rng = int(gigabytes * 1e9 / COLUMNS / dtype.itemsize), np.random.default_rng(0)
    table, piece = (
        np.lib.format.open_memmap(path, "w+", dtype, (n_rows, COLUMNS)),
        simulated("blobs", PIECE, COLUMNS, K),
    )
    for first in range(0, n_rows, PIECE):
        table[first : first + PIECE] = (piece + rng.random(piece.shape, np.float32))[: n_rows - first]
    table.flush()
    return n_rows


def fit_under(cap: int, path: Path) -> str:
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    table = np.load(path, mmap_mode="r")
    KMeans(K).fit(table[:100_000])  # Compiling is not timed.
    start = time.perf_counter()
    model = KMeans(K, random_state=0).fit(table)
    middle = time.perf_counter()
    agrees = np.array_equal(model.predict(table), model.labels_)
    return f"{middle - start:.1f} | {model.n_iter_} | {time.perf_counter() - middle:.1f} | {agrees}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=3.0)
    parser.add_argument("--cap", type=float, default=1.5)
    parser.add_argument("--dtype", type=np.dtype, default=np.dtype(np.float32))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.npy"
        n_rows = write(path, options.gigabytes, options.dtype)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures = pool.submit(fit_under, int(options.cap * 1e9), path).result()
    print("| file | cap | fit, s | iterations | predict, s | predict equals labels_ |\n|---|--:|--:|--:|--:|---|")
    print(f"| {options.gigabytes:g} GB, {n_rows:,} x {COLUMNS}, {options.dtype} | {options.cap:g} GB | {figures} |")


if __name__ == "__main__":
    main()
