"""A group's name: the few columns that tell it from the others, in words that hold for most of its members."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.encoders import CategoryEncoder, NumberEncoder, PlaceEncoder, VectorEncoder
from kentron.grouping.explanation.members import Members
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.prepared import Prepared
from kentron.selection.labelled_rows import members_of
from kentron.text import shortened

# Names have no benchmark; tests/grouping/explanation/test_names.py holds their cases.
_MOST = 0.55
"""The share of the members that a trait must hold for, with a margin for its being judged on a sample."""
_SAMPLE_ROWS, _LEAST_SAMPLED = 5000, 1000
_ABOVE_THE_REST = 0.68
"""The chance that a member lies above a row of another group, from which the group is high."""
_VERY, _MIDDLE = 0.4, 0.3
"""Distances from the median, as shares of all rows."""
_CLOSE = 0.5
"""The spread, in the column's standard deviations, within which a center speaks for the members."""
_MOST_TRAITS = 3
_TOLD_APART, _PLAIN_GAP = 1.0, 3  # In the groups' spreads.
_LONG_HEADER = 40
# What counts in a column's merit.
_MEAN_CLARITY, _WORST_CLARITY, _EXTREME, _FAR_FROM_MEAN, _LONG_HEADER_COST = 1.5, 0.5, 0.15, 0.1, 0.15
_PLURAL = re.compile(r"[A-Za-z]{3,}(?<![sui])(?<!ing)s")
_OF_COUNTS = {"high": "many", "low": "few"}


@dataclass(frozen=True)
class _Trait:
    column: int
    word: str
    """Such as "high". It is empty where the rest says it all."""
    rest: str


def group_names(prepared: Prepared, profiles: Profiles, members: Members, typical: Sequence[str]) -> tuple[str, ...]:
    """`typical` names each group's most typical member."""
    if len(members.rows) == 1:
        return ("All rows",)
    if all(isinstance(encoder, VectorEncoder) for encoder in profiles.preparation.encoders):
        names = [f"Like {shortened(name, 60)}" for name in typical]
    else:
        namer = _Namer(prepared, profiles, members)
        traits = [namer.telling_traits(group) for group in range(len(members.rows))]
        # Where words are too coarse to tell groups apart, their means do.
        namesakes = defaultdict(list)
        for group, own in enumerate(traits):
            namesakes[frozenset(own)].append(group)
        names = [_joined(_with_means(profiles, own, g, namesakes[frozenset(own)])) for g, own in enumerate(traits)]
    uses = Counter(names)
    return tuple(name if uses[name] == 1 else f"{name} (group {group})" for group, name in enumerate(names, 1))


def _joined(traits: Sequence[_Trait]) -> str:
    """A column's header keeps its case."""
    words = [trait.word if place else trait.word.capitalize() for place, trait in enumerate(traits)]
    return ", ".join(f"{word} {trait.rest}".lstrip() for word, trait in zip(words, traits, strict=True)) or "Mixed"


def _with_means(profiles: Profiles, traits: Sequence[_Trait], group: int, namesakes: Sequence[int]) -> list[_Trait]:
    """Each rival adds the mean of the column that parts it best."""
    rivals, told = np.array([other for other in namesakes if other != group]), list(traits)
    graded = [place for place, trait in enumerate(traits) if trait.word not in ("", "no", "around")]
    if not (len(rivals) and graded):
        return told
    parted_by = profiles.clarity(group)[rivals][:, [traits[place].column for place in graded]].argmax(axis=1)
    for at in np.unique(parted_by):
        trait = traits[graded[at]]
        means, step = profiles.centers[:, trait.column], profiles.steps[trait.column]
        mean = profiles.encoder(trait.column).trait("", float(means[group]), step, means[rivals[parted_by == at]])
        told[graded[at]] = replace(trait, rest=f"{trait.rest} ({mean.strip()})")
    return told


class _Ranking:
    """Where values stand among those of all rows."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        known = ~np.isnan(values)
        self.levels, places = np.unique(values[known], return_inverse=True)
        reached = np.append(0, np.bincount(places, weights[known]).cumsum())
        self._below = reached / (reached[-1] or 1)

    def from_median(self, values: Floats) -> Floats:
        """From -0.5 for the lowest to 0.5 for the highest. Equal values share their middle rank."""
        ranks = self._below[self.levels.searchsorted(values)] + self._below[self.levels.searchsorted(values, "right")]
        return np.where(np.isnan(values), np.nan, ranks / 2 - 0.5)

    @cached_property
    def is_count(self) -> bool:
        return bool((self.levels >= 0).all() and not (self.levels % 1).any())


class _Namer:
    def __init__(self, prepared: Prepared, profiles: Profiles, members: Members) -> None:
        self._prepared, self._profiles = prepared, profiles
        self._by_direction = prepared.preparation.metric == "cosine"
        self._places, self._weights = members.sample(_SAMPLE_ROWS, _LEAST_SAMPLED)
        self._own = members_of(members.labels[self._places], len(members.rows))
        self._rankings: dict[int, _Ranking] = {}
        self._lengths = np.array([len(name) for name in profiles.columns])

    def telling_traits(self, group: int) -> list[_Trait]:
        """Add the column that best parts the group from those that it could still be taken for."""
        profiles, lengths = self._profiles, self._lengths
        gaps = np.delete(profiles.clarity(group), group, axis=0)
        appeal = _appeal(profiles, group) - _LONG_HEADER_COST * (lengths > _LONG_HEADER)
        # It matters more to be told from a large group than from a few outliers.
        weights = np.sqrt(np.delete(profiles.shares, group))
        chosen: list[_Trait] = []
        parted = np.zeros(len(gaps))
        while len(chosen) < _MOST_TRAITS:
            clarity = np.tanh(np.hypot(parted[:, None], gaps) / _PLAIN_GAP)
            mean_clarity = np.average(clarity, axis=0, weights=weights)
            merit = _MEAN_CLARITY * mean_clarity + _WORST_CLARITY * clarity.min(axis=0) + appeal
            ranked = (int(column) for column in np.argsort(-merit, kind="stable") if merit[column] > -np.inf)
            if not (trait := next(filter(None, (self._trait(group, column) for column in ranked)), None)):
                break
            has_room = len(chosen) == 1 and lengths[chosen[0].column] + lengths[trait.column] <= 2 * _LONG_HEADER
            if chosen and not _is_worth_adding(gaps[:, trait.column], parted, has_room):
                break
            chosen.append(trait)
            owners = profiles.preparation.owners
            appeal[owners == owners[trait.column]] = -np.inf
            parted = np.hypot(parted, gaps[:, trait.column])
        return chosen

    def _trait(self, group: int, column: int) -> _Trait | None:
        """What can be said of most members. A member whose cell is blank counts against it."""
        profiles, encoder, name = self._profiles, self._profiles.encoder(column), self._profiles.columns[column]
        if isinstance(encoder, VectorEncoder):
            return None
        values = self._values(column)[self._places[self._own[group]]]
        if not self._holds(group, ~np.isnan(values)):
            return None
        if isinstance(encoder, NumberEncoder):
            return self._number_trait(group, column, values)
        if isinstance(encoder, PlaceEncoder):
            both = np.flatnonzero(profiles.preparation.owners == profiles.preparation.owners[column]).tolist()
            place = (f"{profiles.columns[j]} {profiles.text(profiles.centers[group, j], j)}" for j in both)
            return _Trait(column, "around", ", ".join(place))
        value = float(profiles.centers[group, column])
        text = encoder.trait(name, value, profiles.steps[column], np.empty(0))
        if isinstance(encoder, CategoryEncoder):
            return _Trait(column, "", text) if self._holds(group, values == value) else None
        return _Trait(column, "", text) if profiles.spreads[group, column] <= _CLOSE else None

    def _number_trait(self, group: int, column: int, values: Floats) -> _Trait | None:
        ranking, name = self._ranking(column), self._profiles.columns[column]
        encoder = self._profiles.encoder(column)
        if len(ranking.levels) < 2:
            return None
        if len(ranking.levels) == 2 and ranking.is_count and encoder.kind == "number":
            held = [level for level in ranking.levels if self._holds(group, values == level)]
            return _Trait(column, "", f"{name} = {held[0]:,.0f}") if held else None
        if ranking.levels[0] == 0 and self._profiles.contrasts[group, column] < 0 and self._holds(group, values == 0):
            return _Trait(column, "no", name)
        is_inside = (values > ranking.levels[0]) & (values < ranking.levels[-1])
        if not (word := self._height(group, column, ranking.from_median(values), is_inside)):
            return None
        if self._by_direction:
            word = f"relatively {word.removeprefix('very ')}"
        elif ranking.is_count and encoder.kind == "number" and _PLURAL.fullmatch(name):
            word = " ".join(_OF_COUNTS.get(each, each) for each in word.split())
        return _Trait(column, word, name)

    def _height(self, group: int, column: int, ranks: Floats, is_inside: np.ndarray) -> str | None:
        """High takes most members above the median of all rows, and a mean above theirs."""
        profiles, weights = self._profiles, self._weights[self._own[group]]
        heights = (profiles.contrasts if self._by_direction else profiles.heights)[:, column]
        own, others = heights[group], np.delete(heights, group)
        lead = np.nan_to_num(ranks) @ weights / weights.sum() / max(1 - profiles.shares[group], 1e-9)
        for sign, word in ((1, "high"), (-1, "low")):
            if sign * own > 0 and sign * lead >= _ABOVE_THE_REST - 0.5 and self._holds(group, sign * ranks > 0):
                passes_another = ((sign * others > 0) & (sign * others < sign * own - _TOLD_APART / 2)).any()
                return f"very {word}" if passes_another and self._holds(group, sign * ranks > _VERY) else word
        means = profiles.contrasts[:, column]
        is_between = (means < means[group]).any() and (means > means[group]).any()
        # The bulk of the rows cannot lie mostly on one side of their median.
        may_be_medium = is_between or profiles.shares[group] > 0.5 + _MIDDLE
        return "medium" if may_be_medium and self._holds(group, is_inside & (np.abs(ranks) <= _MIDDLE)) else None

    def _holds(self, group: int, is_true: np.ndarray) -> bool:
        weights = self._weights[self._own[group]]
        return bool(weights @ is_true >= _MOST * weights.sum() > 0)

    def _values(self, column: int) -> Floats:
        preparation = self._prepared.preparation
        if self._by_direction and column in preparation.numbers:
            return self._prepared.batch.coordinates[:, preparation.starts[preparation.owners[column]]]
        return self._prepared.measurements[column]

    def _ranking(self, column: int) -> _Ranking:
        if column not in self._rankings:
            self._rankings[column] = _Ranking(self._values(column)[self._places], self._weights)
        return self._rankings[column]


def _appeal(profiles: Profiles, group: int) -> Floats:
    """Being the highest or the lowest, and far from the mean, is easier to remember than a value in between."""
    own, others = profiles.contrasts[group], np.delete(profiles.contrasts, group, axis=0)
    is_extreme = ~(others >= own).any(axis=0) | ~(others <= own).any(axis=0)
    return np.where(np.isnan(own), -np.inf, _EXTREME * is_extreme + _FAR_FROM_MEAN * np.tanh(np.abs(own) / 2))


def _is_worth_adding(gaps: Floats, parted: Floats, has_room: bool) -> bool:
    doubtful = parted < _TOLD_APART
    return bool((gaps[doubtful] > parted[doubtful]).any() or (has_room and gaps.max() >= _TOLD_APART / 2))
