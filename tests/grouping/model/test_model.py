import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kentron import InputError
from kentron.tables import read_table
from tests.grouping.samples import analyzed, people


@pytest.fixture(scope="module")
def analysis():
    return analyzed(people(), 3)


def predict(analysis, rows):
    return analysis.model.predict(read_table(rows if isinstance(rows, np.ndarray) else pl.DataFrame(rows)))


def test_the_rows_of_the_fit_get_their_groups_back(analysis):
    prediction = predict(analysis, people())
    assert_array_equal(prediction.groups, analysis.table_groups())
    assert_allclose(prediction.distances, analysis.distances)


def test_new_rows_are_scaled_as_the_fit_was_and_not_on_their_own(analysis):
    assert predict(analysis, people((0, 0, 15), seed=1)).groups.tolist() == [3] * 15


def test_columns_match_by_name_in_any_order_and_case(analysis):
    assert predict(analysis, {"extra": [1], "Weight ": [60], "height": [190]}).groups.tolist() == [2]


def test_an_array_is_taken_in_the_models_order(analysis):
    assert predict(analysis, np.array([[170, 100], [150, 50]])).groups.tolist() == [3, 1]


def test_a_missing_column_is_named(analysis):
    with pytest.raises(InputError, match='needs: "weight"'):
        predict(analysis, {"height": [190], "mass": [60]})


def test_text_in_a_needed_column_is_named(analysis):
    with pytest.raises(InputError, match='column "weight": "heavy"'):
        predict(analysis, {"height": [190], "weight": ["heavy"]})


def test_far_rows_are_flagged_and_ordinary_ones_are_not(analysis):
    assert predict(analysis, people((300, 300, 300), seed=2)).far.mean() < 0.01
    prediction = predict(analysis, {"name": ["a", "b", "c"], "height": [150.0, 1.5, 1e300], "weight": [50, 50, 50]})
    assert prediction.far.tolist() == [False, True, True]
    assert prediction.warning.endswith("b and c.")


def test_blanks_in_new_rows_are_missing_values(analysis):
    prediction = predict(analysis, {"name": ["a", "b"], "height": [None, None], "weight": [101.0, None]})
    assert prediction.groups.tolist() == [3, 0]
    assert prediction.sizes == (0, 0, 1)


def test_a_value_without_a_logarithm_is_placed_and_told():
    prediction = predict(analyzed({"spend": [2, 3, 2.5, 900, 1000]}, 2, log="spend"), {"spend": [0, 950]})
    assert prediction.groups.tolist() == [1, 2]
    assert "too small for its log scale, taken as 2" in prediction.notes[-1]
