"""The search for k and for the centers."""

import numpy as np

from kentron.arrays import Counts
from kentron.errors import InputError
from kentron.grouping.fitting.search_rows import search_rows
from kentron.grouping.options import SearchOptions
from kentron.grouping.preparation.prepared import Prepared
from kentron.grouping.wording import counted
from kentron.search import Fit, Progress, Settings, fit
from kentron.selection import Choice, choose


def choose_for(
    prepared: Prepared, k_max: int | None, seed: int, progress: Progress | None = None, *, gap: bool = False
) -> Choice:
    missing = "ignore" if prepared.batch.has_blanks else "error"
    return choose(prepared.batch.scaled, k_max, seed=seed, missing=missing, gap=gap, progress=progress)


def fit_centers(prepared: Prepared, k: int, options: SearchOptions, progress: Progress | None) -> Fit:
    n_rows = prepared.n_rows
    if k > n_rows:
        raise InputError(f"{prepared.table.source} has {counted(n_rows, 'row')} to group. Give a -k of at most that.")
    algorithm = "lloyd" if options.algorithm == "elkan" else options.algorithm
    # With no tolerance, each center that people read is the mean of its members.
    settings = Settings(k, starts=options.starts, algorithm=algorithm, effort=options.effort, seed=options.seed, tol=0)
    # The passes over a large file report their own progress.
    has_passes = prepared.table.parts and not prepared.has_blanks
    with search_rows(prepared, k, options) as rows:
        best = fit(rows, settings, None if has_passes else progress)
    if prepared.preparation.metric == "cosine" and not best.total_ss > 1e-24 * n_rows:
        raise InputError(f"All rows of {prepared.table.source} point the same way. Leave out --metric cosine.")
    if not best.total_ss > 0:
        raise InputError(f"The values in {prepared.table.source} differ too little to measure. Use --scale z.")
    return best


def search_notes(options: SearchOptions, best: Fit) -> list[str]:
    notes = []
    if options.size_flag:
        chosen = "" if options.k else ", and had no part in choosing k"
        notes.append(f"Size limits may keep a row from its nearest center{chosen}. kentron predict gives the nearest.")
    if best.stop_reason == "max_iter":
        notes.append(f"The search stopped after {best.iterations} rounds, with a few rows still changing groups.")
    if options.effort != 1 and options.algorithm != "auto":
        notes.append(f"--effort has no effect on --algorithm {options.algorithm}; more --starts search harder there.")
    return notes


def falling_size(best: Fit) -> Counts:
    """Groups of one size are ordered by their centers, so that any seed that finds them numbers them alike."""
    return np.lexsort((*best.centers.T[::-1], -best.sizes))
