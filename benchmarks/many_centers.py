"""Thousands of centers, beside peers with their own shortcuts on. Every time includes a label for each row.

python -m benchmarks.many_centers fast | default | faiss | predict | codebooks [--sets NAME,NAME] [--k 256,4096]
python -m benchmarks.many_centers curves --picture docs/pictures/many-centers.png
python -m benchmarks.many_centers large
"""

import argparse
import os
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.datasets import real
from benchmarks.peers import give_peers_their_best_blas
from kentron import KMeans

TUNED_ON = ["MiniLM tokens", "patches", "Fashion-MNIST"]
KEPT_ASIDE = ["GPT-2 tokens", "BERT tokens", "retina patches"]
_FEWEST_ROWS_A_CENTER = 3.5  # With fewer, SuperKMeans refuses to train on its sample.
_WORTH_REPEATING = 4.0  # Seconds.

Solution = tuple[np.ndarray, np.ndarray]
Method = Callable[[np.ndarray, int], Solution]


class Outcome(NamedTuple):
    seconds: float
    cost: float


def kentron(rows: np.ndarray, k: int, **options: object) -> Solution:
    model = KMeans(k, random_state=0, **options).fit(rows)
    return model.cluster_centers_, model.labels_


fast = partial(kentron, algorithm="fast")


def superkmeans(rows: np.ndarray, k: int, **options: object) -> Solution:
    from superkmeans import SuperKMeans

    model = SuperKMeans(k, rows.shape[1], **options)
    centers = model.train(rows)
    return centers, model.assign(rows, centers)


def faiss(rows: np.ndarray, k: int, **options: object) -> Solution:
    from faiss import Kmeans

    model = Kmeans(rows.shape[1], k, min_points_per_centroid=1, **options)
    model.train(rows)
    return model.centroids, model.assign(rows)[1]


def scikit_learn(rows: np.ndarray, k: int, **options: object) -> Solution:
    from sklearn import cluster

    model = cluster.KMeans(k, n_init=1, random_state=0, **options).fit(rows)
    return model.cluster_centers_, model.labels_


def cost(rows: np.ndarray, centers: np.ndarray, labels: np.ndarray) -> float:
    """In float64, and by none of the libraries."""
    parts = (slice(first, first + 4096) for first in range(0, len(rows), 4096))
    return sum(float(np.square(rows[part] - centers[labels[part]].astype(np.float64)).sum()) for part in parts)


def race(rows: np.ndarray, k: int, *methods: Method) -> list[Outcome]:
    """The methods take turns. Each has its best time of three, or of one where that is long."""
    outcomes = [Outcome(np.inf, 0.0)] * len(methods)
    for turn in range(3):
        for index, method in enumerate(methods):
            if turn == 0 or outcomes[index].seconds < _WORTH_REPEATING:
                time.sleep(0.2)  # The last library's threads stop spinning.
                start = time.perf_counter()
                solution = method(rows, k)
                seconds = min(time.perf_counter() - start, outcomes[index].seconds)
                outcomes[index] = Outcome(seconds, outcomes[index].cost or cost(rows, *solution))
    return outcomes


def cases(options: argparse.Namespace, ks: str) -> Iterator[tuple[str, np.ndarray, int]]:
    for name in options.sets.split(",") if options.sets else TUNED_ON + KEPT_ASIDE:
        rows = np.ascontiguousarray(real(name), np.float32)
        for k in map(int, (options.k or ks).split(",")):
            if len(rows) >= _FEWEST_ROWS_A_CENTER * k:
                yield f"{name}, {len(rows):,} x {rows.shape[1]}", rows, k


def table(peer: str, lines: Iterator[tuple[str, int, Outcome, Outcome]]) -> None:
    print(f"| data | k | Kentron, s | {peer}, s | speed-up | Kentron's cost |\n|---|--:|--:|--:|--:|--:|")
    ratios = []
    for title, k, ours, theirs in lines:
        ratios.append(theirs.seconds / ours.seconds)
        seconds, excess = f"{ours.seconds:.3g} | {theirs.seconds:.3g}", ours.cost / theirs.cost - 1
        print(f"| {title} | {k:,} | {seconds} | {ratios[-1]:.2f}x | {excess:+.2%} |", flush=True)
    print(f"\n{min(ratios):.2f}x at worst, {statistics.geometric_mean(ratios):.2f}x in the geometric mean.")


def against_superkmeans(method: Method, ks: str, options: argparse.Namespace) -> None:
    table("SuperKMeans", ((title, k, *race(rows, k, method, superkmeans)) for title, rows, k in cases(options, ks)))


def to_the_cost_of_faiss(options: argparse.Namespace) -> None:
    """With the least effort among 1, 2, 4 and so on that is no dearer."""

    def lines() -> Iterator[tuple[str, int, Outcome, Outcome]]:
        for title, rows, k in cases(options, "1024,4096"):
            (theirs,) = race(rows, k, faiss)
            for effort in 1, 2, 4, 8, 16, 32:
                (ours,) = race(rows, k, partial(fast, effort=effort))
                if ours.cost <= theirs.cost:
                    break
            yield f"{title}, effort={effort}", k, ours, theirs

    table("faiss", lines())


def predicting(options: argparse.Namespace) -> None:
    from superkmeans import SuperKMeans

    def both(rows: np.ndarray, k: int) -> list[Outcome]:
        centers = fast(rows, k)[0].astype(np.float32)
        ours, theirs = KMeans.from_centers(centers), SuperKMeans(k, rows.shape[1])
        return race(
            rows, k, lambda *_: (centers, ours.predict(rows)), lambda *_: (centers, theirs.assign(rows, centers))
        )

    table("SuperKMeans", ((title, k, *both(rows, k)) for title, rows, k in cases(options, "256,1024,4096,16384,65536")))


def codebooks(options: argparse.Namespace) -> None:
    """A product quantizer's: one fit for each run of eight columns."""

    def lines() -> Iterator[tuple[str, int, Outcome, Outcome]]:
        for name in options.sets.split(",") if options.sets else ["MiniLM tokens", "BERT tokens"]:
            runs = [np.ascontiguousarray(run) for run in np.split(real(name)[:65_536, :384], 48, axis=1)]

            def each_run(method: Method, rows: np.ndarray, k: int, runs: list[np.ndarray] = runs) -> Solution:
                centers, labels = zip(*(method(run, k) for run in runs), strict=True)
                return np.vstack(centers), np.concatenate([own + k * index for index, own in enumerate(labels)])

            yield f"{name}, 48 x 65,536 x 8", 256, *race(np.vstack(runs), 256, *map(partial(partial, each_run), both))

    both = fast, faiss
    table("faiss", lines())


CURVES: dict[str, list[Method]] = {
    "Kentron": [*(partial(fast, effort=effort) for effort in (0.3, 1, 2, 4, 8)), kentron],
    "SuperKMeans": [
        partial(superkmeans, hierarchical=True, sampling_fraction=0.3),
        partial(superkmeans, hierarchical=True),
        *(partial(superkmeans, hierarchical=True, iters_refinement=count) for count in (2, 8)),
        partial(superkmeans, hierarchical=False, sampling_fraction=1.0, iters=25),
    ],
    "faiss": [partial(faiss, niter=count) for count in (2, 5, 10, 25)],
    "scikit-learn": [partial(scikit_learn, init="random", max_iter=count) for count in (2, 5, 15)],
}


def curves(options: argparse.Namespace) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

    options.sets = options.sets or ",".join(TUNED_ON)
    chosen = list(cases(options, "1024"))
    figure = Figure((3.6 * len(chosen), 3.6), layout="constrained")
    for ax, (title, rows, k) in zip(figure.subplots(1, len(chosen), squeeze=False)[0], chosen, strict=True):
        found = {name: race(rows, k, *methods) for name, methods in CURVES.items()}
        lowest = min(each.cost for outcomes in found.values() for each in outcomes)
        for (name, outcomes), marker in zip(found.items(), "os^D", strict=True):
            seconds, costs = np.transpose(sorted(outcomes))
            print(title, name, *(f"{a:.2f} s {b / lowest - 1:+.1%};" for a, b in zip(seconds, costs, strict=True)))
            ax.semilogx(seconds, costs / lowest - 1, marker=marker, markersize=4, label=name)
        ax.set_title(f"{title}, k={k:,}", size=10)
        ax.set_xlabel("seconds, with a label for each row")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("cost above the lowest found")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(options.picture, dpi=100)


def large(options: argparse.Namespace) -> None:
    """Simulated rows: 48 hidden factors under noise, in which pruning rules out little."""
    rng, rows = np.random.default_rng(0), np.empty((10_000_000, 128), np.float32)
    mixing = rng.standard_normal((48, 128), np.float32)
    for part in np.split(rows, 500):
        part[:] = (
            rng.standard_normal(part.shape, np.float32) + rng.standard_normal((len(part), 48), np.float32) @ mixing
        )
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    KMeans(int(options.k or 65_536), algorithm="fast", random_state=0, verbose=1).fit(rows)
    seconds, extra = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(f"{seconds:.0f} s, {extra / 1e6:.2f} GB beyond the rows")


TASKS = {
    "fast": partial(against_superkmeans, fast, "256,1024,4096,16384,65536"),
    "default": partial(against_superkmeans, kentron, "256,1024,4096"),
    "faiss": to_the_cost_of_faiss,
    "predict": predicting,
    "codebooks": codebooks,
    "curves": curves,
    "large": large,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--sets", help=f"by default {', '.join(TUNED_ON + KEPT_ASIDE)}")
    parser.add_argument("--k")
    parser.add_argument("--picture", default="many-centers.png")
    options = parser.parse_args()
    if "OPENBLAS_CORETYPE" in os.environ:
        parser.error("Unset OPENBLAS_CORETYPE, which would hold the peers back.")
    give_peers_their_best_blas()
    warm = np.random.default_rng(0).standard_normal((40_000, 128), np.float32)
    for rows in warm, warm.cumsum(axis=1), warm[:, :8].copy():  # Each loads the kernels of another screen.
        kentron(rows, 1024, effort=0.2), fast(rows, 1024)
    TASKS[options.task](options)


if __name__ == "__main__":
    main()
