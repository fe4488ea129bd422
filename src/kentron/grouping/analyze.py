"""From a prepared table to explained groups: choose k, fit, explain."""

from dataclasses import replace

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.encoders import CategoryEncoder
from kentron.grouping.explanation.analysis import Analysis, explain
from kentron.grouping.options import SearchOptions
from kentron.grouping.prepared import Prepared
from kentron.grouping.scale.learning import Learner
from kentron.grouping.search_rows import search_rows
from kentron.search import Fit, Progress, Settings, fit
from kentron.selection import ChosenK
from kentron.selection.candidate import Judge
from kentron.selection.choice import Comparison
from kentron.selection.range_finder import FIRST_RANGE
from kentron.selection.rule import STRONG, Decision, basis_of
from kentron.selection.samples import Sample
from kentron.text import counted

_LEAST_COSINE_COST = 1e-24
"""For each row. Rounding alone parts rows of one direction by less."""


def analyze(prepared: Prepared, options: SearchOptions, progress: Progress | None = None) -> Analysis:
    """Choose k unless it is given, fit the centers, and explain their groups."""
    choice, k = None, options.k
    if k is None:
        prepared, choice = choose_for(prepared, options.k_max, options.seed, progress)
        k = choice.k
    elif prepared.may_learn:
        prepared = prepared.with_scale(None)
        prepared = prepared.with_scale(Learner(_sample(prepared, options.seed), options.seed).scale_for(k))
    return explain(prepared, options, fit_centers(prepared, k, options, progress), choice)


def choose_for(
    prepared: Prepared,
    k_max: int | None,
    seed: int,
    progress: Progress | None = None,
    *,
    scores: bool = False,
    gap: bool = False,
    drawn: int = 0,
) -> tuple[Prepared, ChosenK]:
    """The choice, and the rows on the scale that goes with it. Giving that k by hand leads to the same scale.

    The curve goes on to `drawn` at least, which has no effect on the choice. `gap` adds to the `scores`.
    """

    def outcome(comparison: Comparison, decision: Decision) -> ChosenK:
        choice = comparison.chosen(decision, plain.tried, drawn)
        return comparison.scored(choice, gap) if scores else choice

    prepared = prepared.with_scale(None)
    sample = _sample(prepared, seed)
    plain = Comparison(prepared.batch.rows(), sample, seed, progress)
    # Every blend of a few categories' values is parted from the others, so their gaps never run out.
    has_categories = any(isinstance(encoder, CategoryEncoder) for encoder in prepared.preparation.encoders)
    decision = plain.decide(k_max or (FIRST_RANGE if has_categories else None))
    if not prepared.may_learn or decision.basis == "repeats":
        return prepared, outcome(plain, decision)
    learner = Learner(sample, seed)
    finer = (
        learner.finest(range(_fewest_worth_having(decision), plain.tried + 1)) if sample.signs.allow_groups else None
    )
    learned = learner.scale_for(finer or decision.chosen.k)
    if learned is None:
        return prepared, outcome(plain, decision)
    prepared, matrix = prepared.with_scale(learned), learned.stretch.matrix
    candidate = Judge(learned.held_out.values).candidate(learned.stretch.fill @ matrix)
    basis = basis_of(candidate) if sample.signs.allow_groups else "split"
    if finer and finer != decision.chosen.k:
        decision = Decision(candidate, decision.chosen.k, basis)
    elif basis != "split":
        decision = Decision(candidate, decision.runner_up, basis)
    stretched = Comparison(prepared.batch.rows(), replace(sample, complete=sample.complete @ matrix), seed, progress)
    return prepared, outcome(stretched, decision)


def _sample(prepared: Prepared, seed: int) -> Sample:
    return Sample.of(prepared.batch.rows(), seed, prepared.preparation.coordinate_names)


def _fewest_worth_having(decision: Decision) -> int:
    """A learned scale changes k only where it shows more than the plain one does."""
    return decision.chosen.k + 1 if decision.basis == "groups" else max(2, decision.chosen.parts(STRONG))


def fit_centers(
    prepared: Prepared, k: int, options: SearchOptions, progress: Progress | None, start: Floats | None = None
) -> Fit:
    n_rows = prepared.n_rows
    if k > n_rows:
        remedy = (
            f"That is too few for {k} groups, so use kentron predict."
            if prepared.start
            else "Give a -k of at most that."
        )
        raise InputError(f"{prepared.table.source} has {counted(n_rows, 'row')} to group. {remedy}")
    algorithm = "lloyd" if options.algorithm == "elkan" else options.algorithm
    # With no tolerance, each center that people read is the mean of its members.
    settings = Settings(k, starts=options.starts, algorithm=algorithm, effort=options.effort, seed=options.seed, tol=0)
    if start is not None:
        settings = replace(settings, init=start, algorithm="lloyd", empty="keep")
    # The passes over a large file report their own progress.
    has_passes = prepared.table.parts and not prepared.has_blanks
    with search_rows(prepared, k, options) as rows:
        best = fit(rows, settings, None if has_passes else progress)
    if prepared.preparation.metric == "cosine" and not best.total_ss > _LEAST_COSINE_COST * n_rows:
        raise InputError(f"All rows of {prepared.table.source} point the same way. Leave out --metric cosine.")
    if not best.total_ss > 0:
        remedy = "Place the rows with kentron predict." if prepared.start else "Use --scale z."
        raise InputError(f"The values in {prepared.table.source} differ too little to measure. {remedy}")
    return best
