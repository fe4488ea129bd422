import base64
import re

import numpy as np
import polars as pl
import pytest

import kentron
from tests.grouping.samples import HOSTILE, hostile, people


def report_of(table, folder, k=None, **options):
    kentron.cluster(table, k, report=folder / "report.html", **options)
    return (folder / "report.html").read_text(encoding="utf-8")


def plot_texts(html):
    images = [base64.b64decode(data).decode() for data in re.findall(r'svg\+xml;base64,([^"]+)', html)]
    return [re.findall(r">([^<>]+)</text>", image) for image in images]


def opened(browser, folder):
    page = browser.new_page(viewport={"width": 360, "height": 700})
    events = []
    page.on("request", lambda request: request.url.startswith("file:") or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto((folder / "report.html").as_uri())
    return page, events


def test_the_page_is_whole_offline_and_fits_a_phone(browser, tmp_path):
    report_of(people(), tmp_path)
    page, events = opened(browser, tmp_path)
    sections = page.eval_on_selector_all("section", "all => all.map(section => section.id)")
    assert sections == ["groups", "centers", "scatter", "elbow", "runner-up", "categories", "doubtful", "method"]
    assert "3 clear groups" in page.inner_text("header")
    assert page.inner_text("pre") == "kentron.cluster(table, report='report.html')"
    heights = people().drop("name").group_by("kind").mean().sort("kind")["height"]
    shown = page.locator("#centers tbody tr").first.locator("td").all_inner_texts()[1:]
    assert [float(cell) for cell in shown] == pytest.approx(heights.to_list(), abs=0.06)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert events == []


def test_hostile_names_stay_text(browser, tmp_path):
    html = report_of(hostile(), tmp_path, 3)
    page, events = opened(browser, tmp_path)
    assert all(name in page.inner_text("body") for name in (*HOSTILE[:4], "{{7*7}}"))
    assert page.locator("script, [onerror]").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "$a_^$" in plot_texts(html)[0]
    assert events == []


def test_the_axes_and_the_color_can_be_chosen(tmp_path):
    table = people().with_columns(age=pl.col("height") / 4)
    by_group, by_color, *_ = plot_texts(report_of(table, tmp_path, 3, columns="height,weight", x="age", color="weight"))
    assert {"age", "1", "2", "3"} <= set(by_group)
    assert {"age", "weight"} <= set(by_color)


def test_the_same_input_gives_the_same_page(tmp_path):
    assert report_of(people(), tmp_path, 3) == report_of(people(), tmp_path, 3)


def test_many_rows_are_sampled_and_many_columns_are_projected(tmp_path):
    rng = np.random.default_rng(0)
    html = report_of(rng.normal(size=(30_000, 5)) + 9 * rng.integers(0, 2, (30_000, 1)), tmp_path, 2, k_max=3)
    assert "a sample of 6,000" in html
    assert any(text.startswith("Component 1") for text in plot_texts(html)[0])


def test_the_most_plots_of_the_most_scattered_rows_stay_under_3_mb(tmp_path):
    html = report_of(np.random.default_rng(0).random((6000, 3)), tmp_path, 16, k_max=3, scale="z", color="column 1")
    assert len(plot_texts(html)) == 7
    assert len(html.encode()) < 3_000_000


@pytest.mark.parametrize(
    ("table", "k", "options"),
    [
        ({"a": [1.5, 7.0]}, 2, {}),
        ({"a": [1.5, 7.0, 2.0], "b": [3.0, 1.0, 3.5]}, 1, {}),
        ({"a": [0, 7, 2, 900, 1], "b": [None, 1.0, 3.5, 2.0, 0.0]}, 2, {"log": "a", "color": "a"}),
    ],
)
def test_tiny_tables_get_a_report(tmp_path, table, k, options):
    assert report_of(pl.DataFrame(table), tmp_path, k, **options).count("<article>") == k
