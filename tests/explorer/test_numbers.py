"""The numbers on the page are the real ones, in any units."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kentron
from kentron.explorer.examples import named_example
from tests.explorer.learner import z_scores
from tests.explorer.serving import lesson_on, serving

WORKED = named_example("worked-24").values


def assert_adds_up(answer):
    terms = re.findall(r"\((\S+)\s−\s\(?([^\s)]+)\)?\)²", answer)
    result = re.search(r"= (\S+)\.( |$)", answer)[1]
    digits, _, power = result.partition("e")
    last_digit = 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
    assert terms
    assert abs(sum((float(a) - float(b)) ** 2 for a, b in terms) - float(result)) <= 0.5001 * last_digit


def check_gdps(learner, values):
    assert (learner.table(1)[:, 2:-1] == 0).sum() == 3
    start = values[(learner.table(1)[:, 2:-1] == 0).argmax(axis=0)]
    learner.press("Assign points", "Move centres")
    centers = list(kentron.steps(values, start))[1].centers
    assert_allclose(learner.table(1)[:, 2:-1], ((values[:, None] - centers) ** 2).sum(axis=2), rtol=1e-13, atol=0.51)
    for fields in ("start=best", "units=z&start=best", "units=z&seed=1"):
        assert_adds_up(learner.follow(fields).guess("nearest", "Centre 1"))


def test_large_numbers_keep_their_digits_served_and_exported(visit, tmp_path):
    values = np.random.default_rng(0).uniform([1e5, 50], [2e7, 85], (12, 2)).round(1)
    with serving(lesson_on(values)) as url:
        check_gdps(learner := visit(url).wait(), values)
        learner.wait_for_best()
    kentron.explore(values, offline=True).save(tmp_path / "page.html")
    check_gdps(visit((tmp_path / "page.html").as_uri()).wait(), values)


@pytest.mark.parametrize("units", ["raw", "z"])
def test_a_tie_is_stated_wherever_it_shows_and_either_center_is_right(visit, exported_examples, units):
    learner = visit(f"{exported_examples.as_uri()}#data=nine-values&units={units}&seed=2&step=1").wait()
    answers = [learner.guess("nearest", f"Centre {n}") for n in (1, 2, 3)]
    assert [answer.startswith("Yes.") for answer in answers] == [False, True, True]
    bold = learner.page.locator("#points-table .nearest").evaluate_all("cells => cells.map(c => c.cellIndex - 1)")
    assert_array_equal(bold, learner.labels)
    for text in (answers[0], learner.status, learner.text("#hint"), learner.text("#ties")):
        assert "A tie goes to the lower number" in text
        assert ("rounding" in text) == (learner.labels[5] == 3)
    learner.finish()
    assert "tie" not in learner.status + learner.text("#hint") + learner.text("#ties")


def test_a_near_miss_gets_the_digits_that_tell_it_from_a_tie(visit, served_examples):
    learner = visit(f"{served_examples}#data=nine-values&start=7.9999;12").wait()
    answer = learner.guess("nearest", "Centre 1")
    assert answer.startswith("Not quite. The squared distances are 4.0004 and 4.")
    assert "tie" not in answer
    answer = learner.follow("data=nine-values&start=7.999999999999999;12").guess("nearest", "Centre 1")
    assert answer.startswith("Yes.")
    assert answer.endswith("breaks it, as it does here. So the point joins cluster 2.")


def test_other_units_keep_dragged_centers_and_an_added_point_moves_no_other(visit, served_examples):
    learner = visit(f"{served_examples}#data=worked-24").wait()
    learner.drag(learner.place_of(".center"), by=(90, -70))
    dragged = learner.centers
    learner.tick("Z-scores")
    assert learner.status.startswith("Your own start.")
    assert_allclose(learner.centers, z_scores(dragged, of=WORKED), atol=0.0051)
    points = learner.points
    for field in learner.page.locator("#new-point input").all():
        field.fill("3")
    learner.press("Add point")
    assert_array_equal(learner.points, [*points, [3, 3]])
    learner.tick("Raw units")
    assert_array_equal(learner.centers, dragged)
    assert_allclose(learner.points[-1], WORKED.mean(axis=0) + 3 * WORKED.std(axis=0, ddof=1), atol=0.0051)
    for field in learner.page.locator("#new-point input").all():
        field.fill("1e200")
    learner.press("Add point")
    assert learner.text("#problem").startswith("That is too far out to measure.")
