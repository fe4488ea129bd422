"""How often `choose_k` finds the right k, beside the silhouette, the gap statistic and kneed; and how long it takes.

python -m benchmarks.choosing_k [simulated] [many] [noise] [curved] [public] [time] [--sets 50] [--labelled FOLDER]

The other rules read the same fits over the same range, so only the rule differs. Needs kneed.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from kneed import KneeLocator
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from benchmarks.datasets import PUBLIC_DATA
from benchmarks.simulated_groups import CURVES, NOISES, SHAPES, along_curve, fringed_clouds, with_groups, without_groups
from kentron import choose_k
from kentron.arrays import Floats
from kentron.rows import as_rows
from kentron.selection import choose

RULES = ("Kentron", "silhouette", "gap", "kneed")
FIRST_SEED = 3000
"""The rule's thresholds were set on seeds below this one."""


def answers(values: Floats) -> tuple[dict[str, int], bool]:
    """Each rule's k, where 1 means no groups, and whether Kentron calls its groups clear."""
    choice = choose_k(values, gap=True)
    gap, error = np.array(choice.scores["gap"]), np.array(choice.scores["gap_error"])
    enough = np.flatnonzero(gap[:-1] >= gap[1:] - error[1:])
    knee = KneeLocator(choice.ks, choice.wcss, curve="convex", direction="decreasing").knee
    ks = choice.k, np.nanargmax(choice.scores["silhouette"]) + 1, enough[0] + 1 if len(enough) else len(gap), knee or 1
    return dict(zip(RULES, map(int, ks), strict=True)), choice.clear


def simulated(seeds: range) -> None:
    def right(shape: str, seed: int) -> list[str]:
        values, k = with_groups(shape, seed)
        return [rule for rule, answer in answers(values)[0].items() if answer == k]

    print_counts("right k", SHAPES, seeds, right)


def many(seeds: range) -> None:
    """The range must widen for 15 to 150 groups, and should not for two groups with a fringe of clumps."""
    kinds = {shape: [with_groups(shape, seed, 15, 150) for seed in seeds] for shape in SHAPES}
    lines = []
    for kind, cases in (kinds | {"two fringed clouds": [(fringed_clouds(seed), 2) for seed in seeds]}).items():
        start, found = time.perf_counter(), [(choose_k(values), k) for values, k in cases]
        mean_seconds = (time.perf_counter() - start) / len(cases)
        right, near = (sum(abs(choice.k - k) <= share * k for choice, k in found) for share in (0, 0.1))
        lines.append([kind, len(cases), right, near, max(choice.ks[-1] for choice, _ in found), f"{mean_seconds:.1f}"])
    print_table(["simulated", "sets", "right k", "within 10%", "largest k tried", "seconds a set"], lines)


def noise(seeds: range) -> None:
    def claiming(kind: str, seed: int) -> list[str]:
        ks, clear = answers(without_groups(kind, seed))
        return [rule for rule, k in ks.items() if (clear if rule == "Kentron" else k > 1)]

    print_counts("groups claimed", NOISES, seeds, claiming)


def curved(seeds: range) -> None:
    """Evenly filled rings and spheres, which have no groups under either metric."""
    cases = [(metric, rows) for metric in ("euclidean", "cosine") for rows in (50, 300, 1500)]

    def claims(curve: str, metric: str, rows: int) -> int:
        return sum(choose(as_rows(along_curve(curve, rows, seed), metric=metric)).clear for seed in seeds)

    lines = [[curve, len(seeds), *(claims(curve, *case) for case in cases)] for curve in CURVES]
    print_table(["groups claimed", "sets", *(f"{metric}, {rows:,} rows" for metric, rows in cases)], lines)


def public(folder: Path) -> None:
    """Each set as given and in z-scores, from a folder of CSV files whose last column is `label`."""
    if not folder.is_dir():
        print(f"Skipped the public sets: {folder} is not a folder.\n")
        return
    lines, right = [], {"as given": Counter[str](), "z-scores": Counter[str]()}
    for path in sorted(folder.glob("*.csv*")):
        table = pl.read_csv(path, infer_schema_length=None)
        values, k = table.drop("label").cast(pl.Float64).to_numpy(), table["label"].n_unique()
        found = [answers(values)[0], answers((values - values.mean(axis=0)) / values.std(axis=0, ddof=1))[0]]
        for counts, ks in zip(right.values(), found, strict=True):
            counts.update(rule for rule in RULES if ks[rule] == k)
        lines.append([path.name.split(".")[0], k, *(f"{found[0][rule]} / {found[1][rule]}" for rule in RULES)])
    totals = [[f"**right, {form}**", len(lines), *(counts[rule] for rule in RULES)] for form, counts in right.items()]
    print_table(["k found, as given / in z-scores", "classes", *RULES], lines + totals)


def timing(sizes: Sequence[int]) -> None:
    """Against the usual script: one scikit-learn start for each k to 10, and a silhouette on 3,000 rows."""

    def usual(values: Floats) -> None:
        for k in range(1, 11):
            labels = KMeans(k, random_state=0).fit_predict(values)
            if k > 1:
                silhouette_score(values, labels, sample_size=3000, random_state=0)

    lines = []
    for rows in sizes:
        rng = np.random.default_rng(0)
        values = rng.normal(size=(rows, 8)) + 3 * rng.normal(size=(5, 8))[rng.integers(5, size=rows)]
        rounds = [[seconds(partial(run, values)) for run in (choose_k, usual)] for _ in range(3)]
        ours, theirs = np.min(rounds, axis=0)
        lines.append([f"{rows:,} x 8", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"])
    print_table(["simulated, 5 groups", "choose_k, s", "scikit-learn sweep, s", "ratio"], lines)


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def print_counts(title: str, kinds: Sequence[str], seeds: range, hits: Callable[[str, int], list[str]]) -> None:
    counts = {kind: Counter(rule for seed in seeds for rule in hits(kind, seed)) for kind in kinds}
    lines = [[kind, len(seeds), *(counts[kind][rule] for rule in RULES)] for kind in kinds]
    total, sets = sum(counts.values(), Counter[str]()), len(kinds) * len(seeds)
    print_table([title, "sets", *RULES], [*lines, ["**all**", sets, *(f"{total[rule] / sets:.1%}" for rule in RULES)]])


def print_table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    for cells in (header, ["---"] * len(header), *lines):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="simulated, many, noise, curved, public or time; all by default")
    parser.add_argument("--sets", type=int, default=50, help="simulated sets of each kind")
    parser.add_argument("--labelled", type=Path, default=PUBLIC_DATA / "labelled", help="the public sets")
    parser.add_argument("--rows", type=int, nargs="+", default=[3000, 100_000, 1_000_000], help="sizes to time")
    args = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + args.sets)
    parts = {
        "simulated": partial(simulated, seeds),
        "many": partial(many, seeds),
        "noise": partial(noise, seeds),
        "curved": partial(curved, seeds),
        "public": partial(public, args.labelled),
        "time": partial(timing, args.rows),
    }
    run_parts(parts, args.parts, parser)


def run_parts(parts: Mapping[str, Callable[[], object]], asked: Sequence[str], parser: argparse.ArgumentParser) -> None:
    if unknown := set(asked) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    for part in asked or parts:
        parts[part]()


if __name__ == "__main__":
    main()
