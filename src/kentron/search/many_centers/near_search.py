"""The search among many centers: a start in levels, then steps in which a row looks only at centers near its own."""

import math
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
_WORTH_A_STEP = 3e-5  # A share of the cost.


class Recipe(NamedTuple):
    rows_a_center: float
    steps: int
    neighbors: int
    listing: float  # The work that finding the near centers may take, in steps.
    worth_moving: float  # The share of the cost that moves of centers must promise.
    even_odds: bool = False  # Whether a far row is no likelier to be a seed than a near one.


def fast_recipe(rows: Rows, k: int, effort: float) -> Recipe:
    """Small clusters gain most from their first step, and large ones need more. Steps on narrow rows cost little."""
    steps = min(max(math.log2(rows.n_rows / k) - 5, 1), 4) * min(max((20 / rows.n_columns) ** 2, 1), 6) * effort
    return Recipe(512 * effort, math.ceil(steps), 32, min(effort, 3), 0.05 if steps < 5 else 0)


def thorough_recipe(rows: Rows, k: int, effort: float) -> Recipe:
    steps = 40 * min(max(40 / rows.n_columns, 1), 2.5) * effort
    return Recipe(2048 * max(effort, 1), math.ceil(steps), 48, 3, 0)


def searched_rows(rows: Rows, k: int, recipe: Recipe, rng: np.random.Generator) -> DenseRows:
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
    grouping, near = grown(rows, grouping, k, rng, recipe.even_odds), None
    period = min(_STEPS_A_ROUND, -(-recipe.steps // 2))
    rounds = int(_UNSETTLED * recipe.steps) // period
    for step in range(1, recipe.steps + 1):
        clusters, before = grouping.clusters, grouping.clusters.costs.sum()
        if len(clusters.costs) < 2 or not before > 0:
            break
        progress("Searching", step - 1, recipe.steps)
        if near is None or (not rounds and step % _STEPS_A_LIST == 0):
            near = _near(rows, clusters, recipe, rng)
        grouping, alternatives = _step(rows, grouping, near)
        if rounds and step % period == 0:
            rounds -= 1
            cover = _LAST_COVER + (_FIRST_COVER - _LAST_COVER) * min(rounds / _COOLING_ROUNDS, 1)
            if moved := relocated(rows, grouping, alternatives, cover, recipe.worth_moving, rng):
                grouping, near = grown(rows, moved, k, rng), None
            else:
                rounds = 0
        elif not rounds and before - clusters.costs.sum() < _WORTH_A_STEP * before:
            break
    return grouping.clusters


def _near(rows: DenseRows, clusters: Clusters, recipe: Recipe, rng: np.random.Generator) -> Labels:
    k = len(clusters.costs)
    count = min(max(_NEIGHBORS_A_COLUMN * rows.n_columns, _FEWEST_NEIGHBORS), recipe.neighbors, k - 1)
    return near_centers(rows, clusters, count, int(recipe.listing * count * rows.n_rows / k), rng)


def _step(rows: DenseRows, grouping: Grouping, near: Labels) -> tuple[Grouping, Alternatives]:
    """Offer each row the clusters near its own, and make the moves that gain."""
    (labels, members, clusters, distances), (k, count) = grouping, near.shape
    starts, factors, fees = np.arange(k) * count, clusters.joining_factors(), np.zeros(k)
    choices = Choices(clusters, np.arange(k), starts, starts + count, near.ravel(), clusters.means, factors, fees)
    offers = best_offers(rows.source, members, choices, rows.threads)
    losses = move_rows(rows, members, offers, clusters, labels)
    alternatives = Alternatives(near, members.rows, offers.rivals, losses)
    return Grouping(labels, Members.of(labels, k), clusters, distances), alternatives
