"""The groups beside those of other numbers of groups."""

from dataclasses import dataclass, replace

import numpy as np

from kentron.grouping.analyze import analyze, choose_for
from kentron.grouping.explanation.analysis import Analysis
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
    choice = sweep_for(analysis, progress) if len(analysis.labels) > 2 else None
    k = choice and (choice.runner_up if choice.k == len(analysis.groups) else choice.k)
    # Limits that suit one number of groups may be impossible for another.
    is_free = not (analysis.options.size_min or analysis.options.size_max)
    return OtherK(choice, _alternative(analysis, k, progress) if k and is_free else None)


def sweep_for(analysis: Analysis, progress: Progress | None = None) -> ChosenK:
    """The comparison of numbers of groups, which a given k has spared so far."""
    options, k = analysis.options, len(analysis.groups)
    drawn = k + 2 if k <= _LONGEST_SWEEP and not options.k_max else 0
    return analysis.choice or choose_for(analysis.prepared, options.k_max, options.seed, progress, drawn=drawn)[1]


def _alternative(analysis: Analysis, k: int, progress: Progress | None) -> Alternative:
    other = analyze(analysis.prepared.as_if_whole(), replace(analysis.options, k=k), progress)
    shared = joint_counts(other.labels, analysis.labels)
    sources = tuple(
        tuple((int(main) + 1, int(row[main])) for main in np.argsort(-row, kind="stable") if row[main])
        for row in shared
    )
    return Alternative(other, sources, counterparts(shared))
