"""What is told about each group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.explanation.crosstabs import Crosstab
from kentron.grouping.explanation.members import Members
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.explanation.rules import Rule, rules_for
from kentron.grouping.explanation.separation import Neighbor
from kentron.grouping.explanation.stability import stability_word
from kentron.grouping.explanation.words import Words, distinctive_words
from kentron.grouping.model.model import Model
from kentron.grouping.prepared import Prepared

FEW_MEMBERS = 30
_TYPICAL = 3


@dataclass(frozen=True)
class Group:
    number: int
    """From 1."""
    name: str
    """The user's own, or else the description."""
    description: str
    """Such as "High spend, few visits". It holds for most members."""
    size: int
    weight: float | None
    """The members' summed weight, where rows have one."""
    share: float
    typical: tuple[str, ...]
    """The members nearest to the center."""
    members: tuple[str, ...]
    """All members where they are few, or else none."""
    neighbor: Neighbor | None
    mostly: tuple[tuple[str, str, float], ...]
    """For the categories that follow the groups: the column, a value that most members have, and their share."""
    rule: Rule | None
    stability: float | None
    """The mean Jaccard overlap with its match in fits to resampled rows."""
    words: Words

    @property
    def stability_word(self) -> str | None:
        return None if self.stability is None else stability_word(self.stability)

    @property
    def mass(self) -> float:
        return self.size if self.weight is None else self.weight


def describe_groups(
    prepared: Prepared,
    model: Model,
    profiles: Profiles,
    members: Members,
    typical: Sequence[tuple[str, ...]],
    stability: Sequence[float | None],
    neighbors: Sequence[Neighbor | None],
    crosstabs: tuple[Crosstab, ...],
) -> tuple[Group, ...]:
    rules, words = rules_for(prepared, profiles, members), distinctive_words(prepared, members)
    return tuple(
        Group(
            number=group + 1,
            name=model.group_names[group],
            description=model.group_names[group],
            size=size,
            weight=float(profiles.masses[group]) if prepared.preparation.weight_column else None,
            share=float(profiles.shares[group]),
            typical=typical[group],
            members=prepared.names_of(rows) if size <= FEW_MEMBERS else (),
            neighbor=neighbors[group],
            mostly=_mostly(crosstabs, group),
            rule=rules[group],
            stability=stability[group],
            words=words[group],
        )
        for group, (rows, size) in enumerate(zip(members.rows, model.sizes, strict=True))
    )


def typical_members(prepared: Prepared, members: Members, distances: Floats) -> list[tuple[str, ...]]:
    return [prepared.names_of(_typical(prepared, rows, distances[rows])) for rows in members.rows]


def _typical(prepared: Prepared, rows: Counts, distances: Floats) -> Counts:
    if prepared.batch.may_be_blank:
        # A row with few values is near the center by luck.
        distances = distances + 2 * distances.mean() * np.isnan(prepared.batch.coordinates[rows]).mean(axis=1)
    return rows[smallest(distances, _TYPICAL)]


def _mostly(crosstabs: tuple[Crosstab, ...], group: int) -> tuple[tuple[str, str, float], ...]:
    linked = [(tab, tab.shares[group]) for tab in crosstabs[:2] if tab.is_linked]
    return tuple((tab.column, tab.levels[row.argmax()], float(row.max())) for tab, row in linked if row.max() > 0.5)


def smallest(values: Floats, count: int) -> Counts:
    """The places of the smallest values, in rising order, with ties in the order of the rows."""
    last = min(count, len(values)) - 1
    candidates = np.flatnonzero(values <= np.partition(values, last)[last])
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]
