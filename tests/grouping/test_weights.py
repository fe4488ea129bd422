"""Weights named in the preparation reach the choice of k, the fit and the explanation."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kentron.grouping import PrepareOptions, SearchOptions, analyze, prepare
from kentron.tables import Passes, ReadOptions, open_table
from tests.grouping.samples import people


def analyzed_with(weights, frame, path, load, k):
    frame.with_columns(w=weights).write_csv(path)
    plain = prepare(open_table(path, ReadOptions(), Passes(load)), PrepareOptions(drop="w"))
    weighted = replace(plain, preparation=replace(plain.preparation, weight_column="w")).on(plain.table)
    return analyze(weighted, SearchOptions(k))


@pytest.mark.parametrize(("load", "has_room"), [("whole", True), ("parts", True), ("parts", False)])
def test_centers_shares_and_profiles_are_weighted(tmp_path, monkeypatch, load, has_room):
    monkeypatch.setattr("kentron.tables.large_files.parts._has_room", lambda n_bytes: has_room)
    frame, weights = people(), np.random.default_rng(0).uniform(1, 5, 120)
    analysis = analyzed_with(weights, frame, tmp_path / "t.csv", load, None)
    values, labels = frame["height", "weight"].to_numpy(), np.repeat([0, 1, 2], [60, 40, 20])
    means = np.array([np.average(values[labels == g], axis=0, weights=weights[labels == g]) for g in range(3)])
    overall = np.average(values, axis=0, weights=weights)
    assert_allclose(analysis.profiles.centers, means)
    assert_allclose(analysis.profiles.overall, overall)
    assert_allclose([group.share for group in analysis.groups], np.bincount(labels, weights) / weights.sum())
    between, total = (weights @ (each - overall) ** 2 for each in (means[labels], values))
    assert_allclose(analysis.profiles.importance, between / total)
    assert analysis.choice.wcss[2] == pytest.approx(analysis.wcss)
    assert analysis.model.preparation.weight_column is None


def test_rows_without_weight_make_no_group(tmp_path):
    analysis = analyzed_with(np.repeat([1.0, 0.0], [100, 20]), people(), tmp_path / "t.csv", "whole", None)
    assert (analysis.choice.k, analysis.choice.clear) == (2, True)
