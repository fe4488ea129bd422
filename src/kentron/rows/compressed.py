"""From any SciPy sparse array or matrix to compressed rows that kernels can trust."""

import copy
from typing import Any

import numpy as np
from scipy import sparse

from kentron.engine.sparse.matrix import Matrix, matrix_of
from kentron.errors import InputError
from kentron.rows.faults import unusable_cell

_MOST_COLUMNS = 2**31 - 2**16  # Kernels count columns in 32 bits.


def compressed(table: Any) -> Matrix:
    """The table's cells as `toarray` would give them. Its arrays are shared where they can be, and never changed."""
    n_rows, n_columns = table.shape
    if table.dtype.kind not in "biuf":
        raise InputError(f"The data must be real numbers, but its type is {table.dtype}.")
    if n_columns > _MOST_COLUMNS:
        raise InputError(f"The data has {n_columns:,} columns, and a sparse matrix may have at most {_MOST_COLUMNS:,}.")
    rows = checked_csr(table)
    rows = sparse.csr_array((rows.data, rows.indices, rows.indptr), shape=rows.shape)  # Its flags may be out of date.
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    matrix = matrix_of(rows.indptr, rows.indices, rows.data, np.ones(n_rows), n_columns)
    _refuse_unusable_values(matrix)
    return matrix


def checked_csr(table: Any) -> Any:
    """The table in CSR format, with every index in range."""
    try:
        rows = _checked(table)
        return rows if rows.format == "csr" else _checked(rows.tocsr())
    except (ValueError, TypeError) as error:
        raise InputError(f"The sparse matrix is malformed: {error}. Build it again from valid indices.") from error


def _checked(table: Any) -> Any:
    """SciPy's conversions trust the indices, and its checks replace a matrix's arrays, so they get a twin."""
    if table.format == "coo":
        return sparse.coo_array((table.data, table.coords), shape=table.shape)
    if table.format not in ("csr", "csc", "bsr"):
        return table
    if table.indices.dtype.kind not in "iu" or table.indptr.dtype.kind not in "iu":
        raise ValueError("indices and indptr must be whole numbers")
    if (table.indptr[1:] < table.indptr[:-1]).any():
        raise ValueError("indptr must not fall")
    twin = copy.copy(table)
    twin.check_format(full_check=True)
    return twin


def _refuse_unusable_values(matrix: Matrix) -> None:
    finite = np.isfinite(matrix.values)
    if not finite.all():
        position = finite.argmin()
        row = matrix.starts.searchsorted(position, "right") - 1
        raise unusable_cell(int(row), matrix.columns[position], matrix.values[position], may_ignore=False)
