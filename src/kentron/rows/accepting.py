"""From what a caller passes to rows of the right kind."""

import sys
from importlib.util import find_spec
from typing import Any

from numpy.typing import ArrayLike

from kentron.arrays import Floats
from kentron.engine.threads import available_threads
from kentron.errors import InputError
from kentron.rows.checks import NO_WEIGHT, check_shape, checked_weights, readable
from kentron.rows.objectives.cosine import CosineRows
from kentron.rows.protocol import Rows
from kentron.rows.storage.block_rows import BlockRows
from kentron.rows.storage.blocks import LocalBlocks, is_mapped, slices_of
from kentron.rows.storage.dense import DenseRows

# joblib maps any array over a megabyte for its workers, and a grid search must not lose options by that.
_MAP_THAT_FITS_MEMORY = 2**30


def as_rows(
    values: Any,
    weights: ArrayLike | None = None,
    *,
    missing: str = "error",
    metric: str = "euclidean",
    threads: int | None = None,
    size_min: Any = None,
    size_max: Any = None,
    device: str = "cpu",
) -> Rows:
    """Rows over `values`, which are never written to, and copied only where kernels cannot read their type.

    A memory map or a Dask collection is read a block at a time.
    NaN and infinity are refused by the first pass that meets them.
    """
    if metric not in ("euclidean", "cosine"):
        raise InputError(f"The metric must be euclidean or cosine, not {metric!r}.")
    blanks, limited = missing == "ignore", size_min is not None or size_max is not None
    if metric == "cosine" and blanks:
        raise InputError(
            "Cosine distance does not combine with blanks (missing='ignore'). Fill them in or drop their rows."
        )
    threads = threads or available_threads()
    plain: Any
    if device == "cuda":
        _refuse_on_gpu(values, blanks, limited)
        check_gpu()
        from kentron.rows.gpu.rows import GpuRows
        from kentron.rows.gpu.storage import Storage

        storage = Storage(values, threads)
        plain = GpuRows(storage, _weights_for((storage.n_rows, storage.n_columns), weights), threads)
    elif is_sparse(values):
        from kentron.rows.storage.sparse import sparse_rows

        _refuse_options("sparse input", "Pass X.toarray()", blanks, limited)
        plain = sparse_rows(values, _weights_for(values.shape, weights), threads)
    elif is_dask(values):
        from kentron.rows.storage.dask_tables import dask_rows

        _refuse_options("Dask input", "Pass X.compute()", blanks, limited)
        plain = dask_rows(values, weights, threads)
    elif is_mapped(values) and not ((blanks or limited) and values.nbytes < _MAP_THAT_FITS_MEMORY):
        _refuse_options("a large memory-mapped array", "Pass numpy.asarray(X) if there is room", blanks, limited)
        check_shape(values.shape)
        loaders, lengths = slices_of(values, weights)
        plain = BlockRows(LocalBlocks(loaders, threads), lengths, values.shape[1], threads=threads)
    else:
        array = readable(values)
        plain = DenseRows(array, _weights_for(array.shape, weights), blanks=blanks, threads=threads)
    rows = CosineRows(plain.directions()) if metric == "cosine" else plain
    if not limited:
        return rows
    from kentron.rows.objectives.sizes import LimitedRows

    return LimitedRows(rows, size_min, size_max)


def is_sparse(values: Any) -> bool:
    """SciPy is slow to import, and whoever has a sparse matrix has imported it."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


def is_dask(values: Any) -> bool:
    return type(values).__module__.startswith("dask.")


def check_gpu() -> None:
    """Refuse the device cuda where the extra or the GPU is missing."""
    if not all(sys.modules.get(name) or find_spec(name) for name in ("torch", "triton")):
        raise InputError(
            "The device cuda needs PyTorch and Triton, on Linux. In the folder of Kentron's source, run:"
            ' python -m pip install ".[gpu]"'
        )
    from kentron.engine.gpu.device import usable_gpu

    usable_gpu()


def _refuse_on_gpu(values: Any, blanks: bool, limited: bool) -> None:
    for subject, is_asked_for in (
        ("Blanks (missing='ignore') do", blanks),
        ("Size limits (size_min, size_max) do", limited),
        ("Sparse input does", is_sparse(values)),
        ("Dask input does", is_dask(values)),
    ):
        if is_asked_for:
            raise InputError(f"{subject} not combine with the device cuda. Use the device cpu.")


def _refuse_options(kind: str, remedy: str, blanks: bool, limited: bool) -> None:
    if blanks or limited:
        option = "Blanks (missing='ignore')" if blanks else "Size limits (size_min, size_max)"
        raise InputError(f"{option} do not combine with {kind}: they need dense rows in memory. {remedy}.")


def _weights_for(shape: tuple[int, ...], weights: ArrayLike | None) -> Floats | None:
    """The checked weights of a table that has a usable shape."""
    check_shape(shape)
    checked = None if weights is None else checked_weights(weights, shape[0])
    if checked is not None and not checked.any():
        raise InputError(NO_WEIGHT)
    return checked
