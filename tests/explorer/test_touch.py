"""The served page under a finger, in Chromium's emulation of a phone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from tests.explorer.learner import Learner


@pytest.fixture
def phone(browser, served_examples):
    page = browser.new_page(
        viewport={"width": 390, "height": 664}, has_touch=True, is_mobile=True, reduced_motion="reduce"
    )
    page.goto(served_examples)
    yield Learner(page).wait()
    page.close()


def show(learner, key):
    learner.choose("Data set", key).page.locator("#plot").evaluate("plot => plot.scrollIntoView({block: 'center'})")


def swipe(learner, start, by):
    """How far the page scrolled. Playwright itself can only tap."""
    page = learner.page
    screen, before = page.context.new_cdp_session(page), page.evaluate("scrollY")
    for step, (x, y) in enumerate(np.linspace(start, start + by, 7).tolist()):
        kind = "touchMove" if step else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    learner.picture()
    return learner.wait().page.evaluate("scrollY") - before


def test_a_finger_drags_a_center_and_not_the_page(phone):
    show(phone, "worked-24")
    first, third = (phone.place_of(f".center >> nth={n}") for n in (0, 2))
    assert swipe(phone, first, by=(0, -(third[0] - first[0]) / 2)) == 0
    assert_allclose(phone.centers[0], [1, 6], atol=0.1)


def test_a_tap_that_rolls_a_little_picks_a_point(phone):
    show(phone, "worked-24")
    phone.button("17").dispatch_event("click")
    place = phone.place_of(".picked")
    phone.button("3").dispatch_event("click")
    swipe(phone, place, by=(7, 0))
    assert phone.text("tr[aria-current] th") == "17"


def test_sideways_turns_the_box_and_upwards_only_scrolls(phone):
    show(phone, "blobs-3d")
    start = phone.place_of("#plot") - (160, 0)
    assert swipe(phone, start, by=(60, 0)) == 0
    assert phone.page.get_by_label("Rotation").input_value() == "0"
    picture = phone.picture()
    assert swipe(phone, start, by=(4, -84)) > 0
    assert phone.picture() == picture


def test_a_question_its_answer_the_distances_and_the_picture_are_in_view_together(phone):
    phone.choose("Data set", "worked-24").guess("nearest", "Centre 2")
    phone.page.locator("#prompts li").first.evaluate("item => item.scrollIntoView({block: 'end'})")
    assert "81, 65 and 2" in phone.text("#hint")
    edges = []
    for selector in (".steps", "#plot", "#hint", "#prompts li >> nth=0"):
        box = phone.page.locator(selector).bounding_box()
        edges += [box["y"], box["y"] + box["height"]]
    assert (np.diff([0, *edges, 664]) > -1).all()


def test_a_table_that_scrolls_sideways_says_so(phone):
    note = phone.page.locator(".numbers").get_by_text("Scroll the table sideways")
    expect(note).to_be_hidden()
    phone.choose("K", 8)
    expect(note).to_be_visible()


def test_held_sideways_it_shows_the_buttons_and_the_picture_together(phone):
    phone.page.set_viewport_size({"width": 750, "height": 342})
    steps, plot = (phone.page.locator(selector).bounding_box() for selector in (".steps", "#plot"))
    assert plot["y"] + plot["height"] - steps["y"] <= 342
