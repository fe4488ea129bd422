"""Values that are no numbers are refused at every door, and column names are checked for every kind of DataFrame."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.utils import check_array
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency

from kentron import InputError, KMeans, MiniBatchKMeans, choose_k

ROWS = np.random.default_rng(0).normal(size=(20, 2))
DAYS = np.datetime64("2020-01-01") + np.arange(20)
DAYS[3] = np.datetime64("NaT", "D")
MASKED = np.ma.masked_greater(ROWS, 1)
NO_NUMBERS = {
    "list": [[day, 1.0] for day in DAYS],
    "objects": np.array([[day - DAYS[0], 1.0] for day in DAYS], dtype=object),
    "pandas": pd.DataFrame({"a": DAYS, "b": 1.0}),
    "pandas objects": pd.DataFrame({"a": pd.Series(list(DAYS.astype("M8[ns]")), dtype=object), "b": 1.0}),
    "Polars dates": pl.DataFrame({"a": DAYS[4:], "b": 1.0}),
    "Polars durations": pl.DataFrame({"a": (DAYS[4:] - DAYS[0]).astype("m8[ms]"), "b": 1}),
    "Arrow": pa.table({"a": DAYS[4:], "b": np.ones(16)}),
    "masked": MASKED,
    "masked rows": list(MASKED),
}
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("kind", NO_NUMBERS)
def test_dates_and_masked_values_get_in_by_no_door(kind):
    table = NO_NUMBERS[kind]
    fitted = KMeans(2).fit(pd.DataFrame(ROWS, columns=["a", "b"]) if hasattr(table, "columns") else ROWS)
    doors = [KMeans(2).fit, KMeans(2).partial_fit, MiniBatchKMeans(2).fit, KMeans.from_centers, choose_k]
    doors += [fitted.predict, fitted.transform, fitted.score, lambda init: KMeans(len(init), init=init).fit(ROWS)]
    for door in doors:
        with pytest.raises(InputError, match=r"dates|masked|not hold numbers|holds nan"):
            door(table)


@pytest.mark.parametrize(
    "weights", [np.ma.masked_equal(np.arange(20.0), 7), DAYS - DAYS[0], pl.Series(DAYS), list(DAYS), np.ma.masked]
)
def test_nor_do_they_as_weights(weights, tmp_path):
    np.save(tmp_path / "rows.npy", ROWS)
    for values in ROWS, np.load(tmp_path / "rows.npy", mmap_mode="r"), da.from_array(ROWS, chunks=(8, 2)):
        for door in KMeans(2).fit, KMeans(2).partial_fit, KMeans(2).fit(ROWS).score:
            with pytest.raises(InputError, match=r"dates|masked"):
                door(values, sample_weight=weights)


def test_nor_in_blocks_that_dask_takes_for_plain():
    table = da.from_array(ROWS, chunks=(8, 2))
    masked = table.map_blocks(np.ma.masked_greater, 1, meta=ROWS)
    with pytest.raises(InputError, match="masked"):
        KMeans(2).fit(masked)
    with pytest.raises(InputError, match="masked"):
        KMeans(2).fit(ROWS).predict(masked).compute()
    with pytest.raises(InputError, match="masked"):
        KMeans(2).fit(table, sample_weight=da.ma.masked_equal(da.arange(20.0), 7))


@pytest.mark.parametrize("make", [KMeans, MiniBatchKMeans])
def test_names_are_checked_in_the_words_of_scikit_learn(make):
    check_dataframe_column_names_consistency(make.__name__, make(3))


@pytest.mark.parametrize("first", FRAMES)
@pytest.mark.parametrize("later", FRAMES)
def test_swapped_columns_are_refused_between_any_two_kinds_of_frame(first, later):
    a, b = ROWS.T
    model = KMeans(2).fit(first({"a": a, "b": b}))
    assert model.predict(later({"a": a, "b": b})).tolist() == model.labels_.tolist()
    with pytest.raises(InputError, match="same order"):
        model.predict(later({"b": b, "a": a}))


@pytest.mark.parametrize(
    "kinds", [("f4", "f4"), ("f4", "i2"), ("f4", "i8"), ("u1", "i1"), ("f8", "Int64"), ("f4", "?")]
)
def test_a_frame_of_any_number_types_is_fitted_as_its_array_is(kinds):
    values = np.random.default_rng(0).integers(0, 100, (60, 2))
    frame = pd.DataFrame(values, columns=["a", "b"]).astype(dict(zip("ab", kinds, strict=True)))
    from_frame, from_array = (KMeans(3, random_state=0).fit(X).cluster_centers_ for X in (frame, check_array(frame)))
    np.testing.assert_array_equal(from_frame, from_array, strict=True)
