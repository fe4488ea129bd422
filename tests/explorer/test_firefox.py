"""The main path, in Firefox."""

import pytest

import kentron
from kentron.explorer.examples import named_example
from tests.explorer.firefox import FirefoxLearner
from tests.explorer.learner import assert_shows

COLORS_DRAWN = """() => {
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return [...new Set(new Uint32Array(data.buffer))];
}"""


def test_a_run_both_lessons_and_a_link(firefox, address):
    values = named_example("blobs-2d").values
    firefox.send("Navigate", url=address)
    learner = FirefoxLearner(firefox).wait()
    learner.press("New starting centres")
    start = learner.centers
    learner.finish()
    assert_shows(learner, values, list(kentron.steps(values, start))[-1])
    learner.wait_until("!document.querySelector('#unstuck').hidden")
    learner.press("Centre 1", "Get unstuck")
    learner.finish()
    assert "no better grouping is known" in learner.text("#unstuck")
    learner.press("Watch k-means++ choose", "Show the odds", "Draw centre 1", "Show the odds")
    state = learner.state
    firefox.send("Refresh")
    assert learner.wait().state == state
    assert learner.labels.sum() == pytest.approx(100, abs=1)


def test_a_frame_that_is_hidden_at_load_draws_in_color(firefox, exported_examples):
    site = exported_examples.with_name("site.html")
    site.write_text(f'<iframe hidden src="{exported_examples.name}#step=1" width=900 height=820></iframe>', "utf-8")
    firefox.send("Navigate", url=site.as_uri())
    firefox.send("SwitchToFrame", id=0)
    learner = FirefoxLearner(firefox).wait()
    firefox.send("SwitchToParentFrame")
    firefox.evaluate("document.querySelector('iframe').hidden = false")
    firefox.send("SwitchToFrame", id=0)
    learner.wait_until("document.querySelector('canvas').width > 400")
    colors = firefox.evaluate(COLORS_DRAWN)
    opaque_blue, opaque_black = 0xFFC26C1F, 0xFF000000
    assert opaque_blue in colors
    assert opaque_black not in colors
