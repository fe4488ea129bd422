"""Every number, name and rule of a result, against pandas."""

import numpy as np
import pandas as pd
import pytest

import kentron
from tests.grouping.explanation.with_pandas import check_result
from tests.views.samples import customers

TABLE = customers(500).assign(households=lambda table: np.arange(len(table)) % 4)
PLAIN = {"drop": "households"}


@pytest.mark.parametrize(
    ("k", "options"),
    [
        (3, PLAIN | {"log": "spend"}),
        (4, {"weight": "households"}),
        (7, PLAIN | {"scale": "z", "blank": "missing"}),
        (5, PLAIN | {"columns": "+region"}),
        (3, {"columns": "spend,visits,age", "metric": "cosine"}),
        (3, {"columns": "visits,age", "equal_sizes": True}),
        (1, PLAIN),
    ],
)
def test_what_is_told_is_what_pandas_finds(k, options):
    grouping = kentron.cluster(TABLE, k, **options)
    check_result(TABLE.assign(group=grouping.groups), grouping.to_dict(), options.get("weight"))


@pytest.mark.parametrize("name", ["penguins", "lymphography", "msleep", "led7digit", "cars93"])
def test_real_tables(public_data, name):
    table = pd.read_csv(public_data / "real" / f"{name}.csv.gz").drop(columns="label")
    grouping = kentron.cluster(table, 4, scale="z")
    check_result(table.assign(group=grouping.groups), grouping.to_dict())


def test_other_numbers_describe_the_groups_the_most_telling_first():
    grouping = kentron.cluster(TABLE, 4, columns="spend,visits")
    table = TABLE.assign(group=grouping.groups)
    explained = {
        name: table.groupby("group")[name].transform("mean").var() / table[name].var() for name in table.iloc[:, 3:5]
    }
    assert list(grouping.profile)[:2] == sorted(explained, key=explained.get, reverse=True)
    shares = [f"{share:.0%}" for share in table.groupby("group")["responded"].mean()]
    line = next(line for line in grouping.summary(120, height=200).splitlines() if line.startswith("responded"))
    assert line.split()[2:] == shares


def test_a_skewed_column_has_its_medians_and_a_mean_of_few_values_says_how_few():
    grouping = kentron.cluster(TABLE, 2, columns="spend,visits,refund", scale="z", blank="missing")
    assert list(grouping.to_dict()["medians"])[:1] == ["spend"]
    assert "visits" not in grouping.to_dict()["medians"]
    for count in TABLE.groupby(grouping.groups)["refund"].count():
        assert f"(n={count})" in grouping.summary()


def test_a_yes_or_no_that_follows_the_groups_shows_its_shares():
    rng, side = np.random.default_rng(0), np.arange(400) % 2
    bought = np.where(rng.random(400) < 0.08 + 0.26 * side, "yes", "no")
    table = pd.DataFrame({"x": rng.normal(9 * side), "y": rng.normal(9 * side), "bought": bought})
    grouping = kentron.cluster(table, 2)
    line = next(line for line in grouping.summary().splitlines() if line.startswith("bought: yes"))
    assert line.split()[3:] == [f"{share:.0%}" for share in (table["bought"] == "yes").groupby(grouping.groups).mean()]
