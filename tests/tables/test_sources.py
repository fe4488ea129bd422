"""Workbooks, Parquet, arrays, DataFrames and the examples."""

import io
import subprocess
import sys
import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import datasets

from kentron.errors import InputError
from kentron.tables import example_table, read_table
from tests.tables.plain import contents, workbook

TABLE = {"name": ["a", "b", None], "x": [1.5, None, None], "n": [1, 2, None]}


@pytest.mark.parametrize(
    "make",
    [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, lambda table: pd.DataFrame(table).convert_dtypes()],
)
def test_frames_keep_every_row(make):
    assert contents(read_table(make(TABLE))) == TABLE


def test_a_pandas_index_is_marked(read):
    frame = pd.DataFrame({"x": [1.5, 2.5]}, index=pd.Index(["a", "b"], name="key"))
    for table in (read_table(frame), read(frame.to_parquet())):
        assert [(column.name, column.is_index) for column in table.columns] == [("key", True), ("x", False)]
    assert read_table(pd.DataFrame({"x": [1, 2]}, index=[7, 3])).names == ("x",)


def test_pandas_types():
    frame = pd.DataFrame(
        {
            "mixed": [1.234, "2,5"],
            "exact": [Decimal("1.5"), None],
            "level": pd.Categorical([1, 2]),
            "day": pd.to_datetime(["2024-01-01", None]),
            "zoned": pd.to_datetime(["2024-01-01", None], utc=True),
            "span": pd.to_timedelta([1, 2], unit="s"),
            "flag": [True, False],
            0: [[1], [2]],
        }
    )
    table = read_table(frame)
    assert [c.kind for c in table.columns] == ["number", "number", "text", "date", "date", "date", "text", "text"]
    assert contents(table)["mixed"] == [1.234, 2.5]
    assert table.columns[2].categorical


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "u1", ">i4"])
def test_arrays_and_npy_files(read, dtype):
    array, buffer = np.array([[1, 2], [3, 4]], dtype), io.BytesIO()
    np.save(buffer, array)
    for table in (read_table(array), read_table(array.tolist()), read(buffer.getvalue())):
        assert contents(table) == {"column 1": [1, 3], "column 2": [2, 4]}


def test_other_shapes_in_memory():
    assert contents(read_table([1, 2.5])) == {"column 1": [1, 2.5]}
    assert contents(read_table([["a", 1], ["b", None]])) == {"column 1": ["a", "b"], "column 2": [1, None]}
    assert contents(read_table([{"x": 1}, {"x": 2, "y": 3}])) == {"x": [1, 2], "y": [None, 3]}
    assert contents(read_table(np.ma.masked_equal([1, 9], 9))) == {"column 1": [1, None]}
    assert 'row 2, column "column 1": "inf"' in read_table(np.array([1, np.inf])).columns[0].problem


@pytest.mark.parametrize("thing", [None, 5, [], [[1], [2, 3]], np.zeros((2, 2, 2)), np.ones((2, 2), complex), {"a": 1}])
def test_what_is_no_table_is_refused(thing):
    with pytest.raises(InputError):
        read_table(thing)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"x\n1\n")))
    table = read_table("-")
    assert (table.source, contents(table)) == ("standard input", {"x": [1]})


def test_a_sheet_keeps_every_digit_and_its_row_numbers(read):
    rows = [["Title"], [], [None, "x", "y", "day"], [None, 1 / 3, 1.234, date(2024, 1, 2)], [None, 1e-12, "2,5", None]]
    table = read(workbook(Data=rows))
    assert contents(table) == {"x": [1 / 3, 1e-12], "y": [1.234, 2.5], "day": ["2024-01-02", None]}
    assert table.lines.tolist() == [4, 5]


@pytest.mark.parametrize(
    ("cell", "note"),
    [(b'<c r="A3" t="e"><v>#SPILL!</v></c>', '"#SPILL!" as blank'), (b'<c r="A3"><f>A2</f><v/></c>', "no saved value")],
)
def test_a_formula_without_a_number_is_a_blank_with_a_note(read, cell, note):
    plain, edited = io.BytesIO(workbook(Data=[["x", "y"], [1, 5], [2, 7], [3, 4]])), io.BytesIO()
    with zipfile.ZipFile(plain) as before, zipfile.ZipFile(edited, "w") as after:
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(b'<c r="A3"><v>2</v></c>', cell))
    table = read(edited.getvalue())
    assert contents(table)["x"] == [1, None, 3]
    assert note in table.notes[0]


def test_a_typed_percentage_among_stored_fractions_is_a_problem(read):
    problem = read(workbook(Data=[["x"], [0.12], ["24%"], [0.3]])).columns[0].problem
    assert 'row 2, column "x": "0.12" is not in %, as "24%" in row 3 is.' in problem


def test_the_sheet_with_the_data_is_chosen(read):
    book = workbook(Empty=[], About=[["Year", 2024]], Data=[["x"], *([n] for n in range(9))], More=[["y"], [1], [2]])
    assert read(book).names == ("x",)
    assert read(book, sheet="more").names == read(book, sheet="4").names == read(book, expected=["y"]).names == ("y",)
    with pytest.raises(InputError, match=r'no sheet "Nope". Give --sheet one of "Empty", "About"'):
        read(book, sheet="Nope")


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_examples_match_scikit_learn(name):
    *measured, label = example_table(name).columns
    known = getattr(datasets, f"load_{name}")()
    assert np.array_equal(np.column_stack([column.values for column in measured]), known.data)
    assert np.array_equal(np.unique(label.labels().to_numpy(), return_inverse=True)[1], known.target)


def test_reading_loads_no_heavy_library():
    script = (
        "import sys; from kentron.tables import example_table; example_table('iris');"
        "assert not {'sklearn', 'pandas', 'scipy', 'pyarrow', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
