"""Users' text, made safe to show."""

import re

# Control characters move the cursor or start an escape sequence, the direction marks reorder what follows them, and
# lone surrogates cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BREAKS = re.compile(r"[\t\n\r]+")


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
