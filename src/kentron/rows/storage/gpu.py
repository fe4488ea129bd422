"""Rows whose passes run on a GPU. Centers come and go as NumPy arrays, and what there is one of for each row stays."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from torch import Tensor

from kentron.arrays import Floats, Labels
from kentron.engine.exact import NO_LABEL, UNDERFLOWS
from kentron.engine.gpu import exact
from kentron.engine.gpu.coding import CodedRows, coded_rows, gpu_frame
from kentron.engine.gpu.device import Repeated, to_gpu, to_host
from kentron.engine.gpu.passes import GpuLabeller
from kentron.engine.gpu.source import GpuSource, source_of
from kentron.engine.gpu.sums import GpuSums, empty_sums, enter_moves, limb_units, new_outcome, take_means
from kentron.engine.gpu.survey import PART_ROWS, survey
from kentron.engine.measures import lengths_of, unit_for
from kentron.engine.once import once
from kentron.errors import InputError
from kentron.rows.checks import NO_NEAREST, check_centers, checked_labels, on_host, unusable_cell, without_direction
from kentron.rows.compatibility import Trait
from kentron.rows.protocol import Cost, Importance, Rows, Spread
from kentron.rows.sampling import TopRows, WeightedRows
from kentron.rows.storage.dense import DenseRows
from kentron.rows.storage.gpu_memory import GpuMemory
from kentron.rows.tally import SUM_OVERFLOWS, Tally

_FRAME_ROWS = 127
# A row's work is centers x (columns + 64). These limits are from `python -m benchmarks.gpu iterations`.
_ROW_WORTH_TRACKING = 60_000  # Below this, keeping a row's lead costs more than it saves.
_PASS_WORTH_TRACKING = 3e10  # Below this, the host cannot launch kernels as fast as the GPU runs them.
_SHORT_PASS = 2.5e11  # About a millisecond.
_TABLE_CELLS = 2**26  # A table for the host leaves the GPU in pieces of this size.


class GpuRows(Rows):
    """With `factors`, each row counts as multiplied by its own."""

    traits = frozenset({Trait.CUDA})

    def __init__(self, memory: GpuMemory, weights: Floats | None, threads: int, factors: Tensor | None = None) -> None:
        self.memory, self.gpu, self.threads = memory, memory.gpu, threads
        self.n_rows, self.n_columns = memory.n_rows, memory.n_columns
        self._host_weights, self._factors = weights, factors
        self.weights = None if weights is None else to_gpu(weights, self.gpu)
        self._codes: dict[int, CodedRows] = {}

    def sources(self) -> Iterator[tuple[slice, GpuSource]]:
        for rows, block in self.memory.blocks():
            yield rows, source_of(block, None if self._factors is None else self._factors[rows])

    def coded_sources(self) -> Iterator[tuple[slice, GpuSource, CodedRows]]:
        for rows, source in self.sources():
            coded = self._codes.get(rows.start) or coded_rows(source, self.frame)
            if self.memory.keeps_codes:
                self._codes[rows.start] = coded
            yield rows, source, coded

    @once
    def frame(self) -> Tensor:
        return to_gpu(gpu_frame(self.spaced(_FRAME_ROWS).values), self.gpu)

    @once
    def _survey(self) -> tuple[Spread, float, float]:
        """With the largest magnitude, and the smallest but zero."""
        # Cancellation is slight where the pivot is a typical row, or the heaviest one.
        weights = self._host_weights
        pivot = self.frame[:-1] if weights is None else self.take_on_gpu(np.array([weights.argmax()]))[0]
        parts, length = pivot.new_empty((-(-self.n_rows // PART_ROWS.value), 4, self.n_columns)), PART_ROWS.value
        for rows, source in self.sources():
            survey(source, self.weights_of(rows), pivot, parts[rows.start // length : rows.stop // length])
        totals = to_host(torch.cat([pivot[np.newaxis], parts[:, :2].sum(dim=0), parts[:, 2:].amax(dim=0)]))
        mass = np.full(self.n_columns, self.n_rows if weights is None else weights.sum())
        spread = Spread.from_moments(totals[0], np.vstack([mass, totals[1:3]]))
        if not math.isfinite(spread.total_ss):
            self._refuse_unusable_values()
        return spread, float(totals[3].max()), -float(totals[4].max())

    @property
    def spread(self) -> Spread:
        return self._survey[0]

    @once
    def limb_units(self) -> Floats:
        _, largest, smallest = self._survey
        precision, weights = self.memory.precision if self._factors is None else 53, self._host_weights
        if weights is not None:  # The weights themselves are added up too, as a column of ones.
            largest = max(largest, 1) * float(weights.max())
            smallest = min(smallest, 1) * float(weights.min(where=weights > 0, initial=np.inf))
            precision += 53
        if largest == math.inf:
            raise InputError(SUM_OVERFLOWS)
        return limb_units(largest, smallest, precision, self.n_rows)

    def weights_of(self, rows: Any) -> Tensor | None:
        return None if self.weights is None else self.weights[rows]

    def weighted(self, costs: Tensor) -> Tensor:
        """A row of no weight costs nothing, however far out it lies."""
        return costs if self.weights is None else torch.where(self.weights > 0, costs * self.weights, 0)

    def directions(self) -> "GpuRows":
        """The same rows at unit length, without a copy."""
        origin = torch.zeros((1, self.n_columns), dtype=torch.float64, device=self.gpu)
        squares = self.costs_on_gpu(origin, origin.new_zeros(self.n_rows, dtype=torch.int32))
        lengths, extreme = squares.sqrt(), torch.nonzero(~((squares > UNDERFLOWS) & (squares < math.inf)))[:, 0]
        if len(extreme):
            self._refuse_unusable_values()
        for rows in extreme.split(PART_ROWS.value) if len(extreme) else ():
            values = self.take(rows).values
            measured = lengths_of(values, np.zeros(len(values)))
            if not (usable := (measured > 2.0**-1022) & (measured < np.inf)).all():
                raise without_direction(int(rows[usable.argmin()]), zeros=not values[usable.argmin()].any())
            lengths[rows] = to_gpu(measured, self.gpu)
        return GpuRows(self.memory, self._host_weights, self.threads, 1 / lengths)

    def in_range(self) -> tuple["GpuRows", float]:
        if (factor := self.spread.factor_into_range(lambda: self._survey[1])) == 1:
            return self, 1.0
        factors = self.frame.new_full((self.n_rows,), factor)
        return GpuRows(self.memory, self._host_weights, self.threads, factors), factor

    def partition(self, k: int, threads: int) -> "GpuPartition":
        return GpuPartition(self, k)

    def labeller(self, k: int, tracks: bool = False) -> GpuLabeller:
        return GpuLabeller(min(self.n_rows, self.memory.block_rows), self.n_columns, k, self.frame, tracks)

    def nearest_on_gpu(self, centers: Tensor) -> Tensor:
        labeller, labels = self.labeller(len(centers)), centers.new_empty(self.n_rows, dtype=torch.int32)
        labeller.aim(centers)
        for rows, source, coded in self.coded_sources():
            labeller.label(source, coded, labels[rows])
        if labels.min() == NO_LABEL:
            self._refuse_unusable_values()
            raise InputError(NO_NEAREST)
        return labels

    def costs_on_gpu(self, centers: Tensor, labels: Tensor) -> Tensor:
        costs = centers.new_empty(self.n_rows)
        for rows, source in self.sources():
            exact.row_costs(source, centers, labels[rows], costs[rows])
        return costs

    def take_on_gpu(self, rows: Tensor | NDArray[Any]) -> Tensor:
        places = torch.as_tensor(rows, device=self.gpu)
        values = self.memory.take(places).contiguous()
        return values if self._factors is None else values * self._factors[places, np.newaxis]

    def centers_on_gpu(self, centers: Floats) -> Tensor:
        check_centers(centers, self.n_columns)
        return to_gpu(np.asarray(centers, np.float64), self.gpu)

    def nearest(self, centers: Floats) -> Labels:
        return self.memory.answer(self.nearest_on_gpu(self.centers_on_gpu(centers)))

    def cost_at(self, centers: Floats) -> float:
        placed = self.centers_on_gpu(centers)
        return float(self.weighted(self.costs_on_gpu(placed, self.nearest_on_gpu(placed))).sum())

    def distances_to_own(self, centers: Floats, labels: Labels) -> Floats:
        own = to_gpu(checked_labels(on_host(labels), self.n_rows, len(centers)), self.gpu)
        return self.memory.answer(self.costs_on_gpu(self.centers_on_gpu(centers), own))

    def distance_table(self, centers: Floats, dtype: DTypeLike, squared: bool) -> NDArray[Any]:
        placed, unit, k = self.centers_on_gpu(centers), unit_for(centers), len(centers)
        kind, step = getattr(torch, np.dtype(dtype).name), max(1, _TABLE_CELLS // k)
        table = torch.empty((self.n_rows, k), dtype=kind, device=self.gpu if self.memory.answers_on_gpu else "cpu")
        finite = torch.ones((), dtype=torch.bool, device=self.gpu)
        for rows, source in self.sources():
            for first in range(0, len(source.cells), step):
                part = source.part(slice(first, first + step))
                piece = placed.new_empty((len(part.cells), k), dtype=kind)
                exact.fill_table(part, placed, unit, squared, piece)
                finite &= piece[:, 0].isfinite().all()
                table[rows][first : first + step] = piece
        if not finite:
            self._refuse_unusable_values()
        return self.memory.answer(table)

    def take(self, rows: Tensor | NDArray[Any]) -> WeightedRows:
        values = self.take_on_gpu(rows).cpu().numpy()
        return WeightedRows(
            values, np.ones(len(values)) if self._host_weights is None else self._host_weights[on_host(rows)]
        )

    def spaced(self, count: int) -> WeightedRows:
        return self.take(torch.arange(0, self.n_rows, -(-self.n_rows // count), device=self.gpu))

    def sample(self, count: int, centers: Floats, importance: Importance, rng: np.random.Generator) -> WeightedRows:
        """The sample that the same rows would give on the CPU."""
        placed = self.centers_on_gpu(centers)
        labels = self.nearest_on_gpu(placed)
        odds = importance(to_host(labels), to_host(self.costs_on_gpu(placed, labels)))
        odds = odds if self._host_weights is None else odds * self._host_weights
        top_rows = TopRows.none(count + 1).joined_by(odds / (1 - rng.random(self.n_rows)), 0)
        return top_rows.sample(self.take, lambda taken: DenseRows.of(taken, self.threads).odds(centers, importance))

    def _refuse_unusable_values(self) -> None:
        for rows, block in self.memory.blocks():
            for first in range(0, len(block), step := max(1, _TABLE_CELLS // self.n_columns)):
                if (unusable := ~block[first : first + step].isfinite()).any():
                    row, column = divmod(int(unusable.reshape(-1).byte().argmax()), self.n_columns)
                    value = float(block[first + row, column])
                    raise unusable_cell(rows.start + first + row, column, value, may_ignore=False)


class GpuPartition:
    def __init__(self, rows: GpuRows, k: int) -> None:
        work = rows.n_rows * k * (rows.n_columns + 64)
        tracks = rows.memory.keeps_codes and work > max(_PASS_WORTH_TRACKING, _ROW_WORTH_TRACKING * rows.n_rows)
        self._rows, self._labeller, self._weighted = rows, rows.labeller(k, tracks), rows.weights is not None
        self._sums = empty_sums(k, rows.n_columns, self._weighted, rows.limb_units, rows.gpu)
        self._outcome, self._centers = new_outcome(k, rows.n_columns, rows.gpu)
        self._labels = torch.full((rows.n_rows,), NO_LABEL, dtype=torch.int32, device=rows.gpu)
        self._next_labels = torch.empty_like(self._labels)
        self._leads = torch.zeros_like(self._labels, dtype=torch.float32) if tracks else None
        self._blocks = list(rows.coded_sources()) if rows.memory.keeps_codes else []
        self._labelling, self._adding = Repeated(rows.gpu), Repeated(rows.gpu)
        self._is_short = bool(self._blocks) and work < _SHORT_PASS
        self._last_means: Floats | None = None
        self._is_ahead = False

    def assign(self, centers: Floats) -> Tally:
        """Where passes are short, the GPU labels the rows for the new means while the host looks at them."""
        follows = centers is self._last_means
        if not follows:  # Else they are on the GPU already.
            self._centers.copy_(self._rows.centers_on_gpu(centers))
        if not self._blocks:
            self._stream()
        else:
            if not (follows and self._is_ahead):
                self._label()
            self._adding.run(self._add_up)
        self._is_ahead = follows and self._is_short
        tally = _tally_of(self._sums, to_host(self._outcome, self._label if self._is_ahead else None), self._weighted)
        self._last_means = tally.means
        return tally

    def _label(self) -> None:
        def work() -> None:
            self._labeller.aim(self._centers)
            for rows, source, coded in self._blocks:
                leads = None if self._leads is None else self._leads[rows]
                self._labeller.label(source, coded, self._next_labels[rows], leads)

        self._labelling.run(work)

    def _add_up(self) -> None:
        for rows, source, _ in self._blocks:
            self._enter(rows, source)
        take_means(self._sums, self._outcome, self._rows.n_columns, self._weighted)

    def _stream(self) -> None:
        self._labeller.aim(self._centers)
        for rows, source, coded in self._rows.coded_sources():
            self._labeller.label(source, coded, self._next_labels[rows])
            self._enter(rows, source)
        self._add_up()

    def _enter(self, rows: slice, source: GpuSource) -> None:
        enter_moves(self._sums, source, self._rows.weights_of(rows), self._labels[rows], self._next_labels[rows])

    def labels(self) -> Labels:
        return self._rows.memory.answer(self._labels)

    def cost(self, centers: Floats) -> Cost:
        """Sorting by cluster fixes the order in which the costs add up."""
        costs = self._rows.weighted(self._costs(centers))
        labels, order = self._labels.sort(stable=True)
        ends = torch.searchsorted(labels, torch.arange(len(centers) + 1, dtype=torch.int32, device=labels.device))
        within_ss = torch.segment_reduce(costs[order], "sum", offsets=ends, unsafe=True)
        return Cost(np.diff(to_host(ends)), within_ss.cpu().numpy())

    def farthest(self, centers: Floats, count: int) -> WeightedRows:
        costs, weights = self._costs(centers), self._rows.weights
        keys, order = (costs if weights is None else torch.where(weights > 0, costs, 0)).sort(
            descending=True, stable=True
        )
        chosen = order[:count][keys[:count] > 0]
        taken = self._rows.take(chosen)
        return WeightedRows(taken.values, taken.weights, self._labels[chosen].cpu().numpy())

    def _costs(self, centers: Floats) -> Tensor:
        return self._rows.costs_on_gpu(self._rows.centers_on_gpu(centers), self._labels)


def _tally_of(sums: GpuSums, arrived: Floats, weighted: bool) -> Tally:
    """From what `take_means` wrote."""
    k = sums.counts.shape[1]
    means, (counts, weights, shifts) = arrived[: -3 * k - 1].reshape(k, -1), arrived[-3 * k - 1 : -1].reshape(3, k)
    left = _SumsOnGpu(sums, weighted, means, weights)
    return Tally(means, counts.astype(np.int64), float(shifts.sum()), int(arrived[-1]), left)


@dataclass(frozen=True)
class _SumsOnGpu:
    sums: GpuSums
    weighted: bool
    means: Floats
    weights: Floats  # By cluster.

    def masses(self, tally: Tally) -> Floats:
        return self.weights[:, np.newaxis].copy()

    def lengths(self, tally: Tally) -> Floats:
        return (self.weights * np.linalg.norm(self.means, axis=1))[:, np.newaxis]

    def with_rows_moved(self, rows: WeightedRows, targets: Labels, centers: Floats) -> Tally:
        assert rows.labels is not None
        sums, gpu = GpuSums(*map(torch.clone, self.sums)), self.sums.limbs.device
        values, weights, homes, aims = (to_gpu(each, gpu) for each in (rows.values, rows.weights, rows.labels, targets))
        enter_moves(sums, source_of(values), weights if self.weighted else None, homes, aims)
        outcome, placed = new_outcome(len(centers), centers.shape[1], gpu)
        placed.copy_(to_gpu(centers, gpu))
        take_means(sums, outcome, centers.shape[1], self.weighted)
        return _tally_of(sums, to_host(outcome), self.weighted)
