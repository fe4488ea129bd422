"""The default fit under blanks and size limits, against every grouping of a few rows."""

import numpy as np
import pytest

from kentron import KMeans

N_ROWS, K = 10, 4
LABELLINGS = np.indices((1,) + (K,) * (N_ROWS - 1)).reshape(N_ROWS, -1).T
# Of the labellings that differ only in their numbers, one will do.
LABELLINGS = LABELLINGS[(np.diff(np.maximum.accumulate(LABELLINGS, axis=1)) <= 1).all(axis=1)]
MEMBERS = 1.0 * (np.arange(K)[:, None, None] == LABELLINGS)


def best_cost(values, size_min, size_max):
    filled, sizes = np.nan_to_num(values), MEMBERS.sum(axis=2)
    explained = ((MEMBERS @ filled) ** 2 / np.maximum(MEMBERS @ ~np.isnan(values), 1)).sum(axis=(0, 2))
    allowed = ((sizes >= (size_min or 0)) & (sizes <= (size_max or N_ROWS))).all(axis=0)
    return (filled**2).sum() - explained[allowed].max()


@pytest.mark.parametrize(("blanks", "size_min", "size_max"), [(0.3, None, None), (0, 2, 3), (0.2, None, 3)])
def test_the_default_finds_the_best_of_all_groupings(blanks, size_min, size_max):
    for seed in range(4, 100, 10):
        rng = np.random.default_rng(seed)
        values = rng.lognormal(size=(N_ROWS, 3))
        values[:, 1:][rng.random((N_ROWS, 2)) < blanks] = np.nan
        model = KMeans(K, missing="ignore", size_min=size_min, size_max=size_max, random_state=seed).fit(values)
        assert model.inertia_ == pytest.approx(best_cost(values, size_min, size_max))
