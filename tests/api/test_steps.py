from datetime import date

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kentron


def test_the_nine_values_end_where_r_ends():
    steps = list(kentron.steps([0, 2, 3, 4, 5, 10, 16, 18, 20], [0, 2, 3]))
    assert [step.kind for step in steps] == ["assign", "move", "assign", "move", "assign"]
    assert (steps[-1].centers.ravel().tolist(), steps[-1].wcss, steps[-1].changed) == ([0, 3.5, 16], 61, 0)


def test_each_step_is_what_plain_numpy_gives_and_an_empty_center_stays():
    values = np.random.default_rng(0).normal(size=(200, 5))
    centers = np.vstack([values[:3], np.full(5, 99.0)])
    for step in list(kentron.steps(values, centers)):
        if step.kind == "assign":
            labels = ((values[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1)
        else:
            centers[:3] = [values[labels == cluster].mean(axis=0) for cluster in range(3)]
        assert_allclose(step.centers, centers)
        assert_array_equal(step.labels, labels)
        assert step.wcss == pytest.approx(((values - centers[labels]) ** 2).sum())
    assert step.sizes[3] == 0


@pytest.mark.parametrize(
    ("values", "centers", "cause"),
    [
        ([[1, 2], [3, 4]], [1, 2], "2 columns"),
        ([1, np.nan], [1], "NaN"),
        ([1, 2], [], "shape"),
        ([[1], [2, 3]], [1], "differ in length"),
        (["a", "b"], [1], "no table"),
        (np.ma.masked_equal([1, 9, 2], 9), [1], "masked"),
        ([1, 2], np.ma.masked_equal([1, 9], 9), "masked"),
        (np.array(["2024-01-01", "NaT"], "M8[D]"), [1], "dates"),
        ([[np.timedelta64(1, "ns"), 1.0]], [[1, 1]], "durations"),
        (pl.DataFrame({"day": [date(2024, 1, 1)], "x": [1.0]}), [[1, 1]], "dates"),
    ],
)
def test_bad_input_is_refused_at_the_call(values, centers, cause):
    with pytest.raises(kentron.InputError, match=cause):
        kentron.steps(values, centers)
