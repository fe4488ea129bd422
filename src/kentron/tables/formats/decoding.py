"""From a file's bytes to its text."""

import codecs
import re
from math import inf
from typing import NamedTuple

import charset_normalizer

from kentron.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class Decoded(NamedTuple):
    data: bytes
    """UTF-8, with a line feed at each line's end."""
    encoding: str
    """The one that the file came in."""
    needs_mark: bool
    """Whether the program that wrote the file would take UTF-8 without a byte-order mark for something else."""


def decoded(source: str, raw: bytes, encoding: str | None) -> Decoded:
    encoding = encoding or _encoding_of(source, raw)
    try:
        data = raw if encoding == "utf_8" and raw.isascii() else raw.decode(encoding).encode()
    except LookupError as error:
        raise InputError(f'--encoding {encoding!r} is not known. Give one such as "utf-8" or "cp1251".') from error
    except ValueError as error:
        raise InputError(f"{source} is not {encoding} text. Name its encoding with --encoding.") from error
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", data[:4000])) > 2 + len(data[:4000]) // 20:
        raise _not_text(source)
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return Decoded(data, encoding, codecs.lookup(encoding).name != "utf-8" or raw.startswith(codecs.BOM_UTF8))


def _encoding_of(source: str, raw: bytes) -> str:
    # The library's scores are for prose. With one byte to score, it takes the first encoding that fits all the bytes.
    match = charset_normalizer.from_bytes(raw, steps=1, chunk_size=1, threshold=inf, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise _not_text(source)
    return match.encoding


def _not_text(source: str) -> InputError:
    return InputError(
        f"{source} is not a table in text, xlsx, Parquet or .npy form. Save it as one, or name its --encoding."
    )
