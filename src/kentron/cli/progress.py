"""What a command says on standard error while it works: a progress bar, and its guesses."""

import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kentron.views.text import printable

if TYPE_CHECKING:
    from kentron.search import Progress

QUIET_SECONDS = 0.5


@contextmanager
def progress_bar() -> Iterator["Progress | None"]:
    """A callback that draws a bar in a terminal once the work proves long. The bar is erased at the end."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn()
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("")
    due = time.monotonic() + QUIET_SECONDS

    def advance(stage: str, done: int, most: int) -> None:
        bar.update(task, description=stage, completed=done, total=most)
        if time.monotonic() >= due:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def print_notes(notes: Iterable[str]) -> None:
    """Print each guess as an item of a list, wrapped for a terminal and on one line for a log."""
    items = [f"- {printable(note)}" for note in notes]
    if sys.stderr.isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        items = [textwrap.fill(item, width, subsequent_indent="  ", break_on_hyphens=False) for item in items]
    if items:
        print(*items, "", sep="\n", file=sys.stderr)
