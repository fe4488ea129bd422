"""Forms of a table that would change its groups in silence."""

from pathlib import Path

import numpy as np
import pytest

import kentron
from kentron.errors import InputError
from tests.grouping.samples import prepared
from tests.tables.plain import workbook

DAYS = [44_000, 45_310, 43_120, 44_777, 45_001]
SIZES = [1.5, 2.5, 9.5, 8.5, 3.5]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text):
    Path("t.csv").write_text(text, encoding="utf-8")
    return "t.csv"


@pytest.mark.parametrize(
    "header", ["Date", "Last purchase date", "date_joined", "Date of birth", "DOB", "Kaufdatum", "created_at"]
)
def test_a_serial_date_is_left_out(header):
    assert prepared({header: DAYS, "size": SIZES}).preparation.names == ("size",)


@pytest.mark.parametrize("header", ["Sales year to date", "Balance at due date", "Candidates", "Salary", "Updates"])
def test_an_amount_of_that_size_stays(header):
    assert prepared({header: DAYS, "size": SIZES}).preparation.names == (header, "size")


def test_a_percentage_in_the_other_form_is_refused():
    shares = [12, 15, 70, 80]
    text = saved("share,size\n" + "".join(f"{share}%,{size}\n" for share, size in zip(shares, SIZES, strict=False)))
    Path("t.xlsx").write_bytes(workbook(a=[["share", "size"], *zip(np.divide(shares, 100), SIZES, strict=False)]))
    for fitted, other in ((text, "t.xlsx"), ("t.xlsx", text)):
        kentron.cluster(fitted, 2, model="model.json")
        assert kentron.load("model.json").predict(fitted).tolist() == [1, 1, 2, 2]
        with pytest.raises(InputError, match=r'"share" seems to hold percentages'):
            kentron.load("model.json").predict(other)
    assert kentron.cluster(text, 2).predict({"share": [75], "size": [9]}).tolist() == [2]


def test_another_unit_is_refused():
    grouping = kentron.cluster(saved("mass\n1 kg\n2 kg\n8 kg\n9 kg\n"), 2)
    with pytest.raises(InputError, match="is in g, and the groups are in kg"):
        grouping.predict(saved("mass\n900 g\n"))


def test_minus_999_can_be_kept():
    file = saved("depth\n1\n2\n-999\n8\n")
    guessed = kentron.cluster(file, 2)
    assert (guessed.groups[2], "--keep-999" in guessed.notes[0]) == (0, True)
    assert kentron.cluster(file, 2, keep_999=True).groups.tolist() == [1, 1, 2, 1]


@pytest.mark.parametrize(
    ("last", "n_blank_items"),
    [
        ("A plain sponge cake,,", 1),
        ("Unknown,,", 1),
        ("Source: our kitchen,,", 0),
        ("Amounts are in cups.,,", 0),
        ("\nA plain sponge cake,,", 0),
    ],
)
def test_a_name_without_numbers_is_a_row_and_a_remark_is_not(last, n_blank_items):
    file = saved(f"cake,a,b\nAngel food,1,2\nPound cake,2,1\nCheesecake,8,9\n{last}\n")
    grouping = kentron.cluster(file, 2)
    assert (grouping.predict(file).tolist(), grouping.to_dict()["rows_without_group"]) == ([1, 1, 2, 0], n_blank_items)
