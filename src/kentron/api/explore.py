"""`kentron.explore`: the explorer, in a notebook, in the browser or as a file."""

import html
import sys
import threading
import webbrowser
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from kentron.api.request import Request, read_source
from kentron.errors import InputError
from kentron.explorer.lesson import Lesson, lesson_for
from kentron.explorer.page import exported_page
from kentron.grouping import Prepared, prepare
from kentron.outputs import PAGE, FilePath, written_whole
from kentron.tables import EXAMPLES, ReadOptions

TABLE_OPTIONS = ("columns", "drop", "name", "blank", *(option.name for option in fields(ReadOptions)))


@dataclass(frozen=True, repr=False)
class ExplorerPage:
    """The explorer as one offline page. A notebook shows it inline."""

    html: str

    def save(self, path: FilePath) -> None:
        with written_whole(path, PAGE) as draft:
            draft.write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return "<Kentron's explorer: .save('page.html') writes it for a browser>"

    def _repr_html_(self) -> str:
        # Jupyter strips the frame from a notebook that came from someone else, and shows the text inside it.
        return (
            f'<iframe title="K-means, step by step" sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" '
            'style="width: 100%; height: 820px; border: 0">Run this cell to see the k-means explorer.</iframe>'
        )


def explore(
    table: Any = None,
    k: int | None = None,
    *,
    example: str | None = None,
    offline: bool = False,
    start: Any = None,
    seed: int | None = None,
    scale: str | None = None,
    **options: Any,
) -> ExplorerPage | None:
    """Watch k-means work on a path, DataFrame or array, or on the built-in examples.

    `k` is 3, or an example's own. `start` gives the starting centers in the data's own units, `seed` draws them, and
    `scale="z"` opens in z-scores. In a notebook, or with `offline=True`, this gives an `ExplorerPage`. Elsewhere it
    opens a browser and serves the page until Ctrl-C. The options are those of `kentron.cluster` for reading a table,
    and its `columns`, `drop`, `name` and `blank`.
    """
    offline = offline or _in_notebook()
    prepared = prepared_as_given(table, example, options)
    lesson = lesson_for(prepared, example, k, offline, start, seed, scale)
    if offline:
        return ExplorerPage(exported_page(lesson))
    serve(lesson)
    return None


def prepared_as_given(table: Any, example: str | None, options: Mapping[str, Any]) -> Prepared | None:
    """The user's table, or a real one such as wine, in its own units. The explorer's examples need no preparing."""
    if unknown := options.keys() - TABLE_OPTIONS:
        raise TypeError(f"There is no option {min(unknown)}. The options are {', '.join(TABLE_OPTIONS)}.")
    request = Request.of(table, scale="none", **options)
    if table is not None or example in EXAMPLES:
        return prepare(read_source(table, example, request.read), request.prepare)
    if request != Request.of(None, scale="none"):
        raise InputError("The options for reading a table and choosing its columns need a file. Leave them out.")
    return None


def serve(lesson: Lesson, port: int = 0, open_browser: bool = True) -> None:
    from kentron.explorer.server import LocalServer

    server = LocalServer(lesson, port)
    print(f"The explorer is at {server.url} (Ctrl-C stops it)", flush=True)
    if open_browser:
        # Opening a text-mode browser blocks until it quits, and it would wait for the server.
        threading.Thread(target=webbrowser.open, args=[server.single_use_url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
