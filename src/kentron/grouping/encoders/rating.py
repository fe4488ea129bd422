"""Ratings in words, such as Disagree to Agree: each counts as its place in their order, from 1."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.columns.lookup import count_unread, places_among
from kentron.grouping.encoders.category import MOST_LEVELS, level_sql
from kentron.grouping.encoders.number import NumberEncoder
from kentron.grouping.json_fields import field_at, is_finite_number, labels_at, require
from kentron.tables import Column, Table
from kentron.text import counted, quoted

if TYPE_CHECKING:
    from kentron.grouping.sql.dialects import Term
    from kentron.grouping.sql.query import Query

_MOST_WORDINGS = 15
_MIDDLE = "neutral|undecided|unsure|uncertain|neither( .* nor .*)?"
_STRONGLY, _MILDLY = "strongly|very|completely|totally|extremely", "somewhat|slightly|mildly|fairly|rather|tend to"
_POLES = (
    ("disagree", "agree"),
    ("dissatisfied|unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant|not important", "important"),
    ("unhappy", "happy"),
    ("disapprove", "approve"),
    ("oppose", "support|favou?r"),
    ("negative", "positive"),
    ("difficult|hard", "easy"),
    ("worse", "better"),
)
# Each scale is its steps in order, with the wordings of a step. One that is marked ? counts only where a column has it.
_SCALES = (
    *(
        (
            f"({_STRONGLY}|much) ({low})",
            low,
            f"?({_MILDLY}) ({low})",
            f"{_MIDDLE}|(about )?the same",
            f"?({_MILDLY}) ({high})",
            high,
            f"({_STRONGLY}|much) ({high})",
        )
        for low, high in _POLES
    ),
    (
        *("never", "?almost never|very rarely", "rarely|seldom", "?occasionally", "sometimes", "often|frequently"),
        *("?usually|very often|very frequently|almost always|most of the time", "always"),
    ),
    ("never", "?yearly|annually", "?quarterly", "monthly", "weekly", "daily"),
    ("?none", "?very low", "low", "medium|moderate|average|mid|middle|normal", "high", "?very high"),
    ("?none", "mild", "moderate", "severe", "?very severe"),
    ("?very small", "small", "medium", "large", "?very large|extra large"),
    ("?terrible|very poor|very bad", "poor|bad", "fair|average|ok|okay|neutral", "good", "very good", "excellent"),
    (
        r"not at all( \w+)?",
        r"(slightly|a little)( \w+)?",
        r"(moderately|somewhat)( \w+)?",
        r"very( \w+)?",
        r"extremely( \w+)?",
    ),
)
_NO_ANSWER = re.compile(r"(i )?(don['’]?t|do not) know|no (answer|opinion)|not (sure|applicable)|refused|prefer not.*")


@dataclass(frozen=True)
class RatingEncoder(NumberEncoder):
    kind = "rating"
    reads_numbers = False
    levels: tuple[str, ...] = ()
    ranks: tuple[float, ...] = ()

    @classmethod
    def found_in(cls, column: Column) -> Self | None:
        """For a column of an ordered type, or one whose words all come from one scale."""
        if column.order:
            order = column.order
            return (
                cls(column.name, levels=order, ranks=tuple(range(1, len(order) + 1)))
                if len(order) <= MOST_LEVELS
                else None
            )
        if column.kind != "text" or column.text.head(1000).n_unique() > _MOST_WORDINGS:
            return None
        wordings = {level.lower(): level for level in column.text.drop_nulls().unique().sort()}
        levels = [level for words, level in wordings.items() if not _NO_ANSWER.fullmatch(words)]
        for scale in _SCALES if 2 <= len(levels) <= _MOST_WORDINGS else ():
            if ranks := _ranks(levels, scale):
                levels.sort(key=ranks.__getitem__)
                return cls(column.name, levels=tuple(levels), ranks=tuple(ranks[level] for level in levels))
        return None

    def read(self, table: Table, columns: Sequence[Column]) -> list[Floats]:
        places = np.nan_to_num(places_among(columns[0], self.levels)).astype(np.int64)
        return [np.array([np.nan, *self.ranks])[places]]

    def reading(self) -> str:
        (first, *_, last), (low, *_, high) = self.levels, self.ranks
        return f"Ratings count by their order, from {low:g} for {quoted(first)} to {high:g} for {quoted(last)}"

    def trait(self, column: str, value: float, step: float, rivals: Floats) -> str:
        nearest = self.levels[int(np.abs(np.subtract(self.ranks, value)).argmin())]
        return f"{super().trait(column, value, step, rivals)} ({nearest})"

    def count_unseen(self, columns: Sequence[Column], values: Sequence[Floats]) -> int:
        return count_unread(columns[0], values[0])

    def unseen_note(self, count: int) -> str:
        return f"{quoted(self.name)} has {counted(count, 'value')} outside the model's ratings, read as blank."

    def exact_text(self, value: float) -> str:
        below = [level for level, rank in zip(self.levels, self.ranks, strict=True) if rank <= value]
        return quoted(below[-1]) if below else super().exact_text(value)

    def read_sql(self, query: "Query") -> list["Term"]:
        return [level_sql(query, self.name, self.levels, self.ranks)]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"levels": list(self.levels), "ranks": list(self.ranks)}

    @classmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> Self:
        levels, ranks = labels_at(fields, "levels", MOST_LEVELS), field_at(fields, "ranks", list)
        is_whole = len(ranks) == len(levels) and all(is_finite_number(rank, MOST_LEVELS) for rank in ranks)
        require(is_whole, "ranks", "one number for each level")
        return replace(super().from_json(name, fields), levels=levels, ranks=tuple(ranks))


def _ranks(levels: Sequence[str], scale: Sequence[str]) -> dict[str, int] | None:
    """Each level's rank, if all are on the scale and not all on one step."""
    steps = {}
    for level in levels:
        words = " ".join(level.lower().replace("_", " ").replace("-", " ").split())
        steps[level] = next((at for at, step in enumerate(scale) if re.fullmatch(step.lstrip("?"), words)), -1)
        if steps[level] < 0:
            return None
    counted = [at for at, step in enumerate(scale) if not step.startswith("?") or at in steps.values()]
    return {level: counted.index(at) + 1 for level, at in steps.items()} if len(set(steps.values())) > 1 else None
