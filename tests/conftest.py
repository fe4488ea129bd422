import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
# Idle threads of OpenMP and OpenBLAS would spin on the core that the other worker needs.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def pytest_collection_finish():
    gc.freeze()  # Or each full collection walks through PyTorch, Dask and all else that the tests import.


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which the project does not ship."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


def installed(program):
    if (path := shutil.which(program)) is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"These tests need `{program}` on PATH. Install it, such as with `apt-get install {program}`.")
    return path


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    path = installed("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def browser(chromium):
    """A launch takes a second, so the modules share one, and each closes its pages."""
    yield chromium
    for context in chromium.contexts:
        context.close()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    from tests.explorer.firefox import running

    with running(installed("firefox-esr"), tmp_path_factory.mktemp("profile")) as firefox:
        yield firefox
