"""Reads a result's names and rules as a person would, and checks them and its numbers with pandas."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

_POWERS = {"M": "e6", "B": "e9", "T": "e12"}


def check_result(table, result, weight=None):
    """`table` has the column `group`, as `--out` gives it, and `result` is the JSON."""
    table = table[table["group"] > 0]
    weights = table[weight] if weight else pd.Series(1, table.index)
    numbers = table.select_dtypes("number")
    means = numbers.mul(weights, axis=0).groupby(table["group"]).sum() / (
        numbers.notna().mul(weights, axis=0).groupby(table["group"]).sum()
    )
    centers = pd.DataFrame(result["centers"], columns=result["columns"])
    for column, shown in [*centers.items(), *result["profile"].items()]:
        if column in means:
            assert_allclose(np.array(shown, float), means[column], rtol=1e-9, atol=1e-12, err_msg=column)
    repeated = table.loc[table.index.repeat(weights)]
    for column, shown in result["medians"].items():
        assert_allclose(np.array(shown, float), repeated.groupby("group")[column].median(), err_msg=column)
    for column, shown in result["filled"].items():
        assert shown == table.groupby("group")[column].count().tolist()
    assert len({group["name"] for group in result["groups"]}) == result["k"]
    for group in result["groups"]:
        if result["metric"] != "cosine":
            _check_name(repeated, group)
        if rule := group["rule"]:
            meets, is_member = meeting(repeated, rule["text"]), repeated["group"] == group["group"]
            assert (rule["covered"], rule["others"]) == ((meets & is_member).sum(), (meets & ~is_member).sum()), rule
            assert rule["coverage"] == pytest.approx(meets[is_member].mean())


def _check_name(table, group):
    members = table[table["group"] == group["group"]]
    for trait in re.sub(r" \((group )?[-\d.,e]+[MBT]?\)", "", group["description"]).split(", "):
        if trait in ("Mixed", "All rows"):
            continue
        if found := re.fullmatch(r"(.*?)(?:: | = )(.*)", trait):
            assert _is_one_of(members[found[1]], [found[2]]).mean() > 0.5, trait
            continue
        word, column = re.fullmatch(r"(?i)(?:very )?(high|many|low|few|medium|no) (.*)", trait).groups()
        own, every = members[column], table[column]
        ranks = every.rank().sub(0.5).div(every.count())[table["group"] == group["group"]]
        if word.lower() in ("high", "many"):
            assert (ranks > 0.5).mean() > 0.5 and own.mean() > every.mean(), trait
        elif word.lower() in ("low", "few"):
            assert (ranks < 0.5).mean() > 0.5 and own.mean() < every.mean(), trait
        else:
            assert (own == 0 if word.lower() == "no" else ranks.between(0.19, 0.81)).mean() > 0.5, trait


def meeting(table, text):
    meets, column = pd.Series(True, table.index), None
    for condition in text.split(" and "):
        named, relation, value = re.fullmatch(r"(?:(.*?) )?(over|under|is not|is) (.*)", condition).groups()
        column = table[named] if named else column
        if relation.startswith("is"):
            meets &= _is_one_of(column, value.split(" or ")) ^ (relation == "is not")
        else:
            limit = float(re.sub("[MBT]", lambda unit: _POWERS[unit[0]], value.replace(",", "")))
            meets &= column > limit if relation == "over" else column < limit
    return meets


def _is_one_of(column, values):
    if pd.api.types.is_numeric_dtype(column) and column.dtype != bool:
        return column.isin([float(value.replace(",", "")) for value in values])
    return column.astype(str).str.lower().isin([value.lower() for value in values])
