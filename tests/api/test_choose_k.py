import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from scipy import sparse

from kentron import InputError, choose_k
from tests.selection.blobs import TRIANGLE, blobs

VALUES = np.round(blobs(TRIANGLE, 30) * 16)
COLUMNS = {"a": VALUES[:, 0], "b": VALUES[:, 1].astype(int)}


@pytest.mark.parametrize(
    "table",
    [
        VALUES.tolist(),
        VALUES.astype(np.float32),
        np.asfortranarray(VALUES.astype(int)),
        pd.DataFrame(VALUES),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
    ],
    ids=type,
)
def test_every_kind_of_table_is_taken_as_given(table):
    choice = choose_k(table, k_max=4)
    assert (choice.k, choice.clear, choice.ks) == (3, True, (1, 2, 3, 4))
    assert choice.wcss[0] == pytest.approx(((VALUES - VALUES.mean(axis=0)) ** 2).sum())


@pytest.mark.parametrize("column", [list, pd.Series, pl.Series])
def test_one_column_may_be_flat(column):
    assert choose_k(column([0, 1, 2, 3, 50, 51, 52, 53, 90, 91, 92, 93])).k == 3


@pytest.mark.parametrize("random_state", [None, np.int64(7), np.random.default_rng(0), np.random.RandomState(0)])
def test_the_usual_random_states_are_taken(random_state):
    assert choose_k(VALUES, 4, random_state).k == 3


def test_blanks_are_taken_on_request_and_the_input_is_left_alone():
    values = np.vstack([VALUES, [[np.nan, 0], [np.nan, np.nan]]])
    values.flags.writeable = False
    assert choose_k(values, missing="ignore").k == 3


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (pd.DataFrame({"a": [1, 2], "name": ["x", "y"]}), {}, 'Column "name"'),
        ([[1, 2], [3, np.nan]], {}, 'nan in row 1, column 1.*missing="ignore"'),
        (pl.DataFrame({"a": [1, None, 3]}), {}, "nan in row 1"),
        (np.ma.masked_equal([1, 2, -99], -99), {}, "nan in row 2"),
        ([[1, np.inf], [3, 4]], {"missing": "ignore"}, "inf in row 0"),
        ([[1, np.nan], [3, np.nan]], {"missing": "ignore"}, "Column 1"),
        ([[1, 2], [3]], {}, "not a table of numbers"),
        ("table.csv", {}, "kentron.cluster"),
        ([1j, 2j], {}, "complex"),
        ([[1, 2]], {}, "two or more rows"),
        ([], {}, "two or more rows"),
        (sparse.eye(3), {}, "dense"),
        (VALUES * 1e200, {}, "large"),
        (VALUES * 1e-200, {}, "small"),
        (VALUES, {"k_max": 1}, "from 2"),
        (VALUES, {"k_max": 10**6}, "from 2"),
        (VALUES, {"k_max": 2.5}, "whole number"),
        (VALUES, {"random_state": -1}, "random_state"),
        (VALUES, {"missing": "drop"}, "missing"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(InputError, match=message):
        choose_k(table, **options)


def test_the_plot_shows_the_curve_and_marks_both_answers():
    choice, ax = choose_k(VALUES), Figure().subplots()
    assert choice.plot(ax) is ax
    curve, *marks = (line.get_xydata().tolist() for line in ax.lines)
    assert curve == [list(point) for point in zip(choice.ks, choice.wcss, strict=True)]
    assert marks == [[curve[2]], [curve[choice.runner_up - 1]]]


def test_a_large_table_is_judged_alike_in_float32_and_float64():
    values = np.random.default_rng(0).normal(np.repeat([[0, 0], [9, 0], [0, 9]], 5000, axis=0)).astype(np.float32)
    single, double = choose_k(values, 4), choose_k(values.astype(np.float64), 4)
    assert single.sampled and single.k == 3
    assert single.wcss == double.wcss
    squares = ((values[:, np.newaxis] - single.centers[2]) ** 2).sum(axis=2)
    assert single.wcss[2] == pytest.approx(squares.min(axis=1).sum(), rel=1e-9)


def test_two_rows_have_no_runner_up():
    choice = choose_k([0, 1])
    assert (choice.k, choice.runner_up, choice.clear) == (2, None, False)
    assert "runner-up" not in choice.summary()
    assert choice.plot(Figure().subplots()).get_title("left") == "No clear elbow"
