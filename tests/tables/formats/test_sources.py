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
import xlsxwriter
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


DAYS = np.array(["2024-01-01", "NaT", "2024-03-01"], "M8[ns]")
MASKED = np.ma.masked_equal([[1, 5], [9, 6], [3, 7]], 9)


@pytest.mark.parametrize("times", [DAYS, DAYS - DAYS[0]])
@pytest.mark.parametrize(
    "make",
    [
        lambda times: {"t": times},
        lambda times: {"t": list(times)},
        lambda times: {"t": pd.Series(times)},
        lambda times: {"t": pl.Series(times)},
        lambda times: {"t": pa.array(times)},
        lambda times: [[time, 1.0] for time in times],
        lambda times: list(times[:, None]),
        lambda times: np.ma.masked_array(times),
    ],
)
def test_dates_and_durations_are_never_numbers(make, times):
    column = read_table(make(times)).columns[0]
    assert (column.kind, column.labels().is_null().to_list()) == ("date", [False, True, False])


@pytest.mark.parametrize(
    "table",
    [
        MASKED,
        MASKED.astype(object),
        list(MASKED),
        [list(row) for row in MASKED],
        {"x": MASKED[:, 0], "y": MASKED[:, 1]},
        [{"x": x, "y": y} for x, y in MASKED],
        np.ma.masked_array([(1, 5), (9, 6), (3, 7)], [(0, 0), (1, 0), (0, 0)], [("x", "f8"), ("y", "i4")]),
    ],
)
def test_a_masked_value_is_a_blank(table):
    assert list(contents(read_table(table)).values()) == [[1, None, 3], [5, 6, 7]]
    assert MASKED.data[1, 0] == 9


@pytest.mark.parametrize("frequency", ["M", "Q", "Q-MAR", "D"])
def test_periods_read_as_pandas_shows_them(read, frequency):
    periods = [pd.Period("1969-05-17", frequency), None, pd.Period("2024-11-02", frequency)]
    frame = pd.DataFrame({"when": pd.PeriodIndex(periods), "x": [1, 2, 3]})
    for table in (read(frame.to_parquet()), read_table(pa.table(frame))):
        assert contents(table) == {"when": [period and str(period) for period in periods], "x": [1, 2, 3]}


def test_no_other_type_from_pandas_becomes_a_measurement(read):
    periods = {unit: pd.period_range("2024-01-01", periods=2, freq=unit) for unit in ("Y", "W", "h", "2M")}
    table = read(pd.DataFrame(periods | {"band": pd.interval_range(0, 2)}).to_parquet())
    assert [(column.kind != "number", column.labels().n_unique()) for column in table.columns] == [(True, 2)] * 5


@pytest.mark.parametrize("source", ["bytes", "folder", "arrow"])
def test_a_time_zone_may_be_any_offset(read, tmp_path, monkeypatch, source):
    monkeypatch.setenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "")
    monkeypatch.delenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR")
    frame = pd.DataFrame({"at": pd.to_datetime(["2024-01-01T09:00:00+05:30"])})
    frame.to_parquet(tmp_path / "t.parquet")
    table = read_table({"bytes": tmp_path / "t.parquet", "folder": tmp_path, "arrow": pa.table(frame)}[source])
    assert pd.Timestamp(contents(table)["at"][0]) == frame["at"][0]


@pytest.mark.parametrize("given", [".", "lake", "lake/data"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [("_delta_log/0.json", "Delta"), ("metadata/v2.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")],
)
def test_a_folder_that_keeps_deleted_rows_is_refused(tmp_path, log, kind, given):
    (tmp_path / "lake/data").mkdir(parents=True)
    pl.DataFrame({"x": [1, 2]}).write_parquet(tmp_path / "lake/data/0.parquet")
    assert read_table(tmp_path / given).n_rows == 2
    (tmp_path / "lake" / log).parent.mkdir()
    (tmp_path / "lake" / log).touch()
    with pytest.raises(InputError, match=f"lake is an? {kind}"):
        read_table(tmp_path / given)


@pytest.mark.parametrize("n_rows", [6, 900])
@pytest.mark.parametrize(
    ("encoding", "heading", "names"),
    [
        ("gbk", "销售额", ["北京分店", "上海分店", "广州分店"]),
        ("cp932", "年齢", ["佐藤さん", "鈴木さん", "高橋さん"]),
        ("cp949", "매출", ["서울", "부산", "대구"]),
        ("cp1251", "продажи", ["Москва", "Казань", "Самара"]),
        ("cp1252", "Größe", ["Jörg", "Zoé", "Núñez"]),
        ("cp1252", "heat (°C)", ["a", "b", "c"]),
        ("cp1252", "price in €", ["a", "b", "c"]),
        ("cp1252", "x", ["A–B", "O’Neil", "c"]),
        ("utf-8", "x", ["£a", "€b", "¥±c"]),
    ],
)
def test_text_keeps_its_characters(read, encoding, heading, names, n_rows):
    names = names * (n_rows // 3)
    text = f"name,{heading}\n" + "".join(f"{name},{at}\n" for at, name in enumerate(names))
    assert contents(read(text.encode(encoding))) == {"name": names, heading: list(range(n_rows))}


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.parametrize(
    ("before", "answer"), [("", "2"), ("import polars; polars.read_csv(b'a,b\\n1,2')", 'get_context("spawn")')]
)
def test_a_forked_worker_answers_or_says_why_not(before, answer):
    script = f"""
import multiprocessing
{before}
def count_groups(table):
    import kentron
    try:
        return kentron.cluster(table, 2).k
    except kentron.InputError as error:
        return error
x = [1.5, 2.5, 9]
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map_async(count_groups, [x, dict(x=x, name=[*"abc"]), dict(x=x, id=[7, 3, 5])]).get(120), sep="\\n")
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    for_numbers, for_text, for_ids = printed.splitlines()
    assert (for_numbers, answer in for_text, answer in for_ids) == ("2", True, True)


def test_sums_may_count_hidden_rows_and_an_item_may_span_two(read):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        rows = [["n", "x"], ["a", 1], ["b", 20], ["c", 3], ["A total", 24], ["d", 5], [], ["e", 30], ["B total", 35]]
        sheet.merge_range("A6:A7", "")
        sheet.merge_range("B6:B7", "")
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
        sheet.set_row(2, options={"hidden": True})
    assert contents(read(buffer.getvalue())) == {"n": [*"acde"], "x": [1, 3, 5, 30]}
