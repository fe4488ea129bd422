"""The page as one self-contained HTML text, whether it is served, exported or shown in a notebook."""

import math
import re
from base64 import b64encode
from graphlib import TopologicalSorter
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from kentron.explorer.dataset import MOST_SHOWN_COLUMNS, Dataset
from kentron.explorer.lesson import Lesson
from kentron.explorer.recording import Columns, Recordings, packed, record_lesson
from kentron.explorer.requests import MOST_ADDED_POINTS
from kentron.explorer.scene import MOST_SWAPS
from kentron.grouping import LARGEST_SCALED
from kentron.text import counted

_STATIC = files("kentron.explorer") / "static"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(.*)";', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) (\w+))", re.MULTILINE)


def served_page(lesson: Lesson) -> str:
    return _page(lesson, None)


def exported_page(lesson: Lesson) -> str:
    return _page(lesson, record_lesson(lesson))


def refusal_page(sentence: str) -> str:
    return _read("refused.html").replace("{{ sentence }}", sentence)


def _page(lesson: Lesson, recordings: Recordings | None) -> str:
    start = lesson.start
    opening = {"start": start.kind, "k": start.k, "seed": start.seed, "centers": start.centers}
    data = {
        "datasets": [_entry(dataset, lesson.k, recordings) for dataset in lesson.datasets],
        "opening": {"scale": lesson.scale, "origin": opening},
        "limits": {"added": MOST_ADDED_POINTS, "swaps": MOST_SWAPS, "coordinate": LARGEST_SCALED},
        "recordings": recordings,
    }
    style = "".join(_read(f"{name}.css") for name in ("page", "controls", "stage", "panels", "screens"))
    template = Environment(autoescape=True).from_string(_read("index.html"))
    # Base64 also keeps users' names from ever being read as markup.
    return template.render(style=style, script=_script(), lesson=b64encode(packed(data)).decode("ascii"))


def _entry(dataset: Dataset, k: int | None, recordings: Recordings | None) -> dict[str, Any]:
    held = {recording["columns"] for recording in recordings.values()} if recordings and dataset.is_own else set()
    shown = set().union(*held) or range(len(dataset.columns))
    # A file travels, so it names no column that it does not hold.
    names = [name if column in shown else None for column, name in enumerate(dataset.columns)]
    return {
        "key": dataset.key,
        "title": dataset.title,
        "about": dataset.about,
        "notes": dataset.notes,
        "columnNames": names,
        "firstColumns": dataset.first_columns,
        "offersColumns": dataset.is_own and len(dataset.columns) > 1,
        "columnsNote": _columns_note(dataset, held) if held else "",
        "k": k or dataset.k,
        "presetK": None if dataset.preset is None else dataset.k,
        "resetsToPreset": dataset.resets_to_preset,
        "askedRow": dataset.asked_row,
    }


def _columns_note(dataset: Dataset, held: set[Columns]) -> str:
    total, n_held = len(dataset.columns), len(set().union(*held))
    possible = sum(math.comb(total, size) for size in range(1, MOST_SHOWN_COLUMNS + 1))
    if len(held) == possible:
        return ""
    part = f"{n_held} of the table's {total} columns" if n_held < total else "all columns"
    return (
        f"This file holds {part}, in {counted(len(held), 'combination')}. "
        "“kentron explore” offers all, and --columns picks those for a file."
    )


def _script() -> str:
    """All modules in one script, each in a scope of its own and after those that it imports.

    Browsers load no module files from file://, and a site's content security policy may forbid data URLs.
    """
    sources = {name: _read(name) for name in sorted(path.name for path in _STATIC.iterdir()) if name.endswith(".js")}
    imports = {name: [module for _, module in _IMPORT.findall(source)] for name, source in sources.items()}
    parts = ["const modules = {};"]
    for name in TopologicalSorter(imports).static_order():
        body = _IMPORT.sub(r'const \1 = modules["\2"];', _EXPORT.sub("", sources[name]))
        exported = ", ".join(_EXPORT.findall(sources[name]))
        parts.append(f'modules["{name}"] = await (async () => {{\n{body}return {{ {exported} }};\n}})();')
    return "\n".join(parts)


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
