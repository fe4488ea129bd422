"""One fit, from the rows and the settings to the result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.threads import in_turns
from kentron.errors import InputError
from kentron.rows.compatibility import Trait
from kentron.rows.protocol import Rows
from kentron.rows.tally import Tally
from kentron.search.lloyd import lloyd
from kentron.search.many_centers.last_pass import last_pass
from kentron.search.plan import Ending, Search, plain_start, proposals
from kentron.search.settings import Progress, Settings

StopReason = Literal["stable", "tolerance", "max_iter", "optimal", "fast"]

_UNDERFLOWS = 2.0**-1000
_CHECKED_ROWS = 10_000
_SMALL = 200_000  # Cells. Below this, threads take whole starts instead of rows: see `python -m benchmarks.threads`.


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
    rows.check_k(settings.k)
    rows, factor = rows.in_range()
    progress = progress or (lambda stage, done, most: None)
    starts, ceiling, is_optimal, ending = proposals(Search(rows, settings, factor, progress))
    best = _best_run(rows, starts, settings, ending, progress)
    if not best.wcss <= ceiling:
        plain = _run(rows, plain_start(rows, settings.k, settings.seed), settings, ending, rows.threads, progress)
        best = min(best, plain, key=lambda each: each.wcss)
    if factor < 1 and best.wcss < _UNDERFLOWS:
        _refuse_lost_detail(rows, best)
    if is_optimal or settings.algorithm == "fast":
        best = replace(best, stop_reason="optimal" if is_optimal else "fast")
    if factor == 1:
        return best
    with np.errstate(over="ignore", under="ignore"):
        within_ss = best.within_ss / factor / factor
    wcss, total_ss = best.wcss / factor / factor, best.total_ss / factor / factor
    return replace(best, centers=best.centers / factor, within_ss=within_ss, wcss=wcss, total_ss=total_ss)


def _refuse_lost_detail(rows: Rows, best: Fit) -> None:
    """Rows that were scaled down for the sake of a huge one may cost nothing only because their squares underflow."""
    taken = rows.spaced(_CHECKED_ROWS)
    values = taken.values[taken.weights > 0]
    if len(np.unique(values[~np.isnan(values).any(axis=1)], axis=0)) > len(best.centers):
        raise InputError(
            "The data's values differ so much in size that float64 cannot hold their squared distances. Look for a"
            " huge value, such as 1e308, that stands for a blank, and drop or replace it."
        )


def _best_run(rows: Rows, starts: list[Floats], settings: Settings, ending: Ending, progress: Progress) -> Fit:
    if ending.masses is not None and (labelled := _with_one_pass(rows, starts[0], settings, ending, progress)):
        return labelled
    if len(starts) == 1:
        return _run(rows, starts[0], settings, ending, rows.threads, progress)
    together = rows.threads if rows.n_rows * rows.n_columns < _SMALL and Trait.CUDA not in rows.traits else 1
    run = partial(_run, rows, settings=settings, ending=ending, threads=rows.threads // together)

    def finished(runs: Iterator[Fit]) -> Iterator[Fit]:
        for done, each in enumerate(runs, 1):
            progress("Starts", done, len(starts))
            yield each

    return min(finished(in_turns(run, starts, together)), key=lambda each: each.wcss)


def _with_one_pass(rows: Rows, centers: Floats, settings: Settings, ending: Ending, progress: Progress) -> Fit | None:
    """The fit with these centers, after the plan's moves. It spares the passes that a Lloyd loop could go on from."""
    centers, masses, relocate = rows.objective.as_centers(centers), ending.masses, settings.empty == "relocate"
    assert masses is not None and ending.moves is not None
    for _ in range(ending.moves):
        tally = rows.partition(settings.k, rows.threads).assign(centers)
        centers, masses = tally.means, tally.masses()
    centers = np.array(centers)
    if not (found := last_pass(rows, centers, relocate, progress)):
        return None
    labels, cost = found
    wcss, total_ss = float(cost.within_ss.sum()), rows.spread.total_ss
    return Fit(centers, labels, cost.sizes, cost.within_ss, wcss, total_ss, ending.moves + 1, "fast", masses)


def _run(
    rows: Rows, centers: Floats, settings: Settings, ending: Ending, threads: int, progress: Progress | None = None
) -> Fit:
    """The Lloyd loop, stopped and counted as scikit-learn's is. It always ends on an assignment."""
    partition, relocate = rows.partition(settings.k, threads), settings.empty == "relocate"
    tolerance, moves, settled = settings.tol * rows.spread.variance, 0, False
    reason: StopReason = "stable"
    for step in lloyd(partition, rows.objective.as_centers(centers), relocate):
        before, centers = centers, step.centers
        if step.kind == "move":
            moves += 1
            settled = step.tally.shift <= tolerance or _ends(ending, moves, before, step.tally)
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


def _ends(ending: Ending, moves: int, centers: Floats, tally: Tally) -> bool:
    """Whether the move from these centers to the tally's means is the last that the plan wants."""
    if ending.moves is not None:
        return moves >= ending.moves
    if not ending.least_gain:
        return False
    return float((np.square(tally.means - centers) * tally.masses()).sum()) < ending.least_gain
