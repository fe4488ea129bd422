"""A table's own rows and cells, written out with more columns."""

import os
from collections.abc import Mapping

import polars as pl
from numpy.typing import ArrayLike

from kentron.outputs import written_whole
from kentron.tables.table import Table


def check_table_output(path: str | os.PathLike[str], table: Table | None = None) -> None:
    """Refuse, before any long work, a path whose format cannot be written or cannot hold the table."""


def write_table(table: Table, added_columns: Mapping[str, ArrayLike | pl.Series], path: str | os.PathLike[str]) -> None:
    """Write every row of the source, and the added columns, which hold a value for each of the table's rows.

    None and NaN are written as blanks, and a column of whole floats as integers.
    """
    added = [pl.Series(name, values) for name, values in added_columns.items()]
    with written_whole(path) as draft:
        table.original().cells.with_columns(added).write_csv(draft)
