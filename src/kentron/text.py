"""Wording and quoting: numbers, lists, flags and users' text, as they stand in a sentence."""

import math
import re
import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # --help loads no NumPy.
    from kentron.arrays import Counts


# Control characters move the cursor or start an escape sequence, the direction marks reorder what follows them, and
# lone surrogates cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BREAKS = re.compile(r"[\t\n\r]+")
# Kentron's own signs, for an encoding that lacks them.
_STAND_INS = {"▲": "^", "▼": "v", "…": "...", "–": "-"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def flag(name: str, values: Sequence[str]) -> str:
    """A flag with its values, ready to paste into a shell."""
    return f"{name} {shell_word(','.join(values))}"


def shell_word(value: str) -> str:
    if re.fullmatch(r"[\w,.+/:=-]+", value):
        return value
    # Double quotes work in every shell, Windows included, so long as nothing inside them is special.
    return shlex.quote(value) if re.search(r'["$`!]|\\(\\|$)', value) else f'"{value}"'


def percent(share: float) -> str:
    """A share in whole percents, which says 0% or 100% only when it is so."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def decimals_for(spread: float, digits: int) -> int:
    """The decimal places that show `digits` significant digits of a difference as large as `spread`."""
    return digits - 1 - math.floor(math.log10(spread)) if 0 < spread < math.inf else 0


def number(value: float, decimals: int) -> str:
    """The value to so many decimal places, in millions or with an exponent where that is long. A blank is a dash."""
    if math.isnan(value):
        return "–"
    if value == 0:
        return "0"
    if abs(value) >= 1e15 or (decimals > 7 and abs(value) < 1e-4):
        return f"{value:.{min(max(decimals - decimals_for(abs(value), 1), 1), 16)}e}"
    for power, unit in ((12, "T"), (9, "B"), (6, "M")):
        if abs(value) >= 10**power and decimals <= 3 - power:
            in_units = value / 10**power
            return f"{in_units:,.{max(decimals + power, decimals_for(abs(in_units), 3), 0)}f}{unit}"
    return f"{value:z,.{min(max(decimals, 0), 16)}f}"


def amount(weight: float) -> str:
    """A count, or a sum of weights."""
    return number(weight, 0 if weight % 1 == 0 else max(decimals_for(weight, 3), 0))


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
    return listed([f'"{_escaped(text)}"' for text in short], most, len(texts))


def rows_named(lines: "Sequence[int] | Counts") -> str:
    return ("row " if len(lines) == 1 else "rows ") + listed([str(line) for line in lines[:6]], count=len(lines))


def drop_advice(name: str) -> str:
    return f"leave the column out with {flag('--drop', [_escaped(name)])}"


def _escaped(text: str) -> str:
    """Each invisible character is spelled out, as it may be the very fault that a message quotes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def printable(text: str) -> str:
    r"""The text on one line, with each control character spelled out, such as `\x1b`.

    Rich reads `[b]` in a plain string as markup, so hand it the result as a `rich.text.Text`.
    """
    return _UNSAFE.sub(lambda match: _escaped(match[0]), _BREAKS.sub(" ", text))


def shortened(text: str, width: int) -> str:
    """The printable text in at most `width` characters. The middle gives way, as long names often share a start."""
    text = printable(text)
    if len(text) <= width:
        return text
    tail = (width - 1) // 2
    return f"{text[: width - 1 - tail].rstrip()}…{text[len(text) - tail :].lstrip()}"


def with_printable_signs(text: str) -> str:
    """The text with a stand-in for each of Kentron's signs that `print` could not encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.translate(
        {ord(sign): plain for sign, plain in _STAND_INS.items() if not sign.encode(encoding, "ignore")}
    )
