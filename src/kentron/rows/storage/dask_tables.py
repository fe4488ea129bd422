"""Dask arrays and DataFrames: as rows to fit, and as lazy results by row. Only a caller who has one imports this."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import DTypeLike, NDArray

from kentron.errors import InputError
from kentron.rows.checks import RowError, check_shape, one_for_each_row, plain_weights
from kentron.rows.protocol import Rows
from kentron.rows.storage.block_rows import BlockRows
from kentron.rows.storage.dask_blocks import DaskBlocks, client_behind


def table_of(values: Any) -> Any:
    """A Dask array whose blocks are whole rows."""
    if values.ndim == 2 and hasattr(values, "columns"):
        for name, dtype in values.dtypes.items():
            if dtype.kind not in "biuf":
                raise InputError(f"Column {name!r} is of type {dtype}, and not numbers. Drop it, or convert it.")
        values = values.astype(np.float32 if set(values.dtypes) == {np.dtype(np.float32)} else np.float64)
    array = _array_of(values)
    check_shape(array.shape)
    if math.isnan(array.shape[1]):
        raise InputError("The number of columns of the Dask array is unknown. Call X.compute_chunk_sizes() first.")
    if not isinstance(array._meta, np.ndarray) or np.ma.isMaskedArray(array._meta):
        raise InputError(f"The blocks of a Dask array must be plain NumPy arrays, not {type(array._meta).__name__}.")
    return array.rechunk({1: -1}) if array.numblocks[1] > 1 else array


def dask_rows(values: Any, weights: Any, threads: int) -> BlockRows:
    """Rows on the current client, or on Dask's local scheduler without one. A fit of them gathers no labels."""
    table = blocks = table_of(values)
    if weights is not None:
        table, weights = _aligned(table, weights)
        blocks = da.blockwise(
            _pair, "ij", table, "ij", weights, "i"[: weights.ndim], meta=table._meta, align_arrays=False
        )
    (blocks,) = dask.optimize(blocks)
    get = dask.base.get_scheduler(collections=[blocks])
    keys = [key for (key,) in blocks.__dask_keys__()]
    held = DaskBlocks(dict(blocks.__dask_graph__()), keys, get, keep=_has_room(client_behind(get), table.nbytes))
    return BlockRows(
        held, table.chunks[0] if _is_measured(table) else None, table.shape[1], keep_labels=False, threads=threads
    )


def lazily(
    ask: Callable[[Rows], Any], rows_of: Callable[[Any], Rows], table: Any, dtype: DTypeLike, width: int | None = None
) -> Any:
    """The Dask array of what `ask` gives for each row of `table_of`: one value, or `width` of them."""
    empty = np.empty((0,) if width is None else (0, width), dtype)
    numbers = da.arange(table.numblocks[0], chunks=1)
    task = partial(_on_block, ask, rows_of, empty, np.cumsum((0, *table.chunks[0])))
    axes, new_axes = ("i", None) if width is None else ("ik", {"k": width})
    return da.blockwise(
        task, axes, table, "ij", numbers, "i",
        new_axes=new_axes, adjust_chunks={"i": table.chunks[0]}, concatenate=True, align_arrays=False, meta=empty,
    )  # fmt: skip


def _on_block(
    ask: Callable[[Rows], Any], rows_of: Callable[[Any], Rows], empty: Any, firsts: Any, values: Any, number: Any
) -> NDArray[Any]:
    try:
        return ask(rows_of(values)) if len(values) else empty
    except RowError as fault:
        if np.isnan(first := firsts[number[0]]):
            raise InputError(f"In block {number[0]}, whose place in the whole is not known yet: {fault}") from None
        raise fault.counted_from(int(first)) from None


def _array_of(values: Any) -> Any:
    return values.to_dask_array() if hasattr(values, "to_dask_array") else values


def _is_measured(array: Any) -> bool:
    return not math.isnan(array.shape[0])


def _measured(array: Any) -> Any:
    return array if _is_measured(array) else array.copy().compute_chunk_sizes()


def _aligned(table: Any, weights: Any) -> tuple[Any, Any]:
    """The table and the weights, in blocks of the same lengths."""
    weights = _array_of(weights) if dask.is_dask_collection(weights) else plain_weights(weights)
    if not weights.ndim:
        return table, da.asarray(weights)
    table, weights = _measured(table), _measured(weights)
    one_for_each_row(weights, table.shape[0])
    if isinstance(weights, np.ndarray):
        return table, da.from_array(weights, chunks=table.chunks[:1])
    return table, weights.rechunk(table.chunks[:1])


def _pair(values: Any, weights: Any) -> tuple[Any, Any]:
    return values, weights


def _has_room(client: Any, size: float) -> bool:
    """Whether the workers should hold the blocks. Those of unknown size they do, and Dask spills what does not fit."""
    if client is None:
        return False
    limits = [worker["memory_limit"] or math.inf for worker in client.scheduler_info(n_workers=-1)["workers"].values()]
    return not (limits and size > sum(limits) / 2)
