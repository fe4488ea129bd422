"""Whole runs of `kentron cluster`, beside a pandas and scikit-learn script that does the same job.

python -m benchmarks.commands [--rows N] [--repeats N] [--pitches scherzer_2019.csv]

Each run is a new process that reads a CSV file, scales it, groups it, prints the centers and writes the rows with
their groups. The script keeps scikit-learn's defaults (one start). Without -k it tries k = 2 to 10 and takes the best
silhouette on 5,000 rows. Runs alternate, after one to warm the caches, and the least time of each counts.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import PUBLIC_DATA

PITCHES = PUBLIC_DATA / "examples" / "scherzer_2019.csv"
SCRIPT = """
import json, sys
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

source, out, *given = sys.argv[1:]
table = pd.read_csv(source)
numbers = table.select_dtypes("number")
scaled = ((numbers - numbers.mean()) / numbers.std()).to_numpy()
if given:
    best = KMeans(int(given[0]), random_state=0).fit(scaled)
else:
    fits = [KMeans(k, random_state=0).fit(scaled) for k in range(2, 11)]
    best = max(fits, key=lambda fit: silhouette_score(scaled, fit.labels_, sample_size=5000, random_state=0))
table.assign(group=best.labels_ + 1).to_csv(out, index=False)
centers = numbers.groupby(best.labels_).mean().to_numpy().tolist()
print(json.dumps({"k": best.n_clusters, "wcss": best.inertia_, "centers": centers}))
"""


def write_simulated(path, n_rows):
    rng = np.random.default_rng(0)
    centers = rng.normal(50, 4, (6, 8))
    values = centers[rng.integers(0, 6, n_rows)] + rng.normal(size=(n_rows, 8))
    pl.DataFrame(values.round(3), schema=list("abcdefgh")).write_csv(path)


def timed(arguments):
    start = time.perf_counter()
    printed = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True).stdout
    return time.perf_counter() - start, json.loads(printed)


def compare(source, k, out, repeats):
    ours = ["-m", "kentron", "cluster", source, "--json", "--out", out, *(["-k", k] if k else [])]
    theirs = ["-c", SCRIPT, source, out, *([k] if k else [])]
    runs = [(timed(ours), timed(theirs)) for _ in range(repeats + 1)][1:]
    (our_time, our), (their_time, their) = (min(side, key=lambda run: run[0]) for side in zip(*runs, strict=True))
    return (
        f"{k or 'chosen'} | {our_time:.2f} | {their_time:.2f} | {their_time / our_time:.1f}x | "
        f"{our['k']}, {our['wcss']:,.1f} | {their['k']}, {their['wcss']:,.1f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--pitches", type=Path, default=PITCHES)
    options = parser.parse_args()
    print("| table | k | Kentron, s | script, s | ratio | Kentron's k, wcss | the script's k, wcss |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        simulated, out = Path(folder, "simulated.csv"), Path(folder, "out.csv")
        write_simulated(simulated, options.rows)
        for name, source, true_k in (
            ("pitches", options.pitches, 5),
            (f"simulated, {options.rows:,} x 8", simulated, 6),
        ):
            if not source.exists():
                print(f"Skipped {name}: there is no {source}.", file=sys.stderr)
                continue
            for k in (true_k, None):
                print(f"| {name} | {compare(source, k, out, options.repeats)} |", flush=True)


if __name__ == "__main__":
    main()
