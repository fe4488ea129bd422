import numpy as np
import pytest

from tests.grouping.samples import prepared

A, B, C, D, OTHER = np.random.default_rng(0).integers(50, 900, (5, 40)).astype(float)
PARTS = {"a": A, "b": B, "c": C, "d": D}


def used(table, **options):
    return prepared(table, **options).preparation.names


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Total", A + B + C + D),
        ("TotalSpend", B + C),
        ("Grand total", np.round(A + B + C + D, -1)),
        ("Total", A + B + C + D + 500 * (np.arange(40) == 3)),
        ("All year", A + B + C + D),
        ("Average", np.round((A + B + C + D) / 4)),
    ],
)
def test_a_sum_or_average_of_other_columns_is_left_out_wherever_it_stands(header, values):
    for table in ({header: values, **PARTS, "other": OTHER}, {**PARTS, "other": OTHER, header: values}):
        assert used(table) == (*PARTS, "other")


def test_the_note_names_the_parts_and_a_flag_that_works():
    table = {**PARTS, "Total": A + B}
    assert '"Total" is the sum of "a" and "b"' in prepared(table).notes[0]
    assert "--columns +Total" in prepared(table).notes[0]
    assert used(table, columns="+Total") == (*PARTS, "Total")
    assert used(table, columns="a,b,Total") == ("a", "b", "Total")
    assert used(table, drop="a") == ("b", "c", "d", "Total")


def test_subtotals_and_their_total_are_all_left_out():
    table = {"a": A, "b": B, "Subtotal 1": A + B, "c": C, "d": D, "Subtotal 2": C + D, "Total": A + B + C + D}
    assert used(table) == tuple(PARTS)


def test_blanks_count_as_in_a_spreadsheet():
    holed = np.where(np.arange(40) % 3, B, np.nan)
    parts = {"a": A, "b": holed, "c": C}
    table = {**parts, "Sum": np.nansum([A, holed, C], axis=0), "Mean": np.nanmean([A, holed, C], axis=0)}
    assert used(table) == tuple(parts)


def test_the_total_of_a_wide_table_is_left_out():
    days = np.random.default_rng(0).random((365, 20))
    assert "Total" not in used({**{f"d{day}": values for day, values in enumerate(days)}, "Total": days.sum(axis=0)})


@pytest.mark.parametrize(
    "table",
    [
        {**PARTS, "Total": OTHER},
        {"cost": A, "profit": B, "revenue": A + B},
        {"left": A, "right": B, "middle": (A + B) / 2},
        {"items": OTHER % 3, "amount": A, "Total": A},
    ],
)
def test_other_columns_stay(table):
    assert used(table) == tuple(table)
