"""Lloyd's algorithm with restarts, on plain NumPy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.rows import Rows

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the work done and the most that there can be."""


@dataclass(frozen=True)
class Settings:
    k: int
    init: str | Floats = "k-means++"
    starts: int | None = None
    algorithm: str = "auto"
    effort: float = 1.0
    seed: int = 0
    max_iter: int = 300
    tol: float = 1e-4
    empty: str = "relocate"


@dataclass(frozen=True)
class Fit:
    centers: Floats
    labels: Labels
    sizes: Counts
    within_ss: Floats
    wcss: float
    total_ss: float
    iterations: int
    stop_reason: Literal["stable", "tolerance", "max_iter", "optimal"]


@dataclass(frozen=True)
class Step:
    kind: Literal["assign", "move"]
    centers: Floats
    labels: Labels
    sizes: Counts
    wcss: float
    changed: int


def starting_centers(rows: Rows, k: int, method: str, rng: np.random.Generator) -> Floats:
    """Draw k rows, by "k-means++" or at "random" (distinct rows)."""
    filled = np.where(np.isnan(rows.values), np.nanmean(rows.values, axis=0), rows.values)
    chosen = filled[[rng.integers(rows.n_rows)]]
    gaps = rows.squared_distances(chosen)[:, 0]
    for _ in range(1, k):
        odds = (gaps if method == "k-means++" else gaps > 0) + 1e-300
        chosen = np.vstack([chosen, filled[rng.choice(rows.n_rows, p=odds / odds.sum())]])
        gaps = np.minimum(gaps, rows.squared_distances(chosen[-1:])[:, 0])
    return chosen


def steps(rows: Rows, centers: Floats) -> Iterator[Step]:
    """Each half-step, keeping empty centers, up to the assignment that changes nothing."""
    labels = np.full(rows.n_rows, -1, np.int32)
    k = len(centers)
    while True:
        labels, before = rows.nearest(centers), labels
        sizes, changed = np.bincount(labels, minlength=k), int((labels != before).sum())
        yield Step("assign", centers, labels, sizes, rows.distances_to_own(centers, labels) @ rows.weights, changed)
        if not changed:
            return
        sums = np.stack([np.bincount(labels, np.nan_to_num(c) * rows.weights, k) for c in rows.values.T], axis=1)
        mass = np.stack([np.bincount(labels, ~np.isnan(c) * rows.weights, k) for c in rows.values.T], axis=1)
        centers = np.divide(sums, mass, out=centers.copy(), where=mass > 0)
        yield Step("move", centers, labels, sizes, rows.distances_to_own(centers, labels) @ rows.weights, 0)


def fit(rows: Rows, settings: Settings, progress: Progress | None = None) -> Fit:
    if settings.k > rows.n_rows:
        raise InputError(f"{settings.k} clusters need at least as many rows, and there are {rows.n_rows}.")
    rng = np.random.default_rng(settings.seed)
    if isinstance(settings.init, str):
        starts = [starting_centers(rows, settings.k, settings.init, rng) for _ in range(settings.starts or 5)]
    else:
        starts = [settings.init]
    ends = [list(steps(rows, start)) for start in starts]
    run = min(ends, key=lambda run: run[-1].wcss)
    last = run[-1]
    within = np.bincount(last.labels, rows.distances_to_own(last.centers, last.labels) * rows.weights, settings.k)
    total = list(steps(rows, last.centers[:1]))[-1].wcss
    return Fit(last.centers, last.labels, last.sizes, within, float(last.wcss), total, len(run) // 2, "stable")
