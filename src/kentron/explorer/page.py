"""The page as one self-contained HTML text, whether it is served, exported or shown in a notebook."""

import gzip
import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment

from kentron.explorer.dataset import Dataset
from kentron.explorer.recording import RECORDED_STARTS, record, subsets
from kentron.explorer.requests import MOST_ADDED_POINTS

MOST_SERVED_ROWS = 50_000
MOST_RECORDED_ROWS = 3_000
# Each further choice of columns costs as much time and space as the first.
MOST_ROWS_WITH_COLUMN_CHOICE = 500
_FIRST_COLUMNS_ONLY = "This page holds the first three columns of measurements (--columns chooses others)."
_STATIC = files("kentron.explorer") / "static"


@dataclass(frozen=True)
class Lesson:
    """The data sets on offer. The page opens on the first, with k centers."""

    datasets: Sequence[Dataset]
    k: int


def served_page(lesson: Lesson) -> str:
    entries = [_entry(dataset, dataset.columns if dataset.is_own else ()) for dataset in lesson.datasets]
    return _page({"datasets": entries, "k": lesson.k, "mostAdded": MOST_ADDED_POINTS})


def exported_page(lesson: Lesson) -> str:
    entries = []
    recordings: dict[str, Any] = {}
    for dataset in lesson.datasets:
        first = dataset.first_columns
        has_choice = dataset.is_own and len(dataset.values) <= MOST_ROWS_WITH_COLUMN_CHOICE
        entries.append(_entry(dataset, dataset.columns[: len(first)] if has_choice else ()))
        recordings |= record(dataset, subsets(first) if has_choice else [first])
    return _page({"datasets": entries, "k": lesson.k, "recordings": recordings, "recordedStarts": RECORDED_STARTS})


def _entry(dataset: Dataset, offered_columns: Sequence[str]) -> dict[str, Any]:
    names = offered_columns or dataset.columns[: len(dataset.first_columns)]
    return {
        "key": dataset.key,
        "title": dataset.title,
        "about": dataset.about,
        "notes": [*dataset.notes, *([_FIRST_COLUMNS_ONLY] if len(names) < len(dataset.columns) else [])],
        "columnNames": names,
        "firstColumns": dataset.first_columns,
        "offersColumns": len(offered_columns) > 1,
        "k": dataset.k,
        "hasPreset": dataset.preset is not None,
        "resetsToPreset": dataset.resets_to_preset,
        "askedRow": dataset.asked_row,
    }


def _page(lesson: dict[str, Any]) -> str:
    # Browsers load no module files from file://, so an import map holds each module as a data URL.
    modules = {
        f"kentron/{name}": "data:text/javascript;charset=utf-8," + quote(_read(name), safe=" !$()*+,/:;=@[]`{|}")
        for name in sorted(path.name for path in _STATIC.iterdir())
        if name.endswith(".js")
    }
    # Base64 also keeps users' names from ever being read as markup.
    packed = gzip.compress(json.dumps(lesson, separators=(",", ":"), allow_nan=False).encode("ascii"), mtime=0)
    style = "".join(_read(f"{name}.css") for name in ("page", "controls", "stage", "panels", "screens"))
    template = Environment(autoescape=True).from_string(_read("index.html"))
    return template.render(style=style, modules=modules, lesson=b64encode(packed).decode("ascii"))


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
