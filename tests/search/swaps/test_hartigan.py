import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kentron.rows import as_rows
from kentron.search import Settings, fit
from tests import naive


def best_single_move(rows, labels, centers, weights):
    """What the best move of one row to another cluster would gain."""
    table, masses = naive.squared_distances(rows, centers), np.bincount(labels, weights, len(centers))
    movable = np.bincount(labels)[labels] > 1
    own = table[np.arange(len(rows)), labels] * masses[labels] / np.where(movable, masses[labels] - weights, np.inf)
    other = table * masses / (masses + weights[:, None])
    other[np.arange(len(rows)), labels] = np.inf
    return (weights * (own - other.min(axis=1))).max()


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from(["hartigan", "auto"]))
def test_no_single_move_gains_at_the_end(seed, weighted, algorithm):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(rng.integers(25, 200), rng.integers(2, 20))) + rng.choice([0, 1e9])
    weights = rng.lognormal(size=len(rows)) if weighted else np.ones(len(rows))
    result = fit(as_rows(rows, weights), Settings(int(rng.integers(2, 22)), algorithm=algorithm, effort=0.1, seed=seed))
    assert best_single_move(rows, result.labels, result.centers, weights) < 1e-6 * result.wcss


def test_hartigan_leaves_a_grouping_where_lloyd_is_stuck():
    rows, start = np.array([[0.0, 0], [2, 0], [3.5, 0]]), np.array([[1.0, 0], [3.5, 0]])
    costs = [fit(as_rows(rows), Settings(2, start, algorithm=algorithm)).wcss for algorithm in ("lloyd", "hartigan")]
    assert costs == [2, 1.125]


@pytest.mark.parametrize("algorithm", ["auto", "hartigan", "lloyd"])
@pytest.mark.parametrize("k", [5, 16, 30])
def test_it_ends_on_rows_that_differ_in_their_last_bits(algorithm, k):
    rng = np.random.default_rng(k)
    rows = rng.integers(1, 5, (900, 2)) * 0.3 * (1 + rng.integers(-3, 4, (900, 2)) * 2.0**-52)
    result = fit(as_rows(rows), Settings(k, algorithm=algorithm, tol=0))
    assert result.stop_reason == "stable"
    assert k < 16 or result.wcss < 1e-25
