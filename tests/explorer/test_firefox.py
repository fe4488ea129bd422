"""The main path, in Firefox."""

import pytest
from playwright.sync_api import expect

import kentron
from kentron.explorer.examples import named_example
from tests.explorer.learner import Learner, assert_shows

COLORS_DRAWN = """() => {
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return [...new Set(new Uint32Array(data.buffer))];
}"""


@pytest.fixture(scope="module")
def tab(firefox):
    # Playwright sets these by default, with a command that Firefox lacks.
    unset = dict.fromkeys(["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null")
    return firefox.new_page(**unset)


def test_a_run_both_lessons_and_a_link(tab, address):
    faults, values = [], named_example("blobs-2d").values
    tab.on("pageerror", lambda error: faults.append(error))
    tab.goto(address)
    learner = Learner(tab).wait()
    learner.press("New starting centres")
    start = learner.centers
    learner.finish()
    assert_shows(learner, values, list(kentron.steps(values, start))[-1])
    assert "missed least" in learner.guess("had to go", "Centre 1")
    learner.press("Get unstuck")
    learner.finish()
    assert "no better grouping is known" in learner.text("#unstuck")
    learner.press("Watch k-means++ choose", "Show the odds", "Draw centre 1", "Show the odds")
    state = learner.state
    tab.reload()
    assert learner.wait().state == state
    assert learner.labels.sum() == pytest.approx(100, abs=1)
    assert faults == []


def test_a_frame_that_is_hidden_at_load_draws_in_color(tab, exported_examples):
    site = exported_examples.with_name("site.html")
    site.write_text(f'<iframe hidden src="{exported_examples.name}#step=1" width=900 height=820></iframe>', "utf-8")
    tab.goto(site.as_uri())
    frame = tab.frames[1]
    expect(frame.locator("#status")).to_contain_text("Iteration 1")
    tab.locator("iframe").evaluate("frame => frame.hidden = false")
    frame.wait_for_function("document.querySelector('canvas').width > 400")
    colors = frame.evaluate(COLORS_DRAWN)
    opaque_blue, opaque_black = 0xFFC26C1F, 0xFF000000
    assert opaque_blue in colors
    assert opaque_black not in colors
