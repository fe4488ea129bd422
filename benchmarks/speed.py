"""Kentron's speed beside its peers', each in a process of its own, taking turns.

python -m benchmarks.speed [--task iterations] [--shapes all | --drawn SEED] [--peers faiss,R] [--avx2] [--json FILE]
"""

import argparse
import json
import math
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.datasets import Shape
from benchmarks.shapes import LISTS, drawn

TASKS = ("iterations", "convergence", "default", "seeding", "predict", "predict-one", "transform")
AVX2_ONLY = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+f16c,+bmi,+bmi2,+popcnt,+lzcnt",
    "OPENBLAS_CORETYPE": "Haswell",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def serve(name: str, line: Connection) -> None:
    """Run one library's tasks as they come."""
    while True:
        try:
            task, folder, form, seed, warm_up = line.recv()
        except EOFError:
            return
        table, start = np.load(folder / "rows.npy"), np.load(folder / "start.npy")
        if warm_up:
            table, start = table[:5000], start[:8]
        if form.endswith("DataFrame"):
            import pandas as pd

            table = pd.DataFrame(table)
        try:
            line.send(peers.run(name, task, table, start, seed))
        except Exception as error:
            print(f"{name} did not run: {error}", file=sys.stderr)
            line.send(None)
        del table


class Library:
    def __init__(self, name: str) -> None:
        self.name, self._process = name, None

    def run(self, task: str, folder: Path, form: str, seed: int, limit: float | None) -> peers.Outcome | None:
        """A run that is cut off at `limit` seconds counts as infinitely long."""
        if self._process is None:
            self._line, theirs = multiprocessing.Pipe()
            self._process = multiprocessing.get_context("spawn").Process(
                target=serve, args=(self.name, theirs), daemon=True
            )
            self._process.start()
            self._line.send((task, folder, form, seed, True))
            self._line.recv()
        time.sleep(0.1)  # The last library's threads stop spinning.
        self._line.send((task, folder, form, seed, False))
        if self._line.poll(None if self.name == "R" else limit):  # R is a process of its own, and would run on.
            return self._line.recv()
        self._process.kill()
        self._process = None
        return math.inf, None


def cost(values: np.ndarray, centers: np.ndarray) -> float:
    """The cost of centers on all rows, in float64 and by none of the libraries."""
    mean = values.mean(axis=0, dtype=np.float64)
    centers, total, step = centers[np.isfinite(centers).all(axis=1)] - mean, 0.0, max(64, 2**20 // len(centers))
    for first in range(0, len(values), step):
        block = values[first : first + step] - mean
        total += ((centers**2).sum(axis=1) - 2 * block @ centers.T).min(axis=1).sum() + (block**2).sum()
    return total


def starting_rows(values: np.ndarray, k: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    drawn = values[rng.choice(len(values), min(len(values), 4 * k), replace=False)].astype(np.float64)
    return drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])[:k]]


def _fastest_peer_so_far(seconds: dict[str, list[float]]) -> float:
    return min((each for name, times in seconds.items() if name != "Kentron" for each in times), default=math.inf)


def measure(shape: Shape, task: str, libraries: list[Library], rounds: int) -> dict:
    """Each library's time and cost. From a given start the time is its best; with a new seed each round, the median."""
    values, seeded = shape.values(), task in ("default", "seeding")
    seconds: dict[str, list[float]] = {library.name: [] for library in libraries}
    centers: dict[str, list[np.ndarray]] = {library.name: [] for library in libraries}
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "rows.npy", values)
        np.save(Path(folder) / "start.npy", starting_rows(values, shape.k))
        for turn in range(rounds):
            for library in libraries:
                limit = 2 * _fastest_peer_so_far(seconds) + 2
                limit = limit if library.name != "Kentron" and limit < math.inf else None
                if (outcome := library.run(task, Path(folder), shape.form, turn, limit)) is not None:
                    seconds[library.name].append(outcome[0])
                    if outcome[1] is not None and (seeded or turn == 0):
                        centers[library.name].append(outcome[1])
            # A peer that is far behind another needs no second look.
            fastest = _fastest_peer_so_far(seconds)
            libraries = [
                each
                for each in libraries
                if each.name == "Kentron" or min(seconds[each.name], default=np.inf) < 1.5 * fastest
            ]
    summary = statistics.median if seeded else min
    return {
        "shape": shape.title(values),
        "k": shape.k,
        "seconds": {name: summary(times) for name, times in seconds.items() if times},
        "cost": {
            name: statistics.mean(cost(values, each) for each in found) for name, found in centers.items() if found
        },
    }


def fastest_peer(result: dict) -> tuple[str, float]:
    """Its name, and its time over Kentron's."""
    name = min((name for name in result["seconds"] if name != "Kentron"), key=result["seconds"].get)
    return name, result["seconds"][name] / result["seconds"]["Kentron"]


def table_row(result: dict, names: list[str]) -> str:
    def cell(name: str) -> str:
        if name not in result["seconds"]:
            return "-"
        if result["seconds"][name] == math.inf:
            return "cut off"
        milliseconds = 1000 * result["seconds"][name]
        excess = result["cost"][name] / result["cost"]["Kentron"] - 1 if result["cost"] else 0.0
        text = f"{milliseconds:,.0f}" if milliseconds >= 100 else f"{milliseconds:.3g}"
        return text + (f" ({excess:+.2%})" if abs(excess) >= 5e-5 else "")

    return f"| {result['shape']} | {result['k']:,} | {' | '.join(map(cell, names))} | {fastest_peer(result)[1]:.1f}x |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", choices=TASKS, default="iterations")
    parser.add_argument("--shapes", choices=LISTS, help="by default all for iterations, and else sizes")
    parser.add_argument(
        "--drawn", type=int, metavar="SEED", help="random shapes, real and simulated, in place of a list"
    )
    parser.add_argument("--only", default="", help="just the shapes whose data has this in its name")
    parser.add_argument("--peers", help="by default all for iterations, and else scikit-learn")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="hold the libraries to AVX2")
    parser.add_argument("--json", type=Path, help="also write the results here")
    options = parser.parse_args()
    everything = options.task == "iterations"
    names = [
        "Kentron",
        *(options.peers.split(",") if options.peers else peers.PEERS if everything else ["scikit-learn"]),
    ]
    peers.give_peers_their_best_blas()
    os.environ.update(AVX2_ONLY if options.avx2 else {})
    libraries = [Library(name) for name in names]

    print("Milliseconds, with a peer's cost against Kentron's in brackets where it differs.\n")
    print(f"| data | k | {' | '.join(names)} | speed-up |\n|---|{'--:|' * (len(names) + 2)}")
    results = []
    listed = LISTS[options.shapes or ("all" if everything else "sizes")]
    for shape in listed if options.drawn is None else drawn(options.drawn):
        if options.only not in shape.data:
            continue
        try:
            results.append(measure(shape, options.task, libraries, options.rounds))
            print(table_row(results[-1], names), flush=True)
        except (FileNotFoundError, ImportError) as error:
            print(f"Skipped {shape.data}: {error}", file=sys.stderr)
    ratios = [fastest_peer(result)[1] for result in results]
    worst, mean = min(ratios), statistics.geometric_mean(ratios)
    print(f"\nAgainst the fastest peer: {worst:.1f}x at worst, {mean:.1f}x in the geometric mean.")
    if options.json:
        options.json.write_text(json.dumps(results, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
