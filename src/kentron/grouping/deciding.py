"""Deciding how to prepare a table: which columns, what a blank means, and each column's scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from kentron.arrays import Counts, Floats
from kentron.errors import InputError
from kentron.grouping.lookup import find_columns
from kentron.grouping.options import PrepareOptions
from kentron.grouping.preparation import LARGEST_SCALED, Batch, Blank, Feature, Logarithm, Preparation, settle_blanks
from kentron.grouping.roles import assign_roles
from kentron.grouping.row_names import RowNames
from kentron.grouping.survey import Moments, Survey, survey_of
from kentron.grouping.wording import counted, flag, percent
from kentron.tables import Column, Table
from kentron.tables.wording import quoted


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
    n_rows: int
    """All rows that get a group. Of a file in parts, the table and the batch hold only a sample."""
    has_blanks: bool
    """In any of those."""

    def on(self, table: Table) -> "Prepared":
        """The same decisions, for other rows of the same file."""
        return replace(
            self,
            table=table,
            batch=self.preparation.batch_of(table),
            measurements=_measurements(table, self.preparation),
            name=self.name and table.column(self.name.name),
            categories=tuple(table.column(column.name) for column in self.categories),
        )

    def as_if_whole(self) -> "Prepared":
        """The rows at hand, with no regard to a file that they may be a sample of."""
        table = replace(self.table, parts=None)
        return replace(self, table=table, n_rows=len(self.batch.used), has_blanks=self.batch.has_blanks)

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
    survey, blank = _usable_columns(table, [column.name for column in roles.measured], options, notes)
    logged = find_columns(table, options.log, "--log")
    if stray := [column.name for column in logged if column not in roles.measured]:
        raise InputError(f"--log names {quoted(stray)}, which is not among the columns used. Take it out of --log.")
    logs = {c.name: _logarithm(survey.columns[c.name]) for c in logged if c.name in survey.columns}
    if logs:
        survey = survey_of(table, list(survey.columns), blank, logs)
    features = tuple(
        _feature(table.column(name), moments, logs.get(name), options) for name, moments in survey.columns.items()
    )
    preparation = Preparation(features, blank, options.metric)
    notes += notes_on_blanks(survey.n_rows_with_blanks, table.n_all_rows - survey.n_rows, blank)
    notes += _scale_notes(features, options) + _sample_notes(table)
    at_hand = preparation.batch_of(table), _measurements(table, preparation), roles.name, roles.categories
    return Prepared(table, preparation, *at_hand, tuple(notes), survey.n_rows, survey.n_rows_with_blanks > 0)


def _measurements(table: Table, preparation: Preparation) -> tuple[Floats, ...]:
    return tuple(settle_blanks(preparation.values_in(table), preparation.blank)[0])


def _usable_columns(table: Table, names: list[str], options: PrepareOptions, notes: list[str]) -> tuple[Survey, Blank]:
    """The survey of the columns that tell rows apart, and what a blank means in them."""
    survey = survey_of(table, names, "missing")
    names = _without(names, [not moments.count for moments in survey.columns.values()], "wholly blank", notes)
    given = [survey.columns[name] for name in names]
    blank = _guess_blank(table, given, notes) if options.blank == "auto" else cast(Blank, options.blank)
    # Leaving out a constant column changes which rows are blank, and dropping rows can make a column constant.
    while names:
        if blank != "missing" or len(names) < len(survey.columns):
            survey = survey.narrowed(table, names, blank)
        if not survey.n_rows:
            raise InputError(
                f"Every row of {table.source} has a blank, so --blank drop leaves none. Use --blank missing."
            )
        constant = [moments.is_constant for moments in survey.columns.values()]
        # A constant column has its part in a row's direction.
        if not any(constant) or (options.metric == "cosine" and not all(constant)):
            if options.metric == "cosine" and len(names) == 1:
                raise InputError(
                    f"--metric cosine needs two columns or more, and has only {quoted(names)}. Leave it out."
                )
            return survey, blank
        names = _without(names, constant, "the same in every row", notes)
    cause = "has only one row" if table.n_rows == 1 else "has no column of numbers that differ from row to row"
    raise InputError(f"{table.source} {cause}, so there is nothing to group. Give a table of rows that differ.")


def blank_notes(batch: Batch, n_rows: int, blank: Blank) -> list[str]:
    return notes_on_blanks(batch.n_rows_with_blanks, n_rows - len(batch.used), blank)


def notes_on_blanks(n_rows_with_blanks: int, n_unused: int, blank: Blank) -> list[str]:
    notes = []
    if n_rows_with_blanks:
        rows = counted(n_rows_with_blanks, "row")
        notes.append(
            f"Blanks are missing values: {rows} grouped on the other columns (--blank zero|drop changes that)."
        )
    if n_unused:
        cause = "with a blank" if blank == "drop" else "blank in every column used"
        notes.append(f"No group for {counted(n_unused, 'row')} {cause}.")
    return notes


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


def logarithm_for(values: Floats) -> Logarithm:
    """For values of which none is negative, and some are not 0."""
    return _logarithm(Moments.of(values))


def _logarithm(moments: Moments) -> Logarithm:
    # Adding 1 to make room for zeros would flatten a column of small fractions, so those add their smallest step.
    shift = min(1.0, moments.least_positive) if moments.low == 0 else 0.0
    # The survey on the log scale refuses a negative value, and names its row.
    return Logarithm(shift, abs(moments.low))


def _feature(column: Column, moments: Moments, log: Logarithm | None, options: PrepareOptions) -> Feature:
    name, largest = column.name, max(-moments.low, moments.high)
    if largest > (1e300 if options.standardizes else LARGEST_SCALED):
        raise InputError(f'Column "{name}" holds {largest:.3g}, too large to measure. Use {flag("--drop", [name])}.')
    if not options.standardizes:
        return Feature(name, log=log, unit=column.unit)
    deviation = moments.deviation * (moments.count / (moments.count - 1)) ** 0.5
    return Feature(name, moments.mean, deviation or 1.0, log, column.unit)


def _scale_notes(features: Sequence[Feature], options: PrepareOptions) -> list[str]:
    notes = []
    if logged := [feature.name for feature in features if feature.log]:
        notes.append(f"On a log scale, so that their centers are geometric means: {quoted(logged, 12)}.")
    if options.standardizes and len(features) > 1:
        notes.append("Columns are scaled to z-scores, so that each counts alike (--scale none keeps their units).")
    if options.metric == "cosine":
        notes.append("Rows count by their direction alone: columns are not scaled, and each center has length 1.")
    return notes


def _sample_notes(table: Table) -> list[str]:
    if not table.parts:
        return []
    return [
        f"{table.source} is read in parts (--load whole holds it in memory). Scales, centers, sizes and costs of the "
        f"groups come from all {table.n_all_rows:,} rows; the columns' roles, the comparison of numbers of groups, "
        f"borders, typical rows and plots from a random sample of about {table.n_rows:,}."
    ]
