"""Names, --from and drift, judged by pandas and plain NumPy on simulated customers."""

import json
import re
import shlex
import sqlite3
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kentron
from kentron.api.request import Request
from tests import naive
from tests.cli.running import run

NAMES = ["Loyal, big", "=Lapsed", "007"]
FLAG = '"Loyal, big", =Lapsed,007'
COLUMNS = ["spend", "visits"]


def customers(sizes, seed, more_spend=0):
    rng, kind = np.random.default_rng(seed), np.repeat([0, 1, 2], sizes)
    values = np.array([[90, 20], [50, 5], [20, 15]])[kind] + rng.normal(0, [8, 2], (len(kind), 2)) + [more_spend, 0]
    return pd.DataFrame(values.round(2), columns=COLUMNS).assign(who=[f"c{row}" for row in range(len(kind))])


@pytest.fixture(scope="module")
def march():
    return kentron.cluster(customers([150, 100, 50], 0), 3, scale="z")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, march):
    monkeypatch.chdir(tmp_path)
    march.named(NAMES).save("march.json")
    customers([150, 100, 50], 0).to_csv("march.csv", index=False)
    customers([50, 100, 250], 1, more_spend=18).to_csv("april.csv", index=False)


def succeed(capsys, *args):
    status, out, err = run(capsys, *args)
    assert status == 0, err
    return out


def test_names_reach_every_output(capsys):
    outputs = "--out", "out.parquet", "--model", "m.json", "--report", "r.xlsx"
    summary = succeed(capsys, "cluster", "march.csv", "-k", 3, "--scale", "z", "--names", FLAG, *outputs)
    assert all(f"Group {number}: {name}\n" in summary for number, name in enumerate(NAMES, 1))
    succeed(capsys, "predict", "m.json", "march.csv", "--out", "again.parquet")
    pd.read_csv("march.csv").to_sql("t", database := sqlite3.connect(":memory:"), index=False)
    for rows in (
        pd.read_parquet("out.parquet"),
        pd.read_parquet("again.parquet"),
        pd.read_sql(succeed(capsys, "export", "m.json", "--sql", "sqlite", "--table", "t"), database),
    ):
        assert rows["group_name"].tolist() == [NAMES[int(group) - 1] for group in rows["group"]]
    database.close()
    assert json.loads(succeed(capsys, "predict", "m.json", "march.csv", "--json"))["names"] == NAMES


def test_made_names_add_no_column(capsys, march):
    march.save("plain.json")
    succeed(capsys, "cluster", "april.csv", "--from", "plain.json", "--out", "out.csv", "--model", "next.json")
    assert list(pd.read_csv("out.csv"))[3:] == ["group", "previous_group"]
    assert kentron.load("next.json").names == march.names


@pytest.mark.parametrize("load", ["whole", "parts"])
def test_from_runs_lloyd_from_the_old_centers_on_the_old_scale(capsys, load):
    flags = "--from", "march.json", "--json", "--out", "out.parquet", "--load", load
    result = json.loads(succeed(capsys, "cluster", "april.csv", *flags))
    old, rows = pd.read_csv("march.csv")[COLUMNS], pd.read_parquet("out.parquet")
    scaled = ((rows[COLUMNS] - old.mean()) / old.std()).to_numpy()
    centers = np.array([group["center"] for group in json.loads(Path("march.json").read_text())["groups"]])
    labels = before = naive.nearest(scaled, centers)
    for _ in range(30):
        labels = naive.nearest(scaled, np.array([scaled[labels == group].mean(axis=0) for group in range(3)]))
    assert_array_equal(rows[["previous_group", "group"]], np.column_stack([before, labels]) + 1)
    assert [group["name"] for group in result["groups"]] == NAMES
    assert_allclose(result["centers"], rows.groupby("group")[COLUMNS].mean())

    changes, moved = result["changes"], rows[rows["group"] != rows["previous_group"]]
    assert changes["moves"] == pd.crosstab(rows["previous_group"], rows["group"]).to_numpy().tolist()
    assert [row["name"] for row in changes["moved_rows"]] == moved["who"].tolist() != []
    assert [group["trend"] for group in changes["groups"]] == ["shrank", "shrank", "grew"]
    assert {drift["column"] for drift in changes["drift"]} == set(COLUMNS)
    for drift in changes["drift"]:
        cut = float(drift["condition"].removeprefix("over "))
        shares = [(table[drift["column"]] > cut).mean() for table in (old, rows)]
        assert [drift["share_before"], drift["share"]] == pytest.approx(shares)


def test_from_on_the_same_rows_changes_nothing_under_a_learned_scale():
    iris = kentron.tables.example_table("iris").body.cells.frame.to_pandas().iloc[:, :4].add_prefix("Size ")
    iris.iloc[::15, 1] = np.nan
    first = kentron.cluster(iris, 3, model="iris.json")
    assert json.loads(Path("iris.json").read_text())["learned"]
    again = kentron.cluster(iris.rename(columns=str.upper).iloc[:, ::-1], start_from=first)
    assert_array_equal(again.groups, first.groups)
    assert (again.changes.n_moved, again.changes.drift) == (0, ())


def test_from_reports_on_values_that_the_old_logarithm_lacks():
    rows = customers([30, 20, 10], 0)
    first = kentron.cluster(rows, 3, log="spend", scale="z")
    later = kentron.cluster(rows.assign(spend=rows["spend"].mask(rows.index == 55, -5)), start_from=first)
    assert later.plot(x="spend", y="visits").get_xlim()[0] < -5
    assert "too small for its log scale" in " ".join(later.notes)


def test_what_is_dropped_reaches_no_report_or_model_even_if_the_old_model_used_it():
    rows = customers([30, 20, 10], 0).assign(who=[f"secret{row}" for row in range(60)], size=987_654 + np.arange(60))
    first = kentron.cluster(rows, 3, weight="size", scale="z")
    later = kentron.cluster(rows, start_from=first, drop="who,size", model="m.json", report="r.xlsx")
    with zipfile.ZipFile("r.xlsx") as book:
        sheets = b"".join(map(book.read, book.namelist())).decode()
    assert "secret" in first.summary()
    assert sum(later.sizes) == 60
    for text in (later.summary(), later._repr_html_(), Path("m.json").read_text(), sheets):
        assert not re.search(r"secret|\b987,?[67]", text)


def test_what_a_fit_left_out_stays_out_even_after_a_month_without_it():
    rows = customers([30, 20, 10], 0).assign(who=[f"secret{row}" for row in range(60)], age=np.arange(60) % 7 * 9.5)
    rows = rows.assign(rank=rows["spend"].rank(), plan=["secret", "open"] * 30, **{"pay, net": 987_654 + rows.index})
    first = kentron.cluster(rows, 3, drop="who,plan,pay, net", scale="z", model="1.json")
    assert first.profile == {} and "rank" not in first.columns
    kentron.cluster(rows[first.columns], start_from="1.json", model="2.json")
    later = kentron.cluster(rows.rename(columns=str.upper).assign(new=rows["age"]), start_from="2.json")
    later.report("r.xlsx")
    with zipfile.ZipFile("r.xlsx") as book:
        sheets = b"".join(map(book.read, book.namelist())).decode()
    assert list(later.profile) == ["new"]
    assert not re.search(r"secret|\b987,?[67]", later.summary() + later._repr_html_() + sheets)


@pytest.mark.parametrize("first", [0.0, np.nan])
def test_a_column_that_had_nothing_to_say_describes_the_groups_once_it_has(first):
    rows = customers([30, 20, 10], 0)
    kentron.cluster(rows.assign(refunds=first), 3, scale="z", model="1.json")
    later = kentron.cluster(rows.assign(refunds=np.arange(60) % 7 * 9.5), start_from="1.json")
    assert "refunds" in later.profile


def test_a_dropped_column_that_now_weighs_the_rows_is_not_called_left_out():
    rows = customers([30, 20, 10], 0).assign(households=np.arange(60) % 3 + 1)
    kentron.cluster(rows, 3, drop="households", scale="z", model="1.json")
    for weight in (None, "households"):
        notes = kentron.cluster(rows, start_from="1.json", weight=weight).notes
        assert any(note.startswith("Left out") for note in notes) == (weight is None)


def test_from_keeps_the_weights():
    rows = customers([30, 20, 10], 0).assign(households=np.arange(60) % 3 + 1)
    kentron.cluster(rows, 3, weight="households", scale="z", model="weighted.json")
    assert sum(kentron.cluster(rows, start_from="weighted.json").sizes) == 120
    assert "Each row counts once" in " ".join(kentron.cluster(rows[COLUMNS], start_from="weighted.json").notes)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        *(
            (f"--from march.json {flag}", f"--from does not combine with {flag.split()[0]},")
            for flag in (
                *("--k-max 4", "--columns spend", "--scale auto", "--blank auto", "--log spend", "--starts 2"),
                *("--metric euclidean", "--emphasis spend=2", "--effort 1", "--algorithm hartigan"),
            )
        ),
        ("--from march.json -k 4", "keeps the 3 groups of march.json"),
        ("--from march.json --drop spend", '--drop names "spend", which march.json'),
        ("--from march.json --weight spend", '--weight names "spend", which march.json'),
        ("--from march.json --model march.json", "is an input"),
        ("--from march.json --names a,b", "2 names for 3 groups"),
        ("-k 2 --names a,b,c", "3 names for 2 groups"),
        ("--names a,b,a", '"a" more than once'),
        ("--names a,,b", "characters for each group"),
        ("--names a,\x1b[2J", "control character"),
        ("--report r.xlsx --x spend", "not of a workbook"),
    ],
)
def test_what_conflicts_is_refused(capsys, flags, message):
    status, _, err = run(capsys, "cluster", "april.csv", *shlex.split(flags))
    assert status == 2
    assert message in err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("sizes", "load"), [([0, 30, 20], "whole"), ([30, 0, 20], "parts"), ([0, 30, 0], "whole")])
def test_a_group_without_rows_stays_empty_and_can_return(capsys, sizes, load):
    rows = customers(sizes, 1)
    rows.assign(plan=np.where(rows["spend"] > 35, "plus", "basic"), age=rows.index).to_csv("may.csv", index=False)
    flags = "--from", "march.json", "--out", "out.csv", "--model", "may.json", "--report", "r.xlsx", "--load", load
    summary, empty = succeed(capsys, "cluster", "may.csv", *flags), sizes.index(0)
    assert f"Group {empty + 1}: {NAMES[empty]}\n  Size" in summary
    assert f"No row is left in group {empty + 1}" in summary
    assert not re.search("asked|nan", summary)
    assert_array_equal(pd.read_csv("out.csv")["group"], np.repeat([1, 2, 3], sizes))
    may = kentron.load("may.json")
    assert (may.names, may.sizes) == (NAMES, sizes)
    assert np.isnan(may.centers[empty]).all()
    assert kentron.cluster(customers([9, 8, 7], 2), start_from=may).sizes == [9, 8, 7]


def test_a_page_shows_an_empty_group():
    may = kentron.cluster(customers([30, 0, 20], 1), start_from="march.json", report="r.html")
    assert [each is None for each in may.stability] == [False, True, False]
    assert "50 rows in 3 groups (1 empty)" in Path("r.html").read_text()


def test_predict_tells_of_drift_and_not_of_fresh_rows(capsys, march):
    assert "no longer look like" in succeed(capsys, "predict", "march.json", "april.csv")
    with pytest.warns(kentron.DriftWarning, match='"spend" is blank in 100% of the rows, and was in 0%'):
        march.predict({"spend": [None] * 20, "visits": [20, 5] * 10})
    population = customers([3000, 2000, 1000], 2)
    assert not any(march.assign(population.sample(n, random_state=n)).drift for n in (1, 5, 20, 100, 500, 5000))


def test_drift_in_a_category():
    rows = customers([30, 20, 10], 0).assign(plan=["basic", "basic", "plus"] * 20)
    model = kentron.cluster(rows, 2, columns="spend,plan", scale="z")
    assert model.assign(rows.assign(plan="PLUS")).drift[0].phrase.startswith('"plan" is "plus" in 100% of the rows')
    assert model.assign(rows.assign(plan="gold")).drift[0].condition == "blank or new"


def test_a_model_without_a_baseline_still_serves(capsys):
    document = json.loads(Path("march.json").read_text())
    later_fields = ("baseline", "own_names", "weight_column", "blank_codes", "dropped", "unused")
    Path("old.json").write_text(json.dumps({key: document[key] for key in document if key not in later_fields}))
    status, out, err = run(capsys, "predict", "old.json", "april.csv", "--json")
    assert (status, json.loads(out)["drift"]) == (0, None)
    assert "drift is not checked" in err
    assert "Whether columns have drifted is not known" in succeed(capsys, "cluster", "april.csv", "--from", "old.json")


def test_the_repeating_command_has_the_names_the_start_and_the_pipe():
    words = shlex.split(Request.of("april.csv", names=NAMES, start_from="march.json").command("r.html"))
    assert words[3:] == ["--names", '"Loyal, big",=Lapsed,007', "--from", "march.json", "--report", "r.html"]
    for pipe in ("-", "/dev/stdin", "/dev/fd/63"):
        assert Request.of(pipe, k=2).command("r.html").startswith("kentron cluster - -k 2 --report r.html < TABLE")
