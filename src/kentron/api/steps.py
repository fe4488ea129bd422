"""`kentron.steps`: the loop that every fit ends in, watched."""

from __future__ import annotations  # Or help() spells out ArrayLike over many lines.

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from kentron import search
from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.rows import as_rows
from kentron.tables.formats.frames import read_object


def steps(X: ArrayLike, centers: ArrayLike) -> Iterator[search.Step]:
    """Each half-step of Lloyd's algorithm from these centers, up to the assignment that changes nothing.

    A flat list is one column. Labels count from 0, and a center that has no rows stays where it is.

    >>> [step.wcss for step in steps([0, 2, 3, 4, 5, 10, 16, 18, 20], [0, 2, 3])][-1]
    61.0
    """
    values, start = _table_of(X, "X"), _table_of(centers, "centers")
    if start.shape[1] != values.shape[1]:
        raise InputError(
            f"X has {values.shape[1]} columns and centers has {start.shape[1]}. "
            "Give each center as a row with one value for each column of X."
        )
    return search.steps(as_rows(values), start)


def _table_of(values: ArrayLike, name: str) -> Floats:
    body = read_object(name, values)
    columns = body.cells.frame.get_columns()[body.n_index_columns :]
    if not columns or not len(columns[0]):
        raise InputError(f"{name} has the shape {body.cells.frame.shape}. Give one or more rows of numbers.")
    if any(column.dtype.is_temporal() for column in columns):
        raise InputError(f"{name} holds dates or durations. Turn them into numbers in the unit that you mean.")
    try:
        table = np.column_stack([column.cast(pl.Float64).to_numpy() for column in columns])
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name} is no table of numbers. Leave out its text.") from error
    if not np.isfinite(table).all():
        raise InputError(f"{name} holds NaN, infinity or masked values. Leave those rows out, or fill them in.")
    return table
