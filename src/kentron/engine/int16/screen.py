"""The int16 screen: the float32 screen's tiles and bounds, with float32 itself only where 16 bits tell too little."""

from typing import NamedTuple

from kentron.arrays import Counts, Floats, Labels
from kentron.engine.compiling import kernel
from kentron.engine.float32.centers import FloatCenters
from kentron.engine.float32.scores import Tile, check_row, screen_by_differences, screen_tile
from kentron.engine.float32.screen import BLOCK, Bounds, Due, FloatScreen, list_due_rows, record
from kentron.engine.float32.tiles import load_tile
from kentron.engine.frame import Frame
from kentron.engine.int16.scores import (
    HAS_PAIR_PRODUCT,
    MOST_CENTERS,
    MOST_COLUMNS,
    PAIR_WORK,
    ShortCenters,
    ShortTile,
    encode,
    new_short_tile,
    screen_in_shorts,
    short_centers,
)
from kentron.engine.source import Source
from kentron.engine.sums import Accumulator
from kentron.engine.vectors.across import count_bits, first_bit
from kentron.engine.vectors.cpu import TILE

# `python -m benchmarks.speed` shows the effect of these.
_CHECK_WORK = 400  # Of a row in doubt, beside scoring it again.
_SAVED = 0.35  # The share of the scoring that 16 bits save.
_LONGEST_PAUSE = 64  # Tiles that go straight to float32, after 16 bits have failed again and again.


class Scratch(NamedTuple):
    due: Due
    addresses: Counts
    tile: Tile
    shorts: ShortTile


def can_use_shorts(k: int, source: Source) -> bool:
    return HAS_PAIR_PRODUCT and not source.blanks and k <= MOST_CENTERS and source.n_columns <= MOST_COLUMNS


class ShortScreen(FloatScreen):
    def __init__(
        self, source: Source, frame: Frame, centers: Floats, labels: Labels, one_pass: bool, threads: int
    ) -> None:
        super().__init__(source, frame, centers, labels, one_pass, threads)
        self._coded = short_centers(self._k, source.n_columns)

    @staticmethod
    def work(k: int, source: Source) -> float:
        n_columns = source.n_columns
        saved = k * (n_columns + 1 - PAIR_WORK * ((n_columns + 1) // 2)) / 16
        return FloatScreen.work(k, source) - saved + n_columns / 4 + 8

    def aim(self, centers: Floats, last_work: float) -> None:
        super().aim(centers, last_work)
        encode(self._coded, centers, self._frame, self._packed.longest[0])

    def scratch(self) -> Scratch:
        due, addresses, tile = super().scratch()
        return Scratch(due, addresses, tile, new_short_tile(self._coded))

    def _screen(self, scratch: Scratch, accumulator: Accumulator, start: int, stop: int) -> tuple[int, int]:
        return _assign(
            self._source, self._frame, self._packed, self._coded, self._bounds, scratch, accumulator, start, stop
        )


@kernel
def _assign(
    source: Source,
    frame: Frame,
    packed: FloatCenters,
    coded: ShortCenters,
    bounds: Bounds,
    scratch: Scratch,
    accumulator: Accumulator,
    start: int,
    stop: int,
) -> tuple[int, int]:
    screened, moved, k, due, tile = 0, 0, len(packed.exact), scratch.due, scratch.tile
    # So many checks cost more than scoring their tile in float32.
    scoring = k * (source.n_columns + 5) // 16
    many = 1 + TILE * scoring // (_CHECK_WORK + 2 * scoring)
    pause, paused = 0, 0
    for block in range(start, stop, BLOCK):
        count = list_due_rows(source, packed, bounds, due, block, min(block + BLOCK, stop))
        screened += count
        for first in range(0, count, TILE):
            load_tile(source, frame, due.rows, first, count, scratch.addresses, tile.values)
            filled, doubtful, paused = min(TILE, count - first), -1, paused - 1
            if paused < 0:
                later = due.rows[first + TILE : min(first + 2 * TILE, count) if source.roomy_rows else 0]
                doubtful = screen_in_shorts(source, frame, coded, tile, scratch.shorts, filled, later)
                pause = paused = min(2 * pause + 1, _LONGEST_PAUSE) if count_bits(doubtful) > _SAVED * many else 0
            if count_bits(doubtful) >= min(many, filled):
                doubtful = screen_tile(packed, frame, tile, source.n_columns, filled)
                if count_bits(doubtful) >= 2 * many:
                    doubtful = screen_by_differences(packed, frame, tile, source.n_columns, filled)
            while doubtful:
                lane = first_bit(doubtful)
                doubtful &= doubtful - 1
                check_row(source, frame, packed, tile, due.rows[first + lane], lane)
            moved += record(source, packed, bounds, due, tile, accumulator, first, filled)
    return screened, moved
