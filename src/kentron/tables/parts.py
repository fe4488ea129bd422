"""A file beyond memory: a sample stands for it as a Table, and passes over its parts see every row."""

import operator
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.errors import InputError
from kentron.paths import expanded
from kentron.tables import limits
from kentron.tables.cells import Body, Cells
from kentron.tables.cutting import Cut, cut_file
from kentron.tables.grand_totals import Ledger, grand_totals
from kentron.tables.options import ReadOptions
from kentron.tables.passes import Passes
from kentron.tables.reading import NoRowsError, Pattern, may_have_totals, read_table, table_of
from kentron.tables.table import Parts, Table
from kentron.tables.totals import totals_note

_MOST_NOTES = 12


def open_table(source: Any, options: ReadOptions, passes: Passes, expected: Sequence[str] = ()) -> Table:
    """As `read_table`, but a large file gives a sample of its rows, with the `parts` that hold them all."""
    cut = None
    if isinstance(source, str | os.PathLike) and passes.load != "whole" and _can_be_read_again(source):
        cut = cut_file(expanded(source).absolute(), options, expected, passes)
    if cut:
        return _sample(cut, options, tuple(expected), passes)
    table = read_table(source, options, expected)
    if passes.needs_parts:
        raise InputError(
            f"{'--scheduler' if passes.scheduler else '--load parts'} does not apply to {table.source}, which can only "
            "be read whole. Give a .npy file, Parquet, or text that is neither packed nor UTF-16."
        )
    return table


def drawn_cells(part: Table, chances: float | Floats) -> tuple[Cells, Counts]:
    """The cells of a random share of the rows, and their places. A row with a higher chance stays in the draw."""
    rows = np.flatnonzero(np.random.default_rng(int(part.lines[0])).random(part.n_rows) < chances)
    return part.body.cells.take(np.searchsorted(part.body.cells.lines, part.lines[rows])), rows


def _can_be_read_again(source: str | os.PathLike[str]) -> bool:
    path = expanded(source)
    return path != "-" and (os.path.isfile(path) or os.path.isdir(path)) and os.access(path, os.R_OK)  # noqa: PTH112, PTH113


@dataclass(frozen=True, eq=False)
class _Glimpse:
    """What the first pass keeps of a part."""

    body: Body
    """With only the cells that were drawn."""
    places: Counts
    n_rows: int
    notes: tuple[str, ...]
    ledger: Ledger | None


def _glimpse(options: ReadOptions, expected: Sequence[str], chance: float, body: Body) -> list[_Glimpse | None]:
    body = replace(body, is_part=True)
    try:
        part = table_of(body, options, expected)
    except NoRowsError:
        return [None]
    cells, places = drawn_cells(part, chance)
    ledger = Ledger.of(part) if may_have_totals(body, options) else None
    drawn = replace(body, cells=cells, verbatim=None, whole_lines=None)
    return [_Glimpse(drawn, places, part.n_rows, part.notes, ledger)]


def _sample(cut: Cut, options: ReadOptions, expected: Sequence[str], passes: Passes) -> Table:
    task = partial(_glimpse, options, expected, limits.sample_size(cut.n_columns) / cut.n_rows)
    found = passes.fold("sampling", cut.bodies, task, operator.add)
    glimpses = [glimpse for glimpse in found if glimpse]
    if not glimpses:
        return table_of(cut.bodies[0](), options, expected)
    ledgers = [glimpse.ledger for glimpse in glimpses if glimpse.ledger]
    totals = grand_totals(ledgers) if ledgers else []
    firsts = np.cumsum([0, *(glimpse.n_rows for glimpse in glimpses)])
    places = np.concatenate([first + glimpse.places for first, glimpse in zip(firsts, glimpses, strict=False)])
    cells = Cells.joined([glimpse.body.cells for glimpse in glimpses])
    items = np.flatnonzero(~np.isin(cells.lines, totals))
    body = replace(glimpses[0].body, cells=cells.take(items), notes=())
    sample = table_of(body, options, expected, only_items=True)
    pattern = Pattern.of(sample, totals)
    read = partial(table_of, options=options, expected=expected, pattern=pattern)
    loaders = tuple(partial(_part, read, load) for load, seen in zip(cut.bodies, found, strict=True) if seen)
    parts = Parts(loaders, int(firsts[-1]) - len(totals), passes, partial(_excerpt, read, body))
    notes = _further_notes(glimpses, sample) + ([totals_note(totals)] if totals else [])
    return replace(sample, row_notes=tuple(notes), places=places[items], parts=parts)


def _further_notes(glimpses: Sequence[_Glimpse], sample: Table) -> list[str]:
    """The guesses about the parts that the sample does not tell of."""
    told = dict.fromkeys(note for glimpse in glimpses for note in glimpse.notes)
    notes = [note for note in told if note not in sample.notes]
    return notes[:_MOST_NOTES] + ["More guesses of these kinds were made further down."] * (len(notes) > _MOST_NOTES)


def _part(read: Callable[..., Table], load: Callable[[], Body]) -> Table:
    return read(replace(load(), is_part=True))


def _excerpt(read: Callable[..., Table], body: Body, batches: Sequence[Cells]) -> Table:
    return read(replace(body, cells=Cells.joined(batches)), only_items=True)
