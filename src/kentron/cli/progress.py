"""What a command says on standard error while it works: a progress bar, and its guesses."""

import shutil
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from kentron.views import progress
from kentron.views.layout import wrapped

if TYPE_CHECKING:
    from kentron.search import Progress

QUIET_SECONDS = 0.5


def progress_bar() -> AbstractContextManager["Progress | None"]:
    """A callback that draws a bar in a terminal once the work proves long. The bar is erased at the end."""
    return progress.progress_bar(QUIET_SECONDS, transient=True) if sys.stderr.isatty() else nullcontext()


def text_width() -> int:
    """The terminal's width, within what is easy to read; 80 for a file or a pipe."""
    return max(40, min(shutil.get_terminal_size().columns, 120)) if sys.stdout.isatty() else 80


def print_notes(notes: Iterable[str], after_result: bool = False) -> None:
    """Print each guess as an item of a list, wrapped for a terminal and on one line for a log."""
    width = text_width() if sys.stderr.isatty() else sys.maxsize
    items = [line for note in notes for line in wrapped(note, width, "- ")]
    if items:
        print(*(["", *items] if after_result else [*items, ""]), sep="\n", file=sys.stderr)
