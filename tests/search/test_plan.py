"""Answer quality on small simulated instances, whose optima come from trying every grouping."""

import itertools

import numpy as np
import pytest
from scipy import sparse

from kentron.rows import as_rows
from kentron.search import Settings, fit

N_ROWS, INSTANCES = 12, 20
SUBSETS = (np.arange(2**N_ROWS)[:, np.newaxis] >> np.arange(N_ROWS) & 1).astype(float)
# Every way to split a subset in two, as the bits of its parts.
PARTS, RESTS = (
    (np.array(list(itertools.product(range(3), repeat=N_ROWS)), np.int8) == side) @ 2 ** np.arange(N_ROWS)
    for side in (1, 2)
)


def instance(seed, n_columns):
    rng = np.random.default_rng(seed)
    rows = [rng.normal, rng.uniform, rng.lognormal][seed % 3](size=(N_ROWS, n_columns))
    return rows, rng.lognormal(size=N_ROWS) if seed % 2 else np.ones(N_ROWS)


def optimum(subset_costs, k):
    """The least cost of a subset in j clusters is that of one part as a cluster, plus the rest's in j - 1."""
    best = subset_costs
    for _ in range(k - 1):
        best, fewer = np.full_like(best, np.inf), best
        np.minimum.at(best, PARTS | RESTS, subset_costs[PARTS] + fewer[RESTS])
    return best[-1]


def squares(rows, weights):
    """The cost of each subset as one cluster. NaN is a blank."""
    masses, values = weights[:, np.newaxis] * ~np.isnan(rows), np.nan_to_num(rows)
    sums, totals = SUBSETS @ (masses * values), SUBSETS @ masses
    return (SUBSETS @ (masses * values**2) - sums**2 / np.where(totals > 0, totals, 1)).sum(axis=1)


def plain(rows, weights):
    return as_rows(rows, weights), squares(rows, weights)


def compressed(rows, weights):
    rows = np.where(rows > np.median(rows), rows, 0)
    return as_rows(sparse.csr_array(rows), weights), squares(rows, weights)


def cosine(rows, weights):
    weighted = rows / np.linalg.norm(rows, axis=1, keepdims=True) * weights[:, np.newaxis]
    return as_rows(rows, weights, metric="cosine"), SUBSETS @ weights - np.linalg.norm(SUBSETS @ weighted, axis=1)


def blanks(rows, weights):
    rows[[1, 5, 9], [0, 1, 2]] = np.nan
    return as_rows(rows, weights, missing="ignore"), squares(rows, weights)


def sizes(rows, weights):
    allowed = np.isin(SUBSETS.sum(axis=1), [2, 3, 4])
    return as_rows(rows, weights, size_min=2, size_max=4), np.where(allowed, squares(rows, weights), np.inf)


def excesses(kind, n_columns, **options):
    found = []
    for seed in range(INSTANCES):
        (rows, subset_costs), k = kind(*instance(seed, n_columns)), 3 + seed // 2 % 3
        found.append(fit(rows, Settings(k, seed=seed, tol=0, **options)).wcss / optimum(subset_costs, k) - 1)
    assert min(found) > -1e-9
    return np.array(found)


@pytest.mark.parametrize(
    ("kind", "n_columns"), [(plain, 1), (plain, 2), (plain, 10), (compressed, 4), (cosine, 3), (blanks, 3), (sizes, 3)]
)
def test_the_default_reaches_every_optimum(kind, n_columns):
    assert excesses(kind, n_columns).max() < 1e-9


def test_these_instances_defeat_one_plain_start():
    assert (excesses(plain, 2, algorithm="lloyd") > 1e-3).mean() > 0.3
