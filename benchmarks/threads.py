"""How fits scale with the threads, beside scikit-learn, and whether their bits stay the same.

python -m benchmarks.threads [iterations] [default] [fast] [choose_k] [--threads 1,2,4,8,16] [--alone]
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn import cluster
from threadpoolctl import threadpool_limits

import kentron
from benchmarks.datasets import simulated
from benchmarks.machine import read_all
from benchmarks.peers import ITERATIONS
from kentron.engine.threads import map_on_threads

SHAPES = {
    "iterations": [
        ("mixed", 10_000_000, 4, 16),
        ("noise", 8_000_000, 16, 4),
        ("mixed", 3_000_000, 32, 64),
        ("mixed", 500_000, 128, 512),
        ("mixed", 200_000, 768, 256),
    ],
    "default": [
        ("mixed", 10_000_000, 4, 16),
        ("mixed", 1_000_000, 32, 32),
        ("blobs", 500_000, 128, 512),
        ("mixed", 2_000_000, 8, 256),
    ],
    "fast": [("mixed", 1_000_000, 96, 4096)],
    "choose_k": [("blobs", 2_000_000, 8, 30), ("blobs", 20_000_000, 8, 6)],
}
TURNS, TURNS_END_AFTER = 3, 0.7  # Seconds.


def centers_by(library: object, task: str, values: np.ndarray, k: int) -> np.ndarray:
    if task == "choose_k":
        return np.vstack(kentron.choose_k(values).centers)
    from_start = {"init": values[:k], "n_init": 1, "max_iter": ITERATIONS, "tol": 0}
    options = {"iterations": from_start, "default": {}, "fast": {"algorithm": "fast"}}[task]
    return library.KMeans(k, random_state=0, **options).fit(values).cluster_centers_


def best(call: Callable[[], np.ndarray], threads: int) -> tuple[float, np.ndarray]:
    times: list[float] = []
    time.sleep(0.1)  # The last library's threads stop spinning.
    with threadpool_limits(threads):
        while len(times) < TURNS and sum(times) < TURNS_END_AFTER:
            start, result = time.perf_counter(), call()
            times.append(time.perf_counter() - start)
    return min(times), result


def memory_rate(threads: int) -> float:
    arrays = np.split(np.ones(2**29, np.float32), 256)
    return 2**31 / best(partial(map_on_threads, read_all, arrays, threads), threads)[0]


def measure(task: str, shape: tuple[str, int, int, int], counts: list[int], alone: bool) -> str:
    (kind, n_rows, n_columns, k), values = shape, simulated(*shape)
    ours = partial(centers_by, kentron, task, values, k)
    best(ours, counts[-1])  # This compiles.
    seconds, results = zip(*(best(ours, threads) for threads in counts), strict=True)
    same = all(np.array_equal(each, results[0]) for each in results)
    cells = [f"{seconds[0]:.2f}", *(f"{seconds[0] / each:.1f}x" for each in seconds[1:]), "yes" if same else "NO"]
    if task == "iterations" and not alone:
        theirs = [best(partial(centers_by, cluster, task, values, k), each)[0] for each in (counts[0], counts[-1])]
        cells += [f"{theirs[0] / theirs[1]:.1f}x", f"{theirs[1] / seconds[-1]:.1f}x"]
    else:
        cells += ["", ""]
    return f"| {task}: {kind}, {n_rows:,} x {n_columns} | {k} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(SHAPES))
    parser.add_argument("--threads", default="1,2,4,8,16")
    parser.add_argument("--alone", action="store_true", help="without scikit-learn")
    options = parser.parse_args()
    counts = [int(count) for count in options.threads.split(",")]
    warnings.simplefilter("ignore")
    print("Memory, in GB/s:", ", ".join(f"{memory_rate(count) / 1e9:.0f} on {count}" for count in counts))
    heads = [f"{counts[0]} thread, s", *map(str, counts[1:]), "same bits", "scikit-learn's own gain", "lead over it"]
    print(f"\n| simulated, float32 | k | {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) + 1)}")
    for task in options.tasks:
        for shape in SHAPES[task]:
            print(measure(task, shape, counts, options.alone), flush=True)


if __name__ == "__main__":
    main()
