"""A table, made ready for k-means."""

from dataclasses import dataclass, replace
from functools import cached_property

from kentron.arrays import Counts, Floats
from kentron.errors import InputError
from kentron.grouping.columns.blanks import notes_on_blanks, settle_blanks
from kentron.grouping.columns.lookup import RowNames, find_columns
from kentron.grouping.columns.roles import assign_roles
from kentron.grouping.columns.statistics import statistics_of, usable_columns
from kentron.grouping.options import PrepareOptions
from kentron.grouping.scale.scaling import logarithm_for, number_encoder, scale_notes
from kentron.grouping.scale.transform import Batch, Preparation
from kentron.tables import Column, Table
from kentron.text import quoted


@dataclass(frozen=True, eq=False)
class Prepared:
    table: Table
    preparation: Preparation
    batch: Batch
    measurements: tuple[Floats, ...]
    """Each column's values in the original units, for the rows of the batch."""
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
    statistics, blank = usable_columns(table, [column.name for column in roles.measured], options, notes)
    logged = find_columns(table, options.log, "--log")
    if stray := [column.name for column in logged if column not in roles.measured]:
        raise InputError(f"--log names {quoted(stray)}, which is not among the columns used. Take it out of --log.")
    logs = {c.name: logarithm_for(statistics.columns[c.name]) for c in logged if c.name in statistics.columns}
    if logs:
        statistics = statistics_of(table, list(statistics.columns), blank, {name: log.of for name, log in logs.items()})
    encoders = tuple(
        number_encoder(table.column(name), moments, logs.get(name), options)
        for name, moments in statistics.columns.items()
    )
    preparation = Preparation(encoders, blank, options.metric)
    notes += notes_on_blanks(statistics.n_rows_with_blanks, table.n_all_rows - statistics.n_rows, blank)
    notes += scale_notes(encoders, options) + _sample_notes(table)
    at_hand = preparation.batch_of(table), _measurements(table, preparation), roles.name, roles.categories
    return Prepared(table, preparation, *at_hand, tuple(notes), statistics.n_rows, statistics.n_rows_with_blanks > 0)


def _measurements(table: Table, preparation: Preparation) -> tuple[Floats, ...]:
    return tuple(settle_blanks(preparation.values_in(table), preparation.blank)[0])


def _sample_notes(table: Table) -> list[str]:
    if not table.parts:
        return []
    return [
        f"{table.source} is read in parts (--load whole holds it in memory). Scales, centers, sizes and costs of the "
        f"groups come from all {table.n_all_rows:,} rows; the columns' roles, the comparison of numbers of groups, "
        f"borders, typical rows and plots from a random sample of about {table.n_rows:,}."
    ]
