"""Deciding how to prepare a table: which columns, what a blank means, and each column's scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.errors import InputError
from kentron.grouping.lookup import find_columns
from kentron.grouping.options import PrepareOptions
from kentron.grouping.preparation import LARGEST_SCALED, Batch, Blank, Feature, Logarithm, Preparation, settle_blanks
from kentron.grouping.roles import assign_roles
from kentron.grouping.row_names import RowNames
from kentron.grouping.wording import counted, flag, percent, quoted
from kentron.tables import Column, Table


@dataclass(frozen=True, eq=False)
class Prepared:
    """A table, ready for k-means."""

    table: Table
    preparation: Preparation
    batch: Batch
    measurements: tuple[Floats, ...]
    """Each feature's values in the original units, for the rows of the batch."""
    name: Column | None
    categories: tuple[Column, ...]
    notes: tuple[str, ...]
    """Each guess, the reader's first, with the flag that overrides it."""

    @cached_property
    def row_names(self) -> RowNames:
        return RowNames(self.table, self.name)

    def names_of(self, rows: Counts) -> tuple[str, ...]:
        """What to call these rows of the batch."""
        return self.row_names.of(self.batch.used[rows])


def prepare(table: Table, options: PrepareOptions | None = None) -> Prepared:
    options = options or PrepareOptions()
    roles = assign_roles(table, options)
    notes = [*table.notes, *roles.notes]
    columns = _without(roles.measured, [np.isnan(c.values).all() for c in roles.measured], "wholly blank", notes)
    blank = _guess_blank(table, columns, notes) if options.blank == "auto" else cast(Blank, options.blank)
    # Leaving out a constant column changes which rows are blank, and dropping rows can make a column constant.
    while True:
        _check_any_left(table, columns)
        measurements, used = settle_blanks([column.values for column in columns], blank)
        if not len(used):
            raise InputError(
                f"Every row of {table.source} has a blank, so --blank drop leaves none. Use --blank missing."
            )
        constant = [_is_constant(values) for values in measurements]
        if not any(constant):
            break
        columns = _without(columns, constant, "the same in every row", notes)

    logged = find_columns(table, options.log, "--log")
    if stray := [column.name for column in logged if column not in roles.measured]:
        raise InputError(f"--log names {quoted(stray)}, which is not among the columns used. Take it out of --log.")
    features = tuple(
        _feature(column.name, values, _logarithm(table, column, values) if column in logged else None, options)
        for column, values in zip(columns, measurements, strict=True)
    )
    preparation = Preparation(features, blank)
    batch = preparation.apply([column.values for column in columns])
    notes += blank_notes(batch, table.n_rows, blank)
    notes += _scale_notes(features, options)
    return Prepared(table, preparation, batch, tuple(measurements), roles.name, roles.categories, tuple(notes))


def blank_notes(batch: Batch, n_rows: int, blank: Blank) -> list[str]:
    notes = []
    if batch.has_blanks:
        rows = counted(int(np.isnan(batch.scaled).any(axis=1).sum()), "row")
        notes.append(
            f"Blanks are missing values: {rows} grouped on the other columns (--blank zero|drop changes that)."
        )
    if unused := n_rows - len(batch.used):
        cause = "with a blank" if blank == "drop" else "blank in every column used"
        notes.append(f"No group for {counted(unused, 'row')} {cause}.")
    return notes


def _without(
    columns: Sequence[Column], unwanted: Sequence[bool | np.bool_], why: str, notes: list[str]
) -> list[Column]:
    if names := [column.name for column, out in zip(columns, unwanted, strict=True) if out]:
        notes.append(f"Left out as {why}: {quoted(names, 30)}.")
    return [column for column, out in zip(columns, unwanted, strict=True) if not out]


def _check_any_left(table: Table, columns: Sequence[Column]) -> None:
    if not columns:
        cause = "has only one row" if table.n_rows == 1 else "has no column of numbers that differ from row to row"
        raise InputError(f"{table.source} {cause}, so there is nothing to group. Give a table of rows that differ.")


def _is_constant(values: Floats) -> bool:
    """Whether the values differ by rounding at most, which scaling would blow up into a signal."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return not high / 2 - low / 2 > 4e-16 * max(abs(low), abs(high))


def _guess_blank(table: Table, columns: Sequence[Column], notes: list[str]) -> Blank:
    blanks, cells = sum(int(np.isnan(column.values).sum()) for column in columns), len(columns) * table.n_rows
    if 2 * blanks <= cells or any((column.values <= 0).any() for column in columns):
        return "missing"
    evidence = f"{percent(blanks / cells)} of the cells are blank and none holds 0"
    # Amounts of rare ingredients or purchases leave columns with a single value. Unanswered ratings do not.
    if 4 * sum(_is_constant(column.values) for column in columns) < len(columns):
        raise InputError(
            f'In {table.source}, {evidence}, so a blank may mean "none" or "not known". '
            "Say which with --blank zero or --blank missing."
        )
    notes.append(f'Blanks are read as 0, for "none": {evidence} (--blank missing takes them as not known).')
    return "zero"


def logarithm_for(values: Floats) -> Logarithm:
    """For values of which none is negative, and some are not 0."""
    least = float(np.nanmin(values))
    # Adding 1 to make room for zeros would flatten a column of small fractions, so those add their smallest step.
    return Logarithm(0.0 if least > 0 else min(1.0, float(values[values > 0].min())), least)


def _logarithm(table: Table, column: Column, values: Floats) -> Logarithm:
    if (values < 0).any():
        row = table.lines[np.argmax(column.values < 0)]
        raise InputError(
            f'{table.source}, row {row}, column "{column.name}": a negative number has no logarithm. '
            "Take the column out of --log."
        )
    return logarithm_for(values)


def _feature(name: str, values: Floats, log: Logarithm | None, options: PrepareOptions) -> Feature:
    blanks = np.isnan(values)
    values = values[~blanks] if blanks.any() else values
    values = log.of(values) if log else values
    largest = max(-values.min(), values.max())
    if largest > (1e300 if options.scale == "z" else LARGEST_SCALED):
        raise InputError(f'Column "{name}" holds {largest:.3g}, too large to measure. Use {flag("--drop", [name])}.')
    if options.scale == "none":
        return Feature(name, log=log)
    # Dividing by a power of two is exact, and keeps the squares of huge and tiny values in range.
    unit = 1.0 if 1e-100 < largest < 1e100 else float(np.ldexp(1.0, np.frexp(largest)[1]))
    values = values if unit == 1 else values / unit
    return Feature(name, float(values.mean() * unit), float(values.std(ddof=1) * unit) or 1.0, log)


def _scale_notes(features: Sequence[Feature], options: PrepareOptions) -> list[str]:
    notes = []
    if logged := [feature.name for feature in features if feature.log]:
        notes.append(f"On a log scale, so that their centers are geometric means: {quoted(logged, 12)}.")
    if options.scale == "z" and len(features) > 1:
        notes.append("Columns are scaled to z-scores, so that each counts alike (--scale none keeps their units).")
    return notes
