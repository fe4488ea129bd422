"""Rows that are nested in units, as pupils are in schools, and repeat their unit's values in several columns.

Such rows lie in one clump for each unit, and count as less evidence than so many independent rows would.
"""

import numpy as np

from kentron.arrays import Counts, Floats

# Checked by `benchmarks.real_tables nested`, and by `real`, where no answer may change.
FEWEST_UNITS, ROWS_A_UNIT = 20, 3
FEWEST_ROWS = FEWEST_UNITS * ROWS_A_UNIT
PROBES, NEARLY_ALL = 100, 0.9
LEAST_SHARE, MOST_SHARE = 0.15, 0.98
"""Of the variance, in the units' columns. With less they do not matter, and with more each unit is a tight group."""
ALIKE, BEYOND_CHANCE = 0.9, 3
MOST_COMPARED = 500
"""Columns. Every two are compared, which would take gigabytes in a wide table."""


def independent_places(values: Floats, rng: np.random.Generator) -> Counts:
    """As many rows as all are worth, by the design effect of a clustered sample (Kish, 1965), spread over the units."""
    count = len(values)
    if (found := _units_and_share(values, rng)) is None:
        return np.arange(count)
    units, share = found
    design_effect = min(1 + (count / (units.max() + 1) - 1) * share, count / FEWEST_ROWS)
    by_unit = np.lexsort((rng.random(count), units))
    return np.sort(by_unit[(np.arange(int(count / design_effect)) * design_effect).astype(np.int64)])


def _units_and_share(values: Floats, rng: np.random.Generator) -> tuple[Counts, float] | None:
    """Each row's unit, and the share of the variance in the units' columns. None where the rows are not nested."""
    repeating = np.flatnonzero([1 < len(np.unique(column)) < len(values) / ROWS_A_UNIT for column in values.T])
    if len(values) < FEWEST_ROWS or len(repeating) < 2:
        return None
    levels = np.column_stack([np.unique(column, return_inverse=True)[1] for column in values.T[repeating]])
    are_shared, variances = _are_shared(levels, rng), (values / np.abs(values).max()).var(axis=0)
    share = float(variances[repeating[are_shared]].sum() / (variances.sum() or 1))
    if not LEAST_SHARE <= share <= MOST_SHARE or not _repeat_together(levels[:, are_shared], rng):
        return None
    distinct, units = np.unique(levels[:, are_shared], axis=0, return_inverse=True)
    return (units.ravel(), share) if FEWEST_UNITS <= len(distinct) <= _count_distinct(values) / ROWS_A_UNIT else None


def _are_shared(levels: Counts, rng: np.random.Generator) -> np.ndarray:
    """The columns in which nearly every row equals its mate: the row with which it shares the rarest values."""
    probes = rng.permutation(len(levels))[:PROBES]
    surprise = np.zeros((len(probes), len(levels)), np.float32)
    for column in np.ascontiguousarray(levels.T, np.int32):
        rarity = np.log(len(column) / np.bincount(column)[column[probes]], dtype=np.float32)
        surprise += (column[probes, None] == column) * rarity[:, None]
    surprise[np.arange(len(probes)), probes] = -1
    return (levels[probes] == levels[surprise.argmax(axis=1)]).mean(axis=0) >= NEARLY_ALL


def _repeat_together(levels: Counts, rng: np.random.Generator) -> bool:
    """Whether the columns take far fewer combinations of values than they would by chance.

    So do the yes/no coordinates of one category, and a column that restates another. Those prove no units.
    """
    levels = levels[:, levels.max(axis=0) > 1]
    levels = levels[:, :: levels.shape[1] // MOST_COMPARED + 1]
    if levels.shape[1] < 2:
        return False
    restates = np.triu(np.abs(np.corrcoef(levels.T)) > ALIKE, 1).any(axis=0)
    return BEYOND_CHANCE * _count_distinct(levels) <= _count_distinct(rng.permuted(levels[:, ~restates], axis=0))


def _count_distinct(rows: Counts | Floats) -> int:
    return len(np.unique(rows, axis=0))
