"""Rows that are read a block at a time, from a disk or on a cluster. Nothing is kept from one pass to the next.

rows = BlockRows(LocalBlocks(loaders, progress=show), keep_labels=False)
result = kentron.search.fit(rows, Settings(k=8))

with kentron.rows.storage.dask_blocks.on_cluster(address, loaders, progress=show) as blocks:
    result = kentron.search.fit(BlockRows(blocks, keep_labels=False), Settings(k=8))
"""

import copy
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.codebook import Codebook
from kentron.engine.measures import cluster_costs
from kentron.engine.once import once
from kentron.engine.passes import sums_of
from kentron.engine.sums import Sums, fewest_moves, merge_sums
from kentron.engine.thread_limits import available_threads
from kentron.engine.vectors.layout import pad_columns
from kentron.errors import InputError
from kentron.rows.checks import NO_WEIGHT, RowError, check_centers, checked_weights, plain_array, readable
from kentron.rows.compatibility import Trait
from kentron.rows.protocol import Cost, Importance, Rows, Spread
from kentron.rows.sampling import TopRows, WeightedRows, skipped
from kentron.rows.storage.blocks import Block, Blocks
from kentron.rows.storage.dense import DenseRows
from kentron.rows.tally import Tally, tally_of

Task = Callable[[DenseRows], Any]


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


def _survey(rows: DenseRows) -> Survey:
    return Survey(
        float(rows.weights.sum() if len(rows.weights) else rows.n_rows), rows.spread.mean, rows.spread.total_ss
    )


def _merge_surveys(first: Survey, second: Survey) -> Survey:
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


def block_sums(codebook: Codebook, rows: DenseRows) -> Sums:
    return sums_of(rows.source, rows.weights, rows.nearest(codebook), len(codebook.centers))


def _cost(assigned_to: Codebook, centers: Codebook, keep_labels: bool, rows: DenseRows) -> tuple[Cost, list[Labels]]:
    labels = rows.nearest(assigned_to)
    return Cost(*cluster_costs(rows.source, rows.weights, centers.padded, labels, 1)), [labels] * keep_labels


def _merge_costs(first: tuple[Cost, list[Labels]], second: tuple[Cost, list[Labels]]) -> tuple[Cost, list[Labels]]:
    return Cost(first[0].sizes + second[0].sizes, first[0].within_ss + second[0].within_ss), first[1] + second[1]


def _listed(task: Callable[[DenseRows], Any], rows: DenseRows) -> list[Any]:
    """The task's result in a form that merges by adding."""
    return [task(rows)]


def _farthest(assigned_to: Codebook, centers: Floats, count: int, first_row: int, rows: DenseRows) -> TopRows:
    distances = rows.distances_to_own(centers, rows.nearest(assigned_to))
    return TopRows.none(count).joined_by(distances * (rows.weights > 0) if len(rows.weights) else distances, first_row)


def _priorities(
    centers: Floats, importance: Importance, rng: np.random.Generator, count: int, first_row: int, rows: DenseRows
) -> TopRows:
    return TopRows.none(count).joined_by(rows.priorities(centers, importance, rng, first_row), first_row)


class BlockRows(Rows):
    """Rows over blocks, each of which must load the same every time. A bad row raises `RowError`, with its number.

    Without `lengths` and `n_columns`, the first pass finds them; a fit needs that pass anyway. Without `keep_labels`,
    a fit's `labels` is empty, and nothing in memory grows with the number of rows. `threads` work on the samples.
    """

    traits = frozenset({Trait.BLOCKS})

    def __init__(
        self,
        blocks: Blocks,
        lengths: Sequence[int] | None = None,
        n_columns: int | None = None,
        *,
        keep_labels: bool = True,
        threads: int | None = None,
    ) -> None:
        self.keep_labels, self.threads = keep_labels, threads or available_threads()
        self._blocks, self._scaling, self._n_columns = blocks, BlockScaling(), n_columns
        self._lengths = None if lengths is None else tuple(lengths)
        self._survey: Survey | None = None

    @once
    def firsts(self) -> Counts:
        """The number of each block's first row, and then the number of rows."""
        if self._lengths is None:
            self._surveyed()
        return np.cumsum([0, *(self._lengths or ())])

    @once
    def n_rows(self) -> int:
        return int(self.firsts[-1])

    @once
    def n_columns(self) -> int:
        return self._n_columns or len(self._surveyed().mean)

    @property
    def spread(self) -> Spread:
        mass, mean, total_ss = self._surveyed()
        return Spread(mean, total_ss, total_ss / mass / len(mean))

    def directions(self) -> "BlockRows":
        """The same rows at unit length."""
        return self._read_as(replace(self._scaling, unit_length=True))

    def in_range(self) -> tuple["BlockRows", float]:
        factor = self.spread.factor_into_range(lambda: self.fold(operator.methodcaller("largest"), max))
        return self if factor == 1 else self._read_as(replace(self._scaling, factor=factor)), factor

    def partition(self, k: int, threads: int) -> "BlockPartition":
        return BlockPartition(self)

    def nearest(self, centers: Floats) -> Labels:
        return self._by_row(operator.methodcaller("nearest", Codebook(centers)), np.empty(self.n_rows, np.int32))

    def labelled(self, centers: Floats, progress: Callable[[int, int], None] | None = None) -> tuple[Labels, Cost]:
        return self.assigned(centers, centers, progress)

    def assigned(
        self, assigned_to: Floats, centers: Floats, progress: Callable[[int, int], None] | None = None
    ) -> tuple[Labels, Cost]:
        """From one pass: the labels by one set of centers, if labels are kept, and their cost with another."""
        labels = np.empty(self.n_rows * self.keep_labels, np.int32)
        filler = _Filler(labels)

        def drain(so_far: tuple[Cost, list[Labels]]) -> None:
            filler.drain(so_far[1])
            if progress:
                progress(int(so_far[0].sizes.sum()), self.n_rows)

        check_centers(centers, self.n_columns)
        codebook = Codebook(assigned_to)
        task = partial(_cost, codebook, codebook if centers is assigned_to else Codebook(centers), self.keep_labels)
        return labels, self.fold(task, _merge_costs, drain)[0]

    def cost_at(self, centers: Floats) -> float:
        return self.fold(operator.methodcaller("cost_at", Codebook(centers)), operator.add)

    def distance_table(self, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        table = np.empty((self.n_rows, len(centers)), dtype)
        return self._by_row(operator.methodcaller("distance_table", centers, dtype, squared), table)

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        tasks = {
            block: partial(_listed, operator.methodcaller("distances_to_own", centers, own))
            for block, own in enumerate(np.split(labels, self.firsts[1:-1]))
        }
        return np.concatenate(self.fold(tasks, operator.add))

    def spaced(self, count: int) -> WeightedRows:
        return self.take(np.arange(0, self.n_rows, -(-self.n_rows // count)))

    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> WeightedRows:
        """The sample that the same rows would give in memory. One pass chooses it, and another fetches it."""
        top_rows = self.top_rows(partial(_priorities, centers, importance, copy.deepcopy(rng), count + 1))
        skipped(rng, self.n_rows)
        return top_rows.sample(self.take, lambda taken: DenseRows.of(taken).odds(centers, importance))

    def take(self, rows: NDArray[Any]) -> WeightedRows:
        """The rows of these numbers, which must rise. Only their blocks are loaded."""
        shares = np.split(rows, np.searchsorted(rows, self.firsts[1:-1]))
        tasks = {
            block: partial(_listed, operator.methodcaller("take", share - self.firsts[block]))
            for block, share in enumerate(shares)
            if len(share)
        }
        parts = self.fold(tasks, operator.add) if tasks else [WeightedRows(np.empty((0, self.n_columns)), np.empty(0))]
        return WeightedRows(
            np.concatenate([part.values for part in parts]), np.concatenate([part.weights for part in parts])
        )

    def top_rows(self, task: Callable[[int, DenseRows], TopRows]) -> TopRows:
        """The best of every block's top rows. The task is given the number of the block's first row."""
        return self.fold(dict(enumerate(partial(task, int(first)) for first in self.firsts[:-1])), TopRows.merged)

    def fold(
        self,
        tasks: Task | Mapping[int, Task],
        merge: Callable[[Any, Any], Any],
        drain: Callable[[Any], None] = lambda so_far: None,
    ) -> Any:
        """One pass: the merged results of a task on each block that has rows, or of the tasks of some blocks.

        A task gets the block as `DenseRows`. `drain` sees the result as it grows, and may take things out of it.
        """
        chosen = tasks if isinstance(tasks, Mapping) else dict.fromkeys(range(len(self._blocks)), tasks)
        whole, merging = Outcome(()), partial(merge_outcomes, merge)

        def receive(outcome: Outcome) -> None:
            nonlocal whole
            whole = merging(whole, outcome)
            if whole.fault:
                raise whole.fault
            self._check_lengths(numbers[len(whole.lengths) - len(outcome.lengths) : len(whole.lengths)], outcome)
            if whole.result is not None:
                drain(whole.result)

        numbers = list(chosen)
        self._blocks.map(
            {block: partial(outcome_of, chosen[block], self._scaling) for block in chosen}, merging, receive
        )
        if whole.result is None:
            raise InputError("The data must be a table of at least one row, but all of its blocks are empty.")
        self._lengths = self._lengths or whole.lengths
        return whole.result

    def _check_lengths(self, blocks: list[int], outcome: Outcome) -> None:
        for block, length in zip(blocks, outcome.lengths, strict=True):
            if self._lengths and length != self._lengths[block]:
                raise InputError(
                    f"Block {block} (counting from 0) has {length:,} rows where {self._lengths[block]:,} were expected."
                    " The data must stay the same while it is in use."
                )

    def _by_row(self, task: Task, table: NDArray[Any]) -> NDArray[Any]:
        self.fold(partial(_listed, task), operator.add, _Filler(table).drain)
        return table

    def _surveyed(self) -> Survey:
        self._survey = self._survey or self.fold(_survey, _merge_surveys)
        if not self._survey.mass:
            raise InputError(NO_WEIGHT)
        return self._survey

    def _read_as(self, scaling: BlockScaling) -> "BlockRows":
        rows = copy.copy(self)
        rows._scaling, rows._survey = scaling, None
        return rows


class _Filler:
    """Fills an array from its start with pieces as they come, so that no row's result is held twice."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._rest = array

    def drain(self, pieces: list[NDArray[Any]]) -> None:
        for piece in pieces:
            self._rest[: len(piece)] = piece
            self._rest = self._rest[len(piece) :]
        pieces.clear()


class BlockPartition:
    """An assignment is remembered by its centers alone, and made again where it is needed."""

    def __init__(self, rows: BlockRows) -> None:
        self._rows, self._assigned_to = rows, np.empty((0, 0))
        self._sums: Sums | None = None
        self._labels: Labels | None = None

    def assign(self, centers: Floats) -> Tally:
        """The same labels give the same sums, bit for bit. So `changed` is 0 just where the centers would repeat."""
        sums = self._rows.fold(partial(block_sums, Codebook(centers)), merge_sums)
        changed = self._rows.n_rows if self._sums is None else fewest_moves(self._sums, sums)
        self._assigned_to, self._sums, self._labels = centers, sums, None
        return tally_of(sums, pad_columns(centers), self._rows.n_columns, changed, self._rows.threads)

    def labels(self) -> Labels:
        if self._labels is None:
            self.cost(self._assigned_to)
        assert self._labels is not None
        return self._labels

    def cost(self, centers: Floats) -> Cost:
        """The labels come from the same pass."""
        self._labels, cost = self._rows.assigned(self._assigned_to, centers)
        return cost

    def farthest(self, centers: Floats, count: int) -> WeightedRows:
        top_rows = self._rows.top_rows(partial(_farthest, Codebook(self._assigned_to), centers, count))
        taken, order = self._rows.take(top_rows.rows), np.argsort(-top_rows.keys, kind="stable")
        labels = DenseRows.of(taken).nearest(self._assigned_to) if len(order) else np.empty(0, np.int32)
        return WeightedRows(taken.values[order], taken.weights[order], labels[order])
