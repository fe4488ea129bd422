"""Whatever the bytes: a table or an InputError."""

import contextlib
import gzip
import io
import random

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from kentron.errors import InputError
from kentron.tables import ReadOptions, limits, read_table, write_table
from tests.tables.plain import workbook

BOOK = workbook(Data=[["name", "x"], ["a", 1], ["b", 2.5]])


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


BINARY_FILES = {
    "xlsx": BOOK,
    "gzip": gzip.compress(b"x,y\n1,2\n3,4\n"),
    "parquet": saved(pl.DataFrame({"x": [1.5, 2.5], "name": ["a", "b"]}).write_parquet),
    "npy": saved(lambda file: np.save(file, np.eye(3))),
}
REFUSED = {
    "nothing": (b"", "is empty"),
    "blank lines": (b"\n \n", "is empty"),
    "bare separators": (b",,\n,,\n", "is empty"),
    "header only": (b"a,b\n", "column names, but no rows"),
    "empty sheet": (workbook(Data=[]), "is empty"),
    "header-only sheet": (workbook(Data=[["a", "b"]]), "no rows"),
    "noise": (random.Random(0).randbytes(3000), "is not a table"),
    "zeros": (bytes(3000), "is not a table"),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(64)), "is not a table"),
    "web page": (b"<!DOCTYPE html>\n<html>", "a web page"),
    "JSON cut short": (b'{"x": 1}\n{"x": 2}\n{"x"', "line 3, character 5: the JSON is damaged"),
    "JSON with a short row": (b"\xef\xbb\xbf[\n [1, 2], [3]]", "row 2 has 1 value"),
    "JSON with a short column": (b'{"a": [1, 2], "b": [3]}', "differ in length"),
    "JSON with no rows": (b"[]", "no rows"),
    "a model": (b'{"format": "kentron-model"}', "is a Kentron model"),
    "deep JSON": (b"[" * 100_000, "nested too deeply"),
    "endless empty lines": (b"a\n1\n" + b"\n" * 31_000_000, "limit of 30,000,000 cells"),
    "old Excel": (b"\xd0\xcf\x11\xe0\xa1\xb1", "damaged, locked with a password"),
    "pickle": (saved(lambda file: np.save(file, np.array([{}]))), "Python objects"),
    "wide": (b"1," * 50_001, "limit of 50,000"),
    "long cell": (b"a,b\n1," + b"x" * 100_001, "row 2: a cell is over the limit"),
    "long cell far down": (b"a,b\n" + b"1,x\n" * 500 + b"1," + b"x" * 200_000, "row 502: a cell is over the limit"),
    "long line": (b"1," * 4_000_001, "line over the limit"),
    "padding": (b"a," * 5000 + b"\n" + b"1\n" * 10_000, "limit of 30,000,000 cells"),
} | {f"half of {kind}": (data[: len(data) // 2], "damaged") for kind, data in BINARY_FILES.items()}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_cause(read, case):
    data, cause = REFUSED[case]
    with pytest.raises(InputError, match=f"^t.csv.*{cause}"):
        read(data)


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder with no Parquet"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "options",
    [{"sep": "ab"}, {"decimal": ";"}, {"header_row": -1}, {"header_row": 9}, {"encoding": "nope"}, {"sheet": "A"}],
)
def test_a_wrong_option_is_named(read, options):
    with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
        read("x\n1\n", **options)


def test_unpacked_sizes_are_limited(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_GZIP_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 1000)
    for data in (gzip.compress(b"1\n" * 1000), BOOK):
        with pytest.raises(InputError, match="unpacks to more than"):
            read(data)


def test_a_cell_in_a_sheets_far_corner_is_refused(read):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("AZ1000000", 1)
    with pytest.raises(InputError, match="spans 1,000,000 rows by 52 columns"):
        read(buffer.getvalue())


CELLS = st.sampled_from(
    ["", " ", "1", "2.5", "1,850", "-3", "007", "2020", "2021", "1e999", "NA", "-", "x", "kg", "Total", "# c", "$5",
     "5%", '"', '"a\nb"', "é", "\x00", "\r", "2024-01-02", "=1", "Note: x", "{}", "^a$", "*", "group"]
)  # fmt: skip
TEXTS = st.builds(
    lambda rows, separator: "\n".join(map(separator.join, rows)).encode(),
    st.integers(1, 4).flatmap(
        lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n) | st.lists(CELLS), max_size=7)
    ),
    st.sampled_from(",;\t |"),
)
DAMAGED = st.builds(
    lambda data, at, patch: data[: at % len(data)] + patch + data[at % len(data) + len(patch) :],
    st.sampled_from(list(BINARY_FILES.values())),
    st.integers(0, 10_000),
    st.binary(min_size=1, max_size=3),
)
OPTIONS = st.just(ReadOptions()) | st.builds(
    ReadOptions, header_row=st.none() | st.integers(0, 3), decimal=st.sampled_from([None, ",", "."])
)


@settings(max_examples=300)
@given(TEXTS | DAMAGED | st.binary(), OPTIONS, st.sampled_from([".csv", ".parquet", ".xlsx"]))
def test_any_file_gives_a_table_or_a_clear_error(tmp_path, data, options, suffix):
    (tmp_path / "in").write_bytes(data)
    with contextlib.suppress(InputError):
        table = read_table(tmp_path / "in", options)
        assert table.n_rows > 0
        assert len(set(table.names)) == len(table.names)
        for column in table.columns:
            assert len(column.values) == len(column.labels()) == table.n_rows
            assert not np.isinf(column.values).any()
        write_table(table, {"group": np.ones(table.n_rows)}, tmp_path / f"out{suffix}")
