"""A model as versioned JSON. docs/model-format.md describes the format."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from kentron.errors import InputError
from kentron.grouping.columns.blanks import Blank
from kentron.grouping.encoders import KINDS, LARGEST_SCALED, Encoder, NumberEncoder
from kentron.grouping.json_fields import (
    DamageError,
    field_at,
    is_finite_number,
    number_at,
    objects_at,
    optional_at,
    require,
)
from kentron.grouping.model.drift import Baseline
from kentron.grouping.model.model import Model
from kentron.grouping.options import METRICS, MOST_EMPHASIS, MOST_GROUPS
from kentron.grouping.scale.stretch import Stretch
from kentron.grouping.scale.transform import Preparation
from kentron.outputs import MODEL, written_whole
from kentron.paths import expanded
from kentron.text import printable

FORMAT = "kentron-model"
VERSION = 2
LARGEST_FILE = 128 * 2**20
_UNMARKED = {"kind": NumberEncoder.kind, "weight": 1.0}
"""What a column is where the file does not say."""


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    groups = zip(model.group_names, model.sizes, model.radii.tolist(), model.centers.tolist(), model.means, strict=True)
    stretch = model.preparation.stretch
    document = {
        "format": FORMAT,
        "version": VERSION,
        "metric": model.preparation.metric,
        "blank": model.preparation.blank,
        "name_column": model.name_column,
        "weight_column": model.weight_column,
        "dropped": model.dropped,
        "unused": model.unused,
        "blank_codes": dict(model.preparation.blank_codes),
        "own_names": model.has_own_names,
        "columns": [_column(encoder) for encoder in model.preparation.encoders],
        "learned": stretch and stretch.to_json(),
        "groups": [dict(zip(("name", "size", "reach", "center", "means"), group, strict=True)) for group in groups],
        "baseline": model.baseline and model.baseline.to_json(),
    }
    with written_whole(path, MODEL) as draft:
        draft.write_text(json.dumps(document, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def _column(encoder: Encoder) -> dict[str, Any]:
    marks = {"kind": encoder.kind, "weight": encoder.weight}
    return {"name": encoder.name} | {k: v for k, v in marks.items() if v != _UNMARKED[k]} | encoder.to_json()


def read_model(path: str | os.PathLike[str]) -> Model:
    document = _read_json(expanded(path))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a Kentron model. Name a file that kentron cluster --model wrote.")
    try:
        if (version := field_at(document, "version", int)) > VERSION:
            raise InputError(
                f"{path} is a model of format version {version}, newer than the {VERSION} that this Kentron reads. "
                "Upgrade Kentron to open it."
            )
        require(version >= 1, "version", "1 or more")
        if (metric := field_at(document, "metric", str)) not in METRICS:
            raise InputError(
                f'{path} uses the metric "{metric[:40]}", which this Kentron does not know. Upgrade Kentron to open it.'
            )
        return _model(document)
    except DamageError as damage:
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
    encoders = tuple(_encoder(column) for column in objects_at(document, "columns"))
    blank = field_at(document, "blank", str)
    require(blank in get_args(Blank), "blank", "missing, zero or drop")
    preparation = Preparation(encoders, blank, document["metric"])
    require(len(set(preparation.names)) == len(preparation.names), "columns", "named differently")
    if (learned := optional_at(document, "learned", dict)) is not None:
        preparation = replace(preparation, stretch=Stretch.from_json(learned, preparation.width))
    groups = objects_at(document, "groups")
    require(len(groups) <= MOST_GROUPS, "groups", f"at most {MOST_GROUPS:,}")
    radii = np.array([number_at(group, "reach") for group in groups])
    sizes = tuple(field_at(group, "size", int) for group in groups)
    require(radii.min() >= 0, "reach", "0 or more")
    require(min(sizes) >= 0 and any(sizes), "size", "0 or more, and 1 or more in some group")
    centers = np.array([_center(group, preparation.width) for group in groups], np.float64)
    # The first version kept no means, but had only numbers.
    is_first = document["version"] == 1
    baseline = optional_at(document, "baseline", dict)
    codes = optional_at(document, "blank_codes", dict) or {}
    require(all(is_finite_number(code, LARGEST_SCALED) for code in codes.values()), "blank_codes", "numbers")
    names = tuple(field_at(group, "name", str) for group in groups)
    has_own_names = bool(optional_at(document, "own_names", bool))
    require(not has_own_names or all(printable(name) == name for name in names), "name", "printable text")
    return Model(
        replace(preparation, blank_codes=codes),
        centers,
        radii,
        names,
        sizes,
        optional_at(document, "name_column", str),
        preparation.unscaled(centers).tolist() if is_first else [_means(group, preparation) for group in groups],
        has_own_names=has_own_names,
        weight_column=optional_at(document, "weight_column", str),
        baseline=None if baseline is None else Baseline.from_json(baseline, preparation, len(groups)),
        dropped=_headers(document, "dropped"),
        unused=_headers(document, "unused"),
    )


def _headers(document: dict[str, Any], key: str) -> tuple[str, ...]:
    headers = optional_at(document, key, list) or []
    require(all(type(header) is str for header in headers), key, "names of columns")
    return tuple(headers)


def _encoder(column: dict[str, Any]) -> Encoder:
    column = _UNMARKED | column
    name, kind, weight = field_at(column, "name", str), field_at(column, "kind", str), number_at(column, "weight")
    require(bool(name), "name", "filled in")
    require(kind in KINDS, "kind", " or ".join(KINDS))
    require(0 < weight <= MOST_EMPHASIS, "weight", f"above 0, up to {MOST_EMPHASIS:,.0f}")
    return replace(KINDS[kind].from_json(name, column), weight=weight)


def _means(group: dict[str, Any], preparation: Preparation) -> list[Any]:
    means = field_at(group, "means", list)
    numbers = [value for mean in means for value in (mean if type(mean) is list else [mean])]
    is_plain = all(type(value) in (int, float, str, type(None)) for value in numbers)
    require(is_plain and len(means) == len(preparation.names), "means", "one value for each column")
    return means


def _center(group: dict[str, Any], width: int) -> list[float]:
    center = field_at(group, "center", list)
    is_whole = len(center) == width and all(is_finite_number(value, 2 * LARGEST_SCALED) for value in center)
    require(is_whole, "center", "one number for each column")
    return center
