"""A model as versioned JSON. docs/model-format.md describes the format."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np

from kentron.errors import InputError
from kentron.grouping.columns.blanks import Blank
from kentron.grouping.model.model import Model
from kentron.grouping.options import METRICS, MOST_GROUPS
from kentron.grouping.scale.transform import LARGEST_SCALED, Feature, Logarithm, Preparation
from kentron.outputs import MODEL, written_whole
from kentron.paths import expanded

FORMAT = "kentron-model"
VERSION = 1
LARGEST_FILE = 128 * 2**20
_LARGEST_NUMBER = 1e301


class _DamageError(Exception):
    """What is wrong with a field."""


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    groups = zip(model.group_names, model.sizes, model.radii.tolist(), model.centers.tolist(), strict=True)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "metric": model.preparation.metric,
        "blank": model.preparation.blank,
        "name_column": model.name_column,
        "columns": [_column(feature) for feature in model.preparation.features],
        "groups": [dict(zip(("name", "size", "reach", "center"), group, strict=True)) for group in groups],
    }
    with written_whole(path, MODEL) as draft:
        draft.write_text(json.dumps(document, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def _column(feature: Feature) -> dict[str, Any]:
    return {key: value for key, value in asdict(feature).items() if key != "unit" or value}


def read_model(path: str | os.PathLike[str]) -> Model:
    document = _read_json(expanded(path))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a Kentron model. Name a file that kentron cluster --model wrote.")
    try:
        if (version := _field(document, "version", int)) > VERSION:
            raise InputError(
                f"{path} is a model of format version {version}, newer than the {VERSION} that this Kentron reads. "
                "Upgrade Kentron to open it."
            )
        _require(version >= 1, "version", "1 or more")
        if (metric := _field(document, "metric", str)) not in METRICS:
            raise InputError(
                f'{path} uses the metric "{metric[:40]}", which this Kentron does not know. Upgrade Kentron to open it.'
            )
        return _model(document)
    except _DamageError as damage:
        raise InputError(f"{path} is damaged: {damage}. Save it again with kentron cluster --model.") from None


def _read_json(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}. Check its name.") from error
    if len(data) > LARGEST_FILE:
        raise InputError(f"{path} is over {LARGEST_FILE >> 20} MB, too large for a model. Check its name.")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged or is not a Kentron model: it is not valid JSON. "
            "Name a file that kentron cluster --model wrote."
        ) from error


def _model(document: dict[str, Any]) -> Model:
    features = tuple(_feature(column) for column in _objects(document, "columns"))
    _require(len({feature.name for feature in features}) == len(features), "columns", "named differently")
    blank = _field(document, "blank", str)
    _require(blank in get_args(Blank), "blank", "missing, zero or drop")
    groups = _objects(document, "groups")
    _require(len(groups) <= MOST_GROUPS, "groups", f"at most {MOST_GROUPS:,}")
    radii = np.array([_number(group, "reach") for group in groups])
    sizes = tuple(_field(group, "size", int) for group in groups)
    _require(radii.min() >= 0, "reach", "0 or more")
    _require(min(sizes) >= 1, "size", "1 or more")
    return Model(
        Preparation(features, blank, document["metric"]),
        np.array([_center(group, len(features)) for group in groups], np.float64),
        radii,
        tuple(_field(group, "name", str) for group in groups),
        sizes,
        None if document.get("name_column") is None else _field(document, "name_column", str),
    )


def _feature(column: dict[str, Any]) -> Feature:
    name, scale, log = _field(column, "name", str), _number(column, "scale"), None
    _require(bool(name), "name", "filled in")
    _require(scale > 0, "scale", "above 0")
    _require("log" in column, "log", "an object or null")
    if column["log"] is not None:
        given = _field(column, "log", dict)
        log = Logarithm(_number(given, "shift"), _number(given, "least"))
        _require(log.least + log.shift > 0, "least", "a value that has a logarithm")
    unit = None if column.get("unit") is None else _field(column, "unit", str)
    return Feature(name, _number(column, "offset"), scale, log, unit)


def _center(group: dict[str, Any], n_columns: int) -> list[float]:
    center = _field(group, "center", list)
    is_whole = len(center) == n_columns and all(_is_number(value, 2 * LARGEST_SCALED) for value in center)
    _require(is_whole, "center", "one number for each column")
    return center


def _objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = _field(parent, key, list)
    _require(bool(items) and all(isinstance(item, dict) for item in items), key, "a list of objects")
    return items


def _number(parent: dict[str, Any], key: str) -> float:
    _require(_is_number(parent.get(key), _LARGEST_NUMBER), key, "a finite number")
    return float(parent[key])


def _is_number(value: Any, largest: float) -> bool:
    return type(value) in (int, float) and abs(value) <= largest


def _field(parent: dict[str, Any], key: str, kind: type) -> Any:
    described = {int: "a whole number", str: "text", list: "a list", dict: "an object"}[kind]
    _require(type(parent.get(key)) is kind, key, described)
    return parent[key]


def _require(holds: bool, key: str, expected: str) -> None:
    if not holds:
        raise _DamageError(f'"{key}" must be {expected}')
