"""The default fit on a table with 15% blanks, beside the same table without them and beside ten starts of Lloyd's loop.

python -m benchmarks.blanks [--share 0.15] [--seeds 3] [--threads 1]

Times are CPU seconds, as means over the seeds.
"""

import argparse
import time
import warnings

import numpy as np

from benchmarks.datasets import Shape
from kentron import KMeans

SHAPES = [
    Shape("blobs", 3, n_rows=12, n_columns=4),
    Shape("noise", 20, n_rows=200, n_columns=10),
    Shape("mixed", 8, n_rows=2000, n_columns=8),
    Shape("mixed", 6, n_rows=1000, n_columns=300),
    Shape("blobs", 50, n_rows=5000, n_columns=4),
    Shape("mixed", 50, n_rows=20_000, n_columns=16),
    Shape("mixed", 20, n_rows=30_000, n_columns=128),
    Shape("blobs", 50, n_rows=50_000, n_columns=64),
    Shape("blobs", 200, n_rows=30_000, n_columns=16),
    Shape("mixed", 200, n_rows=30_000, n_columns=16),
    Shape("mixed", 10, n_rows=100_000, n_columns=2),
    Shape("noise", 5, n_rows=300_000, n_columns=5),
    Shape("blobs", 10, n_rows=1_000_000, n_columns=10),
    Shape("letters", 26),
]


def run(values: np.ndarray, k: int, seed: int, **options: object) -> tuple[float, float]:
    began = time.process_time()
    model = KMeans(k, missing="ignore", random_state=seed, **options).fit(values)
    return time.process_time() - began, model.inertia_


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--share", type=float, default=0.15, help="of the cells that are blank")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", message=".*max_iter")

    print("| table | k | complete | with blanks | ratio | cost against ten starts |")
    print("|---|--:|--:|--:|--:|--:|")
    for shape in SHAPES:
        values = shape.values()
        blanked = np.where(np.random.default_rng(0).random(values.shape) < options.share, np.nan, values)
        fits = (values, {}), (blanked, {}), (blanked, {"algorithm": "lloyd", "n_init": 10})
        for table, settings in fits[:2]:  # Loads the kernels.
            run(table, shape.k, 0, n_threads=options.threads, **settings)
        runs = [
            [run(table, shape.k, seed, n_threads=options.threads, **settings) for table, settings in fits]
            for seed in range(options.seeds)
        ]
        (complete, _), (seconds, cost), (_, of_starts) = np.mean(runs, axis=0)
        cells = f"{complete:.4f} s | {seconds:.4f} s | {seconds / complete:.1f} | {cost / of_starts - 1:+.2%}"
        print(f"| {shape.title(values)} | {shape.k} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
