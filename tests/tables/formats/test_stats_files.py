import os
import re
import shutil
import struct
from datetime import date, datetime
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import kentron
from kentron import InputError
from kentron.tables import read_table
from kentron.tables.formats import stats_files
from kentron.tables.formats.isolation import read_apart
from kentron.tables.formats.value_labels import labelled, non_answers
from tests.tables.plain import contents

FRAME = pd.DataFrame(
    {
        "NAME": ["Ann", "Bo", "Cy", "Di"],
        "SIZE": [1.5, np.nan, 9.25, 8.5],
        "AGE": [30, 31, 70, 72],
        "BORN": [date(1994, 5, 6), date(1993, 1, 2), date(1954, 3, 4), date(1952, 7, 8)],
    }
)
WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "por": pyreadstat.write_por,
    "dta": pyreadstat.write_dta,
    "old.dta": lambda frame, path: frame.astype({"BORN": "M8[s]"}).to_stata(
        path, write_index=False, convert_dates={"BORN": "td"}
    ),
    "xpt": pyreadstat.write_xport,
}
AGREEMENT = {1: "Strongly disagree", 2: "Disagree", 3: "Agree", 4: "Strongly agree"}
REGIONS = {1: "North", 2: "South", 3: "East"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def in_this_process(monkeypatch):
    """A sound file cannot crash the parser, and a process of its own takes most of a test's time."""
    monkeypatch.setattr(stats_files, "read_apart", lambda read, _: read())


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_gives_its_table(read, in_this_process, suffix):
    WRITERS[suffix](FRAME, f"t.{suffix}")
    assert contents(read(Path(f"t.{suffix}").read_bytes())) == contents(read(FRAME.to_csv(index=False)))


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_is_refused_when_cut_short(read, suffix):
    WRITERS[suffix](FRAME, f"t.{suffix}")
    with pytest.raises(InputError, match="damaged or incomplete"):
        read(Path(f"t.{suffix}").read_bytes()[:-85])


@pytest.mark.parametrize(("version", "n_columns"), [(5, 7), (8, 7), (8, 10)])
def test_a_transport_file_is_refused_when_cut_between_records(read, in_this_process, version, n_columns):
    """Ten numbers fill a record, so only version 8, which counts its rows, can tell that some are lost."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, n_columns))).add_prefix("x")
    pyreadstat.write_xport(frame, "t.xpt", file_format_version=version)
    data = Path("t.xpt").read_bytes()
    # SAS writes this count, and older versions of pyreadstat do not.
    data = re.sub(rb"(OBSV8   HEADER RECORD!{7}).{32}", rb"\g<1>" + b"9".rjust(15).ljust(32), data)
    assert read(data).n_rows == 9
    for lost in range(1, 7):
        with pytest.raises(InputError, match="damaged or incomplete"):
            read(data[: -80 * lost])


def test_a_transport_file_of_two_tables_is_refused(read):
    pyreadstat.write_xport(FRAME, "t.xpt")
    data = Path("t.xpt").read_bytes()
    with pytest.raises(InputError, match="several tables"):
        read(data + data[240:])


def test_a_survey_is_grouped_written_and_predicted(tmp_path, in_this_process):
    codes = {"income": [10, 11, -8, 90, 91], "age": [20, 21, 22, 999, 71], "region": [1, 2, 9, 3, 3]}
    pyreadstat.write_sav(
        pd.DataFrame(codes),
        "t.sav",
        variable_value_labels={"age": {999: "Refused"}, "region": REGIONS | {9: "Abroad"}},
        missing_ranges={"income": [{"lo": -9, "hi": -1}], "region": [9]},
    )
    grouping = kentron.cluster("t.sav", 2, columns="income,age", out="out.csv", model="model.json")
    assert (tmp_path / "out.csv").read_text().split() == [
        *("income,age,region,group", "10,20,North,1", "11,21,South,1", ",22,,1", "90,,East,2", "91,71,East,2")
    ]
    assert any('"age"' in note and "--keep-999" in note for note in grouping.notes)
    assert kentron.load("model.json").predict("t.sav").tolist() == [1, 1, 1, 2, 2]
    assert kentron.cluster("t.sav", 2, columns="age", keep_999=True).groups.tolist() == [1, 1, 1, 2, 1]


def test_sas_takes_its_labels_from_the_catalog_beside_it(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"r": [2, 1]}), "t.xpt", variable_format={"r": "REGION8."})
    assert contents(read_table("t.xpt")) == {"r": [2, 1]}
    # Written by ReadStat, with one format.
    shutil.copy(Path(__file__).with_name("formats.sas7bcat"), tmp_path)
    assert contents(read_table("t.xpt")) == {"r": ["South", "North"]}


def test_stata_tags_are_blanks_and_its_short_floats_and_months_are_as_shown(in_this_process):
    frame = pd.DataFrame({"answer": pd.Series([1, "a", 4], dtype=object)})
    labels = {"answer": AGREEMENT | {"a": "Away"}}
    pyreadstat.write_dta(frame, "t.dta", missing_user_values={"answer": ["a"]}, variable_value_labels=labels)
    column = read_table("t.dta").body.cells.frame.to_series()
    assert (column.dtype, column.to_list()) == (pl.Enum(AGREEMENT.values()), [AGREEMENT[1], None, AGREEMENT[4]])
    frame = pd.DataFrame({"x": np.float32([5.1]), "month": [datetime(1958, 3, 1)], "at": [datetime(2024, 1, 2, 3, 4)]})
    frame.to_stata("t.dta", write_index=False, convert_dates={"month": "tm", "at": "tc"})
    assert read_table("t.dta").body.cells.frame.rows() == [(5.1, date(1958, 3, 1), datetime(2024, 1, 2, 3, 4))]


@pytest.mark.parametrize(
    ("codes", "labels", "measure", "dtype"),
    [
        ([1, 3, 7], {1: "Not at all", 7: "Very much"}, "ordinal", pl.Float64),
        ([1, 7], {1: "Not at all", 7: "Very much"}, None, pl.Float64),
        ([1, 2, 4], {1: "Left", 2: "2", 3: "3", 4: "Right"}, None, pl.Float64),
        ([0, 12, 30], {0: "None"}, None, pl.Float64),
        ([1, 2, 3], REGIONS, "scale", pl.Categorical),
        ([10, 30], {10: "Sales", 20: "Law", 30: "Care"}, None, pl.Categorical),
        ([1, 2, 3] * 20 + [7], REGIONS, None, pl.Categorical),
        ([3, 1], {3: "Gold", 1: "Bronze", 2: "Silver"}, "ordinal", pl.Enum(["Bronze", "Silver", "Gold"])),
        ([4, 1], AGREEMENT, "nominal", pl.Enum(AGREEMENT.values())),
        ([2], {1: "18-29", 2: "30-59", 3: "60+"}, None, pl.Enum(["18-29", "30-59", "60+"])),
        ([2], {1: "0−9", 2: "10−19", 3: "20−29"}, None, pl.Enum(["0−9", "10−19", "20−29"])),
    ],
)
def test_labels_decide_between_numbers_grades_and_categories(codes, labels, measure, dtype):
    column = labelled(pl.Series(codes, dtype=pl.Float64), labels, measure)
    assert column.dtype == dtype
    assert column.to_list() == (codes if dtype == pl.Float64 else [labels.get(code, str(code)) for code in codes])


def test_not_knowing_is_an_answer_in_the_middle_of_a_scale():
    labels = {1: "No", 2: "Don't know", 3: "Yes", 9: "9. Refused"}
    assert non_answers(pl.Series([1.0, 2.0, 9.0]), labels) == [9]


def test_too_many_rows_are_refused_from_the_header(tmp_path, read):
    pyreadstat.write_sav(FRAME, "t.sav")
    data = (tmp_path / "t.sav").read_bytes()
    with pytest.raises(InputError, match="limit of 50,000,000 cells"):
        read(data[:80] + struct.pack("<i", 20_000_000) + data[84:])


def test_without_pyreadstat_the_extra_is_named(read, monkeypatch):
    monkeypatch.setattr(stats_files, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"SPSS.*\[stats\]"):
        read(b"$FL2@(#)")


def test_a_parser_that_dies_gives_a_sentence():
    with pytest.raises(InputError, match="damaged"):
        read_apart(partial(os._exit, 1), InputError("damaged"))
