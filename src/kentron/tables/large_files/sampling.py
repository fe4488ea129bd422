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
from kentron.tables.large_files.cutting import Cut, cut_file
from kentron.tables.large_files.parts import Parts, Passes
from kentron.tables.layout.totals import sums_up_others, totals_note
from kentron.tables.options import ReadOptions
from kentron.tables.reading import NoRowsError, Schema, may_have_totals, read_table, table_of
from kentron.tables.table import Table

_CLOSING_ROWS = 3
_MOST_NOTES = 12


@dataclass(frozen=True, eq=False)
class PartSums:
    """A part's sums, with its first and last rows."""

    lines: list[int]
    labels: list[list[str]]
    columns: dict[str, Floats]
    """For each column of numbers: its sum, the count of its values, and its value in each of those rows."""

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, part: Table) -> "PartSums":
        rows = [0, *range(max(part.n_rows - _CLOSING_ROWS, 1), part.n_rows)]
        texts = [column.text for column in part.columns if column.kind != "number" or column.strays]
        columns = {
            c.name: np.array([np.nansum(c.values), np.count_nonzero(~np.isnan(c.values)), *c.values[rows]])
            for c in part.columns
            if c.kind == "number"
        }
        return cls(part.lines[rows].tolist(), [[text[row] or "" for text in texts] for row in rows], columns)


@np.errstate(over="ignore", invalid="ignore")
def grand_totals(all_sums: Sequence[PartSums]) -> list[int]:
    """The lines of the closing rows that sum up those above them, and of the first row if it sums up the rest."""
    first, last = all_sums[0], all_sums[-1]
    names = [name for name in first.columns if all(name in part_sums.columns for part_sums in all_sums)]
    if not names:
        return []
    sums, counts = np.sum([[part_sums.columns[name][:2] for name in names] for part_sums in all_sums], axis=0).T
    found = []
    for part_sums, at in [*((last, at) for at in range(len(last.lines) - 1, 0, -1)), (first, 0)]:
        own = np.array([part_sums.columns[name][2 + at] for name in names])
        sums, counts = sums - np.nan_to_num(own), counts - ~np.isnan(own)
        if sums_up_others(own, part_sums.labels[at], sums, counts):
            found.append(part_sums.lines[at])
    return sorted(found)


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
            "be read whole. Give a .npy file, Parquet, or delimited text that is neither packed nor UTF-16."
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
class _PartSample:
    """What the first pass keeps of a part."""

    body: Body
    """With only the cells that were drawn."""
    places: Counts
    n_rows: int
    notes: tuple[str, ...]
    part_sums: PartSums | None


def _sample_of_part(
    options: ReadOptions, expected: Sequence[str], chance: float, body: Body
) -> list[_PartSample | None]:
    body = replace(body, is_part=True)
    try:
        part = table_of(body, options, expected)
    except NoRowsError:
        return [None]
    cells, places = drawn_cells(part, chance)
    part_sums = PartSums.of(part) if may_have_totals(body, options) else None
    drawn = replace(body, cells=cells, verbatim=None, whole_lines=None)
    return [_PartSample(drawn, places, part.n_rows, part.notes, part_sums)]


def _sample(cut: Cut, options: ReadOptions, expected: Sequence[str], passes: Passes) -> Table:
    task = partial(_sample_of_part, options, expected, limits.sample_size(cut.n_columns) / cut.n_rows)
    found = passes.fold("sampling", cut.bodies, task, operator.add)
    draws = [draw for draw in found if draw]
    if not draws:
        return table_of(cut.bodies[0](), options, expected)
    all_sums = [draw.part_sums for draw in draws if draw.part_sums]
    totals = grand_totals(all_sums) if all_sums else []
    firsts = np.cumsum([0, *(draw.n_rows for draw in draws)])
    places = np.concatenate([first + draw.places for first, draw in zip(firsts, draws, strict=False)])
    cells = Cells.joined([draw.body.cells for draw in draws])
    items = np.flatnonzero(~np.isin(cells.lines, totals))
    body = replace(draws[0].body, cells=cells.take(items), notes=())
    sample = table_of(body, options, expected, only_items=True)
    schema = Schema.of(sample, totals)
    read = partial(table_of, options=options, expected=expected, schema=schema)
    loaders = tuple(partial(_part, read, load) for load, seen in zip(cut.bodies, found, strict=True) if seen)
    parts = Parts(loaders, int(firsts[-1]) - len(totals), passes, partial(_excerpt, read, body))
    notes = _further_notes(draws, sample) + ([totals_note(totals)] if totals else [])
    return replace(sample, row_notes=tuple(notes), places=places[items], parts=parts)


def _further_notes(draws: Sequence[_PartSample], sample: Table) -> list[str]:
    """The guesses about the parts that the sample does not tell of."""
    told = dict.fromkeys(note for draw in draws for note in draw.notes)
    notes = [note for note in told if note not in sample.notes]
    return notes[:_MOST_NOTES] + ["More guesses of these kinds were made further down."] * (len(notes) > _MOST_NOTES)


def _part(read: Callable[..., Table], load: Callable[[], Body]) -> Table:
    return read(replace(load(), is_part=True))


def _excerpt(read: Callable[..., Table], body: Body, batches: Sequence[Cells]) -> Table:
    return read(replace(body, cells=Cells.joined(batches)), only_items=True)
