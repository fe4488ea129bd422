"""How a fit comes by the centers that its Lloyd loop starts from: a seeder draws them, and a refiner improves them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kentron.arrays import Floats
from kentron.engine.once import once
from kentron.engine.threads import map_on_threads
from kentron.rows.compatibility import Trait, combines, refuse_conflicts
from kentron.rows.protocol import Rows
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows
from kentron.search.lloyd import checked_centers
from kentron.search.many_centers.breathing import breathing_search
from kentron.search.many_centers.near_search import near_search
from kentron.search.many_centers.recipe import Recipe, fast_recipe, searched_rows, thorough_recipe
from kentron.search.many_centers.with_blanks import near_search_with_blanks
from kentron.search.one_column import optimal_centers
from kentron.search.sample import ROWS_A_CENTER, hartigan_size, sample_of, search_size, seeding_size
from kentron.search.seeding import float64_seeds, seed_rows
from kentron.search.settings import Progress, Settings, is_given
from kentron.search.swaps.random_swap import swap_search

_RANDOM_STARTS = 10  # As in scikit-learn.
_COLUMN_SAMPLE = 2**18
_WORTH_A_GPU = 50_000_000  # By `_work`. Below it, the CPU's search takes milliseconds.
# `python -m benchmarks.quality` shows what these cost and gain.
_STARTS_BESIDE_SWAPS, _STARTS_WITH_BLANKS = 10, 2
_SMALL_FIT, _MOST_TIMES = 1_000_000, 4  # Below this much work, a fit affords several times those starts.
_LEEWAY = 1.03  # A fit may cost this many times the search's claim.
_SAMPLING, _OVERFITTING = 0.02, 8  # A sample's cost is off by chance, and too low by that of a few rows a center.
# `python -m benchmarks.many_centers` shows what these cost and gain.
_MANY_CENTERS, _WORTH_LEVELS = 200, 100_000_000  # The second is by `_work`.
_FEW_CLUSTERS, _LOPSIDED = 64, 0.2  # One cluster in so many, and this share of the cost.
_FAST_MOVES = 10  # Of the Lloyd loop, where "fast" cannot search among near centers.
_THIN_SAMPLE = 64  # Rows a center. Means of fewer are worth one move on all rows.


@dataclass(frozen=True)
class Search:
    rows: Rows
    settings: Settings
    factor: float  # What the rows were multiplied by, and so what centers from outside must be.
    progress: Progress

    @once
    def rng(self) -> np.random.Generator:
        """A fit from given centers needs none, and a small one would notice the wait."""
        return np.random.default_rng(self.settings.seed)


class Ending(NamedTuple):
    """What ends the Lloyd loop, beside the settings."""

    moves: int | None = None  # So many, for the algorithm "fast".
    masses: Floats | None = None  # Those of the starting centers. With them, one exact pass follows the moves.
    least_gain: float = 0.0  # A move that lowers the cost by less.


class Proposals(NamedTuple):
    starts: list[Floats]
    ceiling: float = math.inf  # A fit from them that costs more shows that float32 or the sample misled the search.
    is_optimal: bool = False
    ending: Ending = Ending()


Seeder = Callable[[Search], tuple[list[Floats], Any]]
"""Gives the seeds of each start, and the sample that they were drawn from, if any."""
Refiner = Callable[[Search, list[Floats], Any], Proposals]


def plan_for(rows: Rows, settings: Settings, try_optimum: bool = True) -> tuple[Seeder, Refiner]:
    k, algorithm, traits = settings.k, settings.algorithm, rows.traits
    if algorithm == "hartigan":
        refuse_conflicts(traits | {Trait.HARTIGAN})
        return partial(_seeds_on_sample, hartigan_size(rows, k)), _hartigan
    near, work = combines(Trait.NEAR_SEARCH, traits), _work(rows, k)
    if algorithm == "fast" and near:
        return _seeds_if_given, partial(_near_search, fast_recipe(rows, k, settings.effort))
    if algorithm == "fast":
        return plan_for(rows, replace(settings, algorithm="lloyd"))[0], _few_moves
    if is_given(settings.init):
        return _seeds_from_outside, _unchanged
    if algorithm == "auto" and rows.n_columns == 1 and try_optimum and combines(Trait.ONE_COLUMN, traits):
        return _no_seeds, _one_column
    if Trait.CUDA in traits and work > _WORTH_A_GPU:
        return _seeds_on_gpu, _breathing if algorithm == "auto" else _unchanged
    if algorithm == "lloyd":
        return partial(_seeds_on_sample, seeding_size(rows, k)), _unchanged
    many = k >= _MANY_CENTERS and work > _WORTH_LEVELS
    if many and near:
        return _seeds_if_given, partial(_near_search, thorough_recipe(rows, k, settings.effort))
    if many and traits == {Trait.BLANKS} and isinstance(settings.init, str):
        return _no_seeds, _near_search_with_blanks
    refiner = _swaps if combines(Trait.SWAPS_ALONE, traits) else _swaps_among_starts
    return partial(_seeds_on_sample, search_size(rows, k, settings.effort)), refiner


def _work(rows: Rows, k: int) -> int:
    return rows.n_rows * k * (rows.n_columns + 16)


def proposals(search: Search, try_optimum: bool = True) -> Proposals:
    seeder, refiner = plan_for(search.rows, search.settings, try_optimum)
    return refiner(search, *seeder(search))


def _no_seeds(search: Search) -> tuple[list[Floats], None]:
    return [], None


def _seeds_from_outside(search: Search) -> tuple[list[Floats], None]:
    init, k, n_columns = search.settings.init, search.settings.k, search.rows.n_columns
    given = (init() if callable(init) else init for _ in range(_count_starts(search)))
    return [checked_centers(centers, n_columns, k, search.factor) for centers in given], None


def _seeds_if_given(search: Search) -> tuple[list[Floats], None]:
    return _no_seeds(search) if isinstance(search.settings.init, str) else _seeds_from_outside(search)


def _seeds_on_sample(size: int, search: Search) -> tuple[list[Floats], Any]:
    rows, settings, rng = search.rows, search.settings, search.rng
    search.progress("Seeding", 0, 1)
    sample = sample_of(rows, settings.k, size, rng)
    if not isinstance(settings.init, str):
        return _seeds_from_outside(search)[0], sample
    first, is_blurred = seed_rows(sample.rows, sample.copy, settings.k, settings.init, rng, rows.threads)
    sample = sample.with_gaps_closed(first) if is_blurred else sample
    draw = partial(seed_rows, sample.rows, sample.copy, settings.k, settings.init, threads=1)
    others = map_on_threads(draw, rng.spawn(_count_starts(search) - 1), rows.threads)
    return [sample.take(first), *(sample.take(chosen) for chosen, _ in others)], sample


def _seeds_on_gpu(search: Search) -> tuple[list[Floats], Any]:
    from kentron.search.many_centers.gpu_seeding import GpuSample

    rows, settings, rng = search.rows, search.settings, search.rng
    search.progress("Seeding", 0, 1)
    sample = GpuSample(rows, settings.k, rng)
    if not isinstance(settings.init, str):
        return _seeds_from_outside(search)[0], sample
    generators = [rng, *rng.spawn(_count_starts(search) - 1)]
    return [sample.seeds(settings.k, settings.init, each) for each in generators], sample


def _count_starts(search: Search) -> int:
    rows, settings = search.rows, search.settings
    if is_given(settings.init):
        return 1
    if settings.starts:
        return settings.starts
    if settings.algorithm in ("hartigan", "lloyd"):
        return 1 if settings.init == "k-means++" else _RANDOM_STARTS
    if settings.algorithm == "fast":
        return 1
    times = min(max(_SMALL_FIT // _work(rows, settings.k), 1), _MOST_TIMES)
    if combines(Trait.SWAPS_ALONE, rows.traits):
        return _STARTS_WITH_BLANKS * times if Trait.BLANKS in rows.traits and isinstance(settings.init, str) else 1
    return max(1, round(min(_STARTS_BESIDE_SWAPS * times, rows.most_starts(settings.k)) * settings.effort))


def _unchanged(search: Search, starts: list[Floats], sample: Any) -> Proposals:
    return Proposals(starts)


def _hartigan(search: Search, starts: list[Floats], sample: Any) -> Proposals:
    settle = partial(sample.settled, threads=max(1, search.rows.threads // len(starts)))
    return Proposals(map_on_threads(settle, starts, search.rows.threads))


def _swaps(search: Search, starts: list[Floats], sample: Any) -> Proposals:
    rows, settings, rivals = search.rows, search.settings, sample.rivals(starts)
    found, claim = swap_search(sample, starts, rows, settings.effort, search.rng, search.progress)
    if callable(settings.init):  # The caller chose the start, so no other may take its place.
        return Proposals([found, *rivals])
    sampled = rows.n_rows > search_size(rows, settings.k, settings.effort)
    return Proposals([found, *rivals], _ceiling(claim, settings.k, sample.rows if sampled else None))


def _ceiling(claim: float, k: int, sample: Rows | None) -> float:
    return claim * (_LEEWAY + (_SAMPLING + _OVERFITTING * k / sample.n_rows if sample else 0))


def _near_search(recipe: Recipe, search: Search, starts: list[Floats], sample: None) -> Proposals:
    rows, settings, objective, k = search.rows, search.settings, search.rows.objective, search.settings.k
    recipe = recipe._replace(even_odds=not starts and settings.init == "random")
    searched = searched_rows(rows, k, recipe, search.rng)
    given: list[Floats | None] = [*map(objective.as_centers, starts)] or [None] * _count_starts(search)
    found = (near_search(searched, k, start, recipe, search.rng, search.progress) for start in given)
    best = min(found, key=lambda each: each.cost)
    means, weights = best.centers(k, rows.n_columns), np.pad(best.masses, (0, k - len(best.masses)))
    centers = objective.searched_centers(means, searched.take([0]).values)
    if settings.algorithm == "fast":
        is_thin = searched.n_rows < min(_THIN_SAMPLE * k, recipe.rows_a_center * k / 2, rows.n_rows / 2)
        return Proposals([centers], ending=Ending(int(is_thin), objective.masses(means, weights)[:, np.newaxis]))
    claim = objective.cost(best.cost)
    # Where a few clusters hold much of the cost, rows or weights of very different sizes have stalled the search.
    is_lopsided = np.sort(best.costs())[-(k // _FEW_CLUSTERS + 1) :].sum() > _LOPSIDED * best.cost
    ceiling = 0.0 if is_lopsided else _ceiling(claim, k, searched if searched.n_rows < rows.n_rows else None)
    return Proposals([centers], math.inf if starts else ceiling, ending=Ending(least_gain=settings.tol * claim))


def _near_search_with_blanks(search: Search, starts: list[Floats], sample: None) -> Proposals:
    rows, settings, k = search.rows, search.settings, search.settings.k
    recipe = thorough_recipe(rows, k, settings.effort)._replace(even_odds=settings.init == "random")
    found = (near_search_with_blanks(rows, k, recipe, search.rng, search.progress) for _ in range(settings.starts or 1))
    cost, centers = min(found, key=lambda each: each[0])
    return Proposals([centers], _ceiling(cost, k, rows), ending=Ending(least_gain=settings.tol * cost))


def _few_moves(search: Search, starts: list[Floats], sample: Any) -> Proposals:
    return Proposals(starts, ending=Ending(math.ceil(_FAST_MOVES * search.settings.effort)))


def _swaps_among_starts(search: Search, starts: list[Floats], sample: Any) -> Proposals:
    """Where the swap search only approximates the cost, its centers are one start among the others."""
    from kentron.search.swaps.exchanges import exchange_search, suits_exchanges

    if suits_exchanges(search.rows, search.settings.k):
        return Proposals(exchange_search(sample, starts, search.rows, search.settings, search.rng, search.progress))
    found, _ = swap_search(sample, starts[:1], search.rows, search.settings.effort, search.rng, search.progress)
    return Proposals([found, *starts[1:]])


def _breathing(search: Search, starts: list[Floats], sample: Any) -> Proposals:
    """It measures every cost in float64, so it makes no claim that needs confirming."""
    effort, rng, progress = search.settings.effort, search.rng, search.progress
    return Proposals([breathing_search(sample.rows, starts, sample.cheapest_partners, effort, rng, progress)])


def _one_column(search: Search, starts: list[Floats], sample: Any) -> Proposals:
    rows, k = search.rows, search.settings.k
    whole, size = Trait.BLOCKS not in rows.traits, max(_COLUMN_SAMPLE, ROWS_A_CENTER * k)
    column = rows.spaced(rows.n_rows) if whole else sample_of(rows, k, size, search.rng).rows
    if (centers := optimal_centers(column.values[:, 0], column.weights, k)) is None:
        return proposals(search, try_optimum=False)
    return Proposals([centers[:, np.newaxis]], is_optimal=whole)


def plain_start(rows: Rows, k: int, seed: int) -> Floats:
    """Seeds by k-means++ in float64: on all rows, or on a large sample of those that are not in memory."""
    rng, plain = np.random.default_rng([seed, 1]), rows.plain
    if not isinstance(plain, DenseRows | SparseRows):
        plain = sample_of(rows, k, hartigan_size(rows, k), rng).rows
    return plain.take(float64_seeds(plain, k, rng)).values


def starting_centers(rows: Rows, k: int, method: str, rng: np.random.Generator) -> Floats:
    """Draw k rows, by "k-means++" or at "random" (distinct rows)."""
    rows, factor = rows.in_range()
    sample = sample_of(rows, k, seeding_size(rows, k), rng)
    return sample.take(seed_rows(sample.rows, sample.copy, k, method, rng, rows.threads)[0]) / factor
