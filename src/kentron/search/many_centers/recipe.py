"""How much the search among many centers does, and on which rows."""

import math
from copy import copy
from typing import NamedTuple

import numpy as np

from kentron.rows.compatibility import Trait
from kentron.rows.protocol import Rows
from kentron.rows.storage.dense import DenseRows
from kentron.search.sample import ROWS_A_CENTER, coreset

# `python -m benchmarks.many_centers` shows what these cost and gain.
_FAST_ROWS, _ROWS = 512, 2048  # For each center.
_FEWEST_ROWS, _WORTH_SAMPLING, _MOST_CELLS_OF_BLOCKS = 16_384, 2, 2**26
_SMALL_CLUSTER, _MOST_FAST_STEPS = 32, 4
_DEAR_PASS = 4096  # From so many centers, a second step costs little beside the exact pass.
_NARROW, _MOST_FOR_NARROW = 24, 9  # Columns, and a factor of the steps.
_STEPS, _MOST_STEPS = 40, 100
_NEIGHBORS_A_COLUMN, _FAST_NEIGHBORS, _NEIGHBORS, _NARROW_NEIGHBORS = 8, 32, 48, 64
_MOST_LISTING = 3


class Recipe(NamedTuple):
    rows_a_center: float
    steps: int
    neighbors: int
    listing: float  # The work that finding the near centers may take, in steps.
    even_odds: bool = False  # Whether a far row is no likelier to be a seed than a near one.


def fast_recipe(rows: Rows, k: int, effort: float) -> Recipe:
    """Small clusters gain most from their first step, and large ones need more. Steps on narrow rows cost little."""
    by_size = _between(1 if k < _DEAR_PASS else 2, math.log2(rows.n_rows / k / _SMALL_CLUSTER), _MOST_FAST_STEPS)
    steps = by_size * _between(1, (_NARROW / rows.n_columns) ** 2, _MOST_FOR_NARROW) * effort
    return Recipe(_FAST_ROWS * effort, math.ceil(steps), _neighbors(rows, _FAST_NEIGHBORS), min(effort, _MOST_LISTING))


def thorough_recipe(rows: Rows, k: int, effort: float) -> Recipe:
    steps = _between(_STEPS, _STEPS * 2 * _NARROW / rows.n_columns, _MOST_STEPS) * effort
    return Recipe(_ROWS * max(effort, 1), math.ceil(steps), _neighbors(rows, _NEIGHBORS), _MOST_LISTING)


def _neighbors(rows: Rows, most: int) -> int:
    return min(_NEIGHBORS_A_COLUMN * rows.n_columns, _NARROW_NEIGHBORS if rows.n_columns < _NARROW else most)


def _between(least: float, value: float, most: float) -> float:
    return min(max(value, least), most)


def searched_rows(rows: Rows, k: int, recipe: Recipe, rng: np.random.Generator) -> DenseRows:
    """Dense rows whose traits tell the objective."""
    searched = copy(_in_memory(rows, k, recipe, rng))
    searched.traits = rows.objective.traits
    return searched


def _in_memory(rows: Rows, k: int, recipe: Recipe, rng: np.random.Generator) -> DenseRows:
    """The rows of positive weight, or a sample of them."""
    plain, size = rows.plain, max(recipe.rows_a_center * k, _FEWEST_ROWS)
    if isinstance(plain, DenseRows) and rows.n_rows <= _WORTH_SAMPLING * size and plain.weights.all():
        return plain.row_by_row
    if Trait.BLOCKS in rows.traits:
        size = min(size, _MOST_CELLS_OF_BLOCKS / rows.n_columns)
    drawn = coreset(rows, int(max(size, ROWS_A_CENTER * k)), rng)
    kept = slice(None) if drawn.weights.all() else drawn.weights > 0
    return DenseRows(drawn.values[kept], np.array(drawn.weights[kept]), blanks=False, threads=rows.threads)
