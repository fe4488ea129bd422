"""What people are used to doing with scikit-learn, NumPy and joblib."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kentron
from kentron import KMeans, MiniBatchKMeans
from kentron.api.estimators import base

ROWS = np.random.default_rng(0).random((400, 4))
pytestmark = pytest.mark.parametrize("make", [KMeans, MiniBatchKMeans])


@pytest.mark.parametrize(("asked", "used"), [(None, 6), (-1, 6), (-2, 5), (-9, 1), (np.int8(3), 3)])
def test_negative_threads_count_back_from_all_cpus(make, monkeypatch, asked, used):
    model = make(2, n_threads=asked).fit(ROWS)
    monkeypatch.setattr(base, "available_threads", lambda: 6)
    assert model._rows(ROWS).threads == used


def draw_rows(rows, k, random_state):
    return rows[random_state.randint(len(rows), size=k)]


@pytest.mark.parametrize("init", ["random", draw_rows])
def test_a_generator_repeats_a_fit_and_is_advanced_by_it(make, init):
    one, other = np.random.default_rng(1), np.random.default_rng(1)
    fits = [make(9, init=init, random_state=rng).fit(ROWS).cluster_centers_.tobytes() for rng in (one, other, one)]
    assert fits[0] == fits[1] != fits[2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_narrow_numpy_integers_do_not_overflow(make, method):
    narrow, plain = (getattr(make(n, max_iter=n, random_state=0), method)(ROWS) for n in (np.int8(100), 100))
    assert_array_equal(narrow.cluster_centers_, plain.cluster_centers_)


def test_numbers_may_come_as_the_text_that_a_csv_reader_gives(make):
    assert make(1).partial_fit([["1.5", "2"], ["2.5", "4"]]).cluster_centers_.tolist() == [[2, 3]]


def test_centers_may_be_assigned_with_or_without_a_fit(make):
    for model in (make(2), make(5).fit(ROWS[:, :1])):
        model.cluster_centers_ = [[0], [10]]
        assert model.predict([[1], [9]]).tolist() == [0, 1]
        assert_allclose(model.partial_fit([[1], [9], [11]]).cluster_centers_, [[1], [10]])


@pytest.mark.parametrize("parameters", [{"missing": "drop"}, {"n_threads": 0}, {"n_clusters": 3}])
def test_from_centers_checks_its_parameters(make, parameters):
    with pytest.raises(ValueError, match=r"parameter of|number of clusters"):
        make.from_centers(ROWS[:2], **parameters)


def test_a_refused_first_batch_leaves_nothing_behind(make):
    model = make(3)
    with pytest.raises(ValueError, match="only 2"):
        model.partial_fit(pd.DataFrame(ROWS[:2], columns=list("abcd")))
    assert vars(model) == vars(make(3))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_starts_that_cannot_differ_are_warned_of_at_the_callers_line(make, method):
    with pytest.warns(RuntimeWarning, match="n_init=5") as caught:
        getattr(make(2, init=ROWS[:2], n_init=5), method)(ROWS)
    assert [warning.filename for warning in caught] == [__file__]


def test_help_is_there_and_readable(make):
    for name in ("fit", "partial_fit", "fit_predict", "fit_transform", "predict", "transform", "score"):
        assert getattr(make, name).__doc__
        assert len(str(inspect.signature(getattr(make, name)))) < 120
    assert kentron.__version__[0].isdigit()
