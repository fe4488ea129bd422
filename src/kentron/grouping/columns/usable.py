"""Which of the measured columns tell rows apart, and what a blank means in them."""

from collections.abc import Sequence
from typing import cast

from kentron.errors import InputError
from kentron.grouping.columns.blanks import Blank
from kentron.grouping.columns.statistics import ColumnStatistics, Moments, statistics_of
from kentron.grouping.options import PrepareOptions
from kentron.tables import Table
from kentron.text import percent, quoted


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
