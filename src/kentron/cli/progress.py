"""What a command says on standard error while it works: a progress bar, and its guesses."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from threading import Lock, Timer
from typing import TYPE_CHECKING

from kentron.views import progress
from kentron.views.layout import wrapped

if TYPE_CHECKING:
    from kentron.search import Progress

QUIET_SECONDS = 0.5


@contextmanager
def progress_bar() -> Iterator["Progress | None"]:
    """A callback that draws a bar in a terminal once the work proves long. The bar is erased at the end."""
    if not sys.stderr.isatty():
        yield None
        return
    with progress.progress_bar(QUIET_SECONDS, transient=True) as draw:
        # Compiling on the first run, and the start of a large search, report no progress.
        silence = Timer(QUIET_SECONDS + 0.1, draw, ("Working", 0, 1))

        def advance(stage: str, done: int, most: int) -> None:
            silence.args = (stage, done, most)
            draw(stage, done, most)

        silence.start()
        try:
            yield advance
        finally:
            silence.cancel()
            silence.join()


def telling_of_compiling(command: Callable[..., None]) -> Callable[..., None]:
    """The command, which says so once if it has to compile. Numba is loaded only when the command runs."""

    @wraps(command)
    def run(**parameters: object) -> None:
        from kentron.engine.compiling import on_compiling

        unsaid = Lock()

        def tell() -> None:
            if unsaid.acquire(blocking=False):
                print(
                    "Compiling for this computer. Later runs skip this and start faster.", file=sys.stderr, flush=True
                )

        with on_compiling(tell):
            command(**parameters)

    return run


def text_width() -> int:
    """The terminal's width, within what is easy to read; 80 for a file or a pipe."""
    return max(40, min(shutil.get_terminal_size().columns, 120)) if sys.stdout.isatty() else 80


def print_notes(notes: Iterable[str], after_result: bool = False) -> None:
    """Print each guess as an item of a list, with a blank line between the list and the result."""
    if items := _items(notes):
        print(*(["", *items] if after_result else [*items, ""]), sep="\n", file=sys.stderr)


def begin_notes(notes: Iterable[str]) -> Callable[[Iterable[str]], None]:
    """Print the start of such a list before the search. The function that comes back prints the rest after it."""
    first = _items(notes)
    sys.stderr.writelines(f"{line}\n" for line in first)

    def finish(later: Iterable[str]) -> None:
        if (rest := _items(later)) or first:
            print(*rest, "", sep="\n", file=sys.stderr)

    return finish


def _items(notes: Iterable[str]) -> list[str]:
    """Wrapped for a terminal, and each on one line for a log."""
    width = text_width() if sys.stderr.isatty() else sys.maxsize
    return [line for note in notes for line in wrapped(note, width, "- ")]
