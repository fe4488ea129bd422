"""The centers that a fit starts its Lloyd loop from: seeds, improved by the algorithm that was asked for."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats
from kentron.engine.threads import map_on_threads
from kentron.errors import InputError
from kentron.rows.protocol import Rows
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.sparse import SparseRows
from kentron.search.lloyd import checked_centers
from kentron.search.many_centers.breathing import breathing_search
from kentron.search.one_column import optimal_centers
from kentron.search.sample import ground_of, hartigan_size, search_size, seeding_size
from kentron.search.seeding import float64_seeds
from kentron.search.settings import Progress, Settings, is_given
from kentron.search.swaps.random_swap import swap_search

_STARTS_WITHOUT_SEARCH = 10
_WORK_OF_DEAR_STARTS = 25_000_000  # Rows x centers x starts.
_COLUMN_SAMPLE = 2**18
_WORTH_A_GPU = 50_000_000  # Rows x centers x (columns + 16). Below this, the CPU's search is over as soon.
_LEEWAY = 1.03  # A fit may cost this many times the search's claim.
# A sample's cost is off by chance, and too low by that of a few rows for each center.
_SAMPLING = 0.02
_OVERFITTING = 8


class Proposals(NamedTuple):
    starts: list[Floats]
    ceiling: float = math.inf  # A fit from them that costs more shows that float32 or the sample misled the search.
    is_optimal: bool = False


def _is_one_column(rows: Rows, settings: Settings) -> bool:
    return rows.n_columns == 1 and settings.algorithm == "auto" and not rows.special and not is_given(settings.init)


def proposals(rows: Rows, settings: Settings, factor: float, progress: Progress) -> Proposals:
    """`factor` is what the rows were multiplied by, and so what centers from outside must be."""
    k, algorithm = settings.k, settings.algorithm
    if algorithm == "hartigan" and (obstacle := "the device cuda" if rows.on_gpu else rows.special):
        raise InputError(f"Hartigan's algorithm does not combine with {obstacle}. Use the algorithm auto or lloyd.")
    if is_given(settings.init) and algorithm != "hartigan":
        return Proposals([_from_outside(rows, settings, factor)])
    rng = np.random.default_rng(settings.seed)
    if _is_one_column(rows, settings):
        whole = rows.in_memory
        column = rows.spaced(rows.n_rows) if whole else ground_of(rows, k, max(_COLUMN_SAMPLE, 16 * k), rng)
        if (centers := optimal_centers(column.values[:, 0], column.weights, k)) is not None:
            return Proposals([centers[:, np.newaxis]], is_optimal=whole)

    progress("Seeding", 0, 1)
    if rows.on_gpu and rows.n_rows * k * (rows.n_columns + 16) > _WORTH_A_GPU:
        return Proposals(_gpu_starts(rows, settings, factor, rng, progress))
    sizes = {"auto": search_size(rows, k, settings.effort), "hartigan": hartigan_size(rows, k)}
    ground = ground_of(rows, k, sizes.get(algorithm, seeding_size(rows, k)), rng)
    starts = _seeds(rows, ground.seeds, settings, factor, rng, rows.threads)
    if algorithm == "lloyd":
        return Proposals(starts)
    if algorithm == "hartigan":
        settle = partial(ground.settled, threads=max(1, rows.threads // len(starts)))
        return Proposals(map_on_threads(settle, starts, rows.threads))
    # Where the search only approximates the cost, its centers are one start among the others.
    searched, plain = (starts, ground.rivals(starts)) if rows.searchable else (starts[:1], starts[1:])
    found, claim = swap_search(ground, list(map(ground.placed, searched)), rows, settings.effort, rng, progress)
    if not rows.searchable or callable(settings.init):  # The claim is of another cost, or the caller chose the start.
        return Proposals([found, *plain])
    sampled = rows.n_rows > sizes["auto"]
    margin = _LEEWAY + (_SAMPLING + _OVERFITTING * k / len(ground.values) if sampled else 0)
    return Proposals([found, *plain], claim * margin)


def plain_start(rows: Rows, k: int, seed: int) -> Floats:
    """Seeds by k-means++ in float64: on all rows, or on a large sample of those that are not in memory."""
    rng, plain = np.random.default_rng([seed, 1]), rows.plain
    if not isinstance(plain, DenseRows | SparseRows):
        plain = ground_of(rows, k, hartigan_size(rows, k), rng).rows
    return plain.take(float64_seeds(plain, k, rng)).values


def _gpu_starts(
    rows: Rows, settings: Settings, factor: float, rng: np.random.Generator, progress: Progress
) -> list[Floats]:
    """The GPU's search measures every cost in float64, so it makes no claim that needs confirming."""
    from kentron.search.many_centers.gpu_seeding import GpuGround

    ground = GpuGround(rows, settings.k, rng)
    starts = _seeds(rows, lambda k, method, rng, _: ground.seeds(k, method, rng), settings, factor, rng, 1)
    if settings.algorithm == "lloyd":
        return starts
    return [breathing_search(ground.rows, starts, ground.cheapest_partners, settings.effort, rng, progress)]


def _seeds(
    rows: Rows, seeds: Callable[..., Floats], settings: Settings, factor: float, rng: np.random.Generator, threads: int
) -> list[Floats]:
    count = 1 if is_given(settings.init) else settings.starts or _default_starts(rows, settings)
    if not isinstance(settings.init, str):
        return [_from_outside(rows, settings, factor) for _ in range(count)]
    draw = partial(seeds, settings.k, settings.init)
    first = draw(rng, threads)  # Before the others, because it may reshape the ground.
    return [first, *map_on_threads(lambda each: draw(each, 1), rng.spawn(count - 1), threads)]


def _from_outside(rows: Rows, settings: Settings, factor: float) -> Floats:
    centers = settings.init() if callable(settings.init) else settings.init
    return checked_centers(centers, rows.n_columns, settings.k, factor)


def _default_starts(rows: Rows, settings: Settings) -> int:
    if settings.algorithm != "auto":
        return 1 if settings.init == "k-means++" else 10
    if rows.searchable:
        return 1
    starts = _STARTS_WITHOUT_SEARCH
    if rows.dear_assignments:
        starts = min(starts, max(2, _WORK_OF_DEAR_STARTS // (rows.n_rows * settings.k)))
    return max(1, round(starts * settings.effort))
