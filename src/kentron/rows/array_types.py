"""Knowing each library's arrays at sight, without importing the library."""

import mmap
import sys
from typing import Any

import numpy as np

from kentron.errors import InputError


def _is_a(value: Any, module: str, name: str) -> bool:
    """Whoever has such an array has imported its module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_sparse(values: Any) -> bool:
    """SciPy is slow to import, and whoever has a sparse matrix has imported it."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


def is_dask(values: Any) -> bool:
    return type(values).__module__.startswith("dask.")


def is_mapped(values: Any) -> bool:
    """Whether this is a `numpy.memmap` over a file. A copy of one has the same class, and lies in memory."""
    if not isinstance(values, np.memmap):
        return False
    while isinstance(values, np.ndarray):
        values = values.base
    return isinstance(values, mmap.mmap)


def is_tensor(value: Any) -> bool:
    return _is_a(value, "torch", "Tensor")


def is_on_gpu(value: Any) -> bool:
    return value.is_cuda if is_tensor(value) else _is_a(value, "cupy", "ndarray")


def refuse_sparse_tensor(value: Any) -> None:
    if is_tensor(value) and value.layout != sys.modules["torch"].strided:
        raise InputError("A sparse tensor cannot be read. Pass X.to_dense(), or one of SciPy's sparse matrices.")


def on_host(value: Any) -> Any:
    """A tensor or a CuPy array as a NumPy array, and anything else as it is."""
    if not is_tensor(value):
        return value.get() if is_on_gpu(value) else value
    refuse_sparse_tensor(value)
    if value.is_floating_point() and value.dtype.itemsize < 4 and str(value.dtype) != "torch.float16":
        value = value.float()  # NumPy has no such type.
    return value.numpy(force=True)
