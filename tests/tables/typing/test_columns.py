"""How numbers are written, and which columns hold them."""

import numpy as np
import pytest

from kentron.tables import Stray
from kentron.tables.formats import delimited
from tests.tables.plain import contents, values_of


@pytest.fixture
def column(read):
    def read_column(cells, sep=",", **options):
        rows = "".join(f'r{at}{sep}"{cell}"\n' for at, cell in enumerate(cells))
        return read(f"name{sep}x\n{rows}", **options).columns[1]

    return read_column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1 234,5", "2\u202f000", ",5"], [1234.5, 2000, 0.5]),
        (["1'234.5", "2’000", ".5"], [1234.5, 2000, 0.5]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["1,850", "980"], [1850, 980]),
        (["1.850", "2.125"], [1.85, 2.125]),
        (["0,125", "1,850"], [0.125, 1.85]),
        (["$1,200", "-$5", "$-6", "($7.50)", "$ (8)", "$ -  ", "$.50"], [1200, -5, -6, -7.5, -8, 0, 0.5]),
        (["1,5 €", "-2 €", "3"], [1.5, -2, 3]),
        (["EUR 5", "EUR 6.5"], [5, 6.5]),
        (["Rs.50", "Rs. 1,200"], [50, 1200]),
        (["12%", "7.5 %", "0", "(3%)"], [12, 7.5, 0, -3]),
        (["5 kg", "6.5kg"], [5, 6.5]),
        (["−1", "2-", "+3", "１２", "'4", " 5 "], [-1, -2, 3, 12, 4, 5]),
        (["1,5E-3", "2e2"], [0.0015, 200]),
        (["1", "NA", "n/a", "?", "-", "..", "NaN", "null", "#DIV/0!", ""], [1] + [None] * 9),
        (["3", "-999", "4"], [3, None, 4]),
        (["-700", "-999", "4"], [-700, -999, 4]),
    ],
)
def test_spellings_of_numbers(column, cells, values):
    found = column(cells)
    assert (values_of(found), found.problem) == (values, None)


@pytest.mark.parametrize("stray", ["12..5", "about 7", "2,5", "inf", "1e999", "12¹", "<0.1", "1,23,4", "(5", "5-6"])
@pytest.mark.parametrize("at", [0, 2, 3])
def test_a_stray_cell_is_named_with_its_row(column, stray, at):
    cells = ["1.5", "2.5", "3.5"]
    cells.insert(at, stray)
    found = column(cells)
    assert found.strays == (Stray(at + 2, stray),)
    assert found.problem == (
        f't.csv, row {at + 2}, column "x": "{stray}" is not a number. '
        "Correct it, empty it if there is no value, or leave the column out with --drop x."
    )


def test_a_message_carries_no_terminal_escape(column):
    assert "\x1b" not in column(["1", "2", "\x1b[31mred"]).problem


@pytest.mark.parametrize(("cells", "sep"), [(["1.850", "2.125"], ";"), (["1,850", "7"], "\t"), (["2.400", "980"], ",")])
def test_an_ambiguous_mark_asks_for_the_flag(column, cells, sep):
    assert "--decimal" in column(cells, sep).problem
    point, comma = (column(cells, sep, decimal=mark) for mark in ".,")
    assert point.problem is comma.problem is None
    assert max(point.values[0], comma.values[0]) == 1000 * min(point.values[0], comma.values[0])


def test_other_columns_settle_an_ambiguous_one(read):
    assert contents(read("a;b\n1.850;0,5\n"))["a"] == [1850]
    assert contents(read("a;b\n1.850;0.5\n"))["a"] == [1.85]
    assert '"2,5" is not a number' in read('a,b\n1.850,0.5\n2.125,1\n"2,5",2\n').columns[0].problem
    assert "--decimal" in read("a;b;c\n1.850;0.5;0,5\n").columns[0].problem


@pytest.mark.parametrize("cells", [["5 kg", "6 kg", "700 g"], ["$5", "$6", "€7"], ["5%", "6%", "0.07"]])
def test_mixed_units_are_a_problem(column, cells):
    assert f'row 4, column "x": "{cells[2]}"' in column(cells).problem


@pytest.mark.parametrize("cells", [["4,1,,", "6,,,"], ["$1.2M", "$800K"]])
def test_a_column_of_mangled_numbers_is_not_dropped_as_text(column, cells):
    assert "is not a number" in column(cells).problem


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["2024-01-31", "2024-02-01T10:00:00Z"], "date"),
        (["31.01.2024", "1/2/24", "3 Feb 2024", "Jan-24", "10:30"], "date"),
        (["10.0.0.1", "10.0.0.2"], "text"),
        (["18-25", "26-35", "65+"], "text"),
        (["60-", "50-", "", "55-"], "text"),
        (["0–", "1–", "5–", "15–"], "text"),
        ([*(f"{age}-" for age in range(5, 85, 5)), "85+"], "text"),
        (["60-", "50-", "12-"], "number"),
        (["1-", "2-", "3-"], "number"),
        (["50-", "55-", "60-", "65"], "number"),
        (["TRUE", "FALSE"], "text"),
        ([f"PC {n}" for n in range(12)] + [str(n) for n in range(30)], "text"),
    ],
)
def test_kinds(column, cells, kind):
    assert column(cells).kind == kind


DASHES = "-\u2010\u2011\u2012\u2013\u2212\uff0d"


@pytest.mark.parametrize("dash", DASHES)
def test_a_lone_dash_among_numbers_is_a_blank(column, dash):
    found = column(["4", dash, "7"])
    assert (values_of(found), found.problem) == ([4, None, 7], None)


@pytest.mark.parametrize("unit", ["", " €"])
@pytest.mark.parametrize("dash", DASHES)
def test_a_dash_that_is_read_as_a_sign_is_told_of(read, dash, unit):
    table = read(f"name,due,paid\nx,12{dash}{unit},-12\ny,7{unit},$7\nz,30{dash}{unit},(30)\n")
    assert values_of(table.column("due")) == values_of(table.column("paid")) == [-12, 7, -30]
    assert 'In "due", read a dash after a number as a minus sign.' in table.notes


def test_text_keeps_what_only_resembles_a_blank(column):
    assert values_of(column(["None", "Mild", "NA"])) == ["None", "Mild", None]
    assert values_of(column(["EU", "NA", "APAC"])) == ["EU", "NA", "APAC"]
    assert values_of(column(["e\u0301", " é "])) == ["é", "é"]


def test_codes_keep_their_evidence(column):
    codes = column(["007", "120"])
    assert codes.leading_zeros
    assert codes.labels().to_list() == ["007", "120"]
    assert not column(["0", "0.5", "10"]).leading_zeros


@pytest.mark.parametrize(
    "middle",
    [
        "a,1,0.5",
        "a,1.850,0.5",
        "a,1,oops",
        "a,NA,inf",
        "a,1,nan",
        "",
        '"a\nb",1,0.5',
        "name,n,x",
        "a,1",
        'a 5" b,1,1',
        'a,"1,200",1',
    ],
)
def test_the_typed_short_cut_changes_nothing(read, monkeypatch, middle):
    rows = [f"r{at},{at * 7 % 100},{'NA' if at % 9 == 0 else at / 8}" for at in range(400)]
    text = "\n".join(["name,n,x", *rows[:200], middle, *rows[200:]])
    plain = read(text)
    monkeypatch.setattr(delimited, "TYPED_FROM_BYTES", 0)
    typed = read(text)
    assert np.array_equal(typed.lines, plain.lines)
    assert [(values_of(c), c.problem) for c in typed.columns] == [(values_of(c), c.problem) for c in plain.columns]
    if middle == "a,1,0.5":
        assert [dtype.is_numeric() for dtype in typed.body.cells.frame.dtypes] == [False, True, True]
