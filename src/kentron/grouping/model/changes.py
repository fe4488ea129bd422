"""What has changed between a saved model and its groups on later rows."""

from dataclasses import dataclass

from kentron.arrays import Counts
from kentron.grouping.model.drift import Drift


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
