"""Where the values of GPU rows lie: on the GPU, or on the host, from which each pass streams them in blocks."""

import sys
from collections.abc import Iterator
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from kentron.engine.gpu.coding import MOST_COLUMNS, coded_width
from kentron.engine.gpu.device import free_bytes, host_buffer, to_gpu, usable_gpu
from kentron.engine.gpu.survey import PART_ROWS
from kentron.engine.threads import over_ranges
from kentron.errors import InputError
from kentron.rows.checks import check_row_count, check_shape, is_on_gpu, is_tensor, readable, refuse_sparse_tensor
from kentron.rows.sampling import rows_at

_READABLE = (torch.float64, torch.float32, torch.float16, torch.bfloat16, torch.uint8)
# `python -m benchmarks.gpu` shows the effect of these.
_BLOCK_ROWS = 2**21  # Enough to fill a GPU, and few enough that their shortlists stay small.
_STREAMED_BYTES = 2**27
_BYTES_A_ROW = 64  # For labels, weights and costs.
_SHORTLIST_BYTES = 300
_SURE_TO_FIT = 2**28  # Bytes. Asking the driver what is free would take longer than a small fit.
_USABLE_SHARE = 0.75  # The rest is left for the centers and their sums.


class GpuMemory:
    """`keeps_codes` says whether there is room to keep the rows in float16 too, or each pass must code them anew."""

    def __init__(self, given: Any, threads: int) -> None:
        self._threads, self._library = threads, None
        self.values: Any
        self.gpu = usable_gpu()
        if is_on_gpu(given) or (is_tensor(given) and given.device.type == self.gpu.type):
            self.values, self._library = _as_tensor(given), torch if is_tensor(given) else sys.modules["cupy"]
            self.gpu = usable_gpu(self.values.device.index)
        else:
            self.values = readable(given)
        check_shape(tuple(self.values.shape))
        self.n_rows, self.n_columns = n_rows, n_columns = self.values.shape
        if n_columns > MOST_COLUMNS:
            raise InputError(f"The data has {n_columns:,} columns, and a GPU takes at most {MOST_COLUMNS:,}.")
        needed = n_rows * (2 * coded_width(n_columns) + _BYTES_A_ROW) + min(n_rows, _BLOCK_ROWS) * _SHORTLIST_BYTES
        needed += 0 if self._library else self.values.nbytes
        self.keeps_codes = needed < _SURE_TO_FIT or needed < _USABLE_SHARE * free_bytes(self.gpu)
        parts = max(1, _STREAMED_BYTES // (n_columns * self.values.itemsize * PART_ROWS.value))
        self.block_rows = min(parts * PART_ROWS.value, _BLOCK_ROWS)
        if self.keeps_codes:
            self.values = self.values if self._library else self._uploaded()
            self.block_rows = _BLOCK_ROWS

    @property
    def is_streamed(self) -> bool:
        return not is_tensor(self.values)

    @property
    def precision(self) -> int:
        """The most bits that a value has."""
        return {8: 53, 4: 24}.get(self.values.itemsize, 11)

    def blocks(self) -> Iterator[tuple[slice, Tensor]]:
        """Each block on the GPU. A streamed one travels while the GPU works on the one before."""
        slices = [slice(first, first + self.block_rows) for first in range(0, self.n_rows, self.block_rows)]
        if not self.is_streamed:
            yield from ((rows, self.values[rows]) for rows in slices)
            return
        if self.gpu.type != "cuda":
            yield from ((rows, self._staged(self.values[rows])) for rows in slices)
            return
        working, copying = torch.cuda.current_stream(self.gpu), torch.cuda.Stream(self.gpu)
        done: list[torch.cuda.Event] = []
        for rows in slices:
            if len(done) > 2:  # Or the host would run ahead, and fill the GPU with blocks.
                done.pop(0).synchronize()
            staged = self._staged(self.values[rows])
            with torch.cuda.stream(copying):
                block = staged.to(self.gpu, non_blocking=True)
            working.wait_stream(copying)
            block.record_stream(working)
            yield rows, block
            done.append(working.record_event())

    def take(self, rows: Tensor) -> Tensor:
        """Some rows in float64, on the GPU."""
        if self.is_streamed:
            return to_gpu(rows_at(self.values, rows.cpu().numpy()), self.gpu).double()
        return self.values[rows].double()

    def answer(self, result: Tensor) -> Any:
        """A result as the caller's own kind of array."""
        if self._library is None:
            return result.cpu().numpy()
        return result if self._library is torch else self._library.from_dlpack(result)

    @property
    def answers_on_gpu(self) -> bool:
        return self._library is not None

    def _staged(self, block: NDArray[Any]) -> Tensor:
        staged = host_buffer(block.shape, getattr(torch, block.dtype.name), self.gpu)
        cells = staged.numpy()

        def task(start: int, stop: int) -> None:
            cells[start:stop] = block[start:stop]

        over_ranges(task, len(block), block.nbytes / 2, self._threads)
        return staged

    def _uploaded(self) -> Tensor:
        whole = torch.empty(self.values.shape, dtype=getattr(torch, self.values.dtype.name), device=self.gpu)
        for rows, block in self.blocks():
            whole[rows] = block
        return whole


def _as_tensor(given: Any) -> Tensor:
    """The same memory, unless kernels cannot read its type or PyTorch its strides."""
    if not is_tensor(given):
        given = torch.from_dlpack(given.copy() if min(given.strides, default=0) < 0 else given)
    refuse_sparse_tensor(given)
    if given.is_complex():
        raise InputError(f"The data must be real numbers, but its type is {given.dtype}.")
    check_row_count(tuple(given.shape))
    values = given.detach()
    return values if values.dtype in _READABLE else values.to(torch.float32 if values.itemsize < 4 else torch.float64)
