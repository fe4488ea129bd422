"""All that is told about a fit, gathered in one result."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.grouping.explanation.advice import advice_on
from kentron.grouping.explanation.crosstabs import Crosstab, crosstab_of
from kentron.grouping.explanation.group_counts import count_groups
from kentron.grouping.explanation.groups import Group, describe_groups, group_names
from kentron.grouping.explanation.profiles import Profiles, profiles_of
from kentron.grouping.explanation.separation import Separation, verdict_on
from kentron.grouping.model.model import Model, outlier_radii
from kentron.grouping.options import SearchOptions
from kentron.grouping.prepared import Prepared
from kentron.search import Fit
from kentron.selection import ChosenK
from kentron.selection.labelled_rows import members_of
from kentron.tables import Table
from kentron.text import counted


@dataclass(frozen=True, eq=False)
class Analysis:
    prepared: Prepared
    options: SearchOptions
    model: Model
    labels: Labels
    """For each row of the prepared batch, from 0."""
    distances: Floats
    groups: tuple[Group, ...]
    profiles: Profiles
    crosstabs: tuple[Crosstab, ...]
    """The strongest link first."""
    wcss: float
    tss: float
    stop_reason: str
    choice: ChosenK | None
    """Where k was not given."""
    verdict: tuple[str, ...]
    """Sentences, the headline first."""
    advice: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.prepared.notes + self.advice

    def table_groups(self) -> Counts:
        """The group of each row below the source's header, from 1, with 0 for a row that has none."""
        table = self.prepared.table
        return np.concatenate(table.fold("labelling", partial(_listed, self.labeller()), operator.add))

    def labeller(self) -> Callable[[Table], Counts]:
        """Gives those groups for the table, or for any part of a large file."""
        if self.prepared.table.parts:
            return self.model.nearest_groups
        return partial(self.prepared.batch.groups_in, labels=self.labels)


def _listed(task: Callable[[Table], Counts], part: Table) -> list[Counts]:
    return [part.per_source_row(task(part), 0)]


def explain(prepared: Prepared, options: SearchOptions, best: Fit, choice: ChosenK | None) -> Analysis:
    order = _falling_size(best)
    centers = best.centers[order]
    # Under size limits, a row's group need not be the nearest.
    kept = np.argsort(order).astype(np.int32)[best.labels] if options.size_flag else None
    counts, prepared, labels = count_groups(prepared, centers, best.sizes[order], kept)
    _check_filled(prepared, counts.sizes)
    distances, members = prepared.batch.distances(centers, labels), members_of(labels, len(centers))
    profiles = profiles_of(prepared, centers, members, counts)
    radii = outlier_radii(distances, members, float(np.sqrt(best.total_ss / counts.masses.sum())))
    name_column = prepared.name.name if prepared.name else None
    saved = replace(prepared.preparation, weight_column=None)
    model = Model(saved, centers, radii, group_names(profiles), profiles.sizes, name_column)
    crosstabs = tuple(sorted(map(crosstab_of, prepared.categories, counts.levels), key=lambda tab: -tab.strength))
    separation = Separation.of(prepared.batch, centers, labels, profiles)
    return Analysis(
        prepared=prepared,
        options=options,
        model=model,
        labels=labels,
        distances=distances,
        groups=describe_groups(prepared, model, profiles.shares, members, distances, separation.neighbors(), crosstabs),
        profiles=profiles,
        crosstabs=crosstabs,
        wcss=float(best.wcss),
        tss=float(best.total_ss),
        stop_reason=best.stop_reason,
        choice=choice,
        verdict=verdict_on(choice, separation, 1 - best.wcss / best.total_ss),
        advice=(*_search_notes(options, best), *advice_on(prepared, profiles, separation, choice)),
    )


def _check_filled(prepared: Prepared, sizes: Counts) -> None:
    if not sizes.all():
        filled = counted(int(np.count_nonzero(sizes)), "group")
        raise InputError(f"The rows of {prepared.table.source} repeat, and fill only {filled}. Give a smaller -k.")


def _search_notes(options: SearchOptions, best: Fit) -> list[str]:
    notes = []
    if options.size_flag:
        chosen = "" if options.k else ", and had no part in choosing k"
        notes.append(f"Size limits may keep a row from its nearest center{chosen}. kentron predict gives the nearest.")
    if best.stop_reason == "max_iter":
        notes.append(f"The search stopped after {best.iterations} rounds, with a few rows still changing groups.")
    if options.effort != 1 and options.algorithm != "auto":
        notes.append(f"--effort has no effect on --algorithm {options.algorithm}; more --starts search harder there.")
    return notes


def _falling_size(best: Fit) -> Counts:
    """Groups of one size are ordered by their centers, so that any seed that finds them numbers them alike."""
    return np.lexsort((*best.centers.T[::-1], -best.sizes))
