"""What --scale auto does to single columns, each step on evidence from a sample of the rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.columns.statistics import Moments
from kentron.grouping.encoders import Logarithm, NumberEncoder

# All tuned on `benchmarks.real_tables`.
FEWEST_ROWS = 20
HEAVY_SKEW, SKEW_OF_THE_BULK, SKEW_LEFT, FEWEST_LEVELS = 2.0, 1.0, 0.7, 10
"""The skew of all values, and of those that are not wild; and the share of it that a logarithm may leave."""
SHIFT_QUANTILE = 0.25
TAIL_SHARE, LONGEST_TAIL = 0.02, 25
"""The bulk of a column is all but so many values at each end. More than that are a group, however far they lie."""
WILD, CAP = 1.0, 0.35
"""How far beyond the bulk, in its widths, a value is wild, and where it is then capped."""
USUAL_SHARE, FLAG_SHARE = 0.9, 0.15
"""Where this share of a column is one value, it is scaled no more finely than a flag that the second share has."""
ALIKE, MOST_COMPARED, COMPARED_ROWS = 0.99, 500, 2000


def logarithm_for(moments: Moments) -> Logarithm:
    # Adding 1 to make room for zeros would flatten a column of small fractions, so those add their smallest step.
    shift = min(1.0, moments.least_positive) if moments.low == 0 else 0.0
    # The pass on the log scale refuses a negative value, and names its row.
    return Logarithm(shift, abs(moments.low))


def tamed(encoder: NumberEncoder, values: Floats, moments: Moments) -> NumberEncoder:
    """With the logarithm and the caps that these sorted values call for. `moments` are those of all rows."""
    if len(values) < FEWEST_ROWS:
        return encoder
    if not encoder.log and moments.low >= 0 and values[-1] > 0:
        # A smaller shift would tear the zeros away from the small amounts, and so open a gap of its own making.
        shift = float(np.quantile(values[values > 0], SHIFT_QUANTILE)) if moments.low == 0 else 0.0
        if log_helps(values, proposed := Logarithm(shift, moments.low)):
            encoder = replace(encoder, log=proposed)
    ends = np.array([moments.low, moments.high])
    if not (log := encoder.log):
        low, high = _caps(values, ends)
    else:
        low, high = (
            cap if cap is None else float(log.undone(np.array(cap))) for cap in _caps(log.of(values), log.of(ends))
        )
    return replace(encoder, low=low, high=high)


def log_helps(values: Floats, log: Logarithm) -> bool:
    """Of sorted values. One wild value skews a column too, and is capped instead."""
    skew = _skewness(values)
    if skew <= HEAVY_SKEW or np.count_nonzero(np.diff(values)) + 1 < FEWEST_LEVELS:
        return False
    _, high = _caps(values, values[[0, -1]])
    bulk = values if high is None else values[values <= high]
    return _skewness(bulk) > SKEW_OF_THE_BULK and abs(_skewness(log.of(values))) < SKEW_LEFT * skew


def least_scale(values: Floats, moments: Moments) -> float:
    """In z-scores, the few rows with a rare flag would lie so far out that they claim a group."""
    is_rare = len(values) >= FEWEST_ROWS and np.mean(values == values[len(values) // 2]) > USUAL_SHARE
    return (moments.high - moments.low) * (FLAG_SHARE * (1 - FLAG_SHARE)) ** 0.5 if is_rare else 0.0


def near_duplicates(columns: Sequence[Floats]) -> list[list[int]]:
    """Sets of z-scored columns that say the same. Their ranks must agree too, as far groups align any columns."""
    if not 2 < len(columns) <= MOST_COMPARED or len(columns[0]) < FEWEST_ROWS:
        return []
    values = np.nan_to_num([column[:: len(column) // COMPARED_ROWS + 1] for column in columns])
    ranks = np.array([np.searchsorted(np.sort(column), column) for column in values], np.float64)
    ranks += [np.searchsorted(np.sort(column), column, "right") for column in values]
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = (np.abs(np.corrcoef(values)) > ALIKE) & (np.abs(np.corrcoef(ranks)) > ALIKE)
    sets, free = [], np.ones(len(columns), bool)
    for row in alike:
        if len(found := np.flatnonzero(row & free)) > 1:
            sets.append(found.tolist())
            free[found] = False
    return sets if len(sets) + free.sum() > 1 else []


def _caps(values: Floats, ends: Floats) -> tuple[float | None, float | None]:
    tail = int(np.clip(np.ceil(TAIL_SHARE * len(values)), 1, LONGEST_TAIL))
    low, high = float(values[tail]), float(values[-1 - tail])
    width = high - low
    return (
        low - CAP * width if 0 < WILD * width < low - ends[0] else None,
        high + CAP * width if 0 < WILD * width < ends[1] - high else None,
    )


def _skewness(values: Floats) -> float:
    centered = values / (np.abs(values).max() or 1)
    centered -= centered.mean()
    squares = centered * centered
    return float((squares * centered).mean() / squares.mean() ** 1.5) if squares.any() else 0.0
