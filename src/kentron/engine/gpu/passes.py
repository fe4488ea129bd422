"""One pass over rows on the GPU: the screen, its second look, and the float64 check."""

from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from triton.tools.tensor_descriptor import TensorDescriptor

from kentron.engine.gpu import coding, exact, screen
from kentron.engine.gpu.coding import CodedRows
from kentron.engine.gpu.device import launch
from kentron.engine.gpu.leads import clear, list_due, measure_drifts, new_drifts
from kentron.engine.gpu.source import GpuSource
from kentron.engine.vectors.layout import padded


class Tiling(NamedTuple):
    """The screen's tile, and the threads and the stages of loading that go with it."""

    rows: int
    centers: int
    columns: int
    warps: int
    stages: int

    @property
    def slots(self) -> int:
        return max(16, self.centers // 8)


# The fastest tiles on an H100 in benchmarks/gpu.py. Other cards have less shared memory, and get smaller ones.
_LARGE_SHARED_MEMORY = 200_000  # Bytes.
_WIDE = Tiling(128, 256, coding.COLUMN_STEP, 8, 4)
_WIDE_FOR_FEW = Tiling(128, 64, coding.COLUMN_STEP, 4, 3)
_FEW_CENTERS, _MANY_CENTERS = 128, 2048
_SECOND_LOOK = (64, 128)  # Rows and centers.
_WORTH_LISTING = 0.8  # If a larger share of wide rows is due, fetching whole tiles of all is faster.
_SETTLED_ROWS = 16
_UNLISTED = (2, 64)  # Rows and centers.
_MOST_PROGRAMS = 4096  # For the lists, whose lengths only the GPU knows.


@cache
def shared_memory(gpu: torch.device) -> int:
    return torch.cuda.get_device_properties(gpu).shared_memory_per_block_optin if gpu.type == "cuda" else 0


def tiling_for(k: int, width: int, shared: int) -> Tiling:
    roomy = shared >= _LARGE_SHARED_MEMORY
    if width > coding.WIDEST_TILE:
        return _WIDE if roomy and k > _FEW_CENTERS else _WIDE_FOR_FEW
    if width == coding.WIDEST_TILE:
        return Tiling(256, 64, width, 8, 3) if roomy else Tiling(64, 64, width, 4, 2)
    return Tiling(64 if k <= 64 else 128, 128 if roomy and k > _MANY_CENTERS and width > 64 else 64, width, 4, 2)


class GpuLabeller:
    """Labels blocks of up to `most_rows` rows with the nearest of k centers. It never waits for the GPU.

    One that `tracks` the centers passes over rows whose leads last. Each block must then come once for each `aim`.
    """

    def __init__(self, most_rows: int, n_columns: int, k: int, frame: Tensor, tracks: bool = False) -> None:
        self._frame, self._gpu, self._width = frame, frame.device, coding.coded_width(n_columns)
        self._tiling = tiling = tiling_for(k, self._width, shared_memory(frame.device))
        self._places = padded(k, tiling.centers)
        self._coded = coding.room_for_centers(padded(self._places, _SECOND_LOOK[1]), n_columns, frame.device)
        self._drifts = new_drifts(k, n_columns, frame.device) if tracks else None
        slots, ceilings, doubtful, crowded, unlisted, due = frame.new_empty(
            (6, padded(most_rows, 4)), dtype=torch.int32
        )
        words = frame.new_empty((most_rows, tiling.slots), dtype=torch.int64)
        lists = doubtful, crowded, unlisted, due, frame.new_zeros(4, dtype=torch.int32)
        self._shortlists = screen.Shortlists(words, slots, ceilings.view(torch.float32), *lists)

    def aim(self, centers: Tensor) -> None:
        self._centers = centers
        coding.code_centers(centers, self._frame, self._coded)
        if self._drifts:
            measure_drifts(centers, self._frame, self._drifts)

    def label(self, source: GpuSource, rows: CodedRows, labels: Tensor, leads: Tensor | None = None) -> None:
        """A row that holds NaN or infinity gets NO_LABEL. Leads start at 0, and are kept along with the labels."""
        n_rows, k, tiling = len(labels), len(self._centers), self._tiling
        is_wide, most_listed = self._width > tiling.columns, n_rows
        if self._drifts and leads is not None:
            most_listed = int(_WORTH_LISTING * n_rows) if is_wide else n_rows
            list_due(self._drifts, labels, leads, self._shortlists.due, self._shortlists.lengths)
            self._screen(rows, labels, leads, most_listed, listed=True)
        if leads is None or is_wide:
            self._screen(rows, labels, leads, most_listed)
        if k > tiling.centers:
            self._look_again(rows, n_rows)
        self._settle(source, labels, _SETTLED_ROWS, 1)
        if k > tiling.slots * coding.RUN.value:
            self._settle(source, labels, *_UNLISTED)
        launch(clear, self._gpu, 1, self._shortlists.lengths)

    def _screen(
        self, rows: CodedRows, labels: Tensor, leads: Tensor | None = None, most_listed: int = 0, listed: bool = False
    ) -> None:
        tiling, tiles = self._tiling, [None, None]
        if self._width > tiling.columns:
            tiles = [
                TensorDescriptor.from_tensor(halves, [count, tiling.columns])
                for halves, count in ((rows.halves, tiling.rows), (self._coded.halves, tiling.centers))
            ]
        arrays = rows, self._coded, *tiles, labels, leads, self._shortlists, len(labels), most_listed, self._places
        constants = self._width, *tiling[:3], tiling.slots, self._places == tiling.centers, listed
        options: dict[str, Any] = {"num_warps": tiling.warps, "num_stages": tiling.stages, "enable_fp_fusion": True}
        launch(screen.screen, self._gpu, -(-len(labels) // tiling.rows), *arrays, *constants, **options)

    def _look_again(self, rows: CodedRows, n_rows: int) -> None:
        programs = min(-(-n_rows // _SECOND_LOOK[0]), _MOST_PROGRAMS)
        tile = *_SECOND_LOOK, min(self._width, coding.COLUMN_STEP), self._tiling.slots
        arrays = rows, self._coded, self._shortlists
        launch(screen.list_crowded, self._gpu, programs, *arrays, len(self._coded.halves), self._width, *tile)

    def _settle(self, source: GpuSource, labels: Tensor, rows: int, centers: int) -> None:
        programs = min(-(-len(labels) // rows), _MOST_PROGRAMS)
        arguments = source, self._centers, len(self._centers), self._shortlists, labels
        launch(exact.settle, self._gpu, programs, *arguments, rows, self._tiling.slots, centers)
