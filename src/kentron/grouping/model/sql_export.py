"""A model as one SELECT, which places rows as docs/model-format.md describes."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.columns.lookup import split_names
from kentron.grouping.model.model import Model
from kentron.grouping.scale.stretch import Stretch
from kentron.grouping.scale.transform import Preparation
from kentron.grouping.sql.dialects import Dialect, Term, dialect_named
from kentron.grouping.sql.query import Query, total
from kentron.tables.writing.files import renamed
from kentron.text import quoted


class Export(NamedTuple):
    sql: str
    notes: tuple[str, ...]


def export_sql(model: Model, dialect: str, table: str, keep: Sequence[str] = ()) -> Export:
    """The table's columns, or just those to `keep`, with `group`, and `group_name` where the user gave names."""
    preparation = model.preparation
    spelling = dialect_named(dialect)
    query = Query(spelling, model.centers.size, preparation.blank_codes)
    added: dict[str, Callable[[Term], Term]] = {"group": lambda group: group}
    if model.has_own_names:
        added["group_name"] = lambda group: query.looked_up(group, list(enumerate(model.group_names, 1)))
    kept, notes = _kept(model, keep, set(added), spelling)
    if with_units := [number.name for number in preparation.numbers.values() if number.unit]:
        notes.append(f"The database must hold {quoted(with_units)} as plain numbers, such as 12 for $12 or for 12%.")
    return Export(query.select(table, kept, _group(query, model), added), tuple(notes))


def _kept(model: Model, keep: Sequence[str], added: set[str], dialect: Dialect) -> tuple[dict[str, str], list[str]]:
    """Each column to select, with its title. A plain `*` cannot rename one that an added column would clash with."""
    known = [*filter(None, [model.name_column]), *model.preparation.names]
    names, notes = split_names(keep, known), []
    if not (names or dialect.renames_by_pattern) and added.intersection(map(str.lower, known)):
        names, notes = known, ["The query selects only the columns that the model knows (--keep lists others)."]
    # SQLite and DuckDB take "Group" for "group".
    titles, renamings = renamed(names, added | {name for name in names if name.lower() in added})
    return dict(zip(names, titles, strict=True)), [*notes, *renamings]


def _group(query: Query, model: Model) -> Term:
    preparation, centers = model.preparation, model.centers
    point = _coordinates(query, preparation)
    if preparation.metric == "cosine":
        point = _at_unit_length(query, point)
    numbers, has_blanks = np.arange(1, len(centers) + 1)[:, None], preparation.blank == "missing"
    if stretch := preparation.stretch:
        point = _filled(query, point, stretch) if has_blanks else point
        (group,) = query.best(_hyperplanes(centers, stretch), lambda plane: _score(query, point, plane), numbers)
    else:
        (group,) = query.best(centers, lambda center: _squared_distance(query, point, center, has_blanks), numbers)
    return query.unless_refused(group)


def _coordinates(query: Query, preparation: Preparation) -> list[Term]:
    values = [value for encoder in preparation.encoders for value in encoder.read_sql(query)]
    if preparation.blank == "zero":
        values = [query.let("COALESCE({x}, 0)", x=value) for value in values]
    blanks = [query.formula("{x} IS NULL", x=value) for value in values]
    query.refuse("{blank}", blank=total(blanks, " OR " if preparation.blank == "drop" else " AND "))
    return [
        x if encoder.weight == 1 else query.let("{x} * {factor}", x=x, factor=math.sqrt(encoder.weight))
        for encoder, own in preparation.by_encoder(values)
        for x in encoder.encode_sql(query, own)
    ]


def _at_unit_length(query: Query, point: list[Term]) -> list[Term]:
    length = query.let("NULLIF(SQRT({squares}), 0)", squares=total([query.formula("{x} * {x}", x=x) for x in point]))
    query.refuse("{length} IS NULL", length=length)
    return [query.let("{x} / {length}", x=x, length=length) for x in point]


def _squared_distance(query: Query, point: list[Term], center: list[Term], has_blanks: bool) -> Term:
    square = "COALESCE(({x} - {c}) * ({x} - {c}), 0)" if has_blanks else "({x} - {c}) * ({x} - {c})"
    return total([query.formula(square, x=x, c=c) for x, c in zip(point, center, strict=True)])


def _filled(query: Query, point: list[Term], stretch: Stretch) -> list[Term]:
    lengths = stretch.lengths
    weighed = [query.let("{x} * {length}", x=x, length=length) for x, length in zip(point, lengths, strict=True)]
    fill = query.best(stretch.fill * lengths, lambda row: _squared_distance(query, weighed, row, True), stretch.fill)
    return [query.let("COALESCE({x}, {fill})", x=x, fill=value) for x, value in zip(point, fill, strict=True)]


def _hyperplanes(centers: Floats, stretch: Stretch) -> Floats:
    """|xM - c|² is |xM|² - 2 x·Mc + |c|², whose first term is the same for all centers.

    So the query needs no product with the matrix, which may have 90,000 entries.
    """
    return np.column_stack([-2 * np.einsum("kj,ij->ki", centers, stretch.matrix), (centers**2).sum(axis=1)])


def _score(query: Query, point: list[Term], plane: list[Term]) -> Term:
    *slopes, intercept = plane
    products = [query.formula("{x} * {slope}", x=x, slope=slope) for x, slope in zip(point, slopes, strict=True)]
    return total([*products, intercept])
