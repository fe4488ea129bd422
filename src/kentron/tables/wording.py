"""Users' text and row numbers, as they stand in a message."""

import shlex
from collections.abc import Sequence

from kentron.arrays import Counts

_SHOWN = 5


def quoted(text: str) -> str:
    """Short, on one line, and with no character that a terminal would obey."""
    return f'"{_printable(text if len(text) <= 60 else text[:57] + "...")}"'


def listed(texts: Sequence[str]) -> str:
    return _joined([quoted(text) for text in texts[:_SHOWN]], len(texts))


def rows_named(lines: Sequence[int] | Counts) -> str:
    return ("row " if len(lines) == 1 else "rows ") + _joined([str(line) for line in lines[:_SHOWN]], len(lines))


def drop_advice(name: str) -> str:
    return f"leave the column out with --drop {shlex.quote(_printable(name))}"


def _joined(shown: list[str], count: int) -> str:
    if count > len(shown):
        shown = [*shown, f"{count - len(shown):,} more"]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
