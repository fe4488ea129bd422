"""One fit, from the rows and the settings to the result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.threads import map_on_threads
from kentron.errors import InputError
from kentron.rows.blockwise import BlockRows
from kentron.rows.protocol import Rows
from kentron.search.improving import hartigan, search_size, swap_search
from kentron.search.lloyd import checked_centers, lloyd
from kentron.search.optimum import optimal_centers
from kentron.search.settings import Progress, Settings
from kentron.search.starts import SketchGround, ground_of, seeding_size

StopReason = Literal["stable", "tolerance", "max_iter", "optimal"]

_STARTS_WITHOUT_SEARCH = 10
_SMALL = 200_000  # Cells. Below this, threads take whole starts instead of rows.
_MOST_HARTIGAN_CELLS = 50_000_000
_MOST_CELLS_FROM_BLOCKS = 5_000_000
_COLUMN_SAMPLE = 2**18


@dataclass(frozen=True)
class Fit:
    centers: Floats
    labels: Labels
    sizes: Counts
    within_ss: Floats
    wcss: float
    total_ss: float
    iterations: int
    stop_reason: StopReason
    masses: Floats  # What a stream needs to go on from here.


def fit(rows: Rows, settings: Settings, progress: Progress | None = None) -> Fit:
    check_enough_rows(rows, settings.k)
    if hasattr(rows, "check"):  # Size limits allow only some numbers of clusters.
        rows.check(settings.k)
    rows, factor = rows.in_range()
    best = _fit_in_range(rows, settings, factor, progress or (lambda stage, done, most: None))
    if factor == 1:
        return best
    with np.errstate(over="ignore", under="ignore"):
        within_ss = best.within_ss / factor / factor
    wcss, total_ss = best.wcss / factor / factor, best.total_ss / factor / factor
    return replace(best, centers=best.centers / factor, within_ss=within_ss, wcss=wcss, total_ss=total_ss)


def check_enough_rows(rows: Rows, k: int) -> None:
    if k > rows.n_rows:
        raise InputError(
            f"{k} clusters need at least as many rows, but there are only {rows.n_rows}"
            f" (n_samples={rows.n_rows} should be >= n_clusters={k})."
        )


def _fit_in_range(rows: Rows, settings: Settings, factor: float, progress: Progress) -> Fit:
    k, init, algorithm = settings.k, settings.init, settings.algorithm
    if algorithm == "hartigan" and rows.special:
        raise InputError(f"Hartigan's algorithm does not combine with {rows.special}. Use the algorithm auto or lloyd.")
    if not isinstance(init, str) and not callable(init) and algorithm != "hartigan":
        return _run(rows, checked_centers(init, rows.n_columns, k) * factor, settings, rows.threads, progress)

    rng = np.random.default_rng(settings.seed)
    searching = algorithm == "auto" and rows.searchable
    if searching and rows.n_columns == 1 and not rows.special:
        return _fit_one_column(rows, settings, rng, progress)
    size = search_size(rows, k, settings.effort) if searching else seeding_size(rows, k)
    if algorithm == "hartigan":
        cells = _MOST_CELLS_FROM_BLOCKS if isinstance(rows, BlockRows) else _MOST_HARTIGAN_CELLS
        size = max(size, cells // (rows.n_columns + 8))
    progress("Seeding", 0, 1)
    ground = ground_of(rows, k, size, rng)
    count = (settings.starts or _default_starts(settings, searching)) if isinstance(init, str) or callable(init) else 1
    if isinstance(init, str):
        rngs = rng.spawn(count) if count > 1 else [rng]
        starts = map_on_threads(lambda rng: ground.seeds(k, init, rng), rngs, rows.threads)
    else:
        starts = [checked_centers(init() if callable(init) else init, rows.n_columns, k) * factor for _ in range(count)]
    if searching:
        starts = [
            swap_search(ground, list(map(ground.placed, starts)), rows, settings.effort, rng),
            *ground.rivals(starts),
        ]
    elif algorithm == "hartigan":
        settled = ground.settled if isinstance(ground, SketchGround) else partial(hartigan, ground)
        starts = map_on_threads(settled, starts, rows.threads)
    return _best_run(rows, starts, settings, progress)


def _fit_one_column(rows: Rows, settings: Settings, rng: np.random.Generator, progress: Progress) -> Fit:
    """The optimum of rows in memory. Of others, the optimum of a sample is the start."""
    k, sampled = settings.k, isinstance(rows, BlockRows)
    column = ground_of(rows, k, max(_COLUMN_SAMPLE, 16 * k), rng) if sampled else rows.spaced(rows.n_rows)
    centers = optimal_centers(column.values[:, 0], column.weights, k)[:, np.newaxis]
    if sampled:
        return _run(rows, centers, settings, rows.threads, progress)
    return replace(_run(rows, centers, settings, rows.threads), stop_reason="optimal")


def _default_starts(settings: Settings, searching: bool) -> int:
    if settings.algorithm == "auto":
        return 1 if searching else max(1, round(_STARTS_WITHOUT_SEARCH * settings.effort))
    return 1 if settings.init == "k-means++" else 10


def _best_run(rows: Rows, starts: list[Floats], settings: Settings, progress: Progress) -> Fit:
    if len(starts) == 1:
        return _run(rows, starts[0], settings, rows.threads, progress)
    together = rows.threads if rows.n_rows * rows.n_columns < _SMALL else 1
    run = partial(_run, rows, settings=settings, threads=rows.threads // together)

    def runs() -> Iterator[Fit]:
        for first in range(0, len(starts), together):
            progress("Starts", first, len(starts))
            yield from map_on_threads(run, starts[first : first + together], together)

    return min(runs(), key=lambda each: each.wcss)


def _run(rows: Rows, centers: Floats, settings: Settings, threads: int, progress: Progress | None = None) -> Fit:
    """The Lloyd loop, stopped and counted as scikit-learn's is. It always ends on an assignment."""
    partition, relocate = rows.partition(settings.k, threads), settings.empty == "relocate"
    tolerance, moves, settled = settings.tol * rows.spread.variance, 0, False
    reason: StopReason = "stable"
    for step in lloyd(partition, rows.as_centers(centers), relocate):
        centers = step.centers
        if step.kind == "move":
            moves, settled = moves + 1, step.tally.shift <= tolerance
            if progress:
                progress("Iterations", moves, settings.max_iter)
        elif moves == settings.max_iter or (settled and (not relocate or step.tally.counts.all())):
            reason = "stable" if not step.tally.changed else "tolerance" if settled else "max_iter"
            break
    else:
        moves += not settled  # The assignment that changed nothing counts as an iteration.
    cost = partition.cost(centers)
    wcss, total_ss = float(cost.within_ss.sum()), rows.spread.total_ss
    labels, masses = partition.labels(), step.tally.masses()
    return Fit(np.array(centers), labels, cost.sizes, cost.within_ss, wcss, total_ss, moves, reason, masses)
