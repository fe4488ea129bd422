"""`kentron.explore`: the explorer, in a notebook, in the browser or as a file."""

import html
import sys
import threading
import webbrowser
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from kentron.api.request import FilePath, Request, read_source
from kentron.errors import InputError
from kentron.explorer.dataset import MOST_CENTERS, Dataset, own_dataset
from kentron.explorer.examples import all_examples, named_example
from kentron.explorer.page import MOST_RECORDED_ROWS, MOST_SERVED_ROWS, Lesson, exported_page
from kentron.grouping import Prepared, prepare
from kentron.outputs import written_whole
from kentron.tables import ReadOptions

TABLE_OPTIONS = ("columns", "drop", "name", "blank", *(option.name for option in fields(ReadOptions)))


@dataclass(frozen=True)
class ExplorerPage:
    """The explorer as one offline page. A notebook shows it inline."""

    html: str = field(repr=False)

    def save(self, path: FilePath) -> None:
        with written_whole(path) as draft:
            draft.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="K-means, step by step" sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" '
            'style="width: 100%; height: 820px; border: 0"></iframe>'
        )


def explore(
    table: Any = None,
    k: int | None = None,
    *,
    example: str | None = None,
    offline: bool = False,
    **options: Any,
) -> ExplorerPage | None:
    """Watch k-means work on a path, DataFrame or array, or on the built-in examples.

    `k` is 3, or an example's own. In a notebook, or with `offline=True`, this gives an `ExplorerPage`. Elsewhere it
    opens a browser and serves the page until Ctrl-C. The options are those of `kentron.cluster` for reading a table,
    and its `columns`, `drop`, `name` and `blank`.
    """
    offline = offline or _in_notebook()
    prepared = prepared_as_given(table, example, options)
    lesson = lesson_for(prepared, example, k, offline)
    if offline:
        return ExplorerPage(exported_page(lesson))
    serve(lesson)
    return None


def prepared_as_given(table: Any, example: str | None, options: Mapping[str, Any]) -> Prepared | None:
    """The user's table in its own units. Without a table there is nothing to prepare, and no option may be set."""
    if unknown := options.keys() - TABLE_OPTIONS:
        raise TypeError(f"There is no option {min(unknown)}. The options are {', '.join(TABLE_OPTIONS)}.")
    request = Request.of(table, scale="none", **options)
    if table is not None:
        return prepare(read_source(table, example, request.read), request.prepare)
    if request != Request.of(None, scale="none"):
        raise InputError("The options for reading a table and choosing its columns need a file. Leave them out.")
    return None


def lesson_for(prepared: Prepared | None, example: str | None, k: int | None, offline: bool) -> Lesson:
    if k is not None and not (isinstance(k, Integral) and 2 <= k <= MOST_CENTERS):
        raise InputError(f"The explorer cannot show {k!r} clusters. Give a k from 2 to {MOST_CENTERS}.")
    named: list[Dataset] = []
    if prepared is not None:
        named = [own_dataset(prepared, MOST_RECORDED_ROWS if offline else MOST_SERVED_ROWS)]
        named[0].complete_rows(named[0].first_columns)
    elif example is not None:
        named = [named_example(example)]
    # Recordings take room, so a file holds only what was named. A server can offer the rest for nothing.
    datasets = named if named and offline else named + [other for other in all_examples() if other not in named]
    return Lesson(datasets, datasets[0].k if k is None else int(k))


def serve(lesson: Lesson, port: int = 0, open_browser: bool = True) -> None:
    from kentron.explorer.server import LocalServer

    server = LocalServer(lesson, port)
    print(f"The explorer is at {server.url} (Ctrl-C stops it)", flush=True)
    if open_browser:
        # Opening a text-mode browser blocks until it quits, and it would wait for the server.
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
