"""From a prepared table to explained groups."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.grouping.advice import advice_on
from kentron.grouping.all_rows import all_rows
from kentron.grouping.census import groups_of, nearest_groups, take_census
from kentron.grouping.crosstabs import Crosstab, crosstab_of
from kentron.grouping.deciding import Prepared
from kentron.grouping.model import Model, reaches_of
from kentron.grouping.naming import group_names
from kentron.grouping.options import SearchOptions
from kentron.grouping.profiles import Profiles, profiles_of
from kentron.grouping.verdict import Neighbor, nearest_neighbors, verdict_on
from kentron.grouping.wording import counted
from kentron.search import Fit, Progress, Settings, fit
from kentron.selection import Choice, borders, choose
from kentron.tables import Table

FEW_MEMBERS = 30
_TYPICAL = 3


@dataclass(frozen=True)
class Group:
    number: int
    """From 1."""
    name: str
    size: int
    share: float
    typical: tuple[str, ...]
    """The members nearest to the center."""
    members: tuple[str, ...]
    """All members where they are few, or else none."""
    neighbor: Neighbor | None
    mostly: tuple[tuple[str, str, float], ...]
    """For the categories that follow the groups: the column, a value that most members have, and their share."""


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
    choice: Choice | None
    """Where k was not given."""
    verdict: tuple[str, ...]
    """Sentences, the headline first."""
    advice: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.prepared.notes + self.advice

    def table_groups(self) -> Counts:
        """The group of each row of the table, from 1, with 0 for a row that has none."""
        table = self.prepared.table
        return np.concatenate(table.fold("labelling", partial(_listed, self.labeller()), operator.add))

    def labeller(self) -> Callable[[Table], Counts]:
        """Gives those groups for the table, or for any part of a large file."""
        if self.prepared.table.parts:
            return partial(nearest_groups, self.model.preparation, self.model.centers)
        return partial(groups_of, batch=self.prepared.batch, labels=self.labels)


def _listed(task: Callable[[Table], Counts], part: Table) -> list[Counts]:
    return [task(part)]


def choose_for(
    prepared: Prepared, k_max: int | None, seed: int, progress: Progress | None = None, *, gap: bool = False
) -> Choice:
    missing = "ignore" if prepared.batch.has_blanks else "error"
    return choose(prepared.batch.scaled, k_max, seed=seed, missing=missing, gap=gap, progress=progress)


def analyze(prepared: Prepared, options: SearchOptions, progress: Progress | None = None) -> Analysis:
    choice, k = None, options.k
    if k is None:
        choice = choose_for(prepared, options.k_max, options.seed, progress)
        k = choice.k
    best = _fit(prepared, k, options, progress)
    order = _falling_size(best)
    centers = best.centers[order]
    # Under size limits, a row's group need not be the nearest.
    kept = np.argsort(order).astype(np.int32)[best.labels] if options.size_flag else None
    census, prepared, labels = take_census(prepared, centers, best.sizes[order], kept)
    distances = prepared.batch.distances(centers, labels)
    members = _members(labels, k)
    sizes = tuple(census.sizes.tolist())
    if 0 in sizes:
        raise InputError(
            f"The rows of {prepared.table.source} repeat, and fill only {counted(k - sizes.count(0), 'group')}. "
            "Give a smaller -k."
        )

    profiles = profiles_of(prepared, centers, members, census)
    reaches = reaches_of(distances, members, float(np.sqrt(best.total_ss / prepared.n_rows)))
    name_column = prepared.name.name if prepared.name else None
    model = Model(prepared.preparation, centers, reaches, group_names(profiles), sizes, name_column)
    tabs = map(crosstab_of, prepared.categories, census.levels)
    crosstabs = tuple(sorted(tabs, key=lambda tab: -tab.strength))
    edges = borders(prepared.batch.scaled, centers, labels) if k > 1 else ()
    groups = tuple(
        Group(
            number=group + 1,
            name=model.group_names[group],
            size=sizes[group],
            share=sizes[group] / prepared.n_rows,
            typical=prepared.names_of(_typical(prepared, rows, distances[rows])),
            members=prepared.names_of(rows) if sizes[group] <= FEW_MEMBERS else (),
            neighbor=neighbor,
            mostly=_mostly(crosstabs, group),
        )
        for group, (rows, neighbor) in enumerate(zip(members, nearest_neighbors(edges, sizes), strict=True))
    )
    verdict = verdict_on(choice, edges, sizes, 1 - best.wcss / best.total_ss)
    advice = (*_search_notes(options, best), *advice_on(prepared, profiles))
    costs = float(best.wcss), float(best.total_ss), best.stop_reason
    return Analysis(
        prepared, options, model, labels, distances, groups, profiles, crosstabs, *costs, choice, verdict, advice
    )


def _fit(prepared: Prepared, k: int, options: SearchOptions, progress: Progress | None) -> Fit:
    n_rows = prepared.n_rows
    if k > n_rows:
        raise InputError(f"{prepared.table.source} has {counted(n_rows, 'row')} to group. Give a -k of at most that.")
    algorithm = "lloyd" if options.algorithm == "elkan" else options.algorithm
    # With no tolerance, each center that people read is the mean of its members.
    settings = Settings(k, starts=options.starts, algorithm=algorithm, effort=options.effort, seed=options.seed, tol=0)
    # The passes over a large file report their own progress.
    has_passes = prepared.table.parts and not prepared.has_blanks
    with all_rows(prepared, k, options) as rows:
        best = fit(rows, settings, None if has_passes else progress)
    if prepared.preparation.metric == "cosine" and not best.total_ss > 1e-24 * n_rows:
        raise InputError(f"All rows of {prepared.table.source} point the same way. Leave out --metric cosine.")
    if not best.total_ss > 0:
        raise InputError(f"The values in {prepared.table.source} differ too little to measure. Use --scale z.")
    return best


def _falling_size(best: Fit) -> Counts:
    """Groups of one size are ordered by their centers, so that any seed that finds them numbers them alike."""
    return np.lexsort((*best.centers.T[::-1], -best.sizes))


def _members(labels: Labels, k: int) -> list[Counts]:
    # NumPy sorts 16-bit keys by radix, in linear time.
    order = np.argsort(labels.astype(np.int16), kind="stable")
    return np.split(order, np.bincount(labels, minlength=k).cumsum()[:-1])


def _typical(prepared: Prepared, rows: Counts, distances: Floats) -> Counts:
    if prepared.batch.has_blanks:
        # A row with few values is near the center by luck.
        distances = distances + 2 * distances.mean() * np.isnan(prepared.batch.scaled[rows]).mean(axis=1)
    return rows[smallest(distances, _TYPICAL)]


def smallest(values: Floats, count: int) -> Counts:
    """The places of the smallest values, in rising order, with ties in the order of the rows."""
    last = min(count, len(values)) - 1
    candidates = np.flatnonzero(values <= np.partition(values, last)[last])
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]


def _mostly(crosstabs: tuple[Crosstab, ...], group: int) -> tuple[tuple[str, str, float], ...]:
    linked = [(tab, tab.shares[group]) for tab in crosstabs[:2] if tab.is_linked]
    return tuple((tab.column, tab.levels[row.argmax()], float(row.max())) for tab, row in linked if row.max() > 0.5)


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
