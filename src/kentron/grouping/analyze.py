"""From a prepared table to explained groups: choose k, fit, explain."""

from kentron.errors import InputError
from kentron.grouping.explanation.analysis import Analysis, explain
from kentron.grouping.options import SearchOptions
from kentron.grouping.prepared import Prepared
from kentron.grouping.search_rows import search_rows
from kentron.search import Fit, Progress, Settings, fit
from kentron.selection import ChosenK, choose
from kentron.text import counted

_LEAST_COSINE_COST = 1e-24
"""For each row. Rounding alone parts rows of one direction by less."""


def analyze(prepared: Prepared, options: SearchOptions, progress: Progress | None = None) -> Analysis:
    """Choose k unless it is given, fit the centers, and explain their groups."""
    choice, k = None, options.k
    if k is None:
        choice = choose_for(prepared, options.k_max, options.seed, progress)
        k = choice.k
    return explain(prepared, options, fit_centers(prepared, k, options, progress), choice)


def choose_for(
    prepared: Prepared, k_max: int | None, seed: int, progress: Progress | None = None, *, gap: bool = False
) -> ChosenK:
    return choose(prepared.batch.rows(), k_max, seed=seed, gap=gap, progress=progress)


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
    if prepared.preparation.metric == "cosine" and not best.total_ss > _LEAST_COSINE_COST * n_rows:
        raise InputError(f"All rows of {prepared.table.source} point the same way. Leave out --metric cosine.")
    if not best.total_ss > 0:
        raise InputError(f"The values in {prepared.table.source} differ too little to measure. Use --scale z.")
    return best
