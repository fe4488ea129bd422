"""Fitting plain text to a terminal's width."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from kentron.text import printable

_GAP = 1


def wrapped(text: str, width: int, lead: str = "") -> list[str]:
    """Lines of which the first starts with `lead`, and the others as far in."""
    indent = " " * cell_len(lead)
    room = max(width - len(indent), 10)
    # A long word may be a flag's value, which has to stay whole to be copied.
    lines = textwrap.wrap(printable(text), room, break_on_hyphens=False, break_long_words=False) or [""]
    return [(indent if place else lead) + line for place, line in enumerate(lines)]


def wrapped_items(items: Sequence[str], width: int, lead: str) -> list[str]:
    """The same for a list, which breaks only between its items."""
    comma = ";" if any("," in item for item in items) else ","
    if len(items) == 1:
        return wrapped(items[0], width, lead)
    lines = [lead + items[0]]
    for item in items[1:]:
        lines[-1] += comma
        if cell_len(f"{lines[-1]} {item}{comma}") <= width:
            lines[-1] += f" {item}"
        else:
            lines.append(" " * cell_len(lead) + item)
    return lines


def aligned(labels: list[str], columns: Sequence[Sequence[str]], width: int) -> Iterator[list[str]]:
    """A table of right-aligned columns beside their labels, in as many blocks of lines as the width calls for."""
    widths = [max(map(cell_len, column)) + _GAP for column in columns]
    label_width = min(max(map(cell_len, labels)), max(width - sum(widths), width // 3))
    for block in _blocks(widths, width - label_width):
        lines = []
        for row, label in enumerate(labels):
            *above, last = textwrap.wrap(label, label_width, subsequent_indent="  ") or [""]
            cells = "".join(" " * (widths[c] - cell_len(columns[c][row])) + columns[c][row] for c in block)
            lines += [*above, (last + " " * (label_width - cell_len(last)) + cells).rstrip()]
        yield lines


def _blocks(widths: Sequence[int], room: int) -> Iterator[range]:
    start = 0
    for end in range(1, len(widths)):
        if sum(widths[start : end + 1]) > room:
            yield range(start, end)
            start = end
    yield range(start, len(widths))
