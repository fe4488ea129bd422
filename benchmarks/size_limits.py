"""Size limits beside k-means-constrained, at k=50 on simulated rows of 8 columns, each size within 10% of the mean.

python -m benchmarks.size_limits [--peer-python PATH] [--rows 50000] [--large 1000000] [--data blobs,noise]
python -m benchmarks.size_limits --small-groups [2000,8000,30000,100000]

The second form fits groups of exactly five rows of 4 columns with Kentron alone.
On noise, k-means-constrained needs some hundred iterations a start, and its defaults take over an hour.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.datasets import simulated
from benchmarks.speed import starting_rows

K, COLUMNS = 50, 8
OURS, PEER = "kentron:KMeans", "k_means_constrained:KMeansConstrained"

# Runs in any interpreter that has the estimator, whether or not it has Kentron.
_FIT = """
import json, pkgutil, resource, sys, time, warnings
import numpy as np
warnings.simplefilter("ignore")
estimator, options, rows = pkgutil.resolve_name(sys.argv[1]), json.loads(sys.argv[2]), np.load("rows.npy")
estimator(4, size_max=50, n_init=1).fit(rows[:200])
if options["size_max"] < 10:  # Small groups have kernels of their own.
    estimator(400, size_max=5, n_init=1).fit(rows[:2000])
if "init" in options:
    options["init"] = np.array(options["init"])
began = time.perf_counter()
model = estimator(**options).fit(rows)
seconds = time.perf_counter() - began
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
np.savez("fit.npz", seconds=seconds, peak=peak, labels=model.labels_)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    cost: float


def run(python: str, estimator: str, rows: np.ndarray, k: int = K, **options: object) -> Run:
    """One fit in a process of its own. The limits are checked, and the cost is worked out, from its labels."""
    least, most = math.ceil(len(rows) * 9 / (10 * k)), len(rows) * 11 // (10 * k)
    options = {"n_clusters": k, "size_min": least, "size_max": most, "random_state": 0, **options}
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "rows.npy", rows)
        subprocess.run([python, "-c", _FIT, estimator, json.dumps(options)], cwd=folder, check=True)
        with np.load(Path(folder) / "fit.npz") as fit:
            seconds, peak, labels = float(fit["seconds"]), float(fit["peak"]), fit["labels"]
    groups = np.split(rows[np.argsort(labels)], np.bincount(labels, minlength=k).cumsum()[:-1])
    if not all(least <= len(group) <= most for group in groups):
        raise SystemExit(f"{estimator} broke the limits.")
    return Run(seconds, peak / 1e9, sum(len(group) * group.var(axis=0).sum() for group in groups))


def small_groups(counts: list[int], kinds: list[str]) -> None:
    print("| data | default | cost of one start of Lloyd's loop against it |")
    print("|---|--:|--:|")
    for kind, n_rows in product(kinds, counts):
        rows, k = simulated(kind, n_rows, 4, K).astype(np.float64), n_rows // 5
        ours, plain = (run(sys.executable, OURS, rows, k, algorithm=each) for each in ("auto", "lloyd"))
        cells = f"{ours.seconds:,.2f} s, {ours.gigabytes:.2f} GB | {plain.cost / ours.cost - 1:+.1%}"
        print(f"| simulated {kind}, {n_rows:,} x 4, k={k:,} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter that has k-means-constrained")
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--large", type=int, default=1_000_000, help="rows for Kentron alone, or 0")
    parser.add_argument("--data", default="blobs", help="any of blobs, mixed and noise")
    parser.add_argument("--small-groups", nargs="?", const="2000,8000,30000,100000", help="row counts, in fives")
    options = parser.parse_args()
    if options.small_groups:
        small_groups([int(count) for count in options.small_groups.split(",")], options.data.split(","))
        return
    peer_python = str(Path(options.peer_python).absolute())

    print("| data | starts | Kentron | k-means-constrained | its cost against Kentron's | speed-up |")
    print("|---|---|--:|--:|--:|--:|")
    for kind in options.data.split(","):
        rows = simulated(kind, options.rows, COLUMNS, K).astype(np.float64)
        same = {"init": starting_rows(rows, K).tolist(), "n_init": 1}
        for starts, settings in ("one, the same", same), ("defaults", {}):
            ours, peer = run(sys.executable, OURS, rows, **settings), run(peer_python, PEER, rows, **settings)
            cells = " | ".join(f"{each.seconds:,.2f} s, {each.gigabytes:.2f} GB" for each in (ours, peer))
            ratios = f"{peer.cost / ours.cost - 1:+.3%} | {peer.seconds / ours.seconds:.1f}x"
            print(f"| simulated {kind}, {len(rows):,} rows | {starts} | {cells} | {ratios} |", flush=True)
        if options.large:
            large = run(sys.executable, OURS, simulated(kind, options.large, COLUMNS, K).astype(np.float64))
            cell = f"{large.seconds:,.2f} s, {large.gigabytes:.2f} GB"
            print(f"| simulated {kind}, {options.large:,} rows | defaults | {cell} | - | - | - |", flush=True)


if __name__ == "__main__":
    main()
