"""What is told about each group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.grouping.explanation.crosstabs import Crosstab
from kentron.grouping.explanation.separation import Neighbor
from kentron.grouping.model.model import Model
from kentron.grouping.prepared import Prepared

FEW_MEMBERS = 30
_TYPICAL = 3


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
