import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kentron import InputError
from tests.grouping.samples import people, prepared

GAPPY = {"a": [1.5, None, 3.5, None, 7.5], "b": [2.0, 4.0, None, None, 9.0], "c": [5.5, 1.0, 0.0, None, 2.0]}
GAPPY = {"name": list("vwxyz"), **GAPPY}


def test_z_scores_use_the_sample_standard_deviation():
    values = people().select("height", "weight").to_numpy()
    assert_allclose(prepared(people()).batch.scaled, (values - values.mean(axis=0)) / values.std(axis=0, ddof=1))
    assert_array_equal(prepared(people(), scale="none").batch.scaled, values)


@pytest.mark.parametrize("unit", [1e-250, 1e-9, 1e9, 1e250])
def test_units_do_not_matter(unit):
    values = np.array([3.5, 1.0, 4.0, 9.0])
    assert_allclose(prepared({"a": values * unit}).batch.scaled, prepared({"a": values}).batch.scaled)


def test_a_column_that_is_constant_but_for_rounding_is_left_out():
    result = prepared({"a": [3.5, 1.0, 4.0], "b": [0.3, 0.1 + 0.2, 0.3], "c": [7, None, 7]})
    assert result.preparation.names == ("a",)
    assert 'Left out as the same in every row: "b" and "c".' in result.notes


@pytest.mark.parametrize(
    ("blank", "used"), [("auto", [0, 1, 2, 4]), ("missing", [0, 1, 2, 4]), ("drop", [0, 4]), ("zero", [0, 1, 2, 3, 4])]
)
def test_which_rows_get_a_group(blank, used):
    batch = prepared(GAPPY, blank=blank).batch
    assert batch.used.tolist() == used
    assert np.isnan(batch.scaled).any() == batch.has_blanks == (blank in ("auto", "missing"))


def sparse_table(single_valued):
    rng = np.random.default_rng(1)
    values = np.where(rng.random((40, 8)) < 0.3, rng.integers(1, 6, (40, 8)), np.nan)
    values[:, :single_valued] = np.sign(values[:, :single_valued])
    return {"dish": [f"dish {n}" for n in range(40)], **dict(zip("abcdefgh", values.T, strict=True))}


def test_blanks_mean_none_where_columns_hold_one_value():
    result = prepared(sparse_table(single_valued=2))
    assert (result.preparation.blank, result.batch.scaled.shape) == ("zero", (40, 8))


def test_mostly_blank_ratings_are_not_guessed_at():
    with pytest.raises(InputError, match="--blank zero or --blank missing"):
        prepared(sparse_table(single_valued=1))


def test_a_written_zero_shows_that_blanks_are_missing():
    table = sparse_table(single_valued=2)
    table["h"][0] = 0
    assert prepared(table).preparation.blank == "missing"


@pytest.mark.parametrize(("values", "shift"), [([2, 30, 400], 0), ([0, 30, 400], 1), ([0, 0.002, 0.4], 0.002)])
def test_log_makes_room_for_zeros_only_where_there_are_any(values, shift):
    result = prepared({"a": values}, log="a", scale="none")
    assert_allclose(result.batch.scaled[:, 0], np.log(np.add(values, shift)))
    assert_allclose(result.preparation.unscaled(result.batch.scaled)[:, 0], values)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"a": [4, -2, 9]}, {"log": "a"}, 'row 2, column "a": a negative number'),
        ({"a": [4.5], "b": [2.5]}, {}, "only one row"),
        ({"a": [4, 4, 4]}, {}, "no column of numbers that differ"),
        ({"a": [1.5, None, 0.0, None], "b": [None, 2.5, None, 3.0]}, {"blank": "drop"}, "leaves none"),
        ({"a": [1e200, 0.0, 5.0]}, {"scale": "none"}, "too large"),
    ],
)
def test_what_cannot_be_prepared_is_explained(table, options, message):
    with pytest.raises(InputError, match=message):
        prepared(table, **options)
