"""The GPU itself: finding it, running kernels on it, and moving arrays to and from it."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np
import torch
import triton
from numpy.typing import NDArray
from torch import Tensor

from kentron.errors import InputError

_OLDEST_CAPABILITY = (8, 0)  # Triton compiles for no older one.
_Launch = tuple[Callable[[], None], Any]  # With the arguments, which must stay alive.
_launches: ContextVar[list[_Launch] | None] = ContextVar("launches", default=None)


def usable_gpu(index: int | None = None) -> torch.device:
    """The GPU of that number, or the current one. Under TRITON_INTERPRET=1 the CPU stands in, for the tests."""
    if triton.knobs.runtime.interpret:
        return torch.device("cpu")
    if torch.version.cuda is None or not torch.cuda.is_available():
        cause = "this build of PyTorch has no CUDA" if torch.version.cuda is None else "PyTorch finds none"
        raise InputError(f"The device cuda needs an NVIDIA GPU, but {cause}. Use the device cpu.")
    gpu = torch.device("cuda", torch.cuda.current_device() if index is None else index)
    if torch.cuda.get_device_capability(gpu) < _OLDEST_CAPABILITY:
        raise InputError(
            f"The device cuda needs a GPU of the Ampere generation or later, but this is a"
            f" {torch.cuda.get_device_name(gpu)}. Use the device cpu."
        )
    return gpu


def free_bytes(gpu: torch.device) -> int:
    """What PyTorch could still allocate, within any limit that the process has set itself."""
    if gpu.type != "cuda":
        return 2**62
    (free, total), used = torch.cuda.mem_get_info(gpu), torch.cuda.memory_stats_as_nested_dict(gpu)
    allowed = int(total * torch.cuda.get_per_process_memory_fraction(gpu))
    return min(free + used["reserved_bytes"]["all"]["current"], allowed) - used["allocated_bytes"]["all"]["current"]


def launch(kernel: Any, gpu: torch.device, programs: int | tuple[int, int], *arguments: Any, **options: Any) -> None:
    """Products and sums stay apart, as on the CPU, unless the options allow them to be fused."""
    grid = (*programs, 1) if isinstance(programs, tuple) else (programs, 1, 1)
    with _using(gpu):
        compiled = kernel[grid](*arguments, **{"enable_fp_fusion": False, **options})
    if (launches := _launches.get()) is None:
        return
    if compiled is None:  # The interpreter compiles nothing.
        launches.append((partial(kernel[grid], *arguments), arguments))
    else:
        stream = torch.cuda.current_stream(gpu).cuda_stream
        launches.append((partial(compiled[grid], *map(_by_address, arguments), stream=stream), arguments))


def _by_address(argument: Any) -> Any:
    """Triton would ask the driver about each tensor at each launch."""
    if isinstance(argument, tuple):
        return tuple(map(_by_address, argument))
    return argument.data_ptr() if isinstance(argument, Tensor) else argument


class Repeated:
    """Work that is all launches, on arrays that stay the same. The first call notes them, and the others repeat them.

    Triton takes longer to pick the kernel for its arguments than a short pass takes on the GPU.
    """

    def __init__(self, gpu: torch.device) -> None:
        self._gpu = gpu
        self._noted: list[_Launch] = []

    def run(self, work: Callable[[], None]) -> None:
        if self._noted:
            with _using(self._gpu):
                for again, _ in self._noted:
                    again()
            return
        token = _launches.set(self._noted)
        try:
            work()
        finally:
            _launches.reset(token)


def _using(gpu: torch.device) -> torch.cuda.device:
    return torch.cuda.device(-1 if gpu.index is None else gpu.index)


def host_buffer(shape: tuple[int, ...], dtype: torch.dtype, gpu: torch.device) -> Tensor:
    """Memory that the GPU can copy to and from while the CPU goes on."""
    return torch.empty(shape, dtype=dtype, device="cpu", pin_memory=gpu.type == "cuda")


def to_gpu(array: NDArray[Any], gpu: torch.device) -> Tensor:
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(gpu, copy=True)


def to_host(tensor: Tensor, meanwhile: Callable[[], None] | None = None) -> NDArray[Any]:
    """A NumPy array in locked memory, which is the fastest way back. Copy what is to be kept for long.

    It does not wait for the work that `meanwhile` gives the GPU.
    """
    host = host_buffer(tensor.shape, tensor.dtype, tensor.device).copy_(tensor, non_blocking=meanwhile is not None)
    if meanwhile:
        arrival = torch.cuda.current_stream(tensor.device).record_event() if tensor.is_cuda else None
        meanwhile()
        if arrival:
            arrival.synchronize()
    return host.numpy()
