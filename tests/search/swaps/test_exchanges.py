import numpy as np
import pytest

from kentron.rows import as_rows
from kentron.search import Settings, fit
from kentron.search.swaps.even_split import even_split
from tests import naive


@pytest.mark.parametrize(("n_rows", "k"), [(1, 1), (7, 1), (7, 7), (100, 7), (1000, 333)])
@pytest.mark.parametrize("spread", [0, 1])
def test_an_even_split_has_sizes_within_one_of_each_other(n_rows, k, spread):
    rng = np.random.default_rng(0)
    sizes = np.bincount(even_split(spread * rng.normal(size=(n_rows, 3)), k, rng), minlength=k)
    assert (sizes.min(), sizes.max()) == (n_rows // k, -(-n_rows // k))


@pytest.mark.parametrize("limits", [{"size_min": 5}, {"size_max": 5}, {"size_min": 2, "size_max": 9}])
def test_simulated_groups_of_five_are_found(limits):
    rows, truth = naive.blobs(np.random.default_rng(1).uniform(-100, 100, (80, 4)), 5)
    assert naive.same_groups(fit(as_rows(rows, **limits), Settings(80)).labels, truth)


@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"missing": "ignore"}])
def test_exchanges_beat_several_starts_of_lloyd(options):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(500, 4))
    values[rng.random(values.shape) < 0.15 * ("missing" in options)] = np.nan
    rows = as_rows(values, rng.uniform(0.5, 2, 500), size_min=5, **options)
    assert fit(rows, Settings(100)).wcss < 0.97 * fit(rows, Settings(100, algorithm="lloyd", starts=5)).wcss
