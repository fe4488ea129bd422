"""A large file, cut into parts that any process can read by themselves."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body
from kentron.tables.forking import check_polars_runs
from kentron.tables.formats.decoding import decoded, encoding_of
from kentron.tables.formats.delimited import Dialect, dialect_of
from kentron.tables.formats.files import GZIP, check_options, format_of, load_npy
from kentron.tables.formats.frames import read_object
from kentron.tables.formats.parquet import parquet_files
from kentron.tables.formats.text_cells import count_bytes
from kentron.tables.large_files.parts import Passes
from kentron.tables.options import ReadOptions

_START_BYTES = 2_000_000
_UNCUT = (GZIP, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Cut(NamedTuple):
    bodies: list[Callable[[], Body]]
    n_rows: int
    """For text, the number of lines."""
    n_columns: int


def cut_file(path: Path, options: ReadOptions, expected: Sequence[str], passes: Passes) -> Cut | None:
    """None for a file that is small enough to be read whole, or can only be read so."""
    check_polars_runs()
    least = 0 if passes.needs_parts else limits.MAX_WHOLE_BYTES
    if path.is_dir():
        check_options(path.name, options)
        return _cut_parquet(path, least)
    with path.open("rb") as file:
        start = file.read(_START_BYTES) + file.readline(limits.MAX_LINE_BYTES)
    if start.startswith(_UNCUT):
        return None
    kind = format_of(path.name, start, path.stat().st_size, options)
    if kind == "parquet":
        return _cut_parquet(path, least)
    if kind == "npy":
        return _cut_npy(path, least)
    wide_characters = b"\0" in start[:4000]
    if kind != "text" or wide_characters or b"\n" not in start or path.stat().st_size <= least:
        return None
    return _cut_text(path, start, options, expected, passes)


def _rows_per_part(n_columns: int) -> int:
    return max(limits.PART_BYTES // (8 * max(n_columns, 4)), 1)


def _cut_parquet(path: Path, least: int) -> Cut | None:
    files = parquet_files(path)
    n_rows, width = sum(file.n_rows for file in files), len(files[0].names)
    if max(8 * n_rows * width, sum(file.path.stat().st_size for file in files)) <= least:
        return None
    bodies: list[Callable[[], Body]] = []
    for file in files:
        # Long texts take far more than 8 bytes a cell.
        step = _rows_per_part(max(width, file.path.stat().st_size // file.n_rows // 8))
        bodies += [partial(file.body, first, step) for first in range(0, file.n_rows, step)]
    return Cut(bodies, n_rows, width)


def _cut_npy(path: Path, least: int) -> Cut | None:
    array = load_npy(path.name, path)
    if not array.ndim or not array.size:
        return None
    width = len(array.dtype.names or ()) or array[0].size
    if 8 * len(array) * width <= least:
        return None
    step = _rows_per_part(width)
    return Cut([partial(_npy_part, path, first, step) for first in range(0, len(array), step)], len(array), width)


def _npy_part(path: Path, first: int, count: int) -> Body:
    rows = load_npy(path.name, path)[first : first + count]
    by_column = np.empty(rows.shape, rows.dtype, order="F")
    # A few rows at a time stay in the cache while they are turned into columns.
    for start in range(0, len(rows), 512):
        by_column[start : start + 512] = rows[start : start + 512]
    return read_object(path.name, by_column).after(first)


def _cut_text(path: Path, start: bytes, options: ReadOptions, expected: Sequence[str], passes: Passes) -> Cut:
    size, report = path.stat().st_size, passes.reporter("counting lines")
    spans: list[tuple[int, int, int, bool]] = []
    offset = n_lines = 0
    encoding = options.encoding
    report(0, size // limits.PART_BYTES + 1)
    with path.open("rb") as file:
        first_lines = _whole_records(file, len(start), size)
        file.seek(0)
        for chunk in _chunks(file, size):
            # ASCII is the same in all encodings, so the first part that holds more speaks for the file.
            if encoding is None and not chunk.isascii():
                encoding = encoding_of(path.name, chunk)
            spans.append((offset, len(chunk), n_lines, file.tell() < size))
            offset, n_lines = offset + len(chunk), n_lines + count_bytes(chunk, "\n")
            if b"\r" in chunk:
                n_lines += chunk.count(b"\r") - chunk.count(b"\r\n")
            report(len(spans), size // limits.PART_BYTES + 1)
    dialect = dialect_of(path.name, decoded(path.name, first_lines, encoding or "utf_8"), options, expected)
    return Cut([partial(_text_part, path, dialect, *span) for span in spans], max(n_lines, 1), dialect.width)


def _chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    while chunk := _whole_records(file, limits.PART_BYTES, size):
        yield chunk


def _whole_records(file: BinaryIO, count: int, size: int) -> bytes:
    """About `count` bytes, up to a line's end outside quotation marks. A short rest is taken too, with its remarks."""
    if size - file.tell() < 1.5 * count:
        return file.read()
    pieces = [file.read(count), file.readline(limits.MAX_LINE_BYTES)]
    quotes = sum(count_bytes(piece, '"') for piece in pieces if b'"' in piece)
    # A mark that stays open for longer than a cell may be is no opening, but text such as 5" nails.
    last = file.tell() + 4 * limits.MAX_CELL_CHARACTERS
    while quotes % 2 and file.tell() < min(last, size):
        pieces.append(file.readline(limits.MAX_LINE_BYTES))
        quotes += pieces[-1].count(b'"')
    return b"".join(pieces)


def _text_part(path: Path, dialect: Dialect, offset: int, length: int, lines_before: int, is_continued: bool) -> Body:
    with path.open("rb") as file:
        file.seek(offset)
        raw = file.read(length)
    if len(raw) < length:
        raise InputError(f"{path.name} changed while it was being read. Run the command again.")
    body = dialect.body(decoded(path.name, raw, dialect.encoding).data, lines_before)
    return replace(body, is_continued=is_continued)
