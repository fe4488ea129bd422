"""The rows that the sweep fits and the rows that it judges. Both are bounded, whatever the table's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.rows import Rows, as_rows
from kentron.rows.compatibility import Trait
from kentron.rows.storage.dense import DenseRows
from kentron.selection.columns import ColumnSigns, signs_of
from kentron.selection.nesting import independent_places

SAMPLE_ROWS = 10_000
DONORS = 500
# Checked by the discrete sets of `benchmarks.choosing_k noise`, and by tests/selection/test_rule.py.
FEWEST_RECORDS, TELLING_SHARE = 20, 0.9
NEAR_TIE = 1.05
GAP_IN_STEPS = 3
HEAP_SHARE, HEAP_ROWS, HEAP_LEVELS = 0.05, 5, 5


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows that stand for all, and need no weights."""

    complete: Floats
    """With their blanks filled."""
    records: Floats
    """Those that count as evidence."""
    smooth: Floats
    """The same, with their steps and heaps spread out."""
    names: Sequence[str]
    """What a verdict calls the column of each coordinate."""

    @classmethod
    def of(cls, rows: Rows, seed: int, names: Sequence[str] = ()) -> Self:
        rng = np.random.default_rng([seed, 1])
        values = dense(rows).take(standing_for(rows.n_rows, weights_of(rows), rng)).values
        complete = filled(values, rng)
        records = complete[without_copies(values)]
        records = records[independent_places(records, np.random.default_rng([seed, 3]))]
        names = names or [f"column {place + 1}" for place in range(rows.n_columns)]
        return cls(complete, records, smoothed(records, rng), names)

    @cached_property
    def signs(self) -> ColumnSigns:
        return signs_of(self.records, self.smooth, self.names)


def standing_for(count: int, weights: Floats | None, rng: np.random.Generator) -> Counts:
    """The places of a sample's rows. Whole weights of a small table are counts, and give just what repeats would."""
    if weights is not None and weights.sum() <= SAMPLE_ROWS and not (weights % 1).any():
        return np.repeat(np.arange(count), weights.astype(np.int64))
    return representative(np.arange(count), weights, SAMPLE_ROWS, rng)


def dense(rows: Rows) -> DenseRows:
    """Choosing k takes rows in memory, and reads their values and weights."""
    return cast(DenseRows, rows.plain)


def weights_of(rows: Rows) -> Floats | None:
    return weights if len(weights := dense(rows).weights) else None


def rows_like(rows: Rows, values: Floats, weights: Floats | None = None) -> Rows:
    """Other values under the same objective, on one thread."""
    if Trait.COSINE in rows.traits:
        return as_rows(values, weights, metric="cosine", threads=1)
    return as_rows(values, weights, missing="ignore", threads=1)


def representative(places: Counts, weights: Floats | None, most: int, rng: np.random.Generator) -> Counts:
    """At most so many of the places, drawn by their rows' weights, so that the rows drawn need none.

    A row drawn twice would pass for twice the evidence, so each is drawn once, up to Kish's effective sample size.
    """
    if weights is None or not weights[places].any():
        return places[drawn(len(places), most, rng)]
    chances = weights[places] / weights[places].sum()
    return np.sort(rng.choice(places, min(most, round(1 / (chances @ chances))), replace=False, p=chances))


def drawn(count: int, most: int, rng: np.random.Generator) -> Counts:
    """The places of all `count` rows, or of `most` of them at random, in order."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def distinct_places(values: Floats) -> Counts:
    """The place of each distinct row's first copy. Blanks equal blanks."""
    canonical = np.ascontiguousarray(np.where(np.isnan(values), np.inf, values + 0.0))
    return np.sort(np.unique(canonical.view(f"V{canonical[0].nbytes}"), return_index=True)[1])


def without_copies(values: Floats) -> Counts:
    """The places of the rows that count as evidence: a record entered five times is still one record.

    Equal rows are copies, not coincidences, where two columns each tell nearly all the distinct rows apart.
    """
    places = distinct_places(values)
    if FEWEST_RECORDS <= len(places) < len(values):
        telling = sum(len(np.unique(column)) >= TELLING_SHARE * len(places) for column in values[places].T)
        if telling >= 2:
            return places
    return np.arange(len(values))


def filled(values: Floats, rng: np.random.Generator) -> Floats:
    """Fill each blank from the most similar row that has that column.

    A mean would pile rows up in one place, and the pile would pass for a group.
    """
    blank = np.isnan(values)
    if not blank.any():
        return values
    result = np.where(blank, 0.0, values)
    # Every column needs a donor, however rarely it is filled in.
    donors = np.union1d(drawn(len(values), DONORS, rng), (~blank).argmax(axis=0))
    takers = np.flatnonzero(blank.any(axis=1))
    has, gives = 1.0 * ~blank[takers], 1.0 * ~blank[donors]
    centered = np.where(blank, 0.0, result - result.sum(axis=0) / np.maximum((~blank).sum(axis=0), 1))
    own, other = centered[takers], centered[donors]
    squares = own**2 @ gives.T - 2 * own @ other.T + has @ (other**2).T
    # One typical difference is added to those seen, so that a match on few columns counts for less.
    unlikeness = (squares + 2 * (centered**2).mean()) / (has @ gives.T + 1)
    # Rows with the same few values would all pick one donor, so chance breaks near ties.
    unlikeness *= rng.uniform(1, NEAR_TIE, unlikeness.shape)
    for column in np.flatnonzero(blank.any(axis=0) & ~blank.all(axis=0)):
        wanting, able = np.flatnonzero(blank[takers, column]), np.flatnonzero(gives[:, column])
        best = able[unlikeness[wanting][:, able].argmin(axis=1)]
        result[takers[wanting], column] = values[donors[best], column]
    return result


def smoothed(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread out what looks like a gap between groups and is none: a column's steps, and a heap at either end of it."""
    result = values.copy()
    for column in result.T:
        levels, level_of, counts = np.unique(column, return_inverse=True, return_counts=True)
        if 2 <= len(levels) <= len(column) / 2:
            column += _within_steps(levels, level_of, rng)
        for end, inward in ((0, 1), (len(levels) - 1, -1)):
            if len(levels) >= HEAP_LEVELS and counts[end] >= max(HEAP_ROWS, HEAP_SHARE * len(column)):
                column[:] = inward * _without_heap(inward * column, level_of == end, inward * levels[end], rng)
    return result


def _within_steps(levels: Floats, level_of: Counts, rng: np.random.Generator) -> Floats:
    """Offsets that spread each value of a rating or a count over its step."""
    steps = np.diff(levels)
    beyond = steps[[1, -2]] if len(steps) > 1 else steps[[0, 0]]
    below, above = np.r_[beyond[0], steps], np.r_[steps, beyond[1]]
    # A step far longer than the one beside it is a real gap, and stays open.
    below, above = np.minimum(below, GAP_IN_STEPS * above), np.minimum(above, GAP_IN_STEPS * below)
    below[0], above[-1] = above[0], below[-1]
    return rng.uniform(-below[level_of], above[level_of]) / 2


def _without_heap(column: Floats, heap: np.ndarray, floor: float, rng: np.random.Generator) -> Floats:
    """Rows heaped on a floor, such as the zeros of an amount, go below it, about as densely as those above it lie."""
    above, size = np.sort(column[~heap]), int(heap.sum())
    near = min(size, len(above) // 2)
    width = min((above[near] - above[0]) * size / near, above[-1] - floor)
    if width > np.ptp(column[heap]):
        column[heap] = floor + min(above[0] - floor, width / 2) - rng.uniform(0, width, size)
    return column


def evenly(rows: Counts, most: int) -> Counts:
    """At most so many of the rows, in order, drawn alike on every run."""
    # A fixed stride could fall in step with a cycle in the table, such as the days of the week.
    return rows[drawn(len(rows), most, np.random.default_rng(0))]
