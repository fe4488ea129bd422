"""The page as one self-contained HTML text, whether it is served, exported or shown in a notebook."""

import gzip
import json
from base64 import b64encode
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment

from kentron.explorer.dataset import Dataset
from kentron.explorer.lesson import Lesson
from kentron.explorer.recording import RECORDED_STARTS, record, subsets
from kentron.explorer.requests import MOST_ADDED_POINTS

# Each further choice of columns costs as much time and space as the first.
MOST_ROWS_WITH_COLUMN_CHOICE = 500
_STATIC = files("kentron.explorer") / "static"


def served_page(lesson: Lesson) -> str:
    entries = [_entry(dataset, has_choice=dataset.is_own) for dataset in lesson.datasets]
    return _page({"datasets": entries, "k": lesson.k, "mostAdded": MOST_ADDED_POINTS})


def exported_page(lesson: Lesson) -> str:
    entries = []
    recordings: dict[str, Any] = {}
    for dataset in lesson.datasets:
        first = dataset.first_columns
        has_choice = dataset.is_own and len(dataset.values) <= MOST_ROWS_WITH_COLUMN_CHOICE
        entries.append(_entry(dataset, has_choice))
        recordings |= record(dataset, subsets(first) if has_choice else [first])
    return _page({"datasets": entries, "k": lesson.k, "recordings": recordings, "recordedStarts": RECORDED_STARTS})


def _entry(dataset: Dataset, has_choice: bool) -> dict[str, Any]:
    return {
        "key": dataset.key,
        "title": dataset.title,
        "about": dataset.about,
        "notes": dataset.notes,
        "columnNames": dataset.columns,
        "firstColumns": dataset.first_columns,
        "offersColumns": has_choice and len(dataset.columns) > 1,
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
