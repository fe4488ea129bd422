"""All that is told about a fit, gathered in one result."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.grouping.columns.lookup import find_columns
from kentron.grouping.columns.roles import varying
from kentron.grouping.explanation.advice import advice_on
from kentron.grouping.explanation.crosstabs import Crosstab, crosstab_of
from kentron.grouping.explanation.group_counts import count_groups
from kentron.grouping.explanation.groups import Group, describe_groups, typical_members
from kentron.grouping.explanation.members import Members
from kentron.grouping.explanation.names import group_names
from kentron.grouping.explanation.profiles import Profiles, profiles_of
from kentron.grouping.explanation.separation import Separation, leading_columns, verdict_on
from kentron.grouping.explanation.series import Series, series_in
from kentron.grouping.explanation.stability import is_unsteady, stability_of
from kentron.grouping.model.changes import Changes
from kentron.grouping.model.drift import Baseline
from kentron.grouping.model.model import Model, outlier_radii
from kentron.grouping.options import SearchOptions
from kentron.grouping.prepared import Prepared
from kentron.search import Fit
from kentron.selection import ChosenK
from kentron.selection.valleys import Parts
from kentron.tables import Table
from kentron.text import counted


@dataclass(frozen=True, eq=False)
class Analysis:
    prepared: Prepared
    first_sample: Prepared
    """The rows that k is chosen on. They are those of `prepared`, unless the file is read in parts."""
    options: SearchOptions
    model: Model
    labels: Labels
    """For each row of the prepared batch, from 0."""
    distances: Floats
    groups: tuple[Group, ...]
    profiles: Profiles
    crosstabs: tuple[Crosstab, ...]
    """The strongest link first."""
    series: tuple[Series, ...]
    wcss: float
    tss: float
    stop_reason: str
    choice: ChosenK | None
    """Where k was not given."""
    parts: Parts
    verdict: tuple[str, ...]
    """Sentences, the headline first."""
    advice: tuple[str, ...]
    changes: Changes | None = None
    """Where the fit started from a saved model."""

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


def explain(
    prepared: Prepared, options: SearchOptions, best: Fit, choice: ChosenK | None, old: Model | None = None
) -> Analysis:
    """The largest group comes first, unless the fit carries on the groups of an `old` model. Those may be empty."""
    order = np.arange(len(best.centers)) if old else _falling_size(prepared, best)
    centers = best.centers[order]
    # Under size limits, a row's group need not be the nearest.
    kept = np.argsort(order).astype(np.int32)[best.labels] if options.size_flag else None
    first_sample = prepared
    counts, prepared, labels = count_groups(prepared, centers, best.sizes[order], kept)
    if not old:
        _check_filled(prepared, counts.masses)
    distances, members = prepared.batch.distances(centers, labels), Members.of(prepared, labels, counts.masses)
    tabs = (crosstab_of(*pair, prepared.n_rows) for pair in zip(prepared.categories, counts.levels, strict=True))
    crosstabs = tuple(sorted(tabs, key=lambda tab: -tab.strength))
    profiles = profiles_of(prepared, members, counts, crosstabs)
    typical, stability = typical_members(prepared, members, distances), stability_of(prepared, options, members)
    radii = outlier_radii(distances, members.rows, float(np.sqrt(best.total_ss / counts.masses.sum())))
    if old:
        radii = np.where(counts.sizes > 0, radii, old.radii)
    name_column = prepared.name.name if prepared.name else None
    saved = replace(prepared.preparation, weight_column=None)
    names = group_names(prepared, profiles, members, typical)
    model = Model(saved, centers, radii, names, profiles.sizes, name_column, profiles.cells[:-1])
    model = _with_origin(model, first_sample)
    separation = Separation.of(prepared, centers, labels, profiles)
    if choice and choice.grounds:
        # The verdict must speak of the borders and stabilities that are shown beside it. Outlier groups come last.
        shown, n_regular = separation.regular_borders(choice), choice.grounds.decision.chosen.groups
        grounds = replace(choice.grounds, unsteady=sum(map(is_unsteady, stability[:n_regular])))
        choice = replace(choice, verdict=grounds.text(shown, numbered=True), headline=grounds.headline(shown))
    # A learned scale shrinks what does not part the groups, and would flatter them.
    explained = profiles.explained if prepared.preparation.stretch else 1 - best.wcss / best.total_ss
    leading = leading_columns(profiles) if prepared.options.scaling == "auto" else []
    # Advice names flags that change the preparation, which a saved model has settled.
    advice = [] if prepared.start else advice_on(prepared, profiles, separation, choice)
    return Analysis(
        prepared=prepared,
        first_sample=first_sample,
        options=options,
        model=model,
        labels=labels,
        distances=distances,
        groups=describe_groups(
            prepared, model, profiles, members, typical, stability, separation.neighbors(), crosstabs
        ),
        profiles=profiles,
        crosstabs=crosstabs,
        series=series_in(prepared, profiles, members),
        wcss=float(best.wcss),
        tss=float(best.total_ss),
        stop_reason=best.stop_reason,
        choice=choice,
        parts=separation.parts(choice),
        verdict=verdict_on(choice, separation, explained, leading, stability, is_asked=not old),
        advice=(*_search_notes(options, best), *advice),
    )


def _with_origin(model: Model, prepared: Prepared) -> Model:
    """With what it keeps of its table. Of a file in parts that is the first sample: the second favors small groups."""
    preparation = prepared.preparation
    sizes = np.bincount(prepared.batch.nearest(model.centers), minlength=len(model.centers))
    columns = zip(preparation.names, preparation.columns_in(prepared.table)[0], strict=True)
    codes = {name: column.blank_code for name, column in columns if column.blank_code}
    dropped = [column.name for column in find_columns(prepared.table, prepared.options.drop, "--drop")]
    # A column that this table lacks may be back in the next one.
    old = prepared.start and prepared.start.model
    return replace(
        model,
        dropped=tuple(dict.fromkeys([*(old.dropped if old else ()), *dropped])),
        unused=old.unused if old else _unused_numbers(prepared, dropped),
        weight_column=preparation.weight_column,
        baseline=Baseline.of(preparation, prepared.measurements, sizes),
        preparation=replace(model.preparation, blank_codes=codes),
    )


def _unused_numbers(prepared: Prepared, dropped: list[str]) -> tuple[str, ...]:
    settled = {*dropped, *prepared.preparation.names, *(name for own in prepared.describing for name in own.columns)}
    settled |= {prepared.preparation.weight_column or "", *(column.name for column in prepared.categories)}
    numbers = [c for c in prepared.table.columns if c.kind == "number" and c is not prepared.name and not c.hidden]
    # A column that is blank or constant now may have something to say in the next table.
    return tuple(column.name for column in varying([c for c in numbers if c.name not in settled]))


def _check_filled(prepared: Prepared, sizes: Counts | Floats) -> None:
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
    if best.stop_reason == "fast":
        notes.append(
            "--algorithm fast stopped early, as it is meant to. Each row is with its nearest center, but a center may "
            "lie a little off its members' mean."
        )
    if options.effort != 1 and options.algorithm not in ("auto", "fast"):
        notes.append(f"--effort has no effect on --algorithm {options.algorithm}; more --starts search harder there.")
    return notes


def _falling_size(prepared: Prepared, best: Fit) -> Counts:
    """Groups of one size are ordered by their centers, so that any seed that finds them numbers them alike."""
    batch = prepared.batch
    sizes = (
        best.sizes
        if batch.weights is None
        else np.bincount(batch.nearest(best.centers), batch.weights, len(best.sizes))
    )
    return np.lexsort((*best.centers.T[::-1], -sizes))
