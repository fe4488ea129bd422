"""A real server on a free loopback port, for as long as a test or a benchmark needs it."""

import threading
from contextlib import contextmanager

from kentron.api.explore import prepared_as_given
from kentron.explorer.lesson import lesson_for
from kentron.explorer.server import LocalServer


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
