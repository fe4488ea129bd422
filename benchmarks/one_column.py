"""The optimum for one column, beside Ckmeans.1d.dp (PyPI's ckwrap). Run: python -m benchmarks.one_column"""

import tracemalloc
from functools import partial

import ckwrap
import numpy as np

from benchmarks.peers import timed
from kentron import KMeans

VALUES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "log-normal": lambda rng, n: rng.lognormal(0, 2, n),
    "20 groups": lambda rng, n: rng.normal(size=n) + 8 * rng.integers(20, size=n),
}


def main() -> None:
    rng = np.random.default_rng(0)
    KMeans(2).fit(rng.random((1000, 1)))
    print("| simulated values | k | Kentron (ms) | ckwrap (ms) | speed-up | excess cost |\n|---|--:|--:|--:|--:|--:|")
    for name, draw in VALUES.items():
        for n_values, k in (100_000, 2), (100_000, 50), (1_000_000, 8):
            values, ours, theirs = draw(rng, n_values), [], []
            for _ in range(3):
                seconds, model = timed(partial(KMeans(k).fit, values[:, np.newaxis]))
                ours.append(seconds)
                seconds, result = timed(partial(ckwrap.ckmeans, values, k))
                theirs.append(seconds)
            excess = model.inertia_ / ((values - result.centers[result.labels]) ** 2).sum() - 1
            times = f"{1000 * min(ours):.1f} | {1000 * min(theirs):.0f} | {min(theirs) / min(ours):.1f}x"
            print(f"| {n_values:,} {name} | {k} | {times} | {excess:+.0e} |")
    values = rng.normal(size=(10_000_000, 1))
    tracemalloc.start()
    seconds, _ = timed(partial(KMeans(50).fit, values))
    print(f"\n10,000,000 values at k=50: {seconds:.1f} s and {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
