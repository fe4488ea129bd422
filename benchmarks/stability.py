"""What the groups' stability costs, and how near it comes to a hundred resamples that are each searched in full.

python -m benchmarks.stability [time] [accuracy]
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl

from kentron import KMeans
from kentron.grouping import Analysis, PrepareOptions, SearchOptions, analyze, prepare
from kentron.grouping.explanation.members import Members
from kentron.grouping.explanation.stability import stability_of
from kentron.tables import read_table

# Rows, columns, true groups and k.
SHAPES = [(18, 30, 1, 5), (150, 4, 3, 3), (200, 6, 1, 5), (1000, 2, 1, 8), (3000, 8, 4, 6), (2000, 5, 40, 40)]
LARGE = [(10_000, 10, 1, 5), (10_000, 200, 1, 20), (200_000, 10, 8, 8), (6000, 20, 1, 300)]


def simulated(shapes: list[tuple[int, int, int, int]], scale: str) -> Iterator[tuple[str, Callable[[], Analysis]]]:
    for n_rows, n_columns, groups, k in shapes:
        rng = np.random.default_rng(0)
        centers = rng.normal(0, 4, (groups, n_columns))
        frame = pl.DataFrame(centers[rng.integers(groups, size=n_rows)] + rng.normal(size=(n_rows, n_columns)))
        yield f"{n_rows:>7,} x {n_columns:<3} k={k:<2} of {groups:<2}", partial(_analyzed, frame, k, scale)


def _analyzed(frame: pl.DataFrame, k: int, scale: str) -> Analysis:
    return analyze(prepare(read_table(frame), PrepareOptions(scale=scale)), SearchOptions(k))


def _stability(analysis: Analysis) -> object:
    members = Members.of(analysis.prepared, analysis.labels, analysis.profiles.masses)
    return stability_of(analysis.prepared, analysis.options, members)


def _seconds(task: Callable[[], object]) -> float:
    start = time.process_time()
    task()
    return time.process_time() - start


def reference(analysis: Analysis) -> np.ndarray:
    rows, labels, k = analysis.prepared.batch.scaled, analysis.labels, len(analysis.groups)
    rng, overlaps = np.random.default_rng(1), []
    for seed in range(100):
        drawn = np.unique(rng.integers(len(rows), size=len(rows)))
        old, new = np.eye(k)[labels[drawn]], np.eye(k)[KMeans(k, random_state=seed).fit(rows[drawn]).labels_]
        both = old.T @ new
        overlaps.append((both / (old.sum(axis=0)[:, None] + new.sum(axis=0) - both)).max(axis=1))
    return np.mean(overlaps, axis=0)


def main(parts: list[str], scale: str) -> None:
    for name, run in simulated(SHAPES + LARGE, scale) if "time" in parts else ():
        analysis = run()
        whole, own = np.min([(_seconds(run), _seconds(partial(_stability, analysis))) for _ in range(3)], axis=0)
        print(f"{name}  {1000 * (whole - own):7.0f} ms of CPU without it, and {own / (whole - own):.0%} more with it")
    for name, run in simulated(SHAPES + LARGE[:1], scale) if "accuracy" in parts else ():
        analysis = run()
        ours, full = np.array([group.stability for group in analysis.groups]), reference(analysis)
        print(
            f"{name}  mean {ours.mean():.2f} against {full.mean():.2f}, off by {np.abs(ours - full).max():.2f} at most"
        )


if __name__ == "__main__":
    for each in ("auto", "z"):
        print(f"--scale {each}")
        main(sys.argv[1:] or ["time", "accuracy"], each)
