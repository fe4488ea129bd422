import numpy as np
import pytest

from kentron import InputError
from tests.grouping.samples import people, prepared

N = 60
RNG = np.random.default_rng(0)
BASE = {"height": RNG.normal(170, 9, N), "weight": RNG.normal(70, 9, N)}
SCATTERED = RNG.choice(np.arange(200, 5000), N, replace=False)
FEW = RNG.integers(1, 4, N)


def is_measured(header, values):
    return header in prepared({**BASE, header: values}).preparation.names


@pytest.mark.parametrize(
    ("header", "values"),
    [
        *((header, SCATTERED) for header in ["ID", "CustomerID", "customerid", "user_id", "Order No.", "Kundennummer"]),
        *((header, FEW) for header in ["Region", "Channel", "class", "label", "Sales Region", "Pclass", "month"]),
        ("ZIP", SCATTERED + 10_000),
        ("postal_code", FEW * 11_111),
        ("anything", np.arange(N)),
        ("anything", np.arange(1, N + 1)),
        ("Tag Number", np.r_[1:31, 1:31]),
        ("Year", FEW + 2000),
        ("order date", FEW + 20240100),
        ("timestamp", SCATTERED + 1_700_000_000),
    ],
)
def test_numbers_that_measure_nothing_stay_out_and_are_named(header, values):
    result = prepared({**BASE, header: values})
    assert result.preparation.names == ("height", "weight")
    assert any(f'"{header}"' in note and "--" in note for note in result.notes)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        *((header, FEW) for header in ["rating", "Number of children", "No. of visits", "num_rooms", "class size"]),
        *((header, SCATTERED) for header in ["acid", "paid", "Price index", "NO", "visits number", "lines of code"]),
        *((header, SCATTERED) for header in ["Sales North Region", "Phones (per 1000)", "target", "time"]),
        ("rooms per store", FEW),
        ("income", np.sort(SCATTERED)),
        ("age", np.arange(18, 18 + N)),
        ("smoker", FEW % 2),
        ("Year built", FEW + 1950),
        ("region", RNG.normal(size=N)),
        ("id", RNG.normal(size=N)),
    ],
)
def test_whole_number_measurements_stay_in(header, values):
    assert is_measured(header, values)


def test_a_counter_on_its_own_is_the_measurement():
    assert prepared({"x": [1, 2, 3, 4]}).preparation.names == ("x",)


def test_unique_text_names_the_rows_and_repeated_text_describes_them():
    result = prepared(people())
    assert (result.name.name, [column.name for column in result.categories]) == ("name", ["kind"])


def test_text_is_preferred_to_an_id_as_the_name():
    assert prepared({"id": SCATTERED, "shop": [f"shop {n}" for n in SCATTERED], **BASE}).name.name == "shop"


def test_columns_lists_and_a_plus_adds():
    table = {**BASE, "Region": FEW}
    assert prepared(table, columns="weight,Region").preparation.names == ("weight", "Region")
    assert prepared(table, columns="+region").preparation.names == ("height", "weight", "Region")


def test_a_dropped_column_plays_no_part():
    result = prepared(people(), drop=["name,kind", "weight"])
    assert (result.preparation.names, result.name, result.categories) == (("height",), None, ())


def test_a_comma_inside_a_name_does_not_split_it():
    table = {"size, cm": BASE["height"], **BASE}
    assert prepared(table, columns="weight, size, cm").preparation.names == ("weight", "size, cm")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "hieght"}, 'Did you mean "height"'),
        ({"drop": "zzz"}, 'Its columns are "name", "height"'),
        ({"columns": "kind", "scale": "none"}, 'row 1, column "kind": "a" is not a number'),
        ({"columns": "height", "drop": "height"}, "both --columns and --drop"),
        ({"drop": "height,weight,kind"}, "no column of numbers"),
        ({"log": "kind"}, "not among the numbers used"),
        ({"scale": "minmax"}, "Choose auto, z, range or none"),
    ],
)
def test_a_wrong_option_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        prepared(people(), **options)


def test_a_table_of_ids_alone_names_the_way_out():
    with pytest.raises(InputError, match="--columns zip"):
        prepared({"id": SCATTERED, "zip": SCATTERED})


def test_one_stray_cell_stops_the_work_unless_its_column_is_dropped():
    table = {**BASE, "price": [*map(str, SCATTERED[:-1]), "12..5"]}
    with pytest.raises(InputError, match=r"12\.\.5"):
        prepared(table)
    assert prepared(table, drop="price").preparation.names == ("height", "weight")


def test_a_few_numbers_and_a_word_are_a_category_but_a_word_among_measurements_is_refused():
    sizes = {"weight": np.linspace(900, 2000, 60), "length": np.sin(np.arange(60))}
    found = prepared(sizes | {"cylinders": ["4", "6", "8"] * 19 + ["4", "rotary", "6"]})
    assert [column.name for column in found.categories] == ["cylinders"]
    assert any('"rotary" in row 59' in note for note in found.notes)
    with pytest.raises(InputError, match='"rotary" is not a number'):
        prepared(sizes | {"power": [*map(str, range(200, 790, 10)), "rotary"]})


@pytest.mark.parametrize(
    "levels",
    [
        ["0", "1", "2", "3+"],
        ["<1", "1", "2", "3", "4", "none at all"],
        ["0", "1", "2–10", "Over 10"],
        ["0", "1", "2\u201110"],
        ["０", "１", "２", "３＋"],
        ["4 or less hours", "5 hours", "6 hours", "7 hours"],
        ["11 years", "12 years", "13 to 15 years", "16 years"],
        ["50-", "60-", "65-", "80+"],
    ],
)
def test_a_few_numbers_and_bands_are_a_category(levels):
    found = prepared({"weight": np.linspace(9, 20, 60), "length": np.sin(np.arange(60)), "x": np.resize(levels, 60)})
    assert found.preparation.names == ("weight", "length")
    assert [set(column.labels()) for column in found.categories] == [set(levels)]


@pytest.mark.parametrize(
    ("numbers", "stray"), [([1, 2, 3, 4, 5], "3-4"), ([1, 2, 3, 4, 5], "DK"), (range(30), "30+"), ([0.5, 1.5], "<1")]
)
def test_a_hedge_or_a_bound_among_measurements_is_refused(numbers, stray):
    with pytest.raises(InputError, match="is not a number"):
        prepared({"length": np.sin(np.arange(400)), "x": np.resize([*map(str, numbers), stray], 400)})
