"""What is told about each group. Its name is its center on the few columns that tell it from the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.explanation.crosstabs import Crosstab
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.explanation.separation import Neighbor
from kentron.grouping.model.model import Model
from kentron.grouping.prepared import Prepared

FEW_MEMBERS = 30
_TYPICAL = 3
# Names have no benchmark; tests/grouping/test_analyze.py holds their cases. Gaps are in the groups' spreads.
_MOST_TRAITS = 3
_TOLD_APART = 1.0
_PLAIN_GAP = 3
_LEAST_VARIANCE = 0.05
_LONG_HEADER = 40
# What counts in a column's merit.
_MEAN_CLARITY, _WORST_CLARITY, _EXTREME, _FAR_FROM_MEAN, _LONG_HEADER_COST = 1.5, 0.5, 0.15, 0.1, 0.15


@dataclass(frozen=True)
class Group:
    number: int
    """From 1."""
    name: str
    size: int
    share: float
    typical: tuple[str, ...]
    """The members nearest to the center."""
    members: tuple[str, ...]
    """All members where they are few, or else none."""
    neighbor: Neighbor | None
    mostly: tuple[tuple[str, str, float], ...]
    """For the categories that follow the groups: the column, a value that most members have, and their share."""


def describe_groups(
    prepared: Prepared,
    model: Model,
    shares: Floats,
    members: Sequence[Counts],
    distances: Floats,
    neighbors: Sequence[Neighbor | None],
    crosstabs: tuple[Crosstab, ...],
) -> tuple[Group, ...]:
    return tuple(
        Group(
            number=group + 1,
            name=model.group_names[group],
            size=size,
            share=float(shares[group]),
            typical=prepared.names_of(_typical(prepared, rows, distances[rows])),
            members=prepared.names_of(rows) if size <= FEW_MEMBERS else (),
            neighbor=neighbors[group],
            mostly=_mostly(crosstabs, group),
        )
        for group, (rows, size) in enumerate(zip(members, model.sizes, strict=True))
    )


def _typical(prepared: Prepared, rows: Counts, distances: Floats) -> Counts:
    if prepared.batch.has_blanks:
        # A row with few values is near the center by luck.
        distances = distances + 2 * distances.mean() * np.isnan(prepared.batch.scaled[rows]).mean(axis=1)
    return rows[smallest(distances, _TYPICAL)]


def _mostly(crosstabs: tuple[Crosstab, ...], group: int) -> tuple[tuple[str, str, float], ...]:
    linked = [(tab, tab.shares[group]) for tab in crosstabs[:2] if tab.is_linked]
    return tuple((tab.column, tab.levels[row.argmax()], float(row.max())) for tab, row in linked if row.max() > 0.5)


def smallest(values: Floats, count: int) -> Counts:
    """The places of the smallest values, in rising order, with ties in the order of the rows."""
    last = min(count, len(values)) - 1
    candidates = np.flatnonzero(values <= np.partition(values, last)[last])
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]


def group_names(profiles: Profiles) -> tuple[str, ...]:
    if len(profiles.centers) == 1:
        return ("all rows",)
    names = [_name(profiles, group) for group in range(len(profiles.centers))]
    uses = Counter(names)
    return tuple(name if uses[name] == 1 else f"{name} (group {group})" for group, name in enumerate(names, 1))


def _name(profiles: Profiles, group: int) -> str:
    gaps = _gaps(profiles, group)
    columns = np.array(sorted(_telling_columns(profiles, group, gaps)))
    others, parted_by = np.delete(profiles.centers, group, axis=0), columns[gaps[:, columns].argmax(axis=1)]
    return ", ".join(_trait(profiles, group, column, others[parted_by == column, column]) for column in columns)


def _telling_columns(profiles: Profiles, group: int, gaps: Floats) -> list[int]:
    """Add the column that best parts the group from those that it could still be taken for."""
    lengths = np.array([len(name) for name in profiles.columns])
    appeal = _appeal(profiles, group) - _LONG_HEADER_COST * (lengths > _LONG_HEADER)
    # It matters more to be told from a large group than from a few outliers.
    weights = np.sqrt(np.delete(profiles.sizes, group))
    chosen: list[int] = []
    parted = np.zeros(len(gaps))
    while len(chosen) < _MOST_TRAITS:
        clarity = np.tanh(np.hypot(parted[:, None], gaps) / _PLAIN_GAP)
        mean_clarity = np.average(clarity, axis=0, weights=weights)
        merit = _MEAN_CLARITY * mean_clarity + _WORST_CLARITY * clarity.min(axis=0) + appeal
        merit[chosen] = -np.inf
        best = int(merit.argmax())
        has_room = len(chosen) == 1 and lengths[chosen[0]] + lengths[best] <= 2 * _LONG_HEADER
        if chosen and (merit[best] == -np.inf or not _is_worth_adding(gaps[:, best], parted, has_room)):
            break
        chosen.append(best)
        parted = np.hypot(parted, gaps[:, best])
    return chosen


def _appeal(profiles: Profiles, group: int) -> Floats:
    """Being the highest or the lowest, and far from the mean, is easier to remember than a value in between."""
    own, others = profiles.contrasts[group], np.delete(profiles.contrasts, group, axis=0)
    is_extreme = ~(others >= own).any(axis=0) | ~(others <= own).any(axis=0)
    return np.where(np.isnan(own), -np.inf, _EXTREME * is_extreme + _FAR_FROM_MEAN * np.tanh(np.abs(own) / 2))


def _is_worth_adding(gaps: Floats, parted: Floats, has_room: bool) -> bool:
    doubtful = parted < _TOLD_APART
    return bool((gaps[doubtful] > parted[doubtful]).any() or (has_room and gaps.max() >= _TOLD_APART / 2))


def _gaps(profiles: Profiles, group: int) -> Floats:
    """How far each other group lies on each column, against the two groups' spread: a trait should fit most members."""
    noise = np.sqrt((profiles.spreads**2 + profiles.spreads[group] ** 2) / 2 + _LEAST_VARIANCE)
    return np.delete(np.nan_to_num(profiles.gaps(group) / noise), group, axis=0)


def _trait(profiles: Profiles, group: int, column: int, rivals: Floats) -> str:
    value, step = float(profiles.centers[group, column]), profiles.steps[column]
    return profiles.encoder(column).trait(profiles.columns[column], value, step, rivals)
