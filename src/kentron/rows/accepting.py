"""From what a caller passes to rows of the right kind."""

import sys
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kentron.arrays import Floats
from kentron.engine.thread_limits import available_threads
from kentron.errors import InputError
from kentron.rows.checks import NO_WEIGHT, check_shape, checked_weights, is_dask, is_mapped, is_sparse, readable
from kentron.rows.compatibility import Trait, Traits, combines, refuse_conflicts
from kentron.rows.objectives.blanks import BLANKS
from kentron.rows.objectives.cosine import COSINE
from kentron.rows.objectives.plain import PLAIN, Objective
from kentron.rows.protocol import Rows
from kentron.rows.storage.block_rows import BlockRows
from kentron.rows.storage.blocks import LocalBlocks, slices_of
from kentron.rows.storage.dense import DenseRows

METRICS = {"euclidean": PLAIN, "cosine": COSINE}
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
    objective, limited = objective_of(metric), size_min is not None or size_max is not None
    objective, asked = BLANKS if missing == "ignore" else objective, traits_of(metric, missing, limited, device)
    rows = objective.over(objective.prepared(_stored(values, weights, asked, threads or available_threads())))
    if not limited:
        return rows
    from kentron.rows.objectives.sizes import LimitedRows

    return LimitedRows(rows, size_min, size_max)


def objective_of(metric: str) -> Objective:
    if metric not in METRICS:
        raise InputError(f"The metric must be {' or '.join(METRICS)}, not {metric!r}.")
    return METRICS[metric]


@cache
def traits_of(metric: str, missing: str, limited: bool, device: str | None) -> Traits:
    asked = {Trait.BLANKS: missing == "ignore", Trait.SIZES: limited, Trait.CUDA: device == "cuda"}
    return METRICS.get(metric, PLAIN).traits.union(filter(asked.get, asked))


def _stored(values: Any, weights: ArrayLike | None, asked: Traits, threads: int) -> Rows:
    kind = None if type(values) is np.ndarray else _kind_of(values, asked)  # A small predict would notice the wait.
    refuse_conflicts(asked | {kind} if kind else asked)
    if Trait.CUDA in asked:
        check_gpu()
        from kentron.rows.storage.gpu import GpuRows
        from kentron.rows.storage.gpu_memory import GpuMemory

        memory = GpuMemory(values, threads)
        return GpuRows(memory, _weights_for((memory.n_rows, memory.n_columns), weights), threads)
    if kind is None:
        array = readable(values)
        return DenseRows(array, _weights_for(array.shape, weights), blanks=Trait.BLANKS in asked, threads=threads)
    if kind is Trait.SPARSE:
        from kentron.rows.storage.sparse import SparseRows, compressed

        checked = _weights_for(values.shape, weights)
        return SparseRows(compressed(values), checked, threads)
    if kind is Trait.DASK:
        from kentron.rows.storage.dask_tables import dask_rows

        return dask_rows(values, weights, threads)
    check_shape(values.shape)
    loaders, lengths = slices_of(values, weights)
    return BlockRows(LocalBlocks(loaders, threads), lengths, values.shape[1], threads=threads)


def _kind_of(values: Any, asked: Traits) -> Trait | None:
    """None for dense rows in memory."""
    if is_mapped(values) and (values.nbytes >= _MAP_THAT_FITS_MEMORY or combines(Trait.BLOCKS, asked)):
        return Trait.BLOCKS
    return Trait.SPARSE if is_sparse(values) else Trait.DASK if is_dask(values) else None


def check_gpu() -> None:
    """Refuse the device cuda where the extra or the GPU is missing."""
    if not all(sys.modules.get(name) or find_spec(name) for name in ("torch", "triton")):
        raise InputError(
            "The device cuda needs PyTorch and Triton, on Linux. In the folder of Kentron's source, run:"
            ' python -m pip install ".[gpu]"'
        )
    from kentron.engine.gpu.device import usable_gpu

    usable_gpu()


def _weights_for(shape: tuple[int, ...], weights: ArrayLike | None) -> Floats | None:
    """The checked weights of a table that has a usable shape."""
    check_shape(shape)
    checked = None if weights is None else checked_weights(weights, shape[0])
    if checked is not None and not checked.any():
        raise InputError(NO_WEIGHT)
    return checked
