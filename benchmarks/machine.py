"""The engine against the machine's own limits, on one and two threads, with ten times the rows, and its memory.

Run: python -m benchmarks.machine
"""

import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.datasets import simulated
from benchmarks.peers import ITERATIONS, timed
from kentron import KMeans
from kentron.engine.compiling import kernel
from kentron.engine.int8.quantizing import add_byte_products
from kentron.engine.threads import map_on_threads
from kentron.engine.vectors.cpu import PANEL, TILE
from kentron.engine.vectors.lanes import element, fma, load, store

THREADS = 2
FOUR_PANELS = 4 * PANEL
TURNS = 20_000_000
SHAPES = [(200_000, 3, 16), (100_000, 16, 32), (50_000, 64, 256), (20_000, 384, 500)]


@kernel
def multiply_floats(values: np.ndarray) -> None:
    a, b, c, d = load(values, 0, TILE), load(values, 1, TILE), load(values, 2, TILE), load(values, 3, TILE)
    factor = element(values, 0)
    for _ in range(TURNS):
        a, b, c, d = fma(a, factor, factor), fma(b, factor, factor), fma(c, factor, factor), fma(d, factor, factor)
    store(values, 0, a + b + c + d)


@kernel
def multiply_bytes(words: np.ndarray) -> None:
    sums, centers = load(words, 0, FOUR_PANELS), load(words, 1, FOUR_PANELS)
    for turn in range(TURNS):
        sums = add_byte_products(sums, centers, load(words, turn & 7, 1))
    store(words, 0, sums)


@kernel
def read_all(values: np.ndarray) -> None:
    sums = load(values, 0, TILE)
    for offset in range(0, len(values), TILE):
        sums += load(values, offset, TILE)
    store(values, 0, sums * 0)


def best(call: Callable[[], object]) -> float:
    return min(timed(call)[0] for _ in range(5))


def rate(task: Callable, arrays: list[np.ndarray], amount_each: float) -> float:
    return THREADS * amount_each / best(lambda: map_on_threads(task, arrays, THREADS))


def shares_of_the_limits() -> None:
    """One pass of `predict` on noise, which no bound shortens and in which no center can be pruned."""
    floats = rate(multiply_floats, [np.zeros(512, np.float32) for _ in range(THREADS)], TURNS * 4 * TILE)
    products = rate(multiply_bytes, [np.zeros(512, np.int32) for _ in range(THREADS)], TURNS * FOUR_PANELS * 4)
    memory = rate(read_all, [np.ones(2**27, np.float32) for _ in range(THREADS)], 2**29)
    print("| one pass, float32 | k | limit | reached | share |\n|---|--:|---|--:|--:|")
    for n_rows, n_columns, k, name, limit in [
        (10_000_000, 8, 4, "GB/s from memory", memory),
        (3_000_000, 32, 4, "GB/s from memory", memory),
        (1_000_000, 3, 200, "G float32 multiply-adds/s", floats),
        (1_000_000, 32, 200, "G int16 multiply-adds/s", products / 2),
        (50_000, 768, 1024, "G int8 multiply-adds/s", products),
        (20_000, 128, 65_536, "G int8 multiply-adds/s", products),
    ]:
        values, centers = simulated("noise", n_rows, n_columns, k), simulated("noise", k, n_columns, k)
        seconds = best(partial(KMeans.from_centers(centers, n_threads=THREADS).predict, values))
        reached = (values.nbytes + 4 * n_rows if limit == memory else values.size * k) / seconds
        shape = f"{n_rows:,} x {n_columns} | {k:,}"
        print(f"| {shape} | {limit / 1e9:.0f} {name} | {reached / 1e9:.0f} | {reached / limit:.0%} |")


def iterations(values: np.ndarray, k: int, threads: int) -> Callable[[], object]:
    return partial(KMeans(k, init=values[:k], max_iter=ITERATIONS, tol=0, n_threads=threads).fit, values)


def scaling() -> None:
    print("\n| 20 iterations, float32 | k | two threads against one | ten times the rows | extra bytes a row |")
    print("|---|--:|--:|--:|--:|")
    for n_rows, n_columns, k in SHAPES:
        values = simulated("mixed", 10 * n_rows, n_columns, k)
        tenth, alone, both = (
            best(iterations(rows, k, threads)) for rows, threads in [(values[:n_rows], 2), (values, 1), (values, 2)]
        )
        tracemalloc.start()
        iterations(values, k, 2)()
        extra = tracemalloc.get_traced_memory()[1] / len(values)
        tracemalloc.stop()
        print(f"| {len(values):,} x {n_columns} | {k} | {alone / both:.2f}x | {both / tenth:.1f}x | {extra:.0f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    shares_of_the_limits()
    scaling()
