"""The served and the exported page, in Chromium."""

import numpy as np
import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from numpy.testing import assert_allclose, assert_array_equal
from playwright.sync_api import expect

import kentron
from kentron.explorer.examples import all_examples, named_example
from tests.explorer.learner import Learner, assert_shows
from tests.explorer.serving import lesson_on, only_exported, only_served, serving

WORKED_START = [[1, 2], [2, 3], [9, 3]]
HOSTILE = ["</script><img src=x onerror=console.log(1)>", "$a_^$ {{ 7 * 7 }}", "[/b] =1+1 \"'&amp;"]


@pytest.mark.parametrize(
    ("address", "key"),
    [("served", "nine-values"), ("served", "worked-24"), ("exported", "blobs-3d")],
    indirect=["address"],
)
def test_every_half_step_shows_the_numbers_of_kentron_steps(learner, key):
    values = named_example(key).values
    steps = list(kentron.steps(values, learner.choose("Data set", key).centers))
    for position, step in enumerate(steps):
        due, other = ("Assign points", "Move centres")[:: 1 if step.kind == "assign" else -1]
        assert learner.button(other).is_disabled()
        learner.press(due)
        assert_shows(learner, values, step)
        if position and step.changed:
            assert f"{step.changed} point" in learner.status
    assert "Converged" in learner.status
    assert learner.button("Assign points").is_disabled()
    assert learner.button("Move centres").is_disabled()
    assert learner.page.locator("#wcss-chart .open, #wcss-chart .solid").count() == len(steps)
    assert learner.page.locator(".trail").count() == len(steps[0].centers)
    assert learner.page.locator(".center").all_text_contents() == [str(n + 1) for n in range(len(steps[0].centers))]
    learner.press("Back")
    assert_shows(learner, values, steps[-2])
    learner.press("Reset")
    assert_allclose(learner.centers, steps[0].centers)
    assert np.isnan(learner.labels).all()


def test_the_worked_example_asks_before_it_tells_and_resets_to_its_own_start(learner):
    assert_array_equal(learner.choose("Data set", "worked-24").centers, WORKED_START)
    assert "81" not in learner.text("#prompts")
    answer = learner.guess("nearest to (10, 2)", "Centre 2")
    assert answer.startswith("Not quite. The squared distances are 81, 65 and 2.")
    assert "cluster 3" in answer
    move = list(kentron.steps(named_example("worked-24").values, WORKED_START))[1]
    lengths = np.linalg.norm(move.centers - WORKED_START, axis=1)
    assert lengths.max() == lengths[1] == 3.125
    assert "Yes. Centre 2 travels 3.13" in learner.guess("move next", "Centre 2")
    assert learner.page.locator(".ghost").count() == 3
    assert "12 random starts" in learner.guess("same groups", "Not every time")
    assert "At K = 3 the best sizes are 8, 8 and 8" in learner.guess("does not match", "splits")
    learner.press("New starting centres")
    assert learner.centers.tolist() != WORKED_START
    learner.press("Assign points", "Reset")
    assert_array_equal(learner.centers, WORKED_START)


@only_exported
def test_k_and_starts_change_and_the_points_stay(learner):
    points = learner.points
    assert learner.page.locator("#k option").all_text_contents() == list("2345678")
    starts = set()
    for method in ("random", "k-means++"):
        learner.choose("K", 8).choose("Starts", method)
        for _ in range(6):
            starts.add(learner.centers.tobytes())
            learner.press("New starting centres")
    assert len(starts) == 12
    start = learner.centers
    learner.finish()
    assert_shows(learner, points, list(kentron.steps(points, start))[-1])
    learner.press("Reset")
    assert_array_equal(learner.centers, start)


@only_served
def test_play_runs_to_the_end_which_is_stable_and_not_best(learner):
    learner.choose("Data set", "nine-values").press("Play")
    learner.button("Pause").click()
    paused = learner.status
    learner.page.get_by_label("Speed").fill("5")
    learner.page.wait_for_timeout(250)
    assert learner.status == paused
    learner.press("Play")
    expect(learner.page.get_by_role("status")).to_contain_text("Converged")
    assert learner.button("Play").is_visible()
    expect(learner.page.locator("#runs strong")).to_have_text(["22.8", "61"])
    assert "K = 3: 22.8" in learner.page.locator("#elbow-chart").get_attribute("aria-label")
    learner.press("Show the best grouping")
    assert learner.wcss == 22.8


@only_exported
def test_an_empty_cluster_keeps_its_center_and_counts_zero(learner):
    learner.choose("Data set", "empty-cluster").press("Assign points", "Move centres")
    before = learner.table(0)[1]
    learner.finish()
    assert before[-1] > 0
    assert_array_equal(learner.table(0)[1], [*before[:2], 0])
    assert "Cluster 2 is empty" in learner.status


@only_served
def test_rotation_changes_the_view_and_no_distance(learner):
    learner.choose("Data set", "blobs-3d").press("Assign points")
    table, pictures = learner.table(1), [learner.picture()]
    learner.page.get_by_label("Rotation").press("ArrowRight")
    pictures.append(learner.picture())
    learner.page.locator("#plot").press("ArrowRight")
    pictures.append(learner.picture())
    learner.drag(learner.place_of("#plot") - (280, 0), by=(60, 10))
    assert len({*pictures, learner.picture()}) == 4
    assert learner.page.get_by_label("Rotation").input_value() == "10"
    assert_array_equal(learner.table(1), table)


@only_served
def test_a_picked_point_shows_in_both_views_and_borders_can_be_hidden(learner):
    learner.choose("Data set", "worked-24").press("17")
    assert "(10, 2)" in learner.text("#hint")
    place = learner.place_of(".picked")
    learner.press("3")
    assert np.abs(learner.place_of(".picked") - place).max() > 100
    learner.page.mouse.click(*place)
    assert learner.text("tr[aria-current] th") == "17"
    picture = learner.picture()
    learner.tick("Show borders", False)
    assert learner.picture() != picture


@only_served
def test_one_key_walks_through_a_run(learner):
    learner.choose("Data set", "nine-values").button("Assign points").focus()
    for _ in range(5):
        learner.key("Enter")
    assert "Converged" in learner.status
    learner.page.locator("#plot").focus()
    learner.key("ArrowRight")
    learner.key("ArrowRight")
    learner.page.locator("tr[aria-current] button").press("ArrowDown")
    assert learner.text("#hint").startswith("Point 3, at 3, is in cluster 2")


@pytest.mark.parametrize(("motion", "glides"), [("no-preference", True), ("reduce", False)])
def test_centers_glide_unless_motion_is_reduced(visit, served_examples, motion, glides):
    learner = visit(served_examples, reduced_motion=motion).wait()
    learner.press("Assign points")
    learner.page.evaluate(
        """() => {
            const center = document.querySelector(".center");
            window.places = new Set();
            const observer = new MutationObserver(() => places.add(center.getAttribute("transform")));
            observer.observe(center, {attributes: true});
        }"""
    )
    learner.press("Move centres")
    learner.page.wait_for_timeout(700)
    assert (learner.page.evaluate("places.size") > 2) == glides


@pytest.mark.parametrize(
    ("address", "scheme", "width", "key"),
    [("served", "light", 1280, "worked-24"), ("exported", "dark", 320, "empty-cluster")],
    indirect=["address"],
)
def test_axe_finds_nothing_and_the_page_fits_its_width(visit, address, scheme, width, key):
    learner = visit(address, width, scheme).wait()
    learner.choose("Data set", key).choose("K", 8).finish()
    learner.guess("nearest", "Centre 1")
    found = Axe().run(learner.page)
    assert found.violations_count == 0, found.generate_report()
    for dataset in all_examples():
        learner.choose("Data set", dataset.key)
        assert learner.page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_notes_need_no_javascript(browser, exported_examples):
    page = browser.new_page(java_script_enabled=False)
    page.goto(exported_examples.as_uri())
    text = page.locator("body").inner_text()
    assert all(words in text for words in ("Convergence", "Units matter", "projection", "not ranks", "diagnosis"))
    assert "Assign points" not in text


def test_the_served_page_lets_centers_be_dragged_and_points_be_added(visit, served_examples):
    learner = visit(served_examples).wait().choose("Data set", "worked-24")
    first, third = (learner.place_of(f".center >> nth={n}") for n in (0, 2))
    unit = (third[0] - first[0]) / 8
    learner.drag(first, by=(4 * unit, -3 * unit))
    assert_allclose(learner.centers, [[5, 5], *WORKED_START[1:]], atol=0.1)
    learner.page.locator(".center").nth(1).focus()
    learner.key("ArrowUp")
    assert learner.centers[1, 1] > 3
    learner.tick("Click adds a point")
    learner.page.mouse.click(*(learner.place_of(".center >> nth=2") + np.array([unit, -4 * unit])))
    learner.page.get_by_label("New x", exact=True).fill("12")
    learner.page.get_by_label("New y", exact=True).fill("8.5")
    learner.press("Add point")
    points, start = learner.points, learner.centers
    assert_allclose(points[24:], [[10, 7], [12, 8.5]], atol=0.1)
    learner.finish()
    assert_shows(learner, points, list(kentron.steps(points, start))[-1])
    learner.press("Remove added points")
    assert len(learner.points) == 24


@pytest.fixture(scope="module")
def own_table():
    values = np.random.default_rng(1).uniform(1, 9, (7, 3)).round(1)
    values[2, 2] = np.nan
    return pl.DataFrame(
        {"name": [f"{HOSTILE[0]} {letter}" for letter in "abcdefg"]} | dict(zip(HOSTILE, values.T, strict=True))
    )


def check_own_table(learner, table):
    values = table.drop("name").to_numpy()
    assert learner.page.locator("#centers-table .own").all_text_contents() == HOSTILE
    assert len(learner.points) == 6
    assert "blank in these columns: 1 row" in learner.text("#about")
    learner.page.locator("#points-table button").first.click()
    assert HOSTILE[0] in learner.text("#hint")
    assert learner.page.locator("img").count() == 0
    learner.tick(HOSTILE[2], False)
    start = learner.centers
    learner.finish()
    assert_shows(learner, values[:, :2], list(kentron.steps(values[:, :2], start))[-1])


def test_a_served_table_offers_its_columns_and_its_names_stay_text(visit, own_table):
    with serving(lesson_on(own_table)) as url:
        learner = visit(url).wait()
        check_own_table(learner, own_table)
        expect(learner.page.locator("#runs li").first).to_contain_text("Best known")


def test_so_does_the_page_in_a_notebook_whose_frame_has_room_for_the_controls(visit, own_table, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<meta charset=utf-8>{kentron.explore(own_table, offline=True)._repr_html_()}", "utf-8")
    frame = visit(notebook.as_uri(), width=940).page.frames[1]
    learner = Learner(frame).wait()
    assert frame.get_by_label("Rotation").evaluate("slider => slider.getBoundingClientRect().bottom < innerHeight")
    check_own_table(learner, own_table)


def test_a_large_table_is_sampled_and_the_page_says_so(visit):
    values = np.random.default_rng(0).normal(size=(50_001, 1)) + np.arange(50_001)[:, None] % 2 * 20
    with serving(lesson_on(values, k=2)) as url:
        learner = visit(url).wait()
        assert "sample of 50,000" in learner.text("#about")
        blank = learner.picture()
        learner.press("Assign points", "Later rows")
        assert learner.table(0)[:, -1].sum() == 50_000
        assert learner.picture() != blank
        assert "31 to 60 of 50,000" in learner.text("#pager")
        expect(learner.page.locator("#runs li").first).to_contain_text("Best known", timeout=60_000)
