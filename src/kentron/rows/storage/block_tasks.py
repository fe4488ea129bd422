"""What a pass does with one block, wherever it runs, and how the results of two blocks merge."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kentron.arrays import Floats, Labels
from kentron.engine.measures import cluster_costs
from kentron.engine.passes import sums_of
from kentron.engine.sums import Sums
from kentron.errors import InputError
from kentron.rows.checks import RowError, checked_weights, plain_array, readable
from kentron.rows.protocol import Cost, Importance
from kentron.rows.sampling import TopRows, WeightedRows
from kentron.rows.storage.blocks import Block
from kentron.rows.storage.dense import DenseRows


@dataclass(frozen=True)
class BlockScaling:
    """How a loaded block becomes rows."""

    unit_length: bool = False
    factor: float = 1.0

    def rows_of(self, values: NDArray[Any], weights: Any) -> DenseRows:
        values = readable(values) if self.factor == 1 else np.multiply(values, self.factor, dtype=np.float64)
        checked = None if weights is None else checked_weights(weights, len(values))
        rows = DenseRows(values, checked, blanks=False, threads=1)
        return rows.directions() if self.unit_length else rows


class Outcome(NamedTuple):
    """What became of a run of blocks. A fault travels as a value, to be counted from the rows before it."""

    lengths: tuple[int, ...]
    result: Any = None  # None where there are no rows.
    fault: RowError | None = None


def outcome_of(task: Callable[[DenseRows], Any], scaling: BlockScaling, block: Block) -> Outcome:
    values, weights = block if isinstance(block, tuple) else (block, None)
    values = plain_array(values, "The data")
    if not len(values):
        return Outcome((0,))
    if values.ndim != 2 or not values.shape[1]:
        raise InputError(f"Each block must be a table of at least one column, but one has the shape {values.shape}.")
    try:
        return Outcome((len(values),), task(scaling.rows_of(values, weights)))
    except RowError as fault:
        return Outcome((len(values),), fault=fault)


def merge_outcomes(merge: Callable[[Any, Any], Any], first: Outcome, second: Outcome) -> Outcome:
    lengths = first.lengths + second.lengths
    if first.fault:
        return first
    if second.fault:
        return Outcome(lengths, fault=second.fault.counted_from(sum(first.lengths)))
    if first.result is None or second.result is None:
        return Outcome(lengths, second.result if first.result is None else first.result)
    return Outcome(lengths, merge(first.result, second.result))


class Survey(NamedTuple):
    mass: float
    mean: Floats
    total_ss: float


def survey(rows: DenseRows) -> Survey:
    return Survey(
        float(rows.weights.sum() if len(rows.weights) else rows.n_rows), rows.spread.mean, rows.spread.total_ss
    )


def merge_surveys(first: Survey, second: Survey) -> Survey:
    """By the formula of Chan, Golub and LeVeque."""
    if len(first.mean) != len(second.mean):
        raise InputError(f"One block has {len(first.mean)} columns and another {len(second.mean)}. They must agree.")
    light, heavy = sorted((first, second), key=lambda each: each.mass)
    if not light.mass:
        return heavy
    mass = light.mass + heavy.mass
    with np.errstate(over="ignore", invalid="ignore"):
        gap, share = light.mean - heavy.mean, light.mass / mass
        between = float((gap * gap).sum()) * share * heavy.mass
        return Survey(mass, heavy.mean + gap * share, light.total_ss + heavy.total_ss + between)


def largest(rows: DenseRows) -> float:
    return rows.largest()


def sums(centers: Floats, rows: DenseRows) -> Sums:
    return sums_of(rows.source, rows.weights, rows.nearest(centers), len(centers))


def cost(assigned_to: Floats, centers: Floats, keep_labels: bool, rows: DenseRows) -> tuple[Cost, list[Labels]]:
    labels = rows.nearest(assigned_to)
    return Cost(*cluster_costs(rows.source, rows.weights, rows.pad_columns(centers), labels, 1)), [labels] * keep_labels


def merge_costs(first: tuple[Cost, list[Labels]], second: tuple[Cost, list[Labels]]) -> tuple[Cost, list[Labels]]:
    return Cost(first[0].sizes + second[0].sizes, first[0].within_ss + second[0].within_ss), first[1] + second[1]


def listed(task: Callable[[DenseRows], Any], rows: DenseRows) -> list[Any]:
    """The task's result in a form that merges by adding."""
    return [task(rows)]


def take(places: NDArray[Any], rows: DenseRows) -> list[WeightedRows]:
    return [rows.take(places)]


def farthest(assigned_to: Floats, centers: Floats, count: int, first_row: int, rows: DenseRows) -> TopRows:
    distances = rows.distances_to_own(centers, rows.nearest(assigned_to))
    return TopRows.none(count).joined_by(distances * (rows.weights > 0) if len(rows.weights) else distances, first_row)


def priorities(
    centers: Floats, importance: Importance, rng: np.random.Generator, count: int, first_row: int, rows: DenseRows
) -> TopRows:
    return TopRows.none(count).joined_by(rows.priorities(centers, importance, rng, first_row), first_row)
