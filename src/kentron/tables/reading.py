"""From any source to a Table: the steps that all formats share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from kentron.arrays import Counts
from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body, positional_names
from kentron.tables.formats.files import check_options, read_file
from kentron.tables.formats.frames import read_object
from kentron.tables.layout.remarks import item_rows
from kentron.tables.layout.totals import total_rows, totals_note
from kentron.tables.options import ReadOptions
from kentron.tables.table import Column, Table
from kentron.tables.typing.columns import TypingRules, type_columns
from kentron.tables.typing.spellings import tidy_cell


class NoRowsError(InputError):
    """A source, or a part of one, holds no item."""


@dataclass(frozen=True)
class Schema:
    """What the sample of a large file has settled, so that all its parts are read alike."""

    names: tuple[str, ...]
    marks: dict[str, str]
    """The columns of numbers, each with its decimal mark."""
    totals: tuple[int, ...]
    """The lines that sum up the whole file, which no part can tell by itself."""

    @classmethod
    def of(cls, sample: Table, totals: Sequence[int]) -> "Schema":
        marks = {column.name: column.decimal for column in sample.columns if column.kind == "number"}
        return cls(sample.names, marks, tuple(totals))


def read_table(source: Any, options: ReadOptions | None = None, expected: Sequence[str] = ()) -> Table:
    """Read a path, "-" for standard input, a pandas, Polars or Arrow table, an array or a nested list.

    `expected` names the columns of numbers that a saved model needs. They help to find the header, and are read as
    numbers however few rows there are.
    """
    options = options or ReadOptions()
    if isinstance(source, str | os.PathLike):
        body = read_file(source, options, expected)
    else:
        check_options("the table", options)
        body = read_object("the table", source)
    return table_of(body, options, expected)


# Values near the largest float may overflow in a trial sum, which then matches nothing.
@np.errstate(over="ignore", invalid="ignore")
def table_of(
    body: Body, options: ReadOptions, expected: Sequence[str], schema: Schema | None = None, only_items: bool = False
) -> Table:
    """With `only_items`, remarks and totals have been taken out already."""
    _check_cell_lengths(body)
    rows, row_notes = _rows_to_read(body, schema, only_items)
    names = unique_names(body.header)
    wanted = frozenset(name.casefold() for name in expected)
    missing_codes = body.laid_out and not options.keep_999
    marks = schema.marks if schema else {}
    rules = TypingRules(body.source, body.separator, options.decimal, wanted, missing_codes, marks)
    cells = body.cells.take(rows)
    columns, notes = type_columns(cells, names, rules)
    if not only_items and may_have_totals(body, options):
        totals = _totals(columns, body)
        if body.hidden_lines:
            # A sum may count the hidden rows or not.
            unfiltered = table_of(replace(body, hidden_lines=frozenset()), options, expected)
            totals = np.union1d(totals, np.flatnonzero(~np.isin(cells.lines, unfiltered.lines)))
        if len(totals):
            row_notes.append(totals_note(cells.lines[totals]))
            rows = np.delete(rows, totals)
            cells = body.cells.take(rows)
            columns, notes = type_columns(cells, names, rules)
    kept = _inside_margins(body, columns, frozenset(map(str.casefold, schema.names)) if schema else wanted)
    return Table(body.source, kept, cells.lines, (*body.notes, *row_notes), tuple(notes), body, options.keep_999)


def _rows_to_read(body: Body, schema: Schema | None, only_items: bool) -> tuple[Counts, list[str]]:
    """The rows that may be items, as far as can be told before the cells are typed, and notes on the others."""
    rows, notes = item_rows(body, body.layout) if body.layout and not only_items else (np.arange(body.n_rows), [])
    if schema and schema.totals:
        rows = rows[~np.isin(body.cells.lines[rows], schema.totals)]
    if not len(rows) and body.hidden_lines:
        raise NoRowsError(f"{body.source} shows no rows. Clear the sheet's filter, or add --keep-hidden.")
    if not len(rows):
        lack = "column names, but no rows" if any(body.header) else "no rows"
        raise NoRowsError(f"{body.source} has {lack}. Give a table with a row for each item.")
    return rows, notes


def may_have_totals(body: Body, options: ReadOptions) -> bool:
    # A bare array has none, and its caller counts on a result for every row.
    return not options.keep_totals and (body.laid_out or any(body.header))


def unique_names(header: Sequence[str]) -> list[str]:
    """A tidy name for each column. A repeated name gets a number, and a column with none its position."""
    wanted = [tidy_cell(cell) or name for cell, name in zip(header, positional_names(len(header)), strict=True)]
    taken, counts = set(wanted), dict.fromkeys(wanted, 0)
    names = []
    for base in wanted:
        name = base
        counts[base] += 1
        while counts[base] > 1 and (name := f"{base} ({counts[base]})") in taken:
            counts[base] += 1
        names.append(name)
    return names


def _check_cell_lengths(body: Body) -> None:
    if any(len(cell) > limits.MAX_CELL_CHARACTERS for cell in body.header):
        raise limits.long_cell(body.source, max(body.layout.first_data_line - 1, 1) if body.layout else 1)
    too_long = pl.any_horizontal(False, pl.col(pl.String).str.len_chars() > limits.MAX_CELL_CHARACTERS)
    rows = body.cells.frame.select(too_long).to_series().arg_true()
    if len(rows):
        raise limits.long_cell(body.source, body.cells.lines[rows[0]])


def _totals(columns: list[Column], body: Body) -> Counts:
    has_text = any(column.kind != "number" or column.strays for column in columns)
    return total_rows(columns, body) if body.laid_out or has_text else np.arange(0)


def _inside_margins(body: Body, columns: list[Column], wanted: frozenset[str]) -> tuple[Column, ...]:
    """Mark the unnamed columns, and leave out those that are empty: a margin, or a separator at each line's end."""
    has_header = any(map(tidy_cell, body.header))
    kept: list[Column] = []
    for position, (cell, column) in enumerate(zip(body.header, columns, strict=True)):
        # pandas gives these names to what had none.
        named = bool(tidy_cell(cell)) and not cell.startswith(("Unnamed: ", "__index_level_"))
        if named or not body.laid_out or column.name.casefold() in wanted or not _is_empty(column):
            is_index = position < body.n_index_columns or (has_header and not named and not kept)
            kept.append(replace(column, named=named, is_index=is_index, hidden=position in body.hidden_columns))
    return tuple(kept)


def _is_empty(column: Column) -> bool:
    return column.text.count() == 0 and bool(np.isnan(column.values).all())
