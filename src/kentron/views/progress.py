"""The progress bar, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(quiet_seconds: float = 0.0, transient: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """A callback that draws a bar once the work has taken `quiet_seconds`. A transient bar is erased at the end."""
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn()
    left = progress.TimeRemainingColumn(), progress.TextColumn("left")
    console = Console(stderr=True, force_jupyter=False)  # Rich's notebook bar needs ipywidgets.
    bar = progress.Progress(*columns, *left, console=console, transient=transient)
    task = bar.add_task("")
    due = time.monotonic() + quiet_seconds

    def advance(stage: str, done: int, most: int) -> None:
        if stage != bar.tasks[0].description:
            # The time left is judged from this stage's own pace.
            bar.reset(task, total=most, description=stage)
        bar.update(task, description=stage, completed=done, total=most)
        if time.monotonic() >= due:
            bar.start()

    try:
        yield advance
        bar.update(task, total=bar.tasks[0].completed)  # A stage may end well before its most.
    finally:
        if bar.live.is_started:
            bar.stop()
