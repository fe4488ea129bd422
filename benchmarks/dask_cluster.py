"""KMeans beside dask-ml's on one local cluster, and what an iteration takes. Needs dask-ml.

python -m benchmarks.dask_cluster [--small]
"""

import argparse
import pickle
import statistics
import time
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask_ml.cluster import KMeans as TheirKMeans
from distributed import Client, LocalCluster, wait

from benchmarks.datasets import Shape
from benchmarks.speed import cost
from kentron import KMeans
from kentron.engine.thread_limits import available_threads
from kentron.rows import as_rows
from kentron.rows.storage.block_rows import BlockScaling, block_sums, outcome_of

SHAPES = [Shape("flights", 20), Shape("retina pixels", 16), Shape("blobs", 100, "float32", 4_000_000, 32)]
BLOCKS_FOR_EACH_WORKER = 4
# The job of the estimate in docs/large-data.md.
ROWS, COLUMNS, K, BLOCK_ROWS, WORKERS, ITERATIONS = 10**9, 32, 100, 10**6, 100, 30
OTHER_PASSES = 5
BYTES_A_SECOND = 125e6


def compare(values: np.ndarray, k: int, n_blocks: int, seeds: int) -> str:
    table = da.from_array(values, chunks=(-(-len(values) // n_blocks), -1)).persist()
    wait(table)
    seconds, costs = np.empty((2, 2, seeds))
    for seed in range(seeds):
        for side, make in enumerate((KMeans, TheirKMeans)):
            start = time.perf_counter()
            model = make(n_clusters=k, random_state=seed).fit(table)
            seconds[side, seed] = time.perf_counter() - start
            costs[side, seed] = cost(values, model.cluster_centers_)
    ours, theirs = seconds.mean(axis=1)
    return f"{ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x | {costs[0].mean() / costs[1].mean():.3f}"


def median_seconds(work: Any) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(5))


def estimate(block_rows: int) -> None:
    values = Shape("blobs", K, "float32", block_rows, COLUMNS).values()
    centers = values[:K].astype(np.float64)
    task = partial(outcome_of, partial(block_sums, centers), BlockScaling())
    row_seconds = median_seconds(lambda: task(values)) / block_rows
    out, back = len(pickle.dumps(task)), len(pickle.dumps(task(values)))
    tiny = as_rows(da.from_array(values[: 200 * 16], chunks=(16, -1))).partition(K, 1)
    block_seconds = median_seconds(lambda: tiny.assign(centers)) / 200
    blocks = ROWS // BLOCK_ROWS
    one_pass = ROWS * row_seconds / WORKERS + blocks * block_seconds + blocks * (out + back) / BYTES_A_SECOND
    print(f"\n| one iteration, {COLUMNS} float32 columns, k={K} | |\n|---|--:|")
    print(f"| t: work for a row, on one thread | {row_seconds * 1e9:.1f} ns |")
    print(f"| s: Dask's handling of a block | {block_seconds * 1e3:.2f} ms |")
    print(f"| b: bytes for a block, out + back | {out:,} + {back:,} |")
    print(f"| estimate: a pass over {ROWS:,} rows on {WORKERS} workers | {one_pass:.1f} s |")
    print(f"| estimate: a fit of {ITERATIONS} iterations | {one_pass * (ITERATIONS + OTHER_PASSES):.0f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="one seed, and at most 100,000 rows")
    small, workers = parser.parse_args().small, available_threads()
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster),
    ):
        n_blocks = BLOCKS_FOR_EACH_WORKER * workers
        compare(np.random.default_rng(0).normal(size=(20_000, 2)), 2, n_blocks, 1)  # Workers import and compile.
        print(f"| data, on {workers} workers | k | Kentron, s | dask-ml, s | speed | cost, ours / theirs |")
        print("|---|--:|--:|--:|--:|--:|")
        for shape in SHAPES[:1] if small else SHAPES:
            values = shape.values()[: 100_000 if small else None]
            figures = compare(values, shape.k, n_blocks, 1 if small else 2)
            print(f"| {shape.title(values)} | {shape.k} | {figures} |", flush=True)
        estimate(100_000 if small else BLOCK_ROWS)


if __name__ == "__main__":
    main()
