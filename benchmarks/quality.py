"""How often each library reaches the published costs, and in what time. Run: python -m benchmarks.quality"""

import csv
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from bkmeans import BKMeans
from sklearn.cluster import KMeans as TheirKMeans

from benchmarks.datasets import PUBLIC_DATA
from benchmarks.peers import Outcome, run_r, timed
from benchmarks.speed import cost
from kentron import KMeans

SEEDS = 3
REACHED = 1e-4
# Sets without a published cost, on which nothing was tuned. They are judged by the best that any method finds.
UNPUBLISHED = {"bavaria2": (4, 8), "congress": (5, 20), "glass": (5, 20, 40), "gr666": (5, 10, 50)}
UNPUBLISHED |= {"page_blocks": (5, 20, 50), "pcb3038": (10, 25, 100), "pima": (5, 15, 40)}

Method = Callable[[np.ndarray, int, int], Outcome]


def fitted(make: Callable, values: np.ndarray, k: int, seed: int) -> Outcome:
    seconds, model = timed(lambda: make(n_clusters=k, random_state=seed).fit(values), 0)
    return seconds, model.cluster_centers_


METHODS: dict[str, Method] = {
    "Kentron": partial(fitted, KMeans),
    "Kentron, effort=20": partial(fitted, partial(KMeans, effort=20)),
    "scikit-learn, 10 starts": partial(fitted, partial(TheirKMeans, n_init=10)),
    "bkmeans": partial(fitted, BKMeans),
    "R, 25 starts": lambda values, k, seed: run_r(values, k, "nstart=25, iter.max=100", seed),
}


def compare(title: str, instances: list[tuple[str, int, float | None, bool]]) -> None:
    shape = len(METHODS), len(instances), SEEDS
    costs, seconds = np.empty(shape), np.empty(shape)
    for index, (name, k, _, _) in enumerate(instances):
        values = np.loadtxt(PUBLIC_DATA / "optima" / f"{name}.csv", delimiter=",")
        for method, run in enumerate(METHODS.values()):
            time.sleep(0.05)  # The last library's threads stop spinning.
            for seed in range(SEEDS):
                seconds[method, index, seed], centers = run(values, k, seed)
                costs[method, index, seed] = cost(values, centers)
    references = np.array([given or costs[:, index].min() for index, (_, _, given, _) in enumerate(instances)])
    gaps = np.maximum(costs / references[:, np.newaxis] - 1, 0)
    proven = np.array([instance[3] for instance in instances])
    print(f"\n| {title} | within 0.01%, of {len(instances)} | proven optima, of {proven.sum()} | mean gap | seconds |")
    print("|---|--:|--:|--:|--:|")
    for name, gap, times in zip(METHODS, gaps, seconds, strict=True):
        reached = (gap <= REACHED).mean(axis=1)
        counts = f"{reached.sum():.1f} | {reached[proven].sum():.1f}"
        print(f"| {name} | {counts} | {gap.mean():.3%} | {times.sum() / SEEDS:.2f} |")


def main() -> None:
    warnings.simplefilter("ignore")
    for run in METHODS.values():
        run(np.random.default_rng(0).random((100, 2)), 3, 0)
    with (PUBLIC_DATA / "optima" / "reference.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    compare(
        "published", [(row["dataset"], int(row["k"]), float(row["wcss"]), row["status"] == "optimal") for row in rows]
    )
    compare("kept aside", [(name, k, None, False) for name, ks in UNPUBLISHED.items() for k in ks])


if __name__ == "__main__":
    main()
