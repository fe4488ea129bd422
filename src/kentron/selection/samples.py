"""The rows that the sweep fits and the rows that it judges. Both are bounded, whatever the table's size."""

from typing import cast

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.rows import Rows, as_rows
from kentron.rows.compatibility import Trait
from kentron.rows.storage.dense import DenseRows

SAMPLE_ROWS = 10_000
DONORS = 500
# Checked by the discrete sets of `benchmarks.choosing_k noise`, and by tests/selection/test_rule.py.
FEWEST_RECORDS, TELLING_SHARE = 20, 0.9
NEAR_TIE = 1.05
GAP_IN_STEPS = 3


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


def weighted_draw(squared_distances: Floats, weights: Floats | None, rng: np.random.Generator) -> tuple[Counts, Floats]:
    """Places and weights of rows that stand for all rows, given each row's squared distance from the mean.

    Far rows are drawn more often and weigh less, so that the few rows which dominate the cost are not missed
    (the lightweight coreset of Bachem, Lucic and Krause, 2018).
    """
    given = 1.0 if weights is None else weights
    odds = given * (squared_distances / (np.average(squared_distances, weights=weights) or 1) + 1)
    chances = np.minimum(odds * (SAMPLE_ROWS / odds.sum()), 1)
    places = np.flatnonzero(rng.random(len(chances)) < chances)
    return places, (1.0 if weights is None else weights[places]) / chances[places]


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
    """Spread the values of a stepped column (a rating, a count) over their step, which is no gap between groups."""
    result = values.copy()
    for column in result.T:
        levels, level_of = np.unique(column, return_inverse=True)
        if not 2 <= len(levels) <= len(column) / 2:
            continue
        steps = np.diff(levels)
        beyond = steps[[1, -2]] if len(steps) > 1 else steps[[0, 0]]
        below, above = np.r_[beyond[0], steps], np.r_[steps, beyond[1]]
        # A step far longer than the one beside it is a real gap, and stays open.
        below, above = np.minimum(below, GAP_IN_STEPS * above), np.minimum(above, GAP_IN_STEPS * below)
        below[0], above[-1] = above[0], below[-1]
        column += rng.uniform(-below[level_of], above[level_of]) / 2
    return result


def evenly(rows: Counts, most: int) -> Counts:
    """At most so many of the rows, in order, drawn alike on every run."""
    # A fixed stride could fall in step with a cycle in the table, such as the days of the week.
    return rows[drawn(len(rows), most, np.random.default_rng(0))]
