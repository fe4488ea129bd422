"""Signs that a few large values formed the groups, with the --log that would help."""

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.explanation.picking import evenly
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.preparation.column_statistics import Moments
from kentron.grouping.preparation.prepared import Prepared
from kentron.grouping.preparation.scaling import logarithm_for
from kentron.grouping.wording import counted, flag
from kentron.tables.wording import listed, quoted

_HEAVY_SKEW = 2.0
_FEWEST_ROWS = 30


def advice_on(prepared: Prepared, profiles: Profiles) -> list[str]:
    sizes = profiles.sizes
    if sum(sizes) < _FEWEST_ROWS or prepared.preparation.metric == "cosine":
        return []
    features = prepared.preparation.features
    sample = evenly(np.arange(len(prepared.batch.used)), 50_000)
    outliers = _outlier_groups(profiles, sizes)
    skewed = [
        feature.name
        for column, (feature, values) in enumerate(zip(features, prepared.measurements, strict=True))
        # A sample could miss the very rows that made a group.
        if not feature.log and _log_helps(values if column in outliers.values() else values[sample])
    ]
    advice = []
    if outliers:
        groups = [f'group {g + 1} (extreme in "{features[c].name}")' for g, c in outliers.items()]
        remedy = "" if skewed else " Check those rows for errors."
        advice.append(f"A few outliers make up {listed(groups)}.{remedy}")
    if skewed:
        logged = [feature.name for feature in features if feature.log or feature.name in skewed]
        where = quoted(skewed) if len(skewed) <= 2 else counted(len(skewed), "column")
        advice.append(f"Heavy skew in {where} lets a few large values pull the groups. Try {flag('--log', logged)}")
    return advice


def _outlier_groups(profiles: Profiles, sizes: tuple[int, ...]) -> dict[int, int]:
    """The very small groups that lie far out, each with its most extreme column."""
    few = min(max(3, 0.025 * sum(sizes)), sum(sizes) / len(sizes) / 4)
    contrasts = np.abs(np.nan_to_num(profiles.contrasts))
    return {g: int(row.argmax()) for g, row in enumerate(contrasts) if sizes[g] <= few and row.max() >= 3}


def _log_helps(values: Floats) -> bool:
    values = values[~np.isnan(values)]
    # No transformation spreads out a column that is mostly one value.
    if len(values) < _FEWEST_ROWS or values.min() < 0 or np.mean(values == values.min()) > 0.5:
        return False
    skew = _skewness(values / values.max())
    return skew > _HEAVY_SKEW and abs(_skewness(logarithm_for(Moments.of(values)).of(values))) < 0.7 * skew


def _skewness(values: Floats) -> float:
    centered = values - values.mean()
    squares = centered * centered
    return float((squares * centered).mean() / squares.mean() ** 1.5) if squares.any() else 0.0
