"""The gap statistic (Tibshirani, Walther and Hastie, 2001): the curve against that of uniform rows."""

import numpy as np

from kentron.arrays import Floats
from kentron.rows import as_rows
from kentron.search import Progress, Settings, fit
from kentron.selection.samples import distinct_places, drawn

GAP_ROWS = 2000
REFERENCES = 10


def gap_scores(sample: Floats, k_max: int, seed: int, progress: Progress) -> dict[str, tuple[float, ...]]:
    """The gap and its standard error at each k. The uniform rows fill a box along the principal axes."""
    rng = np.random.default_rng(seed)
    values = sample[drawn(len(sample), GAP_ROWS, rng)]
    left, spreads, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    turned = left * spreads
    uniform = []
    for done in range(REFERENCES):
        progress("Gap statistic", done, REFERENCES)
        uniform.append(_log_curve(rng.uniform(turned.min(axis=0), turned.max(axis=0), turned.shape), k_max, seed))
    gap = np.mean(uniform, axis=0) - _log_curve(values, k_max, seed)
    error = np.std(uniform, axis=0) * np.sqrt(1 + 1 / REFERENCES)
    return {"gap": tuple(gap.tolist()), "gap_error": tuple(error.tolist())}


def _log_curve(values: Floats, k_max: int, seed: int) -> Floats:
    """NaN from the k that gives each distinct row a group of its own, where the cost is 0."""
    rows, curve = as_rows(values), np.full(k_max, np.nan)
    for k in range(1, min(k_max + 1, len(distinct_places(values)))):
        curve[k - 1] = np.log(fit(rows, Settings(k, seed=seed, effort=0.1)).wcss)
    return curve
