import json
import math
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from kentron import InputError
from kentron.grouping import read_model, write_model
from kentron.grouping.model import json_file
from kentron.tables import read_table
from kentron.views.summary import prediction_text
from tests.grouping.samples import analyzed, people

# Every later release must open this file as it is.
VERSION_1 = Path(__file__).parents[1] / "model-version-1.json"
CUSTOMERS = read_table(pl.DataFrame({"spend": [math.e**3 - 1, math.e**7 - 1, None], "age": [30, 45, 110]}))


def test_a_model_of_format_version_1_still_works():
    prediction = read_model(VERSION_1).predict(CUSTOMERS)
    assert prediction.groups.tolist() == [1, 2, 2]
    assert prediction.far.tolist() == [False, False, True]
    assert_allclose(prediction.distances, [0, 1, 5.5 * math.sqrt(2)], atol=1e-12)


def test_writing_keeps_the_fields_of_version_1(tmp_path):
    write_model(read_model(VERSION_1), tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_bytes())
    assert_allclose([group.pop("means") for group in again["groups"]], [[30, math.e**3 - 1], [55, math.e**7 - 1]])
    later = {"learned": None, "baseline": None, "blank_codes": {}, "own_names": False, "weight_column": None}
    later |= {"dropped": [], "unused": []}
    assert again == json.loads(VERSION_1.read_bytes()) | {"version": 2} | later


def test_a_model_comes_back_bit_for_bit_and_names_no_row(tmp_path):
    model = analyzed(people(), 3, log="weight", blank="zero").model
    write_model(model, tmp_path / "model.json")
    again = read_model(tmp_path / "model.json")
    assert again.preparation == model.preparation
    assert_array_equal(again.centers, model.centers)
    assert b"person" not in (tmp_path / "model.json").read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "version 3, newer .* Upgrade"),
        ('"euclidean"', '"manhattan"', 'metric "manhattan"'),
        ('"kentron-model"', '"other"', "not a Kentron model"),
        ('"scale": 10.0', '"scale": 0', '"scale" must be above 0'),
        ('"offset": 40.0', '"offset": NaN', '"offset" must be a finite number'),
        ('"offset": 40.0', f'"offset": 1{"0" * 400}', '"offset" must be a finite number'),
        ("[1.5, 1.0]", "[1.5]", '"center" must be one number for each column'),
        ('"name": "spend"', '"name": "age"', "named differently"),
        ("]\n}", "", "not valid JSON"),
        ("{", "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_or_newer_model_gets_a_sentence(tmp_path, old, new, message):
    path = tmp_path / "model.json"
    path.write_text(VERSION_1.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_model(path)


def test_a_missing_or_huge_file_gets_a_sentence(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Cannot read the model"):
        read_model(tmp_path / "absent.json")
    monkeypatch.setattr(json_file, "LARGEST_FILE", 100)
    with pytest.raises(InputError, match="too large for a model"):
        read_model(VERSION_1)


def places(node):
    """Every parent and key in a JSON document."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


ANY_JSON = st.floats() | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=4,
)


def works_or_is_refused(path):
    try:
        model = read_model(path)
        prediction = model.predict(CUSTOMERS)
    except InputError as error:
        return str(error).endswith((".", "kentron"))
    placed = prediction.distances[prediction.groups > 0]
    return all(map(math.isfinite, placed)) and "3 rows" in prediction_text(model, CUSTOMERS, prediction)


@settings(max_examples=300)
@given(st.data())
def test_any_change_to_a_field_gives_a_result_or_a_sentence(tmp_path, data):
    document = json.loads(VERSION_1.read_bytes())
    parent, key = data.draw(st.sampled_from(list(places(document))))
    if data.draw(st.integers(0, 5)):
        parent[key] = data.draw(ANY_JSON)
    else:
        del parent[key]
    (tmp_path / "model.json").write_text(json.dumps(document), encoding="utf-8")
    assert works_or_is_refused(tmp_path / "model.json")


@settings(max_examples=150)
@given(st.integers(0, 500), st.integers(0, 9), st.binary(max_size=4))
def test_any_change_to_the_bytes_gives_a_result_or_a_sentence(tmp_path, start, cut, inserted):
    data = VERSION_1.read_bytes()
    (tmp_path / "model.json").write_bytes(data[:start] + inserted + data[start + cut :])
    assert works_or_is_refused(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("learned", "message"),
    [
        ({"matrix": [[1, 0]], "fill": [[0, 0]]}, '"matrix" must be square'),
        ({"matrix": [[1, 0], [0, "1"]], "fill": [[0, 0]]}, '"matrix" must be rows of one number'),
        ({"matrix": [[1, 0], [0, 1]], "fill": []}, '"fill" must be rows of one number'),
    ],
)
def test_a_damaged_learned_scale_is_named(tmp_path, learned, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(VERSION_1.read_bytes()) | {"learned": learned}))
    with pytest.raises(InputError, match=message):
        read_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"own_names": 1}, '"own_names" must be true or false'),
        ({"dropped": [7]}, '"dropped" must be names of columns'),
        ({"blank_codes": {"age": "-999"}}, '"blank_codes" must be numbers'),
        ({"baseline": {"sizes": [1], "columns": []}}, '"sizes" must be 2 whole numbers'),
        ({"baseline": {"sizes": [1, 1], "columns": [{"cuts": [1], "counts": [0]}] * 2}}, '"counts" must be 2 whole'),
        ({"baseline": {"sizes": [1, 1], "columns": [{"cuts": [1], "counts": [1, 2]}] * 2}}, "within the number of"),
    ],
)
def test_damage_to_the_later_fields_is_named(tmp_path, fields, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(VERSION_1.read_bytes()) | fields))
    with pytest.raises(InputError, match=message):
        read_model(tmp_path / "model.json")
