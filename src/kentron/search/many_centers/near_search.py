"""The search among many centers: a start in levels, then steps in which a row looks only at centers near its own."""

import math
from copy import copy, deepcopy
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.engine.vectors.layout import pad_columns
from kentron.rows.compatibility import Trait
from kentron.rows.protocol import Rows
from kentron.rows.storage.dense import DenseRows
from kentron.search.many_centers.candidates import Choices, best_offers
from kentron.search.many_centers.clusters import Clusters, Members, move_rows
from kentron.search.many_centers.levels import Grouping, grouping_of, grown, whole
from kentron.search.many_centers.neighbors import near_centers
from kentron.search.many_centers.relocation import Alternatives, relocated
from kentron.search.sample import ROWS_A_CENTER
from kentron.search.settings import Progress

# `python -m benchmarks.many_centers` shows what these cost and gain.
_FEWEST_ROWS, _WORTH_SAMPLING, _MOST_CELLS_OF_BLOCKS = 16_384, 2, 2**26
_FEWEST_NEIGHBORS, _NEIGHBORS_A_COLUMN = 12, 4
_STEPS_A_ROUND, _STEPS_A_LIST = 3, 4
_UNSETTLED = 3 / 4  # The share of the steps in which centers may be moved.
_FIRST_COVER, _LAST_COVER, _COOLING_ROUNDS = 0.25, 0.7, 16  # Bold moves pay while many steps are left to repair them.
_GLARING, _MOST_REPAIRS = 0.1, 30  # Centers are moved at any effort while that promises this share of the cost.
_TRIES = 3  # A split starts from random rows, so one that fails may succeed the next time.
_ASTRAY = 1.02  # Rounds may lead through worse groupings, up to this factor.
_BLURRED = 0.01  # Where a step leaves less of the cost, the rounding of far rows may outweigh the rest.
_WORTH_A_STEP = 3e-5  # A share of the cost.


class Recipe(NamedTuple):
    rows_a_center: float
    steps: int
    neighbors: int
    listing: float  # The work that finding the near centers may take, in steps.
    even_odds: bool = False  # Whether a far row is no likelier to be a seed than a near one.


def fast_recipe(rows: Rows, k: int, effort: float) -> Recipe:
    """Small clusters gain most from their first step, and large ones need more. Steps on narrow rows cost little."""
    steps = min(max(math.log2(rows.n_rows / k) - 5, 1), 4) * min(max((20 / rows.n_columns) ** 2, 1), 6) * effort
    return Recipe(512 * effort, math.ceil(steps), 32, min(effort, 3))


def thorough_recipe(rows: Rows, k: int, effort: float) -> Recipe:
    steps = 40 * min(max(40 / rows.n_columns, 1), 2.5) * effort
    return Recipe(2048 * max(effort, 1), math.ceil(steps), 48, 3)


def searched_rows(rows: Rows, k: int, recipe: Recipe, rng: np.random.Generator) -> DenseRows:
    """Dense rows whose traits tell the objective."""
    searched = copy(_in_memory(rows, k, recipe, rng))
    searched.traits = rows.objective.traits
    return searched


def _in_memory(rows: Rows, k: int, recipe: Recipe, rng: np.random.Generator) -> DenseRows:
    """Rows of positive weight in memory: all of them, or a sample in which a row's odds rise with its squared distance
    from the mean (a lightweight coreset, after Bachem, Lucic and Krause).
    """
    plain, size = rows.plain, max(recipe.rows_a_center * k, _FEWEST_ROWS)
    if isinstance(plain, DenseRows) and rows.n_rows <= _WORTH_SAMPLING * size and plain.weights.all():
        return plain._row_by_row
    if Trait.BLOCKS in rows.traits:
        size = min(size, _MOST_CELLS_OF_BLOCKS / rows.n_columns)
    size, spread = int(max(size, ROWS_A_CENTER * k)), plain.spread
    typical = spread.variance * rows.n_columns or 1.0
    if rows.n_rows <= size:
        drawn = rows.spaced(size)
    else:
        drawn = rows.sample(size, spread.mean[np.newaxis], lambda labels, squares: 1 + squares / typical, rng)
    kept = slice(None) if drawn.weights.all() else drawn.weights > 0
    return DenseRows(drawn.values[kept], np.array(drawn.weights[kept]), blanks=False, threads=rows.threads)


def near_search(
    rows: DenseRows, k: int, start: Floats | None, recipe: Recipe, rng: np.random.Generator, progress: Progress
) -> Clusters:
    """At most k clusters, from the given centers or else from a start in levels."""
    progress("Seeding", 0, 1)
    grouping = whole(rows) if start is None else grouping_of(rows, rows.nearest(start), pad_columns(start))
    search = _Search(rows, k, recipe, rng, progress)
    grouping, others = search.steps(grown(rows, grouping, k, rng, recipe.even_odds), 1)
    for _ in range(_MOST_REPAIRS):
        before = grouping.clusters.cost
        if not (moved := search.relocated(grouping, others, 1.0, _GLARING)):
            break
        grouping, others = search.steps(moved, 1)
        if grouping.clusters.cost > (1 - _GLARING / 2) * before:
            break

    rounds = max(int(_UNSETTLED * (recipe.steps - 1)) // _STEPS_A_ROUND, 0)
    grouping, others = search.steps(grouping, min(_STEPS_A_ROUND, recipe.steps) - 1, others)
    best, tries = deepcopy(grouping) if rounds else grouping, _TRIES
    for left in reversed(range(rounds)):
        cover = _LAST_COVER + (_FIRST_COVER - _LAST_COVER) * min(left / _COOLING_ROUNDS, 1)
        if not (moved := search.relocated(grouping, others, cover, 0.0)):
            if not (tries := tries - 1):
                break
            continue
        grouping, others = search.steps(moved, _STEPS_A_ROUND)
        if grouping.clusters.cost < best.clusters.cost:
            best = deepcopy(grouping)
        elif grouping.clusters.cost > _ASTRAY * best.clusters.cost:
            grouping, others = search.steps(deepcopy(best), 1)
    grouping, _ = search.steps(grouping, max(recipe.steps - search.done, _STEPS_A_ROUND if rounds else 0), others)
    return min(grouping.clusters, best.clusters, key=lambda each: each.cost)


class _Search:
    def __init__(self, rows: DenseRows, k: int, recipe: Recipe, rng: np.random.Generator, progress: Progress) -> None:
        self._rows, self._k, self._recipe, self._rng, self._progress = rows, k, recipe, rng, progress
        self.done = 0

    def steps(
        self, grouping: Grouping, most: int, others: Alternatives | None = None
    ) -> tuple[Grouping, Alternatives | None]:
        """Take steps while they gain. `others` is what the last step on this grouping found."""
        for step in range(most):
            clusters, before = grouping.clusters, grouping.clusters.cost
            if len(clusters.sizes) < 2 or not before > 0:
                break
            self._progress("Searching", min(self.done, self._recipe.steps), self._recipe.steps)
            is_stale = step % _STEPS_A_LIST == _STEPS_A_LIST - 1
            near = others.near if others and not is_stale else _near(self._rows, clusters, self._recipe, self._rng)
            grouping, others = _step(self._rows, grouping, near)
            self.done += 1
            if before - clusters.cost < _WORTH_A_STEP * before:
                break
        return grouping, others

    def relocated(self, grouping: Grouping, others: Alternatives | None, cover: float, worth: float) -> Grouping | None:
        moved = others and relocated(self._rows, grouping, others, cover, worth, self._rng)
        return grown(self._rows, moved, self._k, self._rng) if moved else None


def _near(rows: DenseRows, clusters: Clusters, recipe: Recipe, rng: np.random.Generator) -> Labels:
    k = len(clusters.sizes)
    count = min(max(_NEIGHBORS_A_COLUMN * rows.n_columns, _FEWEST_NEIGHBORS), recipe.neighbors, k - 1)
    return near_centers(rows, clusters, count, int(recipe.listing * count * rows.n_rows / k), rng)


def _step(rows: DenseRows, grouping: Grouping, near: Labels) -> tuple[Grouping, Alternatives]:
    """Offer each row the clusters near its own, and make the moves that gain."""
    (labels, members, clusters, distances), (k, count) = grouping, near.shape
    starts, (factors, fees) = np.arange(k) * count, clusters.tariff()
    choices = Choices(clusters, np.arange(k), starts, starts + count, near.ravel(), clusters.means, factors, fees)
    offers = best_offers(rows.source, members, choices, rows.threads)
    before = clusters.cost
    losses = move_rows(rows, members, offers, clusters, labels)
    if clusters.cost < _BLURRED * before:
        return grouping_of(rows, labels, clusters.means), Alternatives(near, members.rows, offers.rivals, losses)
    alternatives = Alternatives(near, members.rows, offers.rivals, losses)
    return Grouping(labels, Members.of(labels, k), clusters, distances), alternatives
