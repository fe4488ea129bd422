"""Each kind of column forms groups, is shown in its own terms, and goes through a saved model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import kentron

RNG = np.random.default_rng(0)
TRUTH = np.repeat([0, 1], [50, 30])
NUMBERS = pd.DataFrame(RNG.normal(size=(80, 3)) + 7 * TRUTH[:, None], columns=list("abc"))
AGREEMENT = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
RATINGS = 3 * TRUTH[:, None] + RNG.integers(2, size=(80, 4))
SECONDS = (200 + 7500 * TRUTH + RNG.normal(0, 15, 80)).astype(int)
VECTORS = (RNG.normal(size=(2, 12))[TRUTH] + RNG.normal(0, 0.05, (80, 12))) * RNG.uniform(1, 50, (80, 1))
CHOICES = np.where(RNG.random((80, 6)) < 0.95, TRUTH[:, None], 2)
TABLES = {
    "category": pd.DataFrame(np.array(["bus", "None of these", "bike"])[CHOICES]).add_prefix("trip "),
    "rating": pd.DataFrame(AGREEMENT[RATINGS]).add_prefix("Q"),
    "duration": pd.DataFrame(
        {"Time": [f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}".removeprefix("0:") for s in SECONDS]}
    ),
    "vector": pd.DataFrame({"embedding": VECTORS.tolist(), "stars": RNG.integers(1, 6, 80)}),
    "place": pd.DataFrame(
        {"lat": RNG.normal(-17, 1, 80), "lon": (np.where(TRUTH, 150, 180) + RNG.normal(size=80) + 180) % 360 - 180}
    ),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(("suffix", "load"), [("csv", "whole"), ("csv", "parts"), ("parquet", "parts")])
def test_from_a_file_to_a_report_and_a_saved_model(tmp_path, kind, suffix, load):
    table, path = TABLES[kind], tmp_path / f"table.{suffix}"
    getattr(table, f"to_{suffix}")(path, index=False)
    report = tmp_path / "report.html" if load == "whole" else None
    grouping = kentron.cluster(path, load=load, model=tmp_path / "model.json", report=report)
    assert_array_equal(grouping.groups, TRUTH + 1)
    saved = kentron.load(tmp_path / "model.json")
    assert_array_equal(saved.assign(path).groups, grouping.groups)
    assert_array_equal(saved.assign(table.iloc[-1:]).groups, [2])
    assert saved.centers.tolist() == grouping.to_dict()["centers"]


def test_categories_form_groups_from_half_of_the_columns_or_when_asked():
    table = NUMBERS.join(TABLES["category"].iloc[:, :2])
    assert kentron.cluster(table, 2).columns == ["a", "b", "c"]
    assert kentron.cluster(table, 2, drop="c").columns == ["a", "b", "trip 0", "trip 1"]
    grouping = kentron.cluster(table, 2, columns="+trip 1")
    assert grouping.centers[:, 3].tolist() == ["bus", "None of these"]
    share = (table["trip 1"][:50] == "bus").mean()
    assert f"bus {share:.0%}" in grouping.summary()


def test_who_was_measured_forms_no_groups():
    table = NUMBERS[["a"]].assign(Subject=[f"M{row % 20}" for row in range(len(NUMBERS))])
    table["Student"] = np.where(TRUTH, "yes", "no")
    assert kentron.cluster(table, 2).columns == ["a", "Student"]


def test_an_unseen_category_is_a_blank_with_a_note():
    grouping = kentron.cluster(TABLES["category"], 2)
    rows = pd.DataFrame([["tram", *["BUS"] * 5], [None, *["bus"] * 5]], columns=grouping.columns)
    placed = grouping.assign(rows)
    assert placed.groups.tolist() == [1, 1]
    assert placed.distances[0] == placed.distances[1]
    assert '"trip 0" has 1 value that the model has not seen, read as blank.' in placed.notes


def test_ratings_count_by_their_order():
    grouping = kentron.cluster(TABLES["rating"], 2)
    assert_allclose(grouping.centers, pd.DataFrame(RATINGS + 1).groupby(TRUTH).mean())


@pytest.mark.parametrize(
    "words",
    [
        ["never", "Rarely", "Sometimes", "Often", "Always"],
        ["Low", "Medium", "High"],
        ["Very dissatisfied", "Dissatisfied", "Neither satisfied nor dissatisfied", "Satisfied", "Very satisfied"],
        pd.Categorical(["bronze", "silver", "gold"], ["bronze", "silver", "gold"], ordered=True),
    ],
)
def test_scales_of_words_and_ordered_types(words):
    table = pd.DataFrame({"answer": words}).iloc[np.repeat(np.arange(len(words)), np.arange(len(words), 0, -1) + 3)]
    assert kentron.cluster(table, len(words)).centers.ravel().tolist() == list(range(1, len(words) + 1))


@pytest.mark.parametrize("table", [TABLES["duration"], pd.DataFrame({"Time": pd.to_timedelta(SECONDS, "s")})])
def test_durations_are_seconds(table):
    grouping = kentron.cluster(table, 2)
    assert_allclose(grouping.centers[:, 0], [SECONDS[:50].mean(), SECONDS[50:].mean()])
    assert f" 3:{SECONDS[:50].mean() - 180:02.0f} " in grouping.summary()
    with pytest.raises(kentron.InputError, match='row 1, column "Time": "soon" is not a duration'):
        grouping.predict({"Time": "soon"})


@pytest.mark.parametrize(("header", "hours"), [("Time", (9, 18)), ("Start", (6, 11))])
def test_a_time_of_day_is_no_duration(header, hours):
    clock = [f"{hour}:30" for hour in np.random.default_rng(0).integers(*hours, 80)]
    assert kentron.cluster(NUMBERS.assign(**{header: clock}), 2).columns == ["a", "b", "c"]


def test_a_vector_forms_the_groups_by_cosine_and_the_rest_describes_them():
    table = TABLES["vector"].assign(embedding=list(VECTORS))
    result = kentron.cluster(table, 2).to_dict()
    units = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
    assert (result["columns"], result["metric"]) == (["embedding"], "cosine")
    assert result["wcss"] == pytest.approx(
        80 - sum(np.linalg.norm(units[group == TRUTH].sum(axis=0)) for group in (0, 1))
    )
    assert_allclose(result["centers"][1][0], VECTORS[50:].mean(axis=0))
    assert_allclose(result["profile"]["stars"], table.stars.groupby(TRUTH).mean())


def test_a_vector_of_another_length_is_named():
    with pytest.raises(kentron.InputError, match=r"row 80, .* is not a vector of 12 numbers"):
        kentron.cluster({"embedding": [*map(str, VECTORS[:79].tolist()), "[1, 2]"]})


@pytest.mark.parametrize("start", [-180, 0])
def test_a_place_lies_on_the_date_line(start):
    table = TABLES["place"].assign(lon=(TABLES["place"].lon - start) % 360 + start)
    grouping = kentron.cluster(table, 2)
    assert adjusted_rand_score(TRUTH, grouping.groups) == 1
    assert_allclose(np.abs(grouping.centers), [[17, 180], [17, 150]], atol=0.5)
