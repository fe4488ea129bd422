"""The exported SELECT gives the groups of `predict`, in three databases. All tables are simulated."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
import sqlglot

import kentron
from kentron import InputError
from kentron.grouping.sql.dialects import DIALECTS
from tests import naive
from tests.grouping.samples import HOSTILE, people
from tests.grouping.sql.databases import NAMES, Database, quote

RATINGS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
CITIES = ["Zürich", "ΟΔΟΣ", "Санкт-Петербург и Ленинградская область", "İzmir", "O'Fallon \\", "東京"]


@pytest.fixture(scope="module", params=NAMES)
def database(request):
    opened = Database(request.param)
    yield opened
    opened.connection.close()


def mixed(seed, n=150):
    """Every kind of column that SQL holds, with no clear groups, so that many rows lie near a border."""
    rng = np.random.default_rng(seed)
    frame = pl.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "spend": rng.lognormal(5, 2, n),
            "balance": np.append([-1e7, 1e7], rng.normal(0, 50, n - 2)),
            "city": rng.choice(CITIES, n),
            "member": rng.random(n) < 0.5,
            "region code": rng.integers(1, 4, n).astype(str),
            "likes": rng.choice(RATINGS, n),
            "duration": [
                f"{h}:{m:02}:{s:02}" if h else f"{m}:{s:02}.5" for h, m, s in rng.integers(0, [3, 60, 60], (n, 3))
            ],
            "lat": rng.uniform(-80, 80, n),
            "lon": rng.uniform(-180, 180, n),
        }
    )
    blanked = (frame[name].set(pl.Series(rng.random(n) < 0.06), None) for name in frame.columns)
    return pl.DataFrame(blanked).with_columns(pl.col("region code").cast(pl.Categorical))


def later():
    frame = mixed(1, 300).with_columns(pl.col("region code").cast(pl.String).cast(pl.Float64))
    cities = [*(city.upper() for city in CITIES), "Paris", " zürich\u00a0\t", "Zu\u0308rich", "", "NA"]
    odd = {
        "city": cities,
        "spend": [-5.0, 0.0, np.nan],
        "likes": ["AGREE", "Don't know"],
        "duration": ["1 day, 2:03:04"],
    }
    frame = frame.with_columns(frame[name].scatter(range(len(cells)), cells) for name, cells in odd.items())
    return pl.concat([frame, frame.clear(1)])


@cache
def fitted(blank, **options):
    return kentron.cluster(mixed(0), 7, columns=mixed(0).columns, blank=blank, effort=0.01, **options)


def written(tmp_path, columns, centers, **fields):
    """A model file, written by hand."""
    columns = [{"name": c, "offset": 0, "scale": 1, "log": None} if isinstance(c, str) else c for c in columns]
    groups = [{"name": "g", "size": 1, "reach": 1, "center": c, "means": [0] * len(columns)} for c in centers]
    document = {"format": "kentron-model", "version": 2, "metric": "euclidean", "blank": "missing"}
    (tmp_path / "m.json").write_text(json.dumps(document | {"columns": columns, "groups": groups} | fields))
    return kentron.load(tmp_path / "m.json")


@pytest.mark.parametrize("blank", ["missing", "zero", "drop"])
def test_every_kind_of_column(database, blank):
    model, rows = fitted(blank, emphasis="spend=2,city=0.5"), later()
    expected = model.assign(rows).groups
    assert set(expected) == set(range(blank == "zero", 8))
    assert database.groups(model, rows) == expected.tolist()


def test_the_sample_has_every_kind_of_column(tmp_path):
    fitted("missing", emphasis="spend=2,city=0.5").save(tmp_path / "m.json")
    columns = {column["name"]: column for column in json.loads((tmp_path / "m.json").read_text())["columns"]}
    assert {c.get("kind") for c in columns.values()} == {None, "category", "rating", "duration", "place"}
    assert columns["spend"]["log"] and {"low", "high"} <= set(columns["balance"])


@pytest.mark.parametrize("blank", ["missing", "drop"])
def test_a_learned_scale_with_its_fill(database, tmp_path, blank):
    rng = np.random.default_rng(0)
    learned = {"matrix": rng.normal(size=(4, 4)).tolist(), "fill": rng.normal(size=(3, 4)).tolist()}
    model = written(tmp_path, "abcd", rng.normal(size=(6, 4)).tolist(), learned=learned, blank=blank)
    rows = pl.DataFrame(np.where(rng.random((300, 4)) < 0.3, np.nan, rng.normal(size=(300, 4))), list("abcd"))
    assert database.groups(model, rows) == model.assign(rows).groups.tolist()


def test_cosine_gives_no_group_to_a_row_without_a_direction(database, tmp_path):
    rng = np.random.default_rng(0)
    centers, rows = rng.normal(size=(5, 3)), rng.normal(size=(100, 3)) * 10.0 ** rng.integers(-9, 9, (100, 1))
    centers /= np.linalg.norm(centers, axis=1, keepdims=True)
    model = written(tmp_path, "abc", centers.tolist(), metric="cosine")
    frame = pl.DataFrame(np.vstack([rows, [0, 0, 0], [1, np.nan, 1]]), list("abc"))
    assert database.groups(model, frame) == [*((rows @ centers.T).argmax(axis=1) + 1), 0, 0]


def test_ties_and_near_ties_fall_as_in_predict(database, tmp_path):
    """The centers hold the same numbers in other orders, so only the order of a sum tells their distances apart."""
    rng = np.random.default_rng(0)
    names, numbers = [f"x{at}" for at in range(19)], rng.integers(0, 10, 19) / 10
    model = written(tmp_path, names, [rng.permutation(numbers).tolist() for _ in range(6)] * 2)
    rows = pl.DataFrame(np.repeat(rng.normal(size=(60, 1)), 19, axis=1), names)
    expected = model.assign(rows).groups
    assert len(set(expected)) > 2 and expected.max() <= 6
    assert database.groups(model, rows) == expected.tolist()


@pytest.mark.parametrize(("k", "width"), [(1, 1), (300, 2), (2, 130)])
def test_many_groups_or_columns(database, tmp_path, k, width):
    rng = np.random.default_rng(0)
    names, centers, rows = [f"x{at}" for at in range(width)], rng.normal(size=(k, width)), rng.normal(size=(20, width))
    model = written(tmp_path, names, centers.tolist())
    assert database.groups(model, pl.DataFrame(rows, names)) == (naive.nearest(rows, centers) + 1).tolist()


def test_duckdb_joins_each_row_to_the_centers_of_a_large_model(monkeypatch):
    monkeypatch.setitem(DIALECTS, "duckdb", replace(DIALECTS["duckdb"], most_inlined=0))
    model, rows, duck = fitted("missing", emphasis="spend=2,city=0.5"), later(), Database("duckdb")
    duck.put(rows.with_row_index().cast({"index": pl.Int64}))
    found = sorted(duck.select(model.sql("duckdb", "t", keep="index"))[1])
    assert [group or 0 for _, group in found] == model.assign(rows).groups.tolist()


def test_extreme_values_stop_no_query(database, tmp_path):
    model = written(tmp_path, "ab", [[5, 5], [0, 0]])
    rows = pl.DataFrame({"a": [1e-200, 1e200, np.inf], "b": [0.0, 0.0, 0.0]})
    assert database.groups(model, rows) == [*model.assign(rows[:2]).groups, 0]


def test_sqlite_reads_imported_text_and_takes_no_other_text_for_zero(tmp_path):
    model = written(tmp_path, "ab", [[0, 0], [9, 9]])
    rows = pl.DataFrame({"a": ["8.5", "", "NA", "$9", "12..5"], "b": ["8", "6", "6", "6", "6"]})
    assert Database("sqlite").groups(model, rows) == [2, 2, 2, 0, 0]


def test_a_code_for_a_blank_stays_a_blank(database, tmp_path):
    frame = people().select(pl.col("height").round(), "weight")
    frame = frame.with_columns(frame["height"].scatter([70, 110], -999))
    frame.write_csv(tmp_path / "people.csv")
    grouping = kentron.cluster(tmp_path / "people.csv", 3, scale="z", model=tmp_path / "m.json")
    assert database.groups(kentron.load(tmp_path / "m.json"), frame) == grouping.groups.tolist()


def test_levels_that_the_database_stores_as_booleans_and_numbers(database, tmp_path):
    columns = [{"name": n, "kind": "category", "levels": v} for n, v in [("a", ["Yes", "No"]), ("b", ["007", "012"])]]
    model = written(tmp_path, columns, [[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]])
    assert database.groups(model, pl.DataFrame({"a": [True, True, False, False], "b": [7, 12] * 2})) == [1, 2, 3, 4]


def test_hostile_names_stay_names(database):
    titles, table = ['"; DROP TABLE t; --', "{x} slot_x kentron_1 %s ?\\"], "my 'table'.\"x"
    names = ["'); DROP TABLE t; --\\", HOSTILE[0], "007"]
    frame = people().select("height", "weight").rename(dict(zip(["height", "weight"], titles, strict=True)))
    model = kentron.cluster(frame, 3, names=names, scale="z")
    database.put(frame, table)
    found, rows = database.select(model.sql(database.name, quote(table)))
    assert found == [*titles, "group", "group_name"]
    assert [row[2:] for row in rows] == [(group, names[group - 1]) for group in model.groups]


def test_a_table_that_has_a_group_column(database, tmp_path):
    rows = pl.DataFrame({"id": [1, 2], "group": [9, 0], "a": [9.0, 0.0]})
    beside = written(tmp_path, "a", [[0], [9]])
    database.put(rows)
    titles, found = database.select(beside.sql(database.name, "t"))
    assert titles == ["id", {"duckdb": "group_input", "sqlite": "group:1"}.get(database.name, "group"), "a", "group"]
    assert found == [(1, 9, 9, 2), (2, 0, 0, 1)]
    kept = database.select(beside.sql(database.name, "t", keep="id,group"))
    assert kept == (["id", "group_input", "group"], [(1, 9, 2), (2, 0, 1)])
    formed_on_it = database.select(written(tmp_path, ["group"], [[0], [9]]).sql(database.name, "t"))
    known = [1, -1] if database.name == "duckdb" else [0, 1]
    assert [[row[at] for at in known] for row in (formed_on_it[0], *formed_on_it[1])] == [
        ["group_input", "group"],
        [9, 2],
        [0, 1],
    ]


def test_in_sqlite_a_table_made_from_the_query_has_the_new_groups_under_their_titles():
    rows, lite = pl.DataFrame({"a": [0.0, 1.0, 9.0], "Group": [7] * 3, "group_name": ["old"] * 3}), Database("sqlite")
    lite.put(rows)
    query = kentron.cluster(rows[["a"]], 2, names="low,high").sql("sqlite", "t")
    lite.connection.execute(f"CREATE TABLE scored AS {query}")
    found = lite.select('SELECT "group", group_name, "Group:1", "group_name:1" FROM scored WHERE a = 9')[1]
    assert found == [(2, "high", 7, "old")]


@pytest.mark.parametrize("most_inlined", [0, 100])
def test_duckdb_renames_what_would_clash_and_nothing_else(most_inlined, monkeypatch):
    monkeypatch.setitem(DIALECTS, "duckdb", replace(DIALECTS["duckdb"], most_inlined=most_inlined))
    own = {"Group": "x", "group_name": "y", "a_input": "z", "groups": "w", "two\nlines \\1": "v"}
    rows, duck = pl.DataFrame({"a": [0.0, 1.0, 9.0]} | own), Database("duckdb")
    duck.put(rows)
    titles, found = duck.select(kentron.cluster(rows[["a"]], 2, names="low,high").sql("duckdb", "t"))
    assert titles == ["a", "Group_input", "group_name_input", *list(own)[2:], "group", "group_name"]
    assert max(found) == (9, *own.values(), 2, "high")


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "databricks"])
def test_the_other_dialects_give_the_same_groups_once_translated(dialect):
    model, rows, duck = fitted("missing", emphasis="spend=2,city=0.5"), later(), Database("duckdb")
    (query,) = sqlglot.transpile(model.sql(dialect, "t"), dialect, "duckdb")
    duck.put(rows)
    assert [row[-1] or 0 for row in duck.select(query)[1]] == model.assign(rows).groups.tolist()


def test_what_sql_cannot_hold_is_refused_by_name(tmp_path):
    vector = {"name": "embedding", "kind": "vector", "length": 4}
    with pytest.raises(InputError, match='Column "embedding" holds a vector'):
        written(tmp_path, [vector], [[1, 0, 0, 0]]).sql("duckdb", "t")
    levels = [str(level) for level in range(200)]
    wide = [{"name": name, "kind": "category", "levels": levels} for name in "abcdefghi"]
    with pytest.raises(InputError, match="postgres allows 1,664"):
        written(tmp_path, wide, [[0] * 1800]).sql("postgres", "t")
    model = written(tmp_path, "a", [[0]])
    for dialect, table, message in [("dbase", "t", "--sql cannot"), ("sqlite", "a..b", "--table cannot")]:
        with pytest.raises(InputError, match=message):
            model.sql(dialect, table)
