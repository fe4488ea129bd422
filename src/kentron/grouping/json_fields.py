"""Reading the fields of a model file, each checked."""

from typing import Any

import numpy as np

from kentron.arrays import Counts, Floats

_LARGEST_NUMBER = 1e301
_MOST_ROWS = 2**40


class DamageError(Exception):
    """What is wrong with a field."""


def objects_at(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = field_at(parent, key, list)
    require(bool(items) and all(isinstance(item, dict) for item in items), key, "a list of objects")
    return items


def number_at(parent: dict[str, Any], key: str) -> float:
    require(is_finite_number(parent.get(key), _LARGEST_NUMBER), key, "a finite number")
    return float(parent[key])


def is_finite_number(value: Any, largest: float) -> bool:
    return type(value) in (int, float) and abs(value) <= largest


def field_at(parent: dict[str, Any], key: str, kind: type) -> Any:
    described = {int: "a whole number", str: "text", list: "a list", dict: "an object", bool: "true or false"}[kind]
    require(type(parent.get(key)) is kind, key, described)
    return parent[key]


def optional_at(parent: dict[str, Any], key: str, kind: type) -> Any:
    return None if parent.get(key) is None else field_at(parent, key, kind)


def require(holds: bool, key: str, expected: str) -> None:
    if not holds:
        raise DamageError(f'"{key}" must be {expected}')


def labels_at(parent: dict[str, Any], key: str, most: int) -> tuple[str, ...]:
    labels = field_at(parent, key, list)
    require(0 < len(labels) <= most and all(type(label) is str for label in labels), key, f"from 1 to {most} texts")
    return tuple(labels)


def numbers_at(parent: dict[str, Any], key: str) -> Floats:
    numbers = field_at(parent, key, list)
    require(all(is_finite_number(number, _LARGEST_NUMBER) for number in numbers), key, "finite numbers")
    return np.array(numbers, np.float64)


def counts_at(parent: dict[str, Any], key: str, length: int) -> Counts:
    counts = field_at(parent, key, list)
    are_counts = all(type(count) is int and 0 <= count <= _MOST_ROWS for count in counts)
    require(are_counts and len(counts) == length, key, f"{length} whole numbers of 0 or more")
    return np.array(counts, np.int64)


def matrix_at(parent: dict[str, Any], key: str, width: int, largest: float) -> Floats:
    rows = field_at(parent, key, list)
    is_whole = all(type(row) is list and len(row) == width for row in rows)
    is_finite = is_whole and all(is_finite_number(value, largest) for row in rows for value in row)
    require(bool(rows) and is_finite, key, "rows of one number for each coordinate")
    return np.array(rows, np.float64)
