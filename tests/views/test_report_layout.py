"""In a real browser, nothing of a report is cut off, covered or too faint: on a phone, in the dark and on paper."""

import base64
import io
import re
from itertools import combinations

import pytest
from matplotlib.image import imread

import kentron
from tests.views.samples import JAPANESE, crowded, customers, daily_loads

A4_WITHIN_MARGINS = 680
SCREENS = [(320, "screen", "light"), (390, "screen", "dark"), (720, "screen", "light"), (1100, "screen", "dark")]
FAULTS = """() => {
    const faults = [], range = new Range(), width = document.documentElement.clientWidth;
    const channels = color => [...color.match(/[\\d.]+/g).map(Number), 1];
    const paper = element => {
        const [r, g, b, opacity] = channels(getComputedStyle(element).backgroundColor);
        if (opacity == 1) return [r, g, b];
        return paper(element.parentElement).map((under, at) => under * (1 - opacity) + [r, g, b][at] * opacity);
    };
    const light = color => [.2126, .7152, .0722].reduce((sum, share, at) => {
        const value = color[at] / 255;
        return sum + share * (value <= .04045 ? value / 12.92 : ((value + .055) / 1.055) ** 2.4);
    }, .05);
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; (node = texts.nextNode()); ) {
        const element = node.parentElement, text = node.data.trim();
        if (!text || element.ariaHidden) continue;
        if (!element.checkVisibility()) {
            if (!element.closest("thead")) faults.push(`hidden: ${text}`);
            continue;
        }
        range.selectNode(node);
        const box = range.getBoundingClientRect();
        const cell = element.closest("td, th, dd, dt, main").getBoundingClientRect();
        if (box.left < Math.max(cell.left, 0) - 1 || box.right > Math.min(cell.right, width) + 1)
            faults.push(`cut: ${text}`);
        if (/^[\\d,.%]+$/.test(text) && range.getClientRects().length > 1) faults.push(`broken: ${text}`);
        const ratio = light(channels(getComputedStyle(element).color)) / light(paper(element));
        if (Math.max(ratio, 1 / ratio) < 4.5) faults.push(`faint: ${text}`);
    }
    for (const element of document.querySelectorAll("html, main *"))
        if (element.clientWidth && element.scrollWidth > element.clientWidth + 1)
            faults.push(`scrolls: ${element.outerHTML.slice(0, 80)}`);
    for (const cell of document.querySelectorAll(".heat td"))
        if (!cell.closest("table").tHead.checkVisibility() && getComputedStyle(cell, "::before").display == "none")
            faults.push(`of no group: ${cell.textContent}`);
    return faults;
}"""
PLOT_TEXTS = """svg => {
    document.body.innerHTML = svg;
    const frame = document.querySelector("svg").getBoundingClientRect();
    return [...document.querySelectorAll("text")].map(text => {
        const box = text.getBoundingClientRect();
        return {
            text: text.textContent, is_number: getComputedStyle(text).fontWeight == 700, box: box.toJSON(),
            is_whole: box.left > frame.left - 1 && box.right < frame.right + 1
                && box.top > frame.top - 2 && box.bottom < frame.bottom + 2,
        };
    });
}"""


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page()


def faults_of(page, path):
    page.goto(path.as_uri())
    faults = {}
    for width, media, scheme in [*SCREENS, (A4_WITHIN_MARGINS, "print", "dark")]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media, color_scheme=scheme)
        faults[width] = page.evaluate(FAULTS)[:5]
    return {width: found for width, found in faults.items() if found}


def plots_of(page, path):
    """The texts of each plot, as the browser sets them."""
    page.goto("about:blank")
    images = re.findall(r'svg\+xml;base64,([^"]+)', path.read_text(encoding="utf-8"))
    return [page.evaluate(PLOT_TEXTS, base64.b64decode(image).decode()) for image in images]


def overlap(first, second):
    return all(
        a[low] < b[high]
        for a, b in ((first, second), (second, first))
        for low, high in (("left", "right"), ("top", "bottom"))
    )


@pytest.mark.parametrize(
    ("k", "names"), [(2, ("W" * 70, "ΜΕΓΑΛΟ ΟΝΟΜΑ " * 9)), (10, ("income", "balance")), (40, JAPANESE)]
)
def test_every_group_can_be_read_everywhere(page, tmp_path, k, names):
    path = tmp_path / "report.html"
    kentron.cluster(crowded(k, names=names), k, weight="households", scale="z", k_max=3, report=path)
    assert faults_of(page, path) == {}
    every_group = {"all", *map(str, range(1, k + 1))}
    whose = "grids => grids.map(grid => [...grid.querySelectorAll('td')].map(cell => cell.dataset.group))"
    assert [set(groups) for groups in page.eval_on_selector_all(".grid", whose)] == [every_group] * 2
    colors = page.eval_on_selector_all(".glance .badge", "all => all.map(badge => badge.style.background)")
    assert len(set(colors)) == k

    scatter, *others = plots_of(page, path)
    assert [text for plot in (scatter, *others) for text in plot if not text["is_whole"]] == []
    numbers = [text for text in scatter if text["is_number"]]
    assert {number["text"] for number in numbers} == every_group - {"all"}
    assert not any(overlap(first["box"], second["box"]) for first, second in combinations(numbers, 2))
    if k == 40:
        assert all(name in "".join(text["text"] for text in scatter) for name in JAPANESE)


def test_next_months_report_can_be_read_everywhere(page, tmp_path):
    first = kentron.cluster(customers(300), 4, columns="spend,visits,age", scale="z", names="A,B,C,Großabnehmerinnen")
    kentron.cluster(customers(300, 1, (0.2, 0.3, 0.4, 0.1), 1.8), start_from=first, report=tmp_path / "report.html")
    assert faults_of(page, tmp_path / "report.html") == {}
    assert page.locator("#changes table").count() == 3


def test_the_plots_turn_dark_with_the_page_and_stay_white_on_paper(page, tmp_path):
    kentron.cluster(daily_loads(), 3, scale="z", k_max=3, report=tmp_path / "report.html")
    assert faults_of(page, tmp_path / "report.html") == {}
    for media, scheme, is_dark in [("screen", "dark", True), ("screen", "light", False), ("print", "dark", False)]:
        page.emulate_media(media=media, color_scheme=scheme)
        brightness = imread(io.BytesIO(page.locator("#curves").screenshot()))[..., :3].mean()
        assert brightness < 0.25 if is_dark else brightness > 0.85

    # A browser that darkens pages by force must find no pale cell to put white digits on.
    page.emulate_media(media="screen", color_scheme="light")
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    pixels = imread(io.BytesIO(page.locator("#centers .grid").screenshot()))[..., :3].mean(axis=2)
    session.send("Emulation.setAutoDarkModeOverride")
    assert (pixels > 0.55).mean() < 0.08


def test_the_first_screen_of_a_phone_tells_what_the_groups_are(page, tmp_path):
    grouping = kentron.cluster(customers(), columns="spend,visits,age", k_max=5, report=tmp_path / "report.html")
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 390, "height": 660})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate("document.querySelector('header').getBoundingClientRect().bottom") < 660
    assert all(
        words in page.inner_text("header") for words in (*grouping.names, "4 clear groups", "responded", "stable")
    )
    assert "Bold marks" in page.inner_text("#centers")
