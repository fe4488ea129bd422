"""A short rule for each group, in the table's own columns, with how well it picks the members out.

Conditions are added one at a time, with care to keep the members. Each is then tuned to the others by the F1 score,
and those that gain little are dropped.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.encoders import CategoryEncoder, Encoder, VectorEncoder
from kentron.grouping.encoders.duration import DurationEncoder
from kentron.grouping.encoders.rating import RatingEncoder
from kentron.grouping.explanation.members import Members
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.prepared import Prepared
from kentron.text import amount, decimals_for, number, percent, shortened

# Rules have no benchmark; tests/grouping/explanation/test_rules.py holds their cases.
_SAMPLE_ROWS, _LEAST_SAMPLED = 4000, 20
_COLUMNS_TRIED, _MOST_CONDITIONS, _MOST_LEVELS = 8, 4, 3
# In F1 scores: what a condition must gain, what a further or a negated value must, and what a rule must reach.
_WORTH_A_CONDITION, _WORTH_A_VALUE, _WORTH_TELLING = 0.02, 0.01, 0.3
_LEAST_CAUTION, _MOST_CAUTION = 2, 12
_TIE = 1e-9
_WORTH_ROUNDING = 0.15
"""The share by which a rounder limit may add to a rule's mistakes."""


@dataclass(frozen=True)
class Condition:
    """A blank meets only "is not"."""

    column: str
    relation: Literal["over", "under", "is", "is not"]
    limits: tuple[float, ...]
    """The limit, or the values that a cell is one of, as the column's encoder reads them."""
    text: str
    """All but the column's name."""

    def is_like(self, other: "Condition") -> bool:
        return (self.column, self.relation) == (other.column, other.relation)

    def holds(self, values: Floats) -> np.ndarray:
        if self.relation in ("is", "is not"):
            return np.isin(values, self.limits, invert=self.relation == "is not")
        return values > self.limits[0] if self.relation == "over" else values < self.limits[0]


@dataclass(frozen=True)
class Rule:
    """Its counts are by weight, where rows have one."""

    conditions: tuple[Condition, ...]
    covered: float
    """The members that meet all conditions."""
    coverage: float
    """Their share of the group."""
    others: float
    """The rows of other groups that meet them too."""
    is_estimate: bool
    """Whether the counts are scaled up from the sample of a large file."""

    @property
    def text(self) -> str:
        by_column: dict[str, list[str]] = {}
        for condition in self.conditions:
            by_column.setdefault(condition.column, []).append(condition.text)
        return " and ".join(f"{column} {' and '.join(sorted(texts))}" for column, texts in by_column.items())

    @property
    def phrase(self) -> str:
        others = "no others" if not self.others else "1 other" if self.others == 1 else f"{amount(self.others)} others"
        return f"{'by a sample, ' * self.is_estimate}covers {percent(self.coverage)}, lets in {others}"


def rules_for(prepared: Prepared, profiles: Profiles, members: Members) -> list[Rule | None]:
    """A group has none where no few conditions come near it, as with embeddings."""
    places, weights = members.sample(_SAMPLE_ROWS, _LEAST_SAMPLED)
    columns = {
        j: _Column(name, profiles.encoder(j), prepared.measurements[j][places])
        for j, name in enumerate(profiles.columns)
        if not isinstance(profiles.encoder(j), VectorEncoder)
    }
    if not columns or len(members.rows) == 1:
        return [None] * len(members.rows)
    labels, rules = members.labels[places], []
    values = dict(zip(profiles.columns, prepared.measurements, strict=True))
    for group in range(len(members.rows)):
        clarity = profiles.shares @ np.tanh(profiles.clarity(group))
        tried = sorted(columns, key=lambda j: -clarity[j])[:_COLUMNS_TRIED]
        own = weights * (labels == group)
        conditions = (
            _Search({columns[j].name: columns[j] for j in tried}, own, weights, own.sum()).conditions()
            if own.any()
            else []
        )
        rules.append(_counted(conditions, values, members, group) if conditions else None)
    return rules


def _counted(conditions: Sequence[Condition], values: dict[str, Floats], members: Members, group: int) -> Rule:
    first, *further = conditions
    rows = np.flatnonzero(first.holds(values[first.column]))
    for condition in further:
        rows = rows[condition.holds(values[condition.column][rows])]
    is_member = members.labels[rows] == group
    others, covered = np.bincount(is_member, members.weights_at(rows), 2).tolist()
    coverage = 1.0 if is_member.sum() == len(members.rows[group]) else covered / float(members.masses[group])
    if members.is_sample:
        covered, others = (round(count, decimals_for(count, 2)) for count in (covered, others))
    return Rule(tuple(conditions), covered, coverage, others, members.is_sample)


@dataclass(frozen=True, eq=False)
class _Column:
    """A column's values in the sample."""

    name: str
    encoder: Encoder
    values: Floats

    @cached_property
    def distinct(self) -> tuple[Floats, Counts]:
        """The distinct values in order, and each row's place among them. The blanks come last."""
        levels = np.unique(self.values[~np.isnan(self.values)])
        return levels, levels.searchsorted(self.values)

    def best_conditions(self, search: "_Search", rows: Counts) -> Iterator[tuple[float, "_Cut | Condition"]]:
        """The best of each relation for these rows, with its score."""
        levels, places = self.distinct
        own, every = (np.bincount(places[rows], each[rows], len(levels) + 1) for each in (search.own, search.weights))
        if isinstance(self.encoder, CategoryEncoder):
            yield from self._choices(search, own, every)
        elif len(levels) > 1:
            own, every = own[:-1].cumsum(), every[:-1].cumsum()
            under, over = search.score(own, every)[:-1], search.score(own[-1] - own, every[-1] - every)[:-1]
            yield over.max(), _Cut(self, "over", over)
            yield under.max(), _Cut(self, "under", under)

    def _choices(self, search: "_Search", own: np.ndarray, every: np.ndarray) -> Iterator[tuple[float, Condition]]:
        levels = self.distinct[0]
        present = np.flatnonzero((every[:-1] > 0) & (levels > 0))
        ranked = present[np.argsort(-own[present] / every[present], kind="stable")]
        for count in range(1, min(_MOST_LEVELS, len(ranked)) + 1):
            chosen = ranked[:count]
            score = search.score(own[chosen].sum(), every[chosen].sum()) - (count - 1) * _WORTH_A_VALUE
            yield score, self.one_of("is", levels[chosen].tolist())
        if len(ranked) > 2:
            score = search.score(own.sum() - own[ranked[-1]], every.sum() - every[ranked[-1]]) - _WORTH_A_VALUE
            yield score, self.one_of("is not", levels[ranked[-1:]].tolist())

    def one_of(self, relation: Literal["is", "is not"], values: Sequence[float]) -> Condition:
        texts = (shortened(self.encoder.cell(value), 40) for value in values)
        return Condition(self.name, relation, tuple(values), f"{relation} {' or '.join(texts)}")


@dataclass(frozen=True, eq=False)
class _Cut:
    """A limit that is yet to be placed, with the score of each gap between two of the column's values."""

    column: _Column
    relation: Literal["over", "under"]
    scores: Floats

    def condition(self) -> Condition:
        name, encoder, levels = self.column.name, self.column.encoder, self.column.distinct[0]
        if isinstance(encoder, RatingEncoder):
            gap, is_over = int(self.scores.argmax()), self.relation == "over"
            rating = dict(zip(encoder.ranks, encoder.levels, strict=True)).get(levels[gap + is_over], "blank")
            text = f"is {shortened(rating, 40)} or {'higher' if is_over else 'lower'}"
            return Condition(name, self.relation, (float(levels[gap + (not is_over)]),), text)
        if len(levels) == 2 and not (levels % 1).any() and not isinstance(encoder, DurationEncoder):
            value = float(levels[int(self.relation == "over")])
            return Condition(name, "is", (value,), f"is {value:,.0f}")
        limit, decimals = self._roundest()
        # A clock shows hundredths of a second at most.
        is_clock = isinstance(encoder, DurationEncoder) and decimals <= 2
        text = encoder.text(limit, 1 if limit % 1 else math.inf) if is_clock else number(limit, decimals)
        return Condition(name, self.relation, (limit,), f"{self.relation} {text}")

    def _roundest(self) -> tuple[float, int]:
        """The limit with the fewest digits among those that score about as well as the best, and its decimals."""
        levels, best = self.column.distinct[0], int(self.scores.argmax())
        poor = np.flatnonzero(self.scores < self.scores[best] - _WORTH_ROUNDING * max(1 - self.scores[best], _TIE))
        first, last = poor[poor < best].max(initial=-1) + 1, poor[poor > best].min(initial=len(self.scores))
        low, high = float(levels[first]), float(levels[last])
        ties = np.flatnonzero(self.scores[first:last] >= self.scores[best] - _TIE)
        middle = float(levels[best] / 2 + levels[first + ties[-1] + 1] / 2)
        coarsest = decimals_for(max(abs(low), abs(high)), 1)
        for decimals in range(coarsest, coarsest + 16):
            unit = 10.0 ** -min(decimals, 300)
            around = {round(side(middle / unit) * unit, decimals) for side in (math.floor, math.ceil)}
            for limit in sorted(around, key=lambda limit: (abs(limit - middle), limit)):
                if low <= limit < high if self.relation == "over" else low < limit <= high:
                    return limit + 0.0, decimals
        return low if self.relation == "over" else high, coarsest + 16


@dataclass(frozen=True, eq=False)
class _Search:
    """For one group."""

    columns: dict[str, _Column]
    own: Floats
    """The weights of its members, and 0 for the other rows."""
    weights: Floats
    mass: float
    caution: float = 1.0
    """How many times as much a member left out counts as another row let in."""

    def score(self, own: Any, every: Any) -> Any:
        """The F score of a rule that lets in so much weight of the members, and of all rows."""
        return (1 + self.caution) * own / (every + self.caution * self.mass)

    def conditions(self) -> list[Condition]:
        # Of a small group, the best lone condition keeps only a slice, and no later one brings the rest back.
        caution = np.clip(self.weights.sum() / self.mass / 2, _LEAST_CAUTION, _MOST_CAUTION)
        chosen = self._tuned(replace(self, caution=caution)._grown())
        while len(chosen) > 1:
            shorter = max(([other for other in chosen if other is not own] for own in chosen), key=self._score_of)
            if self._score_of(shorter := self._tuned(shorter)) <= self._score_of(chosen) - _WORTH_A_CONDITION:
                break
            chosen = shorter
        return chosen if chosen and self._score_of(chosen) >= _WORTH_TELLING else []

    def _grown(self) -> list[Condition]:
        chosen: list[Condition] = []
        while further := self._best_beside(chosen, self.columns.values()):
            # A tighter limit takes the place of a looser one.
            longer = [*(own for own in chosen if not own.is_like(further)), further]
            gain = self._score_of(longer) - self._score_of(chosen) if chosen else 1
            if len(longer) > _MOST_CONDITIONS or gain <= _WORTH_A_CONDITION / self.caution:
                break
            chosen = longer
        return chosen

    def _tuned(self, conditions: list[Condition]) -> list[Condition]:
        """Each condition was placed before the later ones were known."""
        tuned = list(conditions)
        for place, own in enumerate(conditions):
            others = tuned[:place] + tuned[place + 1 :]
            better = self._best_beside(others, [self.columns[own.column]])
            tuned[place] = better if better and not any(map(better.is_like, others)) else own
        return tuned

    def _best_beside(self, chosen: Sequence[Condition], columns: Iterable[_Column]) -> Condition | None:
        rows = self._meeting(chosen)
        found = [pair for column in columns for pair in column.best_conditions(self, rows)]
        best = max(found, key=lambda pair: pair[0])[1] if found else None
        return best.condition() if isinstance(best, _Cut) else best

    def _meeting(self, conditions: Sequence[Condition]) -> Counts:
        rows = np.arange(len(self.own))
        for condition in conditions:
            rows = rows[condition.holds(self.columns[condition.column].values[rows])]
        return rows

    def _score_of(self, conditions: Sequence[Condition]) -> float:
        rows = self._meeting(conditions)
        return float(self.score(self.own[rows].sum(), self.weights[rows].sum()))
