import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kentron.rows import as_rows
from kentron.search import Settings, fit
from tests import naive


def column(rng, n):
    return [
        rng.normal(size=n),
        rng.lognormal(0, 3, n),
        np.arange(n, dtype=float),
        rng.integers(0, 12, n).astype(float),
        rng.normal(size=n) + rng.integers(0, 4, n) * 25,
    ][rng.integers(5)]


def best_by_table(values, weights, k):
    """The textbook dynamic program, with every run's cost measured directly."""
    order = np.argsort(values)
    values, weights, n = values[order], weights[order], len(values)
    runs = np.full((n + 1, n + 1), np.inf)
    for start in range(n):
        gaps, own = values[start:] - values[start], weights[start:]
        runs[start, start + 1 :] = np.cumsum(own * gaps**2) - np.cumsum(own * gaps) ** 2 / np.cumsum(own)
    best = runs[0]
    for _ in range(k - 1):
        best = np.minimum(best, (best[:, None] + runs).min(axis=0))
    return best[n]


def test_nine_values():
    result = fit(as_rows([[0], [2], [3], [4], [5], [10], [16], [18], [20]]), Settings(3))
    assert (result.centers.ravel().tolist(), result.wcss, result.stop_reason) == (
        [2.8, 10, 18],
        pytest.approx(22.8),
        "optimal",
    )


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_it_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(4, 10))
    values, weights, k = np.sort(column(rng, n))[:, None], rng.lognormal(size=n), int(rng.integers(1, 5))
    cuttings = (np.searchsorted(cuts, np.arange(n), "right") for cuts in itertools.combinations(range(1, n), k - 1))
    best = min(naive.cost_of_labels(values, labels, weights) for labels in cuttings)
    assert fit(as_rows(values, weights), Settings(k)).wcss == pytest.approx(best, rel=1e-12, abs=1e-20)


@settings(max_examples=120)
@given(st.integers(0, 2**32), st.booleans())
def test_ruling_cells_out_loses_no_optimum(seed, weighted):
    rng = np.random.default_rng(seed)
    n, k = int(rng.integers(100, 700)), int(rng.integers(2, 25))
    values, weights = column(rng, n), rng.lognormal(size=n) if weighted else np.ones(n)
    result = fit(as_rows(values[:, None], weights), Settings(k))
    assert result.wcss == pytest.approx(best_by_table(values, weights, k), rel=1e-9, abs=1e-12)
    assert (np.diff(result.centers[:, 0]) >= 0).all()


@pytest.mark.parametrize("far", [[], [-3.4e38] * 3, [-1e30, 1e15, 1e100]])
def test_offsets_and_far_codes_change_no_group(far):
    values = np.round(np.random.default_rng(0).normal(size=5000) * 2**10) / 2**10
    plain = fit(as_rows(values[:, None]), Settings(7))
    moved = fit(as_rows(np.append(values + 2.0**33, far)[:, None]), Settings(7 + len(set(far))))
    assert naive.same_groups(plain.labels, moved.labels[:5000])
