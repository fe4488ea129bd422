from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kentron import InputError, KMeans, MiniBatchKMeans
from kentron.rows import as_rows
from kentron.rows.storage import dense
from tests import naive

ROWS, _ = naive.blobs([[30, 30, 40], [200, 90, 30], [120, 210, 220]], 80, spread=3)
WEIGHTS = np.linspace(0.5, 1, len(ROWS))


@pytest.mark.parametrize(("weight", "unit"), [(1e307, 1e-9), (1e300, 1e10), (1e-300, 1e-30), (1e-300, 1e30)])
def test_the_unit_of_the_weights_does_not_move_the_centers(weight, unit):
    model = KMeans(3, random_state=0).fit(ROWS * unit, sample_weight=WEIGHTS * weight)
    means = np.array([np.average(ROWS, 0, WEIGHTS * (model.labels_ == label)) for label in range(3)])
    assert_allclose(model.cluster_centers_, means * unit)
    cost = float(WEIGHTS @ ((ROWS - means[model.labels_]) ** 2).sum(axis=1))
    assert_allclose(model.inertia_, cost * unit * unit * weight)


@pytest.mark.parametrize(("weight", "unit"), [(2.0**1020, 2.0**-30), (2.0**-1000, 2.0**-100), (2.0**-300, 1)])
def test_the_unit_of_the_weights_does_not_move_mini_batch_centers(weight, unit):
    plain = MiniBatchKMeans(3, random_state=0).fit(ROWS * unit, sample_weight=WEIGHTS)
    model = MiniBatchKMeans(3, random_state=0).fit(ROWS * unit, sample_weight=WEIGHTS * weight)
    assert_allclose(model.cluster_centers_, plain.cluster_centers_)
    assert_allclose(model.inertia_, plain.inertia_ * weight)


def test_a_batch_whose_sums_underflow_is_refused():
    with pytest.raises(InputError, match="too small"):
        KMeans(3).partial_fit(ROWS * 1e-30, sample_weight=WEIGHTS * 1e-300)


def test_a_batch_whose_sums_overflow_is_refused():
    with pytest.raises(InputError, match="overflows"):
        KMeans(3, init=ROWS[:3] * 1e10).partial_fit(ROWS * 1e10, sample_weight=WEIGHTS * 1e300)


@pytest.mark.parametrize("weights", [WEIGHTS + 1j, np.ma.masked_less(WEIGHTS, 0.6)])
def test_weights_are_not_cut_down_to_real_numbers(weights):
    with pytest.raises(InputError, match="real numbers"):
        KMeans(3).fit(ROWS, sample_weight=weights)


@pytest.mark.parametrize("algorithm", ["lloyd", "hartigan"])
def test_centers_beyond_the_range_of_tiny_data_are_refused(algorithm):
    with pytest.raises(InputError, match="too large"):
        KMeans(3, init=ROWS[:3] * 1e300, algorithm=algorithm).fit(ROWS * 1e-300)


def test_a_value_that_drowns_all_others_is_refused():
    with pytest.raises(InputError, match="huge value"):
        KMeans(4, random_state=0).fit(np.vstack([ROWS, [1e308, 0, 0]]))
    assert KMeans(2, random_state=0).fit([[1e308, 0], [1, 2], [1, 2]]).inertia_ == 0


def test_centers_that_were_overwritten_with_nan_are_refused():
    model = KMeans(3).fit(ROWS)
    model.cluster_centers_[:] = np.nan
    with pytest.raises(InputError, match="finite"):
        model.score(ROWS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("estimator", [KMeans, MiniBatchKMeans])
def test_a_failed_fit_leaves_the_model_as_it_was(estimator):
    model = estimator(3, random_state=0).fit(ROWS)
    with pytest.raises(InputError):
        model.fit(pd.DataFrame(np.full((9, 2), np.nan), columns=["a", "b"]))
    assert_array_equal(model.predict(ROWS), model.labels_)


def test_initial_centers_are_matched_by_column_name():
    table = pd.DataFrame(ROWS, columns=["a", "b", "c"])
    straight, turned = (KMeans(3, init=table[list(names)][::80]).fit(table) for names in ("abc", "cab"))
    assert_array_equal(straight.cluster_centers_, turned.cluster_centers_)
    assert straight.n_iter_ == turned.n_iter_


def test_rows_on_different_threads_share_no_lock(monkeypatch):
    both, moments = Barrier(2, timeout=20), dense.moments

    def meeting(*arguments):
        both.wait()
        return moments(*arguments)

    monkeypatch.setattr(dense, "moments", meeting)
    with ThreadPoolExecutor(2) as pool:
        assert_allclose(list(pool.map(lambda rows: as_rows(rows).spread.mean, [ROWS, ROWS])), [ROWS.mean(axis=0)] * 2)


@pytest.mark.filterwarnings("error")
def test_one_column_with_weights_whose_ratio_underflows():
    model = KMeans(2).fit([[0], [1], [10], [11], [5]], sample_weight=[1e300, 1e300, 1e300, 1e300, 1e-300])
    assert model.cluster_centers_.ravel().tolist() == [0.5, 10.5]
