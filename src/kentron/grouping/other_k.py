"""The groups beside those of other numbers of groups."""

from dataclasses import dataclass, replace

import numpy as np

from kentron.grouping.analyze import analyze, choose_for, fit_centers
from kentron.grouping.explanation.analysis import Analysis, explain
from kentron.grouping.explanation.crosstabs import counterparts
from kentron.search import Progress
from kentron.selection import ChosenK
from kentron.selection.labelled_rows import joint_counts

_LONGEST_SWEEP = 30


@dataclass(frozen=True, eq=False)
class Alternative:
    """The groups at another k."""

    analysis: Analysis
    sources: tuple[tuple[tuple[int, int], ...], ...]
    """For each of its groups, the main groups (from 1) that its rows come from, and how many; the most first."""
    counterparts: tuple[int, ...]
    """For each of its groups, the main group most like it, or a new number if that is taken. From 0."""


@dataclass(frozen=True, eq=False)
class OtherK:
    choice: ChosenK | None
    """None where there are too few rows to compare numbers of groups."""
    alternative: Alternative | None
    """The runner-up, or the chosen k where another was asked for."""


def other_k(analysis: Analysis, progress: Progress | None = None) -> OtherK:
    if len(analysis.labels) <= 2:
        return OtherK(None, None)
    own = _left_to_itself(analysis, progress)
    assert own.choice
    # Limits that suit one number of groups may be impossible for another.
    if analysis.options.size_min or analysis.options.size_max:
        return OtherK(own.choice, None)
    k = own.choice.runner_up if own.choice.k == len(analysis.groups) else own.choice.k
    if not k:
        return OtherK(own.choice, None)
    if k != own.choice.k or analysis.options.size_flag or analysis.prepared.table.parts:
        return OtherK(own.choice, _beside(analysis, _with_k(analysis, k, progress)))
    return OtherK(own.choice, _beside(analysis, own))


def sweep_for(analysis: Analysis) -> ChosenK:
    """The comparison of numbers of groups, which a given k has spared so far."""
    choice = _left_to_itself(analysis, None).choice
    assert choice
    return choice


def _left_to_itself(analysis: Analysis, progress: Progress | None) -> Analysis:
    """What Kentron finds with no k given and no size limits. Its curve reaches past the k that was given."""
    if analysis.choice:
        return analysis
    options = replace(analysis.options, k=None, size_min=None, size_max=None, equal_sizes=False)
    k = len(analysis.groups)
    drawn = k + 2 if k <= _LONGEST_SWEEP and not options.k_max else 0
    prepared, choice = choose_for(analysis.first_sample, options.k_max, options.seed, progress, drawn=drawn)
    prepared = prepared.as_if_whole()
    return explain(prepared, options, fit_centers(prepared, choice.k, options, progress), choice)


def _with_k(analysis: Analysis, k: int, progress: Progress | None) -> Analysis:
    return analyze(analysis.prepared.as_if_whole(), replace(analysis.options, k=k), progress)


def _beside(analysis: Analysis, other: Analysis) -> Alternative:
    shared = joint_counts(other.labels, analysis.labels)
    sources = tuple(
        tuple((int(main) + 1, int(row[main])) for main in np.argsort(-row, kind="stable") if row[main])
        for row in shared
    )
    return Alternative(other, sources, counterparts(shared))
