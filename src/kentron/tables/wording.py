"""Users' text and row numbers, as they stand in a message."""

import shlex
from collections.abc import Sequence

from kentron.arrays import Counts


def listed(items: Sequence[str], most: int = 6, count: int | None = None) -> str:
    """Such as "a, b and c", or "a, b and 7 more". With a `count` of all items, the first `most` are enough."""
    count = count or len(items)
    if count > most:
        items = [*items[: most - 1], f"{count - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def quoted(texts: str | Sequence[str], most: int = 6) -> str:
    """A text or a list of them: short, on one line, and with no character that a terminal would obey."""
    texts = [texts] if isinstance(texts, str) else texts
    short = (text if len(text) <= 60 else text[:57] + "..." for text in texts[:most])
    return listed([f'"{_printable(text)}"' for text in short], most, len(texts))


def rows_named(lines: Sequence[int] | Counts) -> str:
    return ("row " if len(lines) == 1 else "rows ") + listed([str(line) for line in lines[:6]], count=len(lines))


def drop_advice(name: str) -> str:
    return f"leave the column out with --drop {shlex.quote(_printable(name))}"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
