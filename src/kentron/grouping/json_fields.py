"""Reading the fields of a model file, each checked."""

from typing import Any

_LARGEST_NUMBER = 1e301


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
    described = {int: "a whole number", str: "text", list: "a list", dict: "an object"}[kind]
    require(type(parent.get(key)) is kind, key, described)
    return parent[key]


def require(holds: bool, key: str, expected: str) -> None:
    if not holds:
        raise DamageError(f'"{key}" must be {expected}')
