"""Any state of the page is an address, and the flags of `kentron explore` choose where it opens."""

import json
from urllib.parse import urljoin

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from playwright.sync_api import expect

import kentron
from kentron.explorer.examples import named_example
from tests.cli.running import run
from tests.explorer.learner import Learner, assert_shows, z_scores
from tests.explorer.serving import lesson_on, only_exported, serving


@only_exported
def test_reload_and_the_browsers_back_keep_the_state(learner):
    learner.choose("Data set", "no-groups").choose("K", 4).tick("Z-scores")
    learner.press("New starting centres", "Assign points", "Move centres")
    earlier = learner.state
    learner.choose("Starts", "k-means++").press("Back")
    later = learner.state
    learner.page.reload()
    assert learner.wait().state == later != earlier
    learner.page.go_back()
    expect(learner.page.get_by_label("Starts")).to_have_value("random")
    assert learner.state == earlier


def test_a_link_shows_the_same_in_a_file_as_on_the_server(visit, served_examples, exported_examples):
    links = [
        "data=nine-values&k=8&seed=7&step=1",
        "data=movement&units=z&k=6&start=k-means++&seed=11&step=4",
        "data=blobs-2d&start=random&seed=0&swaps=1&step=7",
        "data=empty-cluster&step=99",
    ]

    def states(url):
        learner = visit(url).wait()
        seen = [learner.follow(link).wait_for_best().state for link in links]
        learner.follow("data=nine-values&k=8")
        for _ in range(3):
            learner.press("New starting centres")
            seen.append(learner.state)
        return seen

    served = states(served_examples)
    assert states(exported_examples.as_uri()) == served
    assert len(set(map(tuple, served))) == len(served)


def test_the_button_copies_a_link_that_holds_dragged_centers_and_added_points(visit, served_examples):
    learner = visit(f"{served_examples}#data=worked-24&added=12,8.5").wait()
    learner.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    learner.drag(learner.place_of(".center"), by=(90, -70))
    learner.press("Assign points", "Copy link")
    expect(learner.button("Copied")).to_be_visible()
    state, link = learner.state, learner.page.evaluate("navigator.clipboard.readText()")
    assert (len(learner.points), learner.centers[0, 0] > 2) == (25, True)
    assert visit(link).wait().state == state


def test_a_link_of_another_run_is_refused_until_the_browser_has_opened_this_one(browser, served_examples):
    link = urljoin(served_examples, "/another-token/#data=rings&step=1")
    with browser.new_page() as page:
        page.goto(link)
        expect(page.get_by_text("Open the whole address")).to_be_visible()
        page.goto(served_examples)
        Learner(page).wait()
        page.goto(link, wait_until="commit")
        expect(page.get_by_label("Data set", exact=True)).to_have_value("rings")
        assert Learner(page).wait().status.startswith("Iteration 1, assign.")


def test_a_link_that_cannot_be_followed_says_why_and_leaves_a_working_page(visit, exported_examples):
    learner = visit(f"{exported_examples.as_uri()}#data=<b>").wait()
    assert "no “data=<b>”" in learner.text("#problem")
    state = learner.state
    for fields, cause in [
        ("k=9", "k=9"),
        ("step=x", "step=x"),
        ("columns=3", "columns=3"),
        ("start=1,2;3", "start=1,2;3"),
        ("start=1,2;3,4", "none from this start"),
        ("seed=12", "none from this start"),
        ("added=1,2", "none with added points"),
    ]:
        assert learner.follow(fields).state == state
        assert cause in learner.text("#problem")


def test_in_another_sites_frame_under_a_strict_policy_it_opens_and_offers_its_link(visit, exported_examples, tmp_path):
    policy = """<meta http-equiv="Content-Security-Policy" content="script-src 'self' 'unsafe-inline'">"""
    html = exported_examples.read_text("utf-8").replace("<head>", f"<head>{policy}")
    (tmp_path / "page.html").write_text(html + "<script>delete Navigator.prototype.clipboard</script>", "utf-8")
    site = tmp_path / "site.html"
    site.write_text('<iframe src="page.html#data=rings&step=1" width=900 height=820></iframe>', "utf-8")
    page = visit(site.as_uri(), also=[(tmp_path / "page.html").as_uri()]).page
    learner, entries = Learner(page.frames[1]).wait(), page.evaluate("history.length")
    assert learner.status.startswith("Iteration 1, assign.")
    learner.press("New starting centres", "Copy link")
    assert learner.page.get_by_label("The link, to copy").input_value().endswith("start=random&seed=1&step=0")
    assert page.evaluate("history.length") == entries


def test_an_export_opens_on_the_given_centers_in_either_units(visit, capsys, tmp_path):
    values, page = named_example("nine-values").values, tmp_path / "page.html"
    assert (
        run(capsys, "explore", "--example", "nine-values", "--start", "1,19", "--scale", "z", "--export", page)[0] == 0
    )
    learner = visit(page.as_uri()).wait()
    learner.finish()
    start = z_scores(np.array([[1], [19]]), of=values)
    assert_shows(learner, z_scores(values), list(kentron.steps(z_scores(values), start))[-1])
    learner.tick("Raw units")
    assert_array_equal(learner.centers, [[1], [19]])
    assert "start=1;19" in learner.link


def test_with_blanks_the_page_and_kentron_steps_give_the_same_groups(visit, capsys, tmp_path):
    values = np.random.default_rng(3).uniform(1, [9, 90], (20, 2)).round(1)
    values[[2, 7, 11], [0, 1, 0]] = np.nan
    path = tmp_path / "blanks.csv"
    path.write_text("a,b\n" + "\n".join(f"{a},{b}".replace("nan", "") for a, b in values), "utf-8")
    _, out, notes = run(capsys, "steps", path, "--seed", "40", "--scale", "z", "--json")
    last = json.loads(out)["steps"][-1]
    assert "3 rows" in notes
    with serving(lesson_on(path, seed=40, scale="z")) as url:
        learner = visit(url).wait()
        assert learner.status.startswith("Random start 41.")
        learner.finish()
        assert learner.labels.tolist() == last["labels"]
        assert_allclose(learner.centers, last["centers"], atol=0.0051)
        learner.wait_for_best()
