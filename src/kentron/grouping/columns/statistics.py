"""A few figures for each column over all rows of a table of any size, and the columns that they leave usable."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.columns.blanks import Blank, settle_blanks
from kentron.grouping.encoders import Encoder
from kentron.grouping.options import PrepareOptions
from kentron.grouping.scale.transform import Preparation
from kentron.tables import Table
from kentron.text import flag, percent, quoted

_FEWEST_WELL_FILLED = 0.25
"""Where a smaller share of the columns is well filled, blanks are the nature of the table, and all columns stay."""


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
    mass: float = 0.0
    """Their summed weight."""

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> "Moments":
        blanks = np.isnan(values)
        if blanks.any():
            values, weights = values[~blanks], None if weights is None else weights[~blanks]
        if not len(values):
            return cls()
        low, high = float(values.min()), float(values.max())
        least_positive = low or float(values.min(where=values > 0, initial=math.inf))
        # Dividing by a power of two is exact, and keeps the squares of huge and tiny values in range.
        largest = max(-low, high)
        unit = 1.0 if 1e-100 < largest < 1e100 else math.ldexp(0.5, math.frexp(largest)[1])
        values = values if unit == 1 else values / unit
        mass = len(values) if weights is None else float(weights.sum())
        if weights is None or not mass:
            mean, deviation = float(values.mean()), float(values.std())
        else:
            mean = float((weights * values).sum() / mass)
            deviation = math.sqrt((weights * (values - mean) ** 2).sum() / mass)
        return cls(len(values), low, high, least_positive, mean * unit, deviation * unit, mass)

    @property
    def is_constant(self) -> bool:
        """Whether the values differ by rounding at most, which scaling would blow up into a signal."""
        return not self.high / 2 - self.low / 2 > 4e-16 * max(abs(self.low), abs(self.high))

    def merged(self, other: "Moments") -> "Moments":
        if not (self.count and other.count):
            return self if self.count else other
        count, gap = self.count + other.count, other.mean - self.mean
        mass = self.mass + other.mass
        ours, theirs = self.mass / (mass or 1), other.mass / (mass or 1)
        spreads = math.sqrt(ours) * self.deviation, math.sqrt(theirs) * other.deviation, math.sqrt(ours * theirs) * gap
        ends = min(self.low, other.low), max(self.high, other.high), min(self.least_positive, other.least_positive)
        return Moments(count, *ends, self.mean + gap * theirs, math.hypot(*spreads), mass)


@dataclass(frozen=True)
class ColumnStatistics:
    """Of the rows that can get a group."""

    columns: dict[str, Moments]
    n_rows: int
    n_rows_with_blanks: int

    def merged(self, other: "ColumnStatistics") -> "ColumnStatistics":
        columns = {name: moments.merged(other.columns[name]) for name, moments in self.columns.items()}
        return ColumnStatistics(columns, self.n_rows + other.n_rows, self.n_rows_with_blanks + other.n_rows_with_blanks)

    def narrowed(self, table: Table, draft: Preparation) -> "ColumnStatistics":
        """The statistics of some of the columns. Without blanks in them, that takes no further pass."""
        if all(self.columns[name].count == table.n_all_rows for name in draft.names):
            return ColumnStatistics({name: self.columns[name] for name in draft.names}, self.n_rows, 0)
        return statistics_of(table, draft)


def statistics_of(table: Table, draft: Preparation) -> ColumnStatistics:
    """Numbers are measured after their caps and on their log scale."""
    return table.fold("scaling", partial(_of_part, draft), ColumnStatistics.merged)


def _of_part(draft: Preparation, part: Table) -> ColumnStatistics:
    settled, used = settle_blanks(draft.values_in(part), draft.blank)
    columns, has_blank, weights = {}, np.zeros(len(used), bool), draft.weights_in(part, used)
    for place, (name, read) in enumerate(zip(draft.names, settled, strict=True)):
        # Of a vector it matters only whether it is blank and whether it varies, which any blend of its numbers shows.
        values = read if read.ndim == 1 else (read / np.arange(1, read.shape[1] + 1)).sum(axis=1)
        number = draft.numbers.get(place)
        if number and number.log and (values < 0).any():
            raise InputError(
                f'{part.source}, row {part.lines[used[np.argmax(values < 0)]]}, column "{name}": a negative number '
                "has no logarithm. Take the column out of --log."
            )
        columns[name] = Moments.of(number.reshaped(values) if number else values, weights)
        if columns[name].count < len(used):
            has_blank |= np.isnan(values)
    return ColumnStatistics(columns, len(used), int(has_blank.sum()))


def usable_columns(
    table: Table, draft: Preparation, asked_for: Sequence[str], options: PrepareOptions, notes: list[str]
) -> tuple[Preparation, ColumnStatistics, list[str]]:
    """The columns that stay, their statistics, and those too blank to form groups. Each guess goes to `notes`."""
    statistics = statistics_of(table, draft)
    given = statistics.columns
    if draft.weight_column and any(own.count for own in given.values()) and not any(own.mass for own in given.values()):
        raise InputError(f"{table.source}, column {quoted(draft.weight_column)} has no weight above 0. Name another.")
    draft = _without(draft, [own for own in draft.encoders if not given[own.name].count], "wholly blank", notes)
    sparse = _mostly_blank(table, draft, given, asked_for) if options.scaling == "auto" else []
    if options.blank != "auto":
        draft = replace(draft, blank=cast(Blank, options.blank))
    elif len(draft.numbers) == len(draft.names):
        draft = replace(draft, blank=_guess_blank(table, [given[name] for name in draft.names], bool(sparse), notes))
    if sparse := [] if draft.blank == "zero" else sparse:
        override = flag("--columns", [f"+{sparse[0]}"])
        notes.append(f"Mostly blank, so they only describe the groups: {quoted(sparse, 12)} ({override} adds one).")
        draft = replace(draft, encoders=tuple(own for own in draft.encoders if own.name not in sparse))
    # Leaving out a constant column changes which rows are blank, and dropping rows can make a column constant.
    while draft.encoders:
        if draft.blank != "missing" or len(draft.names) < len(statistics.columns):
            statistics = statistics.narrowed(table, draft)
        if not statistics.n_rows:
            raise InputError(
                f"Every row of {table.source} has a blank, so --blank drop leaves none. Use --blank missing."
            )
        constant = [own for own in draft.encoders if all(statistics.columns[name].is_constant for name in own.columns)]
        # A constant column has its part in a row's direction.
        if not constant or (draft.metric == "cosine" and len(constant) < len(draft.encoders)):
            if draft.metric == "cosine" and draft.width == 1:
                raise InputError(
                    f"--metric cosine needs two columns or more, and has only {quoted(draft.names)}. Leave it out."
                )
            return draft, statistics, sparse
        draft = _without(draft, constant, "the same in every row", notes)
    cause = "has only one row" if table.n_rows == 1 else "has no column of numbers that differ from row to row"
    raise InputError(f"{table.source} {cause}, so there is nothing to group. Give a table of rows that differ.")


def _without(draft: Preparation, unwanted: Sequence[Encoder], why: str, notes: list[str]) -> Preparation:
    if names := [name for encoder in unwanted for name in encoder.columns]:
        notes.append(f"Left out as {why}: {quoted(names, 30)}.")
    return replace(draft, encoders=tuple(own for own in draft.encoders if own.name not in names))


def _mostly_blank(table: Table, draft: Preparation, given: dict[str, Moments], asked_for: Sequence[str]) -> list[str]:
    names = [number.name for number in draft.numbers.values()]
    sparse = [name for name in names if 2 * given[name].count < table.n_all_rows and name not in asked_for]
    well_filled = sum(name not in sparse and not given[name].is_constant for name in draft.names)
    return sparse if well_filled >= _FEWEST_WELL_FILLED * len(draft.names) else []


def _guess_blank(table: Table, columns: Sequence[Moments], has_well_filled: bool, notes: list[str]) -> Blank:
    cells = len(columns) * table.n_all_rows
    blanks = cells - sum(column.count for column in columns)
    if 2 * blanks <= cells or any(column.low <= 0 for column in columns):
        return "missing"
    evidence = f"{percent(blanks / cells)} of the cells are blank and none holds 0"
    # Amounts of rare ingredients or purchases leave columns with a single value. Unanswered ratings do not.
    if 4 * sum(column.is_constant for column in columns) < len(columns):
        if has_well_filled:
            return "missing"
        raise InputError(
            f'In {table.source}, {evidence}, so a blank may mean "none" or "not known". '
            "Say which with --blank zero or --blank missing."
        )
    notes.append(f'Blanks are read as 0, for "none": {evidence} (--blank missing takes them as not known).')
    return "zero"
