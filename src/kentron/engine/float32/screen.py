"""The float32 screen, which scores tiles of rows that lie across the lanes."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import kernel
from kentron.engine.float32.bounds import BLOCK, Bounds, Due, list_due_rows, new_bounds, new_due, record
from kentron.engine.float32.centers import (
    FloatCenters,
    float_centers,
    pack,
    spare_far_drift,
    widen_radii,
    worth_neighborhoods,
)
from kentron.engine.float32.scores import Tile, check_row, new_tile, screen_by_differences, screen_tile
from kentron.engine.float32.tiles import AHEAD, load_tile
from kentron.engine.frame import Frame
from kentron.engine.source import Source
from kentron.engine.sums import Accumulator
from kentron.engine.threads import over_ranges
from kentron.engine.vectors.across import count_bits, first_bit
from kentron.engine.vectors.cpu import TILE

_PASSES_BETWEEN_RADII = 4


class FloatScratch(NamedTuple):
    due: Due
    addresses: Counts
    tile: Tile


class FloatScreen:
    reads_rows = True

    def __init__(
        self, source: Source, frame: Frame, centers: Floats, labels: Labels, one_pass: bool, threads: int
    ) -> None:
        self._source, self._frame, self._k, self._threads = source, frame, len(centers), threads
        self._bounds = new_bounds(labels, one_pass)
        self._packed, self._passes = float_centers(centers, source.n_columns), 0
        self.work_per_row = self.work(self._k, source)

    @staticmethod
    def work(k: int, source: Source) -> float:
        """The vector instructions that screening one row takes."""
        return k * (source.n_columns + 5) / 16 + source.n_columns * (1 + source.item_size / 4) + 12

    def aim(self, centers: Floats, last_work: float) -> None:
        source, before, packed = self._source, self._packed.exact, self._packed._replace(exact=centers)
        pack(packed, before, self._frame, source.n_columns)
        bounds_fail = self._passes >= 2 and last_work > 0.6 * self.work_per_row * source.n_rows
        if bounds_fail and not len(packed.radii) and worth_neighborhoods(source, self._k):
            packed = packed._replace(radii=np.zeros_like(packed.losses))
            self._bounds.slack.fill(0)
        if len(packed.radii):
            if self._passes % _PASSES_BETWEEN_RADII == 0 or not packed.radii.any():
                widen_radii(source, self._frame.scale, packed, self._bounds.labels, np.zeros((self._k, 2)))
            task = partial(spare_far_drift, self._frame, packed, source.n_columns)
            over_ranges(task, self._k, 2 * self._k * self.work_per_row, self._threads)
        self._packed, self._passes = packed, self._passes + 1

    def scratch(self) -> Any:
        tile = new_tile(self._k, self._source.n_columns)
        return FloatScratch(new_due(self._source), np.empty(TILE + AHEAD, np.int64), tile)

    def assign(self, scratch: Any, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        screened, moved = self._screen(scratch, accumulator, start, stop)
        return int(screened * self.work_per_row) + 4 * (stop - start), moved

    def _screen(self, scratch: Any, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        """Returns how many rows it screened, and how many moved."""
        return _assign(self._source, self._frame, self._packed, self._bounds, scratch, accumulator, start, stop)


@kernel
def _assign(
    source: Source,
    frame: Frame,
    packed: FloatCenters,
    bounds: Bounds,
    scratch: FloatScratch,
    accumulator: Accumulator,
    start: int,
    stop: int,
) -> tuple[int, int]:
    screened, moved, k, due, tile = 0, 0, len(packed.exact), scratch.due, scratch.tile
    # So many checks cost more than a second screen of their tile.
    many = 1 + 4 * k * (2 * source.n_columns + 5) // (350 + k * (source.n_columns + 6) // 8)
    for block in range(start, stop, BLOCK):
        count = list_due_rows(source, packed, bounds, due, block, min(block + BLOCK, stop))
        screened += count
        for first in range(0, count, TILE):
            load_tile(source, frame, due.rows, first, count, scratch.addresses, tile.values)
            filled = min(TILE, count - first)
            doubtful = screen_tile(packed, frame, tile, source.n_columns, filled)
            if count_bits(doubtful) >= many:
                doubtful = screen_by_differences(packed, frame, tile, source.n_columns, filled)
            while doubtful:
                lane = first_bit(doubtful)
                doubtful &= doubtful - 1
                check_row(source, frame, packed, tile, due.rows[first + lane], lane)
            moved += record(source, packed, bounds, due, tile, accumulator, first, filled)
    return screened, moved
