import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from kentron.explorer.page import exported_page
from tests.explorer.learner import Learner
from tests.explorer.serving import lesson_on, serving


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("These tests need `chromium` on PATH. Install it, such as with `apt-get install chromium`.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def exported_examples(tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "examples.html"
    path.write_text(exported_page(lesson_on(offline=True)), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def served_examples():
    with serving(lesson_on()) as url:
        yield url


@pytest.fixture
def visit(browser):
    """Opens an address. Any console message, script error or request to another place fails the test."""
    faults = []

    def open_page(url, **options):
        options = {"viewport": {"width": 1280, "height": 900}, "reduced_motion": "reduce", **options}
        page = pages.enter_context(browser.new_context(**options)).new_page()
        page.set_default_timeout(30_000)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith((url, "data:")) or faults.append(request.url))
        page.goto(url)
        return Learner(page)

    with ExitStack() as pages:
        yield open_page
    assert faults == []


@pytest.fixture(params=["served", "exported"])
def address(request):
    if request.param == "served":
        return request.getfixturevalue("served_examples")
    return request.getfixturevalue("exported_examples").as_uri()


@pytest.fixture
def learner(visit, address):
    return visit(address).wait()
