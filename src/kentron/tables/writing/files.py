"""Choosing the format and the column titles of an output file."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from kentron.errors import InputError
from kentron.outputs import written_whole
from kentron.tables.forking import check_polars_runs
from kentron.tables.reading import unique_names
from kentron.tables.table import Table
from kentron.tables.writing.columns import Added, output_columns
from kentron.tables.writing.parquet import write_parquet
from kentron.tables.writing.sheet import SheetRows, check_sheet, new_workbook
from kentron.tables.writing.text import write_text
from kentron.text import quoted

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


def check_table_output(path: str | os.PathLike[str], table: Table | None = None) -> None:
    """Refuse, before any long work, a path whose format cannot be written or cannot hold the table."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*_TEXT_SUFFIXES, ".xlsx", ".parquet"):
        raise InputError(f"Cannot tell which format to write {path} in. End its name in .csv, .tsv, .xlsx or .parquet.")
    if suffix == ".xlsx" and table is not None:
        if table.parts:
            raise InputError(
                f"{table.source} is read in parts, and a sheet is written whole. "
                "Write .csv or .parquet, or add --load whole."
            )
        check_sheet(path, table.body.cells.frame.get_columns())


def write_table(table: Table, added: Added | Callable[[Table], Added], path: str | os.PathLike[str]) -> tuple[str, ...]:
    """Write every row of the source, and the added columns, which hold a value for each of the table's rows.

    For a table in parts, `added` is a function that gives those columns for any part.
    In them, None and NaN are written as blanks, and whole floats as integers. A column of the source that has an
    added column's name is kept under another, and the notes that come back say so.
    """
    check_polars_runs()
    check_table_output(path, table)
    suffix = Path(path).suffix.lower()
    added_to = added if callable(added) else lambda _: added
    titles, notes = _titles(table, added_to(table))
    with written_whole(path) as draft:
        if suffix == ".xlsx":
            rows, _ = sheet_rows(table, added_to(table))
            check_sheet(path, rows.cells)
            with new_workbook(draft) as book:
                rows.add_to(book)
        else:
            with _system_errors():
                (write_parquet if suffix == ".parquet" else write_text)(titles, table, added_to, draft)
    return notes


def sheet_rows(table: Table, added: Added) -> tuple[SheetRows, tuple[str, ...]]:
    """The rows and the notes of `write_table`, for a sheet."""
    titles, notes = _titles(table, added)
    return SheetRows.of(titles, output_columns(table, added, typed=True), table.body), notes


@contextmanager
def _system_errors() -> Iterator[None]:
    """Polars tells of a full disk only within a message of its own, such as "...: No space left (os error 28)"."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = re.search(r"([^:]+) \(os error [0-9]+\)", str(error))
        if cause is None:
            raise
        raise OSError(cause[1].strip()) from error


def _titles(table: Table, added: Added) -> tuple[list[str], tuple[str, ...]]:
    header = table.body.header
    titles, notes = renamed(list(header) if any(header) else unique_names(header), set(added))
    return [*titles, *added], notes


def renamed(own: list[str], added: set[str]) -> tuple[list[str], tuple[str, ...]]:
    """The source's titles, changed where an added column takes one, and a note on each change."""
    taken = added | {title.strip() for title in own}
    titles, notes = [], []
    for written in own:
        if (title := written.strip()) in added:
            while title in taken:
                title += "_input"
            taken.add(title)
            notes.append(f"The input's own column {quoted(written)} is written as {quoted(title)}.")
        titles.append(written if title == written.strip() else title)
    return titles, tuple(notes)
