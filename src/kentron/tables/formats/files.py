"""From a path or standard input to a header and cells. A file's content tells its format, whatever its name."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from kentron.errors import InputError
from kentron.paths import expanded
from kentron.tables import limits
from kentron.tables.cells import Body, Cells
from kentron.tables.forking import check_polars_runs
from kentron.tables.formats.delimited import read_delimited
from kentron.tables.formats.frames import read_object
from kentron.tables.formats.json_tables import read_json, starts_as_json
from kentron.tables.formats.parquet import parquet_files, read_parquet
from kentron.tables.formats.sheets import XLS, ZIP, read_workbook
from kentron.tables.formats.stats_files import STATS_FORMATS, read_stats_file
from kentron.tables.options import ReadOptions

GZIP = b"\x1f\x8b"
_FOREIGN = {
    b"%PDF-": "a PDF document",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
    b"**COMPRESSED**": "a SAS CPORT file",
    bytes(12) + b"\xc2\xea\x81\x63": "a SAS catalog of value labels",
}


def read_file(path: str | os.PathLike[str], options: ReadOptions, expected: Sequence[str]) -> Body:
    check_polars_runs()
    source = "standard input" if str(path) == "-" else Path(path).name
    # Unlike pathlib, these two raise nothing on an odd name. Reading the file tells what is wrong with it.
    if os.path.isdir(folder := expanded(path)):  # noqa: PTH112
        return _read_folder(Path(folder), options)
    data = _bytes_of(path)
    if data.startswith(GZIP):
        data = _unzipped(source, data)
    match kind := format_of(source, data, len(data), options):
        case "json":
            return read_json(source, data, options)
        case _ if kind in STATS_FORMATS:
            return read_stats_file(source, data, kind, options, Path(expanded(path)))
        case "workbook":
            return read_workbook(source, data, options, expected)
        case "parquet":
            return read_parquet(source, data)
        case "npy":
            return read_object(source, load_npy(source, io.BytesIO(data)))
    return read_delimited(source, data, options, expected)


def format_of(source: str, data: bytes, size: int, options: ReadOptions) -> str:
    """The format that a file's content, or its start, shows. Options that do not apply to it are refused.

    So is a file whose `size` is over the format's limit.
    """
    if not data or data.isspace():
        raise InputError(f"{source} is empty. Give a table with a row for each item.")
    if data.startswith((ZIP, XLS)):
        check_options(source, options, "sheet", "header_row")
        return "workbook"
    if data.startswith((b"PAR1\x15", b"\x93NUMPY")) or data[:4] == data[-4:] == b"PAR1":
        check_options(source, options)
        return "parquet" if data.startswith(b"PAR1") else "npy"
    for kind, stats_format in STATS_FORMATS.items():
        if re.match(stats_format.start, data):
            check_options(source, options, *([] if kind == "por" else ["encoding"]))
            limits.check_size(source, size, limits.MAX_STATS_BYTES)
            return kind
    if starts_as_json(data):
        check_options(source, options, "encoding")
        limits.check_size(source, size, limits.MAX_JSON_BYTES)
        return "json"
    start = b"".join(data[:100].removeprefix(codecs.BOM_UTF8).split())
    for signature, kind in _FOREIGN.items():
        if start.lower().startswith(signature.lower()):
            raise InputError(f"{source} is {kind}, which Kentron does not read. Save the table as CSV or plain xlsx.")
    check_options(source, options, "header_row", "sep", "encoding")
    return "text"


def _read_folder(folder: Path, options: ReadOptions) -> Body:
    check_options(folder.name, options)
    bodies = [file.body(0, file.n_rows) for file in parquet_files(folder)]
    return replace(bodies[0], cells=Cells.joined([body.cells for body in bodies]))


def check_options(source: str, options: ReadOptions, *meaningful: str) -> None:
    """Refuse an option that this kind of source would ignore."""
    for name in (field.name for field in fields(options)):
        if (
            name not in ("decimal", "keep_totals", "keep_999", "keep_hidden", *meaningful)
            and getattr(options, name) is not None
        ):
            raise InputError(f"--{name.replace('_', '-')} does not apply to the format of {source}. Leave it out.")


def _bytes_of(path: str | os.PathLike[str]) -> bytes:
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else expanded(path).read_bytes()
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check its name and folder.") from error
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"Cannot read {path}: {cause}. Name a file that you can open.") from error


def _unzipped(source: str, data: bytes) -> bytes:
    """Measure first and keep nothing, so that a refusal costs no memory."""
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            # Deflate shrinks nothing by more than 1,032 to 1.
            while 1032 * len(data) > limits.MAX_GZIP_BYTES and stream.read(2**20):
                if stream.tell() > limits.MAX_GZIP_BYTES:
                    raise limits.too_large_unpacked(source, limits.MAX_GZIP_BYTES, "Unpack it first.")
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{source} is a damaged or incomplete gzip file. Fetch or pack it again.") from error


def load_npy(source: str, file: Path | io.BytesIO) -> np.ndarray:
    """A path is mapped, not read."""
    try:
        return np.load(file, "r" if isinstance(file, Path) else None, allow_pickle=False)
    except (ValueError, EOFError, MemoryError, SyntaxError, TokenError, TypeError) as error:
        raise InputError(f"{source} is damaged, or holds Python objects. Save an array of numbers.") from error
