import json

import pandas as pd
import polars as pl
import pytest

from kentron import InputError
from kentron.tables import limits
from tests.tables.plain import contents

COLUMNS = {"cake": ["Bûche", "Pound", "Angel"], "flour": [1.5, None, 2.25], "eggs": [3, 4, 10]}
FRAME = pd.DataFrame(COLUMNS)
RECORDS = json.loads(FRAME.to_json(orient="records"))
ROWS = [list(record.values()) for record in RECORDS]
FORMS = {
    **{orient: FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "table")},
    "filtered columns": FRAME.set_axis([4, 8, 9]).to_json(),
    "lines": FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
    "indented lines": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "lists with NaN": json.dumps(FRAME.to_dict("list")),
    "header and rows": json.dumps([list(COLUMNS), *ROWS]),
    "wrapped": json.dumps({"status": "ok", "result": {"count": 3, "items": RECORDS}, "links": [{"next": None}]}),
    "sections": json.dumps({"data": {"n": 3, "items": RECORDS}, "meta": {"n": 3, "more": {"a": [], "b": [1]}}}),
    "wrapped columns": json.dumps({"data": COLUMNS}),
    "fenced": f"```json\n// cakes\n{json.dumps(RECORDS)}\n```\n",
    "UTF-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(read, form):
    assert contents(read(FORMS[form])) == COLUMNS


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_an_index_of_names_is_kept(read, orient):
    table = read(FRAME.set_index("cake").to_json(orient=orient))
    assert list(contents(table).values()) == list(COLUMNS.values())
    assert table.columns[0].is_index


def test_nested_objects_become_columns_and_lists_of_numbers_stay_lists(read):
    records = [
        {"id": 2**70, "size": {"cm": {"width": 1}}, "vector": [1, 0.5], "tags": ["a"], "ok": True},
        {"id": 2**70 + 1, "size": None, "vector": None, "late": "7"},
    ]
    table = read(json.dumps(records))
    assert table.names == ("id", "size.cm.width", "vector", "tags", "ok", "late")
    assert table.body.cells.frame.rows() == [
        (str(2**70), 1, [1, 0.5], '["a"]', True, None),
        (str(2**70 + 1), None, None, None, None, "7"),
    ]


def test_a_geojson_point_gives_its_longitude_and_latitude(read):
    point = {"geometry": {"type": "Point", "coordinates": [13.4, 52.5]}, "properties": {"people": 9}}
    table = read(json.dumps({"type": "FeatureCollection", "features": [point]}))
    assert contents(table) == {"geometry.longitude": [13.4], "geometry.latitude": [52.5], "properties.people": [9]}


def test_an_ordered_category_keeps_its_order(read):
    frame = pd.DataFrame({"size": pd.Categorical(["S", "L"], ["S", "M", "L"], ordered=True)})
    assert read(frame.to_json(orient="table")).body.cells.frame.dtypes == [pl.Enum(["S", "M", "L"])]


def test_a_header_in_brackets_is_no_json(read):
    assert contents(read("[1],[2]\n3,4\n", header_row=1)) == {"[1]": [3], "[2]": [4]}


def test_one_record_is_one_row(read):
    assert contents(read('{"a": 1, "b": {"c": 2.5}}')) == {"a": [1], "b.c": [2.5]}


def test_a_word_among_numbers_is_named(read):
    assert 'row 3, column "a": "x" is not a number' in read('{"a": [1, 2.5, "x"]}').column("a").problem


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_BYTES", 50)
    with pytest.raises(InputError, match=r"over the limit .* Parquet or CSV"):
        read(FORMS["records"])
