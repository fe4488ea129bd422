"""Durations, such as 3:45 and 2:09:31, as seconds."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from kentron.arrays import Floats
from kentron.grouping.columns.id_columns import header_words
from kentron.grouping.columns.lookup import refuse_unread
from kentron.grouping.encoders.number import NumberEncoder
from kentron.tables import Column, Table

if TYPE_CHECKING:
    from kentron.grouping.sql.dialects import Term
    from kentron.grouping.sql.query import Query

# The days are those of a duration type, as Python writes it.
_DURATION = r"^(?:(-?[0-9]+) days?,? )?(?:([0-9]+):)??([0-9]+):([0-5][0-9](?:\.[0-9]+)?)$"
_SECONDS = (86_400, 3600, 60, 1)
_SPAN = re.compile(r"\b(duration|length|pace|lap|split|elapsed|run ?time|finish|official|net|gun|chip|spent|taken)\b")
_MOMENT = re.compile(
    r"\b(start|end|begin|at|hour|clock|of day|open|clos|depart|arriv|sunrise|sunset|stamp)(\b|[edisua])"
)
_AFTERNOON = range(12, 25)


@dataclass(frozen=True)
class DurationEncoder(NumberEncoder):
    kind = "duration"
    reads_numbers = False

    @classmethod
    def found_in(cls, column: Column) -> Self | None:
        """A column that runs into the afternoon and no further tells the time of day, unless its header says not."""
        if column.kind == "number" or not column.text.drop_nulls().head(20).str.contains(_DURATION).any():
            return None
        if not column.text.str.contains(_DURATION).all():
            return None
        words = header_words(column.name)
        largest = column.text.str.extract("^([0-9]+):").cast(pl.Float64).max()
        is_clock = _MOMENT.search(words) or largest in _AFTERNOON
        return cls(column.name) if _SPAN.search(words) or not is_clock else None

    def read(self, table: Table, columns: Sequence[Column]) -> list[Floats]:
        fields = columns[0].labels().str.extract_groups(_DURATION).struct.unnest().cast(pl.Float64).to_numpy()
        seconds = np.where(np.isnan(fields[:, -1]), np.nan, np.nan_to_num(fields) @ _SECONDS)
        refuse_unread(table, columns[0], np.isnan(seconds), "a duration such as 3:45 or 2:09:31")
        return [seconds]

    def reading(self) -> str:
        return "Durations count as seconds, with 3:45 as 225"

    def text(self, value: float, step: float) -> str:
        if math.isnan(value):
            return "–"
        decimals = 0 if step >= 5 else 2
        minutes, seconds = divmod(round(abs(value), decimals), 60)
        hours, minutes = divmod(int(minutes), 60)
        lead = f"{hours}:{minutes:02}" if hours else str(minutes)
        return f"{'-' * bool(value < 0)}{lead}:{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}"

    def exact_text(self, value: float) -> str:
        return self.text(value, 1 if value % 1 else 5)

    def read_sql(self, query: "Query") -> list["Term"]:
        def split(text: "Term", mark: str) -> tuple["Term", "Term"]:
            """The number before the mark, and the text after it. Without the mark, NULL and the whole text."""
            at = query.let("NULLIF(STRPOS({text}, {mark}), 0)", text=text, mark=mark)
            before = query.as_number(query.formula("SUBSTRING({text}, 1, {at} - 1)", text=text, at=at))
            after = "COALESCE(SUBSTRING({text}, {at} + {length}), {text})"
            return before, query.let(after, text=text, at=at, length=len(mark))

        text = query.text(self.name)
        days, rest = split(text, " day")
        first, rest = split(query.let("LTRIM({rest}, 's, ')", rest=rest), ":")
        second, rest = split(rest, ":")
        last = query.as_number(query.let("CASE WHEN {first} >= 0 THEN {rest} END", first=first, rest=rest))
        minutes = query.formula("COALESCE({first} * 60 + {second}, {first})", first=first, second=second)
        seconds = query.let(
            "COALESCE({days}, 0) * 86400 + {minutes} * 60 + {last}", days=days, minutes=minutes, last=last
        )
        query.refuse_unread(seconds, text)
        return [seconds]

    def trait(self, column: str, value: float, step: float, rivals: Floats) -> str:
        return f"{column} {self.text(value, step)}"
