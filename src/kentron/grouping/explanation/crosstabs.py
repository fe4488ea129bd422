"""The groups against a category that did not form them."""

import itertools
from dataclasses import dataclass

import numpy as np
import polars as pl

from kentron.arrays import Counts, Floats, Labels
from kentron.tables import Column

_WEAKLY_LINKED, _LINKED, _STRONGLY_LINKED = 0.15, 0.3, 0.6
BLANK = "(blank)"
LevelCounts = dict[str, Counts | Floats]
"""For each value of a category, its rows in each group, by their weight."""


@dataclass(frozen=True, eq=False)
class Crosstab:
    column: str
    levels: tuple[str, ...]
    """Codes in order; text by falling frequency."""
    counts: Counts | Floats
    """A row for each group and a column for each level."""
    strength: float
    """Cramér's V, less what chance gives: 0 for no link, 1 where one tells the other."""

    @property
    def is_linked(self) -> bool:
        return self.strength >= _LINKED

    @property
    def is_telling(self) -> bool:
        return self.strength >= _WEAKLY_LINKED

    @property
    def link(self) -> str:
        if self.is_linked:
            return "strongly linked" if self.strength >= _STRONGLY_LINKED else "linked"
        return "weakly linked" if self.is_telling else "no clear link"

    @property
    def shares(self) -> np.ndarray:
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    @property
    def totals(self) -> Counts | Floats:
        """Of each level, over all groups."""
        return self.counts.sum(axis=0)


def levels_of(column: Column, rows: Counts) -> tuple[tuple[str, ...], Counts]:
    """The column's values on these rows, the most frequent first, and each row's place among them."""
    labels = column.labels().gather(rows).fill_null(BLANK).rename("level")
    levels = labels.value_counts().sort("count", "level", descending=[True, False])["level"]
    return tuple(levels), labels.cast(pl.Enum(levels)).to_physical().to_numpy().astype(np.int64)


def counterparts(counts: Counts) -> tuple[int, ...]:
    """For each row of a table of joint counts, the column that it shares most with; a new number if none is free."""
    height, width = counts.shape
    matches: dict[int, int] = {}
    for place in np.argsort(-counts, axis=None, kind="stable")[: np.count_nonzero(counts)]:
        row, column = divmod(int(place), width)
        if row not in matches and column not in matches.values():
            matches[row] = column
    fresh = itertools.count(width)
    return tuple(matches[row] if row in matches else next(fresh) for row in range(height))


def level_counts(column: Column, rows: Counts, weights: Floats | None, labels: Labels, k: int) -> LevelCounts:
    levels, codes = levels_of(column, rows)
    return dict(zip(levels, np.bincount(codes * k + labels, weights, len(levels) * k).reshape(-1, k), strict=True))


def crosstab_of(column: Column, by_level: LevelCounts, n_rows: int) -> Crosstab:
    # Shorter first puts codes in numerical order.
    is_code = column.kind == "number"
    levels = sorted(
        (level for level in by_level if by_level[level].any()),
        key=lambda level: (len(level) if is_code else -by_level[level].sum(), level),
    )
    counts: np.ndarray = np.column_stack([by_level[level] for level in levels])
    return Crosstab(column.name, tuple(levels), counts, _cramers_v(counts * (n_rows / counts.sum())))


def _cramers_v(counts: Floats) -> float:
    """With Bergsma's correction of the bias in small tables."""
    total, (height, width) = counts.sum(), counts.shape
    expected = np.outer(counts.sum(axis=1) / total, counts.sum(axis=0))
    excess = ((counts - expected) ** 2 / expected).sum() / total - (height - 1) * (width - 1) / (total - 1)
    room = min(side - (side - 1) ** 2 / (total - 1) for side in (height, width)) - 1
    return float(np.sqrt(min(excess / room, 1))) if excess > 0 and room > 0 else 0.0
