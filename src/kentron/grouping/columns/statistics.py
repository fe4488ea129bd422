"""A few figures for each column over all rows of a table of any size, and the columns that they leave usable."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.columns.blanks import Blank, settle_blanks
from kentron.grouping.columns.lookup import numbers_of
from kentron.grouping.options import PrepareOptions
from kentron.tables import Table
from kentron.text import percent, quoted

Logs = Mapping[str, Callable[[Floats], Floats]]


@dataclass(frozen=True)
class Moments:
    """Of the values that are not blank. `deviation` is the root of their mean squared difference from `mean`."""

    count: int = 0
    low: float = math.inf
    high: float = -math.inf
    least_positive: float = math.inf
    """Known only where no value is negative."""
    mean: float = 0.0
    deviation: float = 0.0

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        blanks = np.isnan(values)
        values = values[~blanks] if blanks.any() else values
        if not len(values):
            return cls()
        low, high = float(values.min()), float(values.max())
        least_positive = low or float(values.min(where=values > 0, initial=math.inf))
        # Dividing by a power of two is exact, and keeps the squares of huge and tiny values in range.
        largest = max(-low, high)
        unit = 1.0 if 1e-100 < largest < 1e100 else math.ldexp(0.5, math.frexp(largest)[1])
        values = values if unit == 1 else values / unit
        return cls(len(values), low, high, least_positive, float(values.mean()) * unit, float(values.std()) * unit)

    @property
    def is_constant(self) -> bool:
        """Whether the values differ by rounding at most, which scaling would blow up into a signal."""
        return not self.high / 2 - self.low / 2 > 4e-16 * max(abs(self.low), abs(self.high))

    def merged(self, other: "Moments") -> "Moments":
        if not (self.count and other.count):
            return self if self.count else other
        count, gap = self.count + other.count, other.mean - self.mean
        ours, theirs = math.sqrt(self.count / count), math.sqrt(other.count / count)
        return Moments(
            count,
            min(self.low, other.low),
            max(self.high, other.high),
            min(self.least_positive, other.least_positive),
            self.mean + gap * (other.count / count),
            math.hypot(ours * self.deviation, theirs * other.deviation, ours * theirs * gap),
        )


@dataclass(frozen=True)
class ColumnStatistics:
    """Of the rows that can get a group."""

    columns: dict[str, Moments]
    n_rows: int
    n_rows_with_blanks: int

    def merged(self, other: "ColumnStatistics") -> "ColumnStatistics":
        columns = {name: moments.merged(other.columns[name]) for name, moments in self.columns.items()}
        return ColumnStatistics(columns, self.n_rows + other.n_rows, self.n_rows_with_blanks + other.n_rows_with_blanks)

    def narrowed(self, table: Table, names: Sequence[str], blank: Blank) -> "ColumnStatistics":
        """The statistics of some of the columns. Without blanks in them, that takes no further pass."""
        if all(self.columns[name].count == table.n_all_rows for name in names):
            return ColumnStatistics({name: self.columns[name] for name in names}, self.n_rows, 0)
        return statistics_of(table, names, blank)


def statistics_of(table: Table, names: Sequence[str], blank: Blank, logs: Logs | None = None) -> ColumnStatistics:
    """The columns in `logs` are measured on their log scale."""
    return table.fold("scaling", partial(_of_part, names, blank, logs or {}), ColumnStatistics.merged)


def _of_part(names: Sequence[str], blank: Blank, logs: Logs, part: Table) -> ColumnStatistics:
    given = [numbers_of(part, part.column(name), "Take the column out of --columns.") for name in names]
    settled, used = settle_blanks(given, blank)
    columns, has_blank = {}, np.zeros(len(used), bool)
    for name, values in zip(names, settled, strict=True):
        if name in logs and (values < 0).any():
            raise InputError(
                f'{part.source}, row {part.lines[used[np.argmax(values < 0)]]}, column "{name}": a negative number '
                "has no logarithm. Take the column out of --log."
            )
        columns[name] = Moments.of(logs[name](values) if name in logs else values)
        if columns[name].count < len(used):
            has_blank |= np.isnan(values)
    return ColumnStatistics(columns, len(used), int(has_blank.sum()))


def usable_columns(
    table: Table, names: list[str], options: PrepareOptions, notes: list[str]
) -> tuple[ColumnStatistics, Blank]:
    """The statistics of the columns that stay. Each guess is added to `notes`."""
    statistics = statistics_of(table, names, "missing")
    names = _without(names, [not moments.count for moments in statistics.columns.values()], "wholly blank", notes)
    given = [statistics.columns[name] for name in names]
    blank = _guess_blank(table, given, notes) if options.blank == "auto" else cast(Blank, options.blank)
    # Leaving out a constant column changes which rows are blank, and dropping rows can make a column constant.
    while names:
        if blank != "missing" or len(names) < len(statistics.columns):
            statistics = statistics.narrowed(table, names, blank)
        if not statistics.n_rows:
            raise InputError(
                f"Every row of {table.source} has a blank, so --blank drop leaves none. Use --blank missing."
            )
        constant = [moments.is_constant for moments in statistics.columns.values()]
        # A constant column has its part in a row's direction.
        if not any(constant) or (options.metric == "cosine" and not all(constant)):
            if options.metric == "cosine" and len(names) == 1:
                raise InputError(
                    f"--metric cosine needs two columns or more, and has only {quoted(names)}. Leave it out."
                )
            return statistics, blank
        names = _without(names, constant, "the same in every row", notes)
    cause = "has only one row" if table.n_rows == 1 else "has no column of numbers that differ from row to row"
    raise InputError(f"{table.source} {cause}, so there is nothing to group. Give a table of rows that differ.")


def _without(names: list[str], unwanted: Sequence[bool], why: str, notes: list[str]) -> list[str]:
    if left_out := [name for name, out in zip(names, unwanted, strict=True) if out]:
        notes.append(f"Left out as {why}: {quoted(left_out, 30)}.")
    return [name for name, out in zip(names, unwanted, strict=True) if not out]


def _guess_blank(table: Table, columns: Sequence[Moments], notes: list[str]) -> Blank:
    cells = len(columns) * table.n_all_rows
    blanks = cells - sum(column.count for column in columns)
    if 2 * blanks <= cells or any(column.low <= 0 for column in columns):
        return "missing"
    evidence = f"{percent(blanks / cells)} of the cells are blank and none holds 0"
    # Amounts of rare ingredients or purchases leave columns with a single value. Unanswered ratings do not.
    if 4 * sum(column.is_constant for column in columns) < len(columns):
        raise InputError(
            f'In {table.source}, {evidence}, so a blank may mean "none" or "not known". '
            "Say which with --blank zero or --blank missing."
        )
    notes.append(f'Blanks are read as 0, for "none": {evidence} (--blank missing takes them as not known).')
    return "zero"
