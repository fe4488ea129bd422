"""From what a caller passes to rows of the right kind."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kentron.arrays import Floats
from kentron.engine.source import READABLE
from kentron.engine.threads import available_threads
from kentron.errors import InputError
from kentron.rows.cosine import CosineRows
from kentron.rows.dense import DenseRows
from kentron.rows.protocol import Rows

_MOST_ROWS = 2**31 - 2**16  # Kernels count rows in 32 bits.


def as_rows(
    values: Any,
    weights: ArrayLike | None = None,
    *,
    missing: str = "error",
    metric: str = "euclidean",
    threads: int | None = None,
    size_min: Any = None,
    size_max: Any = None,
) -> Rows:
    """Rows over `values`, which are never written to, and copied only where kernels cannot read their type.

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
    if is_sparse(values):
        from kentron.rows.sparse import sparse_rows

        _refuse_options("sparse input", "Pass X.toarray()", blanks, limited)
        plain = sparse_rows(values, _weights_for(values.shape, weights), threads)
    else:
        array = _readable(np.asarray(values))
        plain = DenseRows(array, _weights_for(array.shape, weights), blanks=blanks, threads=threads)
    rows = CosineRows(plain.directions()) if metric == "cosine" else plain
    if not limited:
        return rows
    from kentron.rows.limited import LimitedRows

    return LimitedRows(rows, size_min, size_max)


def is_sparse(values: Any) -> bool:
    """SciPy is slow to import, and whoever has a sparse matrix has imported it."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


def _refuse_options(kind: str, remedy: str, blanks: bool, limited: bool) -> None:
    if blanks or limited:
        option = "Blanks (missing='ignore')" if blanks else "Size limits (size_min, size_max)"
        raise InputError(f"{option} do not combine with {kind}: they need dense rows in memory. {remedy}.")


def _weights_for(shape: tuple[int, ...], weights: ArrayLike | None) -> Floats | None:
    """The checked weights of a table that has a usable shape."""
    if len(shape) != 2 or 0 in shape:
        raise InputError(f"The data must be a table of at least one row and one column, but its shape is {shape}.")
    if shape[0] > _MOST_ROWS:
        raise InputError(f"The data has {shape[0]:,} rows, and one array may have at most {_MOST_ROWS:,}.")
    return None if weights is None else _checked_weights(weights, shape[0])


def _readable(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype in READABLE:
        return array
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    if array.dtype.kind not in "iufO":
        raise InputError(f"The data must be real numbers, but its type is {array.dtype}.")
    try:
        return array.astype(np.float32 if np.can_cast(array.dtype, np.float32) else np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The data must be real numbers: {error}.") from error


def _checked_weights(weights: ArrayLike, n_rows: int) -> Floats:
    result = np.array(weights, dtype=np.float64)
    if result.ndim == 0:
        result = np.full(n_rows, result)
    if result.shape != (n_rows,):
        raise InputError(f"sample_weight.shape == {result.shape}, expected {(n_rows,)}: give one weight for each row.")
    if not (result.min() >= 0 and result.max() < np.inf):
        row = int(np.argmin((result >= 0) & (result < np.inf)))
        raise InputError(f"The weight of row {row} is {result[row]}. Weights must be finite and not negative.")
    if not result.any():
        raise InputError("Every sample weight is zero. At least one weight must be above zero.")
    return result
