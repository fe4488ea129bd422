"""A column of categories: one coordinate for each value, 1 in a row's own and 0 in the others."""

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.columns.lookup import count_unread, places_among
from kentron.grouping.encoders.encoder import Encoder
from kentron.grouping.json_fields import labels_at
from kentron.tables import Column, Table
from kentron.text import counted, percent, quoted, shortened

if TYPE_CHECKING:
    from kentron.grouping.sql.dialects import Term
    from kentron.grouping.sql.query import Query

MOST_LEVELS = 200


@dataclass(frozen=True)
class CategoryEncoder(Encoder):
    """A value is read as its place among `levels`, from 1. So a blank that is read as 0 is none of them."""

    kind = "category"
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: Table, column: Column) -> Self:
        """The most frequent value comes first. Spellings that differ only in case are one value."""
        counts = table.fold("listing categories", partial(_counted, column.name), operator.add)
        levels: dict[str, str] = {}
        for level in sorted(counts, key=lambda level: (-counts[level], level)):
            levels.setdefault(level.lower(), level)
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"{table.source}, column {quoted(column.name)} has over {MOST_LEVELS} different values, too many for "
                "a category. Take it out of --columns, or name it in --drop."
            )
        return cls(column.name, tuple(levels.values()))

    @property
    def width(self) -> int:
        return max(len(self.levels), 1)

    def read(self, table: Table, columns: Sequence[Column]) -> list[Floats]:
        return [places_among(columns[0], self.levels)]

    def encode(self, values: Sequence[Floats]) -> Floats:
        places = values[0][:, None]
        return np.where(np.isnan(places), np.nan, places == np.arange(1, self.width + 1))

    def decode(self, coordinates: Floats) -> list[Floats]:
        # Rounding must not decide between values that are equally common.
        return [np.where(coordinates.max(axis=1) > 0, coordinates.round(12).argmax(axis=1) + 1, np.nan)]

    def held_by(self, coordinates: Floats) -> Floats:
        return coordinates.max(axis=1)

    def cell(self, value: Any) -> str | None:
        return self.levels[int(value) - 1] if value > 0 else None

    def text(self, value: float, step: float) -> str:
        return shortened(self.cell(value) or "–", 24)

    def center_text(self, value: float, step: float, share: float) -> str:
        return self.text(value, step) + (f" {percent(min(share, 1))}" if value > 0 else "")

    def trait(self, column: str, value: float, step: float, rivals: Floats) -> str:
        return f"{column}: {shortened(self.cell(value) or '–', 40)}"

    def count_unseen(self, columns: Sequence[Column], values: Sequence[Floats]) -> int:
        return count_unread(columns[0], values[0])

    def unseen_note(self, count: int) -> str:
        return f"{quoted(self.name)} has {counted(count, 'value')} that the model has not seen, read as blank."

    def read_sql(self, query: "Query") -> list["Term"]:
        return [level_sql(query, self.name, self.levels, range(1, len(self.levels) + 1))]

    def encode_sql(self, query: "Query", values: Sequence["Term"]) -> list["Term"]:
        is_level = "CAST(CASE WHEN {x} = {place} THEN 1 WHEN {x} <> {place} THEN 0 END AS DOUBLE PRECISION)"
        return [query.let(is_level, x=values[0], place=place) for place in range(1, self.width + 1)]

    def to_json(self) -> dict[str, Any]:
        return {"levels": list(self.levels)}

    @classmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> Self:
        return cls(name, labels_at(fields, "levels", MOST_LEVELS))


def level_sql(query: "Query", column: str, levels: Sequence[str], values: Sequence[float]) -> "Term":
    """The value that goes with the cell's level, whatever its case, or NULL."""
    exact = {_folded(level): value for level, value in zip(levels, values, strict=True)}
    others = {_folded(other): value for level, value in exact.items() for other in _other_spellings(level)}
    known = exact | {spelling: value for spelling, value in others.items() if spelling not in exact}
    # LOWER knows only ASCII in SQLite, and in PostgreSQL under the C locale.
    letters = sorted({*"".join(levels), *"".join(known).upper(), *"ς" * ("σ" in "".join(known))})
    lowered = {letter: _folded(letter) for letter in letters if not letter.isascii() and _folded(letter) != letter}
    text = query.let("LOWER({text})", text=query.replaced(query.text(column), lowered | {"\u00a0": " "}))
    return query.let("CAST({value} AS DOUBLE PRECISION)", value=query.looked_up(text, list(known.items())))


def _folded(text: str) -> str:
    """A letter at a time, as SQL can do it. A capital sigma does not show whether it ends a word."""
    return text.lower().replace("ς", "σ")


def _other_spellings(level: str) -> list[str]:
    """The texts that a database may give for the level, if it stores a boolean, a number, or accents apart."""
    if level in ("true", "yes"):
        return ["true", "1", "1.0"]
    if level in ("false", "no"):
        return ["false", "0", "0.0"]
    if re.fullmatch("-?[0-9]{1,18}", level):
        return [str(int(level)), f"{int(level)}.0"]
    return [unicodedata.normalize("NFD", level)]


def _counted(name: str, part: Table) -> Counter[str]:
    counts = part.column(name).labels().drop_nulls().rename("level").value_counts()
    return Counter(dict(counts.sort("count", descending=True).head(10 * MOST_LEVELS).iter_rows()))
