"""A table, made ready for k-means."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kentron.arrays import Counts, Floats
from kentron.errors import InputError
from kentron.grouping.columns.blanks import notes_on_blanks, settle_blanks
from kentron.grouping.columns.lookup import RowNames, find_column, find_columns
from kentron.grouping.columns.roles import Roles, assign_roles
from kentron.grouping.columns.statistics import usable_columns
from kentron.grouping.encoders import Encoder, PlaceEncoder, VectorEncoder, encoders_for
from kentron.grouping.model.changes import Start
from kentron.grouping.options import PrepareOptions
from kentron.grouping.scale.learning import LearnedScale
from kentron.grouping.scale.scaling import closing_note, scaled
from kentron.grouping.scale.transform import Batch, Preparation
from kentron.tables import Column, Table
from kentron.text import quoted


@dataclass(frozen=True, eq=False)
class Prepared:
    table: Table
    options: PrepareOptions
    preparation: Preparation
    batch: Batch
    measurements: tuple[Floats, ...]
    """Each column's values in the original units, for the rows of the batch."""
    name: Column | None
    categories: tuple[Column, ...]
    describing: tuple[Encoder, ...]
    """The measurements that only describe the groups."""
    free_text: tuple[str, ...]
    """The columns whose words describe them."""
    early_notes: tuple[str, ...]
    """The notes that are known before the search."""
    n_rows: int
    """All rows that get a group. Of a file in parts, the table and the batch hold only a sample."""
    n_rows_with_blanks: int
    learned: LearnedScale | None = None
    start: Start | None = None
    """The saved model that the preparation comes from, with any scale that was learned then."""

    @property
    def has_blanks(self) -> bool:
        """Whether the search meets any."""
        return self.n_rows_with_blanks > 0 and not self.preparation.stretch

    @property
    def notes(self) -> tuple[str, ...]:
        """Each guess, the reader's first, with the flag that overrides it."""
        return self.early_notes if self.start else (*self.early_notes, *closing_note(self.preparation, self.options))

    @property
    def may_learn(self) -> bool:
        is_rigid = all(encoder.is_rigid for encoder in self.preparation.encoders)
        return self.options.scaling == "auto" and not (self.options.emphasis or is_rigid or self.start)

    def with_scale(self, learned: LearnedScale | None) -> "Prepared":
        if learned is self.learned:
            return self
        stretch = learned.stretch if learned else None
        preparation, batch = replace(self.preparation, stretch=stretch), self.batch.stretched(stretch)
        return replace(self, preparation=preparation, batch=batch, learned=learned)

    def on(self, table: Table) -> "Prepared":
        """The same decisions, for other rows of the same file."""
        return replace(
            self,
            table=table,
            batch=self.preparation.batch_of(table),
            measurements=measurements_of(table, self.preparation),
            name=self.name and table.column(self.name.name),
            categories=tuple(table.column(column.name) for column in self.categories),
        )

    def as_if_whole(self) -> "Prepared":
        """The rows at hand, with no regard to a file that they may be a sample of."""
        table = replace(self.table, parts=None)
        return replace(self, table=table, n_rows=len(self.batch.used), n_rows_with_blanks=self.batch.n_rows_with_blanks)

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
    logged = find_columns(table, options.log, "--log")
    draft = _draft(table, roles, logged, options)
    numbers = [number.name for number in draft.numbers.values()]
    if stray := [column.name for column in logged if column.name not in numbers]:
        raise InputError(f"--log names {quoted(stray)}, which is not among the numbers used. Take it out of --log.")
    asked_for = [column.name for column in (*roles.asked_for, *logged)]
    usable, statistics, sparse = usable_columns(table, draft, asked_for, options, notes)
    notes += _reading_notes(usable.encoders)
    notes += notes_on_blanks(statistics.n_rows_with_blanks, table.n_all_rows - statistics.n_rows, usable.blank)
    preparation = scaled(table, usable, statistics, options, notes)
    return Prepared(
        table=table,
        options=options,
        preparation=preparation,
        batch=preparation.batch_of(table),
        measurements=measurements_of(table, preparation),
        name=roles.name,
        categories=roles.categories,
        describing=(
            *(own for own in draft.encoders if own.name in sparse),
            *encoders_for(table, roles.describing, (), ()),
        ),
        free_text=tuple(column.name for column in roles.free_text),
        early_notes=(*notes, *counting_notes(table, preparation)),
        n_rows=statistics.n_rows,
        n_rows_with_blanks=statistics.n_rows_with_blanks,
    )


def _draft(table: Table, roles: Roles, logged: Sequence[Column], options: PrepareOptions) -> Preparation:
    """An encoder for each column, with nothing decided about its blanks or its scale."""
    # A blank that is read as 0 would be a place in the Atlantic.
    has_places = options.scaling != "none" and options.blank != "zero"
    places = PlaceEncoder.pairs_in([column for column in roles.measured if has_places and column not in logged])
    encoders = encoders_for(table, roles.measured, roles.nominal, places)
    metric = "cosine" if len(encoders) == 1 and isinstance(encoders[0], VectorEncoder) else options.metric
    weight = None if options.weight is None else find_column(table, str(options.weight), "--weight").name
    return Preparation(tuple(encoders), "missing", metric, weight)


def _reading_notes(encoders: Sequence[Encoder]) -> list[str]:
    concerned: dict[str | None, list[str]] = defaultdict(list)
    for encoder in encoders:
        concerned[encoder.reading()] += encoder.columns
    return [
        f"{reading}: {quoted(names, 8)} (--drop leaves one out)." for reading, names in concerned.items() if reading
    ]


def measurements_of(table: Table, preparation: Preparation) -> tuple[Floats, ...]:
    return tuple(settle_blanks(preparation.values_in(table), preparation.blank)[0])


def counting_notes(table: Table, preparation: Preparation) -> list[str]:
    """Which rows count, and how much."""
    weight = preparation.weight_column
    notes = [f"Each row counts by its {quoted(weight)} in all sizes, shares and means."] if weight else []
    if not table.parts:
        return notes
    return [
        *notes,
        f"{table.source} is read in parts (--load whole holds it in memory). Scales, centers, sizes and costs of the "
        f"groups come from all {table.n_all_rows:,} rows; the columns' roles, the comparison of numbers of groups, "
        f"borders, typical rows, medians, rules, stability and plots from a random sample of about {table.n_rows:,}.",
    ]
