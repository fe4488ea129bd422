import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kentron import KMeans
from tests import naive

ROWS, TRUTH = naive.blobs([[30, 30, 40], [200, 90, 30], [120, 210, 220]], 80, spread=3)
EXCUSED = {f"check_sample_weight_equivalence_on_{kind}_data": "seeds are random" for kind in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([KMeans(), KMeans(algorithm="lloyd", n_init=2)], expected_failed_checks=lambda _: EXCUSED)
def test_the_conventions_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error")
def test_a_fast_fit_says_so_without_a_warning_and_shows_its_last_pass(capsys):
    model = KMeans(12, algorithm="fast", max_iter=1, random_state=0, verbose=1).fit(ROWS)
    assert (model.stop_reason_, model.converged_) == ("fast", False)
    assert_array_equal(model.labels_, naive.nearest(ROWS, model.cluster_centers_))
    assert "240/240" in capsys.readouterr().err


def test_the_attributes_agree_with_each_other():
    weights = np.linspace(0.1, 2, len(ROWS))
    model = KMeans(3, random_state=0).fit(ROWS, sample_weight=weights)
    table = naive.squared_distances(ROWS, model.cluster_centers_)
    assert_array_equal(model.labels_, model.predict(ROWS))
    assert_allclose(model.within_ss_, np.bincount(model.labels_, table.min(axis=1) * weights))
    assert model.inertia_ == pytest.approx(-model.score(ROWS, sample_weight=weights)) == model.within_ss_.sum()
    assert (
        model.total_ss_
        == pytest.approx(naive.cost_of_labels(ROWS, TRUTH * 0, weights))
        == model.between_ss_ + model.inertia_
    )
    assert (model.cluster_sizes_.tolist(), model.converged_, model.stop_reason_) == ([80] * 3, True, "stable")


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", ">f8", "g", "u1", "i2", "u4", "i8", "O"])
@pytest.mark.parametrize("form", naive.FORMS.values(), ids=naive.FORMS)
def test_any_type_and_layout_gives_the_result_of_float64_and_stays_untouched(dtype, form):
    rows = form(ROWS.round().astype(dtype))
    rows.flags.writeable = False
    model, plain = (KMeans(3, random_state=0).fit(each) for each in (rows, ROWS.round()))
    assert_array_equal(model.cluster_centers_, plain.cluster_centers_)
    assert_array_equal(plain.predict(rows), model.labels_)
    assert_array_equal(rows, ROWS.round())
    assert model.transform(rows).dtype == (np.float32 if dtype == "f4" else np.float64)


@pytest.mark.parametrize(
    ("offset", "scale", "dtype"),
    [
        (5.4e6, 1, "f4"),
        (1.76e9, 0.1, "f8"),
        (0, 1e-25, "f4"),
        (0, 1e30, "f4"),
        (0, 1e-200, "f8"),
        (0, 1e160, "f8"),
        (0, 1e305, "f8"),
    ],
)
@pytest.mark.parametrize("algorithm", ["auto", "lloyd"])
def test_offsets_and_units_change_no_group(offset, scale, dtype, algorithm):
    rows = (ROWS * scale + offset).astype(dtype)
    model = KMeans(3, algorithm=algorithm, random_state=0).fit(rows)
    assert naive.same_groups(model.labels_, TRUTH)
    assert_array_equal(model.predict(np.tile(rows, (50, 1)))[: len(rows)], model.labels_)
    assert model.predict(rows[:1]) == model.labels_[0]
    gaps = (rows[:, None].astype(float) - model.cluster_centers_) / scale
    assert_allclose(model.transform(rows).astype(float) / scale, np.linalg.norm(gaps, axis=2), rtol=1e-6)


def test_a_million_float32_rows_do_not_drift():
    rows = np.tile(np.float32([[0.1], [0.3], [20.1], [20.7]]), (250_000, 1))
    model = KMeans(2, init=[[0], [21]]).fit(rows)
    assert_array_equal(model.cluster_centers_.ravel(), rows[:4].astype(float).reshape(2, 2).mean(axis=1))
    assert model.inertia_ == pytest.approx(naive.cost(rows, model.cluster_centers_, model.labels_), rel=1e-12)


def test_a_fit_cut_short_says_so_and_is_still_consistent():
    rows = np.random.default_rng(0).random((2000, 3))
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        model = KMeans(9, init=rows[:9], max_iter=2).fit(rows)
    assert (model.n_iter_, model.converged_, model.stop_reason_) == (2, False, "max_iter")
    assert_array_equal(model.labels_, naive.nearest(rows, model.cluster_centers_))
    assert model.inertia_ == pytest.approx(naive.cost(rows, model.cluster_centers_, model.labels_))


@pytest.mark.parametrize("shape", [(20_000, 2), (3000, 40)])
def test_the_defaults_end_where_another_step_gains_next_to_nothing(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    model = KMeans(6, random_state=0).fit(rows)
    moved = naive.means(rows, model.labels_, model.cluster_centers_)
    assert naive.squared_distances(rows, moved).min(axis=1).sum() > model.inertia_ * (1 - 1e-4)


@pytest.mark.parametrize("options", [{}, {"algorithm": "lloyd"}, {"algorithm": "hartigan", "init": "random"}])
@pytest.mark.parametrize("n_columns", [1, 2])
def test_more_clusters_than_distinct_rows(options, n_columns):
    rows = np.repeat([[0.1, 0.7], [0.3, 1.9], [5.7, 8.1]], [70, 49, 3], axis=0)[:, :n_columns]
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
        model = KMeans(5, random_state=0, **options).fit(rows, sample_weight=np.linspace(0.1, 1, len(rows)))
    assert (model.inertia_, model.converged_) == (0, True)


def test_as_many_clusters_as_rows_and_more_columns_than_rows():
    rows = np.random.default_rng(0).normal(size=(6, 500))
    assert sorted(KMeans(6).fit(rows).labels_) == list(range(6))


def test_whole_weights_equal_repeated_rows():
    rng = np.random.default_rng(0)
    rows, weights = rng.random((200, 2)), rng.integers(0, 5, 200)
    weighted = KMeans(5, init=rows[:5]).fit(rows, sample_weight=weights)
    repeated = KMeans(5, init=rows[:5]).fit(np.repeat(rows, weights, axis=0))
    assert_array_equal(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@pytest.mark.parametrize("each", [50, 20_000])
def test_rows_without_weight_attract_no_center(each):
    rows, truth = naive.blobs([[0, 0], [20, 0], [1e7, 1e7], [-1e9, 0]], each)
    model = KMeans(2, random_state=0).fit(rows, sample_weight=truth < 2)
    assert naive.same_groups(model.labels_[truth < 2], truth[truth < 2])


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "-inf")])
@pytest.mark.parametrize("method", ["fit", "predict", "transform", "score"])
@pytest.mark.parametrize(("shape", "k"), [((200, 3), 3), ((3000, 100), 150)])
def test_a_bad_value_is_refused_by_its_place(value, word, method, shape, k):
    rows = np.random.default_rng(0).random(shape)
    model = KMeans.from_centers(rows[:k])
    rows[173, 2] = value
    with pytest.raises(ValueError, match=f"Row 173, column 2 .* is {word}"):
        getattr(model, method)(rows)


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({}, [1, -2, 1], "row 1 is -2"),
        ({}, [1, 1, np.nan], "row 2 is nan"),
        ({}, [0, 0, 0], "Every sample weight is zero"),
        ({}, [1, 1], "one weight for each row"),
        ({"n_clusters": 4}, None, "4 clusters .* only 3"),
        ({"init": ROWS[:3]}, None, "number of clusters 2"),
        ({"init": ROWS[:2, :2]}, None, "features of the data 3"),
        ({"init": ROWS[:2] * [1, np.nan, 1]}, None, "Center 0, column 1"),
        ({"effort": 0}, None, "effort"),
    ],
)
def test_refusals(options, weights, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**{"n_clusters": 2, **options}).fit(ROWS[:3], sample_weight=weights)


def test_masked_values_are_not_taken_at_face_value():
    with pytest.raises(ValueError, match="masked"):
        KMeans(2).fit(np.ma.masked_greater(ROWS, 200))


def test_a_callable_gives_each_start():
    calls = []

    def init(rows, k, random_state):
        calls.append(random_state.permutation(len(rows))[:k])
        return rows[calls[-1]]

    assert naive.same_groups(KMeans(3, init=init, algorithm="lloyd", random_state=0).fit(ROWS).labels_, TRUTH)
    assert len({tuple(call) for call in calls}) == 10


def test_a_seed_repeats_the_fit_and_leaves_the_global_state_alone():
    rows, before = np.random.default_rng(0).random((500, 8)), pickle.dumps(np.random.get_state())  # noqa: NPY002
    fits = [KMeans(30, effort=0.1, random_state=seed).fit(rows).cluster_centers_.tobytes() for seed in (5, 5, 6)]
    assert fits[0] == fits[1] != fits[2]
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_frames_pipelines_and_grid_search():
    frame = pd.DataFrame(ROWS, columns=["age", "spend", "visits"])
    pipeline = make_pipeline(StandardScaler(), KMeans(random_state=0)).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"kmeans__n_clusters": [2, 3]}, cv=2).fit(frame)
    assert search.transform(frame).columns.tolist() == ["kmeans0", "kmeans1", "kmeans2"]
    with pytest.raises(ValueError, match="feature names"):
        KMeans(3).fit(frame).predict(frame[["spend", "age", "visits"]])


def test_a_pickle_predicts_with_arrays_that_come_back_read_only():
    model, buffers = KMeans(3).fit(ROWS), []
    data = pickle.dumps(model, 5, buffer_callback=buffers.append)
    assert_array_equal(pickle.loads(data, buffers=map(bytes, buffers)).predict(ROWS), model.labels_)


def test_from_centers_gives_a_tie_to_the_lower_index():
    assert KMeans.from_centers([[4, 0], [0, 0], [4, 0]]).predict([[2, 5], [1, 0], [9, 0]]).tolist() == [0, 1, 0]


def test_verbose_shows_progress_on_standard_error(capsys):
    KMeans(3, verbose=1).fit(ROWS)
    printed = capsys.readouterr()
    assert "Iterations" in printed.err
    assert not printed.out


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_fit_makes_neither_a_copy_nor_a_table_of_distances():
    rows = np.random.default_rng(0).random((200_000, 16))
    model = KMeans(100, init=rows[:100], max_iter=2).fit(rows)
    tracemalloc.start()
    model.fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 * len(rows)


@pytest.mark.parametrize("frame_of", [pd.DataFrame, pl.DataFrame])
def test_a_few_rows_of_a_dataframe_are_checked_like_many(frame_of):
    model = KMeans(2, init=[[0, 0], [9, 1]]).fit(frame_of({"a": [0, 1, 8, 9], "b": [0.0, 0.5, 0.5, 1.0]}))
    assert model.predict(frame_of({"a": [7, 2], "b": [0.0, 1.0]})).tolist() == [1, 0]
    assert model.predict(frame_of({"a": [7], "b": [True]})).tolist() == [1]
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame_of({"b": [0.0], "a": [7]}))
    with pytest.raises(ValueError, match="NaN"):
        model.predict(frame_of({"a": [7, 2], "b": [0.0, None]}))
    with pytest.raises(ValueError, match="string"):
        model.predict(frame_of({"a": [7], "b": ["high"]}))
