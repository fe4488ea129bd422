"""What has changed between a saved model and its groups on later rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kentron.arrays import Counts
from kentron.grouping.model.drift import Drift, drift_phrases, surprise
from kentron.grouping.model.model import Model
from kentron.tables import Table
from kentron.text import counted, listed, percent

_MOST_ROWS_NAMED, _MOST_TOLD = 30, 3
_BEYOND_CHANCE = 1.92
"""The `surprise` that chance exceeds one time in twenty."""
_SAME_GROUP = 0.5
"""A Jaccard overlap. Below it, most of the rows that were or are in a group are not in both."""


@dataclass(frozen=True, eq=False)
class Start:
    """The saved model that a fit starts from."""

    model: Model
    source: str
    drift: tuple[Drift, ...] | None
    """Of the rows to fit, against the model's."""
    k: int
    """The groups that carry on. Any after them have no rows."""


@dataclass(frozen=True)
class GroupChange:
    number: int
    size_before: int
    size: int
    share_before: float
    share: float
    """Of the rows, whatever their weights."""
    joined: int
    """Its members that the old centers put in another group."""
    left: int
    """The rows that the old centers put here, and that are now in another group."""
    trend: str
    """Of its share: "grew", "shrank", or "steady" where chance explains the difference."""


@dataclass(frozen=True)
class MovedRow:
    name: str
    before: int
    now: int


@dataclass(frozen=True, eq=False)
class Changes:
    """A row has moved if the old centers put it in another group than the new ones do. Groups count from 1."""

    source: str
    """The old model's file name."""
    groups: tuple[GroupChange, ...]
    moves: Counts
    """The number of rows for each group by the old centers (down) and by the new ones (across)."""
    moved_rows: tuple[MovedRow, ...]
    """The first few."""
    drift: tuple[Drift, ...] | None
    """The columns that have drifted, the most first. None where the old model file does not tell of its rows."""
    sentences: tuple[str, ...]
    """The moves, the growth and the drift in words."""

    @property
    def n_moved(self) -> int:
        return int(self.moves.sum() - self.moves.trace())


_Moves = tuple[Counts, tuple[MovedRow, ...]]


def changes_between(start: Start, model: Model, table: Table, labeller: Callable[[Table], Counts]) -> Changes:
    """`labeller` gives the new groups of the table's rows, or of any part's."""
    moves, moved_rows = table.fold("comparing", partial(_moves_in, start.model, model, labeller), _merged)
    before, now, stayed = np.array(start.model.sizes[: start.k]), moves.sum(axis=0), moves.diagonal()
    n_before = sum(start.model.sizes)
    shares = before / n_before, now / now.sum()
    is_real = surprise(before, n_before, now, now.sum()) > _BEYOND_CHANCE
    trends = np.where(is_real, np.where(shares[1] > shares[0], "grew", "shrank"), "steady")
    figures = before, now, *shares, now - stayed, moves.sum(axis=1) - stayed, trends
    groups = tuple(GroupChange(g + 1, *(each[g].item() for each in figures)) for g in range(len(now)))
    drift = None if start.drift is None else tuple(each for each in start.drift if each.column is not None)
    sentences = (_on_moves(moves), *_on_groups(groups), *_on_ended(start), _on_drift(drift, start.source))
    return Changes(start.source, groups, moves, moved_rows, drift, sentences)


def _moves_in(old: Model, new: Model, labeller: Callable[[Table], Counts], part: Table) -> _Moves:
    before, now, n_labels = old.nearest_groups(part), labeller(part), len(new.centers) + 1
    moves = np.bincount(before * n_labels + now, minlength=n_labels**2).reshape(n_labels, n_labels)
    rows = np.flatnonzero(before != now)[:_MOST_ROWS_NAMED]
    return moves[1:, 1:], tuple(map(MovedRow, new.row_names(part).of(rows), before[rows].tolist(), now[rows].tolist()))


def _merged(first: _Moves, second: _Moves) -> _Moves:
    return first[0] + second[0], (first[1] + second[1])[:_MOST_ROWS_NAMED]


def _on_moves(moves: Counts) -> str:
    moved = moves - np.diag(moves.diagonal())
    if not (n_moved := int(moved.sum())):
        return "Every row is in the group that the old centers give it."
    old, new = np.unravel_index(moved.argmax(), moved.shape)
    most = "" if moved.max() == n_moved else f", {moved.max():,} of them"
    return (
        f"As the centers followed the new rows, {counted(n_moved, 'row')} ({percent(n_moved / moves.sum())}) moved"
        f"{most} from group {old + 1} to group {new + 1}."
    )


def _on_groups(groups: Sequence[GroupChange]) -> Iterator[str]:
    changed = sorted((g for g in groups if g.trend != "steady"), key=lambda g: -abs(g.share - g.share_before))
    told = [f"group {g.number} {g.trend} from {percent(g.share_before)} to {percent(g.share)}" for g in changed]
    if told:
        yield f"In its share of the rows, {listed(told, _MOST_TOLD + 1)}{' changed' * (len(told) > _MOST_TOLD + 1)}."
    else:
        yield "No group's share of the rows has changed beyond chance."
    if others := [str(g.number) for g in groups if g.size - g.joined < _SAME_GROUP * (g.size + g.left)]:
        which = f"Group {others[0]} has" if len(others) == 1 else f"Groups {listed(others)} have"
        yield f"{which} changed so much that the old name may no longer fit (--names gives new ones)."


def _on_ended(start: Start) -> list[str]:
    ended = start.model.called(range(start.k, len(start.model.centers)))
    return [f"No row is left in {ended}, and the new model goes without."] if ended else []


def _on_drift(drift: Sequence[Drift] | None, source: str) -> str:
    if drift is None:
        return f"Whether columns have drifted is not known, because {source} does not record what its rows looked like."
    return (
        f"{counted(len(drift), 'column')} drifted: {drift_phrases(drift)}."
        if drift
        else "No column has clearly drifted."
    )
