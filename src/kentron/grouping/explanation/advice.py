"""Signs that a few large values or a single column formed the groups, with the flag that would help."""

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.columns.statistics import Moments
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.explanation.separation import Separation
from kentron.grouping.prepared import Prepared
from kentron.grouping.scale.scaling import logarithm_for
from kentron.selection import ChosenK
from kentron.selection.samples import evenly
from kentron.text import counted, flag, listed, quoted

# Advice has no benchmark; tests/grouping/explanation/test_doubts.py holds its cases.
_HEAVY_SKEW = 2.0
_SKEW_LEFT = 0.7  # A logarithm helps if it leaves less than this share of the skew.
_MAINLY = 0.8  # A share of squared differences.
_FOLLOWS = 0.25  # A correlation.
_OUTLIER_SHARE, _EXTREME = 0.025, 3  # Of the rows, and in standard deviations.
_CORRELATED_ROWS, _SKEW_ROWS = 2000, 50_000
_FEWEST_ROWS = 30


def advice_on(prepared: Prepared, profiles: Profiles, separation: Separation, choice: ChosenK | None) -> list[str]:
    if prepared.n_rows < _FEWEST_ROWS or prepared.preparation.metric == "cosine":
        return []
    advice = _on_large_values(prepared, profiles)
    advice += _on_two_valued_columns(prepared, profiles)
    if choice and choice.clear:
        advice += _on_cutting_column(prepared, profiles, separation)
    return advice


def _on_cutting_column(prepared: Prepared, profiles: Profiles, separation: Separation) -> list[str]:
    """A column of noise stretches every real group, and k-means then cuts them across it."""
    cuts = [border for border in separation.borders if border.kind == "overlapping" and separation.is_telling(border)]
    if len(cuts) < 2 or len(profiles.columns) < 2:
        return []
    squares = np.nan_to_num([profiles.gaps(cut.first)[cut.second] for cut in cuts]) ** 2
    column = int(squares.sum(axis=0).argmax())
    if squares[:, column].sum() < _MAINLY * squares.sum() or _follows_another(prepared, column):
        return []
    name = profiles.columns[column]
    return [
        f"The groups that overlap differ mainly in {quoted(name)}, which hardly follows any other column. "
        f"If it is beside the point, try {flag('--drop', [name])}"
    ]


def _follows_another(prepared: Prepared, column: int) -> bool:
    values = _sample(prepared).anom(axis=0).filled(0)
    lengths = np.linalg.norm(values, axis=0)
    own = prepared.preparation.spans[prepared.preparation.owners[column]]
    follows = np.abs(values[:, own].T @ values) > _FOLLOWS * lengths * lengths[own, None]
    return bool(np.delete(follows, own, axis=1).any())


def _on_two_valued_columns(prepared: Prepared, profiles: Profiles) -> list[str]:
    """A split between a column's only two values removes all its variation, so k-means readily makes it."""
    values = _sample(prepared)
    has_two = ((values == values.min(axis=0)) ^ (values == values.max(axis=0))).all(axis=0).filled(False)
    has_two = prepared.preparation.by_column(np.logical_and, has_two)
    names = [profiles.columns[column] for column in np.flatnonzero(has_two & (profiles.importance >= _MAINLY))]
    if not names or 2 * has_two.sum() > len(has_two):
        return []
    return [
        f"The groups are split on {quoted(names)}, as k-means favors a column with only two values. "
        f"To see what the other columns show, try {flag('--drop', names)}"
    ]


def _sample(prepared: Prepared) -> np.ma.MaskedArray:
    """Some scaled rows, with their blanks masked."""
    return np.ma.masked_invalid(prepared.batch.scaled[evenly(np.arange(len(prepared.batch.used)), _CORRELATED_ROWS)])


def _on_large_values(prepared: Prepared, profiles: Profiles) -> list[str]:
    numbers, values = prepared.preparation.numbers, prepared.measurements
    sample = evenly(np.arange(len(prepared.batch.used)), _SKEW_ROWS)
    outliers = _outlier_groups(profiles)
    skewed = [
        number.name
        for column, number in numbers.items()
        # A sample could miss the very rows that made a group.
        if not number.log and _log_helps(values[column] if column in outliers.values() else values[column][sample])
    ]
    advice = []
    if outliers:
        groups = [f'group {g + 1} (extreme in "{profiles.columns[c]}")' for g, c in outliers.items()]
        remedy = "" if skewed else " Check those rows for errors."
        advice.append(f"A few outliers make up {listed(groups)}.{remedy}")
    if skewed:
        logged = [number.name for number in numbers.values() if number.log or number.name in skewed]
        where = quoted(skewed) if len(skewed) <= 2 else counted(len(skewed), "column")
        advice.append(f"Heavy skew in {where} lets a few large values pull the groups. Try {flag('--log', logged)}")
    return advice


def _outlier_groups(profiles: Profiles) -> dict[int, int]:
    """The very small groups that lie far out, each with its most extreme column."""
    sizes = profiles.sizes
    few = min(max(3, _OUTLIER_SHARE * sum(sizes)), sum(sizes) / len(sizes) / 4)
    contrasts = np.abs(np.nan_to_num(profiles.contrasts))
    return {g: int(row.argmax()) for g, row in enumerate(contrasts) if sizes[g] <= few and row.max() >= _EXTREME}


def _log_helps(values: Floats) -> bool:
    values = values[~np.isnan(values)]
    # No transformation spreads out a column that is mostly one value.
    if len(values) < _FEWEST_ROWS or values.min() < 0 or np.mean(values == values.min()) > 0.5:
        return False
    skew = _skewness(values / values.max())
    return skew > _HEAVY_SKEW and abs(_skewness(logarithm_for(Moments.of(values)).of(values))) < _SKEW_LEFT * skew


def _skewness(values: Floats) -> float:
    centered = values - values.mean()
    squares = centered * centered
    return float((squares * centered).mean() / squares.mean() ** 1.5) if squares.any() else 0.0
