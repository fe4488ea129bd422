import pytest

from kentron.explorer.page import exported_page
from tests.explorer.learner import Learner
from tests.explorer.serving import lesson_on, serving


@pytest.fixture(scope="session")
def exported_examples(tmp_path_factory, worker_id):
    """Recording takes seconds, so the workers of a parallel run share the file, in the folder above their own."""
    own = tmp_path_factory.getbasetemp()
    path = (own if worker_id == "master" else own.parent) / "examples.html"
    if not path.exists():
        (draft := own / "draft.html").write_text(exported_page(lesson_on(offline=True)), encoding="utf-8")
        draft.replace(path)
    return path


@pytest.fixture(scope="module")
def served_examples():
    with serving(lesson_on()) as url:
        yield url


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, as a new one costs more than most of them."""
    return browser.new_page()


@pytest.fixture
def visit(tab):
    """Opens an address. Any console message, script error or request to another place fails the test."""
    faults, allowed = [], []
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.url.startswith(tuple(allowed)) or faults.append(request.url),
    }

    def open_page(url, width=1280, color_scheme="light", reduced_motion="reduce", also=()):
        allowed.extend([url.partition("#")[0], *also])
        tab.set_viewport_size({"width": width, "height": 900})
        tab.emulate_media(color_scheme=color_scheme, reduced_motion=reduced_motion)
        tab.goto("about:blank")  # Or an address that differs only after "#" would keep the last test's page.
        tab.goto(url)
        return Learner(tab)

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


@pytest.fixture(params=["served", "exported"])
def address(request):
    if request.param == "served":
        return request.getfixturevalue("served_examples")
    return request.getfixturevalue("exported_examples").as_uri()


@pytest.fixture
def learner(visit, address):
    return visit(address).wait()
