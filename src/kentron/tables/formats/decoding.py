"""From a file's bytes to its text."""

import codecs
import re
from math import inf
from typing import NamedTuple

import charset_normalizer

from kentron.errors import InputError
from kentron.tables.options import ReadOptions

# The earlier one wins a tie. EUC-KR stands for Windows-949, whose extra syllables would fit most Japanese text.
ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Windows-1252",
    "gb18030": "Chinese GB18030",
    "cp932": "Japanese Shift JIS",
    "euc_kr": "Korean EUC-KR",
    "cp1251": "Cyrillic Windows-1251",
}
# The library's own limit on its score for nonsense. Valid UTF-8 is exempt, since a column of £12 exceeds it.
_MOST_CHAOS = 0.2
# Text has few control characters in its first bytes.
_START_BYTES, _CONTROLS_ALLOWED, _BYTES_PER_CONTROL = 4000, 2, 20


class Decoded(NamedTuple):
    data: bytes
    """UTF-8, with a line feed at each line's end."""
    encoding: str
    """The one that the file came in."""
    needs_mark: bool
    """Whether the program that wrote the file would take UTF-8 without a byte-order mark for something else."""


def decoded(source: str, raw: bytes, encoding: str) -> Decoded:
    try:
        data = raw if encoding == "utf_8" and raw.isascii() else raw.decode(encoding).encode()
    except LookupError as error:
        raise InputError(f'--encoding {encoding!r} is not known. Give one such as "utf-8" or "cp1251".') from error
    except ValueError as error:
        raise InputError(f"{source} is not {encoding} text. Name its encoding with --encoding.") from error
    start = data[:_START_BYTES]
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", start)) > _CONTROLS_ALLOWED + len(start) // _BYTES_PER_CONTROL:
        raise _not_text(source)
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return Decoded(data, encoding, codecs.lookup(encoding).name != "utf-8" or raw.startswith(codecs.BOM_UTF8))


def encoding_of(source: str, raw: bytes) -> str:
    # The library's `best` breaks ties in favor of wide characters, and so reads a header's °C as Korean.
    fits = [
        (not name.startswith("utf"), match.chaos, list(ENCODINGS).index(name), name)
        for match in charset_normalizer.from_bytes(raw, cp_isolation=list(ENCODINGS), threshold=inf)
        for name in match.could_be_from_charset
        if name.startswith("utf") or match.chaos < _MOST_CHAOS
    ]
    if not fits:
        raise _not_text(source)
    return min(fits)[-1]


def encoding_notes(content: Decoded, options: ReadOptions) -> list[str]:
    if options.encoding or content.encoding.startswith("utf"):
        return []
    return [f"Read the text as {ENCODINGS[content.encoding]} (--encoding E for another encoding)."]


def _not_text(source: str) -> InputError:
    return InputError(
        f"{source} is not a table in a format that Kentron reads, or its text is in a rarer encoding. "
        "Save it as CSV, xlsx or Parquet, or name its --encoding, such as cp1250."
    )
