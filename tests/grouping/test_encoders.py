"""A kind of column that Kentron does not know, of two coordinates, goes the whole way."""

import json
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kentron import Grouping, InputError, load
from kentron.api.request import Request
from kentron.grouping import SearchOptions, analyze, encoders
from kentron.grouping.json_fields import number_at
from tests.grouping.samples import prepared


@dataclass(frozen=True)
class ClockEncoder(encoders.Encoder):
    """An hour as a point on a circle, so that 23 and 1 are near."""

    kind = "clock"
    width = 2
    period: float = 24.0

    def read(self, table, columns):
        return [columns[0].values]

    def encode(self, values):
        angles = 2 * np.pi * values[0] / self.period
        return np.column_stack([np.cos(angles), np.sin(angles)])

    def decode(self, coordinates):
        return [np.arctan2(coordinates[:, 1], coordinates[:, 0]) / (2 * np.pi) * self.period % self.period]

    def text(self, value, step):
        return f"{value:.0f} o'clock"

    def to_json(self):
        return {"period": self.period}

    @classmethod
    def from_json(cls, name, fields):
        return cls(name, number_at(fields, "period"))


RNG = np.random.default_rng(0)
TRUE = np.repeat([1, 2], [60, 40])
HOURS = (np.where(TRUE == 1, 23.2, 11.0) + RNG.normal(0, 0.8, 100)) % 24
CALLS = pl.DataFrame({"clock": HOURS, "length": RNG.normal(5, 1, 100)})


def clocked(frame, weight=4.0):
    plain = prepared(frame)
    own = (ClockEncoder("clock", weight=weight), plain.preparation.encoders[1])
    return replace(plain, preparation=replace(plain.preparation, encoders=own)).on(plain.table)


def grouped(frame):
    return Grouping(analyze(clocked(frame), SearchOptions(2)), Request.of(frame))


def test_a_weight_of_two_counts_like_the_column_standing_twice():
    once, twice = (clocked(CALLS, weight).batch.scaled for weight in (1, 2))
    assert_allclose((twice**2).sum(axis=1), (once[:, [0, 1, 0, 1, 2]] ** 2).sum(axis=1))


def test_two_coordinates_are_explained_as_one_column():
    analysis = analyze(clocked(CALLS), SearchOptions())
    assert_array_equal(analysis.table_groups(), TRUE)
    circle = np.exp(2j * np.pi * HOURS / 24)
    means = np.array([circle[group == TRUE].mean() for group in (1, 2)])
    assert analysis.profiles.columns == ("clock", "length")
    assert_allclose(analysis.profiles.centers[:, 0], np.angle(means) * 12 / np.pi % 24)
    assert_allclose(analysis.profiles.centers[:, 1], [CALLS["length"][:60].mean(), CALLS["length"][60:].mean()])
    assert_allclose(analysis.profiles.importance[0], means[TRUE - 1].var() / circle.var())
    assert analysis.model.group_names == ("clock 23 o'clock", "clock 11 o'clock")


def test_the_summary_and_the_report_use_its_words(tmp_path):
    grouping = grouped(CALLS.with_columns(clock=CALLS["clock"].scatter(3, None)))
    grouping.report(tmp_path / "report.html")
    assert "23 o'clock" in grouping.summary()
    assert "11 o&#39;clock" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_it_is_saved_and_opens_where_its_kind_is_listed(tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    grouped(CALLS).save(path)
    document = json.loads(path.read_text())
    assert document["columns"][0] == {"name": "clock", "kind": "clock", "weight": 4.0, "period": 24.0}
    assert len(document["groups"][0]["center"]) == 3
    with pytest.raises(InputError, match='"kind" must be number'):
        load(path)
    monkeypatch.setitem(encoders.KINDS, "clock", ClockEncoder)
    assert load(path).predict({"clock": [0.5, 12.0, 22.5], "length": [5.0, 5.0, 5.0]}).tolist() == [1, 2, 1]
