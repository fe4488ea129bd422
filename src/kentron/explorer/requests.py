"""The page's requests, checked field by field."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from kentron.errors import InputError
from kentron.explorer.dataset import MOST_CENTERS, MOST_SHOWN_COLUMNS, Dataset
from kentron.explorer.scene import MOST_SWAPS, SCALES, Choice, Scene
from kentron.explorer.starts import KINDS, SEEDS, Coordinates, Start
from kentron.grouping import LARGEST_SCALED

MOST_REQUEST_BYTES = 64 * 1024
MOST_ADDED_POINTS = 200
Fields = dict[str, Any]


def read_fields(body: bytes) -> Fields:
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError("The request must be a JSON object.")
    return fields


def read_choice(fields: Fields, datasets: Mapping[str, Dataset]) -> Choice:
    dataset = datasets[_word(fields, "dataset", datasets)]
    listed = fields.get("columns")
    if not isinstance(listed, list) or not 1 <= len(listed) <= MOST_SHOWN_COLUMNS:
        raise InputError(f'"columns" must list 1 to {MOST_SHOWN_COLUMNS} columns.')
    columns = tuple(_whole(column, "columns", range(len(dataset.columns))) for column in listed)
    added = _points(fields.get("added", []), "added", len(columns), range(MOST_ADDED_POINTS + 1))
    return Choice(dataset, columns, _word(fields, "scale", SCALES), added)


def read_start(fields: Fields, scene: Scene) -> Start:
    kind = _word(fields, "start", KINDS)
    if kind == "placed":
        centers = _points(fields.get("centers"), "centers", len(scene.choice.columns), range(1, MOST_CENTERS + 1))
        return Start(kind, len(centers), centers=centers)
    k = _whole(fields.get("k"), "k", range(1, scene.most_k + 1))
    return Start(kind, k, _whole(fields.get("seed", 0), "seed", SEEDS))


def read_swaps(fields: Fields) -> int:
    return _whole(fields.get("swaps", 0), "swaps", range(MOST_SWAPS + 1))


def _word(fields: Fields, name: str, allowed: Collection[str]) -> str:
    word = fields.get(name)
    if not isinstance(word, str) or word not in allowed:
        raise InputError(f'"{name}" must be one of {", ".join(allowed)}.')
    return word


def _whole(value: object, name: str, allowed: range) -> int:
    if type(value) is not int or value not in allowed:
        raise InputError(f'"{name}" takes whole numbers from {allowed[0]} to {allowed[-1]}.')
    return value


def _points(value: object, name: str, width: int, counts: range) -> Coordinates:
    if not isinstance(value, list) or len(value) not in counts or not all(_is_point(item, width) for item in value):
        raise InputError(
            f'"{name}" must list {counts[0]} to {counts[-1]} points, '
            f"each with {width} coordinates between -{LARGEST_SCALED:g} and {LARGEST_SCALED:g}."
        )
    return tuple(tuple(map(float, point)) for point in value)


def _is_point(value: object, width: int) -> bool:
    return (
        isinstance(value, list)
        and len(value) == width
        and all(type(number) in (int, float) and abs(number) <= LARGEST_SCALED for number in value)
    )
