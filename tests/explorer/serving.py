"""A real server on a free loopback port, for as long as a test or a benchmark needs it."""

import threading
from contextlib import contextmanager

import pytest

from kentron.api.explore import prepared_as_given
from kentron.explorer.lesson import lesson_for
from kentron.explorer.server import LocalServer

# For what the page does by itself, one source of runs is enough. test_links.py holds the two to the same runs.
only_served = pytest.mark.parametrize("address", ["served"], indirect=True)
only_exported = pytest.mark.parametrize("address", ["exported"], indirect=True)


def lesson_on(table=None, k=None, offline=False, **opening):
    return lesson_for(prepared_as_given(table, None, {}), None, k, offline, **opening)


@contextmanager
def serving(lesson):
    server = LocalServer(lesson)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()
