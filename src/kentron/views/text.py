"""Users' text, made safe to show."""

import re
import sys

# Control characters move the cursor or start an escape sequence, the direction marks reorder what follows them, and
# lone surrogates cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BREAKS = re.compile(r"[\t\n\r]+")
# Kentron's own signs, for an encoding that lacks them.
_STAND_INS = {"▲": "^", "▼": "v", "…": "...", "–": "-"}


def printable(text: str) -> str:
    r"""The text on one line, with each control character spelled out, such as `\x1b`.

    Rich reads `[b]` in a plain string as markup, so hand it the result as a `rich.text.Text`.
    """
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], _BREAKS.sub(" ", text))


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
