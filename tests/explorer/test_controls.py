"""The controls say what is drawn, and what is drawn stays in the picture."""

import numpy as np
import polars as pl

import kentron
from tests.explorer.serving import lesson_on, serving


def test_the_data_set_box_names_what_is_drawn_after_fast_keys_and_a_failed_request(visit, served_examples):
    learner = visit(served_examples).wait()
    box = learner.page.get_by_label("Data set")
    learner.page.evaluate(
        """() => {
            const real = fetch;
            window.fetch = (...request) => new Promise((done) => setTimeout(done, 25)).then(() => real(...request));
        }"""
    )
    box.focus()
    for _ in range(5):
        learner.page.keyboard.press("ArrowDown")
        learner.page.wait_for_timeout(30)
    assert (learner.wait().text("#about")[:19], box.input_value()) == ("Two simulated rings", "rings")
    learner.wait_for_best().page.evaluate("() => { window.fetch = () => Promise.reject(); }")
    learner.choose("Data set", "units")
    assert "no longer answers" in learner.text("#problem")
    assert box.input_value() == "rings"


def test_a_dragged_center_stays_in_the_picture(visit, served_examples):
    learner = visit(f"{served_examples}#data=rings").wait()

    def is_in_view():
        learner.picture()
        box = learner.page.locator("#plot").bounding_box()
        offset = np.abs(learner.place_of(".center") - learner.place_of("#plot"))
        return (offset < [box["width"] / 2, box["height"] / 2]).all()

    learner.drag(learner.place_of(".center"), by=(900, 0))
    assert is_in_view()
    learner.tick("Equal scales", False)
    assert is_in_view()
    learner.choose("Data set", "blobs-3d").drag(learner.place_of(".center"), by=(900, -300))
    for degrees in range(0, 360, 60):
        learner.page.get_by_label("Rotation").fill(str(degrees))
        assert is_in_view()


def test_the_dashed_squares_stay_until_the_centers_land_on_them(visit, exported_examples):
    learner = visit(f"{exported_examples.as_uri()}#data=worked-24&step=2").wait()
    learner.guess("move next", "Centre 1")
    foretold = learner.place_of(".ghost")
    assert np.abs(learner.place_of(".center") - foretold).max() > 1
    learner.press("Assign points")
    assert (learner.place_of(".ghost") == foretold).all()
    learner.press("Move centres")
    assert np.abs(learner.place_of(".center") - foretold).max() < 0.5
    learner.press("Assign points")
    assert learner.page.locator(".ghost").count() == 0


def test_k_outlives_a_change_of_columns_or_data_and_adding_does_not(visit):
    table = pl.DataFrame({"few": [1.5, 2.5, 4.5] * 4, "many": np.arange(12) ** 1.5})
    with serving(lesson_on(table, k=5)) as url:
        learner = visit(url).wait()
        learner.tick("many", False)
        assert len(learner.centers) == 3
        learner.tick("many")
        learner.tick("Click adds a point")
        assert len(learner.centers) == 5
        assert len(learner.choose("Data set", "rings").centers) == 5
        assert not learner.page.get_by_label("Click adds a point").is_checked()
        learner.wait_for_best()


def test_a_table_whose_first_columns_never_meet_opens_on_others(visit):
    values = np.random.default_rng(0).normal(size=(12, 4))
    values[:6, 0] = values[6:, 1] = np.nan
    with serving(lesson_on(pl.DataFrame(values, schema=list("abcd")))) as url:
        learner = visit(url).wait()
        assert learner.page.locator("#centers-table .own").all_text_contents() == list("acd")
        learner.wait_for_best()


def test_an_export_offers_the_columns_that_fit_and_says_what_it_lacks(visit, tmp_path, monkeypatch):
    monkeypatch.setattr("kentron.explorer.recording.MOST_COLUMN_CHOICES", 16)
    values = np.random.default_rng(0).uniform(1, 9, (5, 8)).round(2)
    kentron.explore(pl.DataFrame(values, schema=list("abcdefgh")), offline=True).save(tmp_path / "page.html")
    learner = visit((tmp_path / "page.html").as_uri()).wait()
    assert learner.page.locator("#columns label").all_text_contents() == list("abcde")
    assert "holds 5 of the table's 8 columns" in learner.text("#columns")
    for name, is_ticked in [("b", False), ("c", False), ("e", True)]:
        learner.tick(name, is_ticked)
    assert learner.page.get_by_label("b", exact=True).is_disabled()
    learner.page.reload()
    assert (learner.wait().points == values[:, [0, 4]]).all()
