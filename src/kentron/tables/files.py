"""From a path or standard input to a header and cells. A file's content tells its format, whatever its name."""

import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from tokenize import TokenError

import numpy as np
import polars as pl

from kentron.errors import InputError
from kentron.tables import limits
from kentron.tables.cells import Body
from kentron.tables.delimited import read_delimited
from kentron.tables.frames import read_object
from kentron.tables.options import ReadOptions
from kentron.tables.sheets import read_workbook

_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old Excel file, or one locked with a password",
    b"%PDF-": "a PDF document",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
    b'{"': "JSON",
    b"[{": "JSON",
}


def read_file(path: str | os.PathLike[str], options: ReadOptions, expected: Sequence[str]) -> Body:
    source = "standard input" if str(path) == "-" else Path(path).name
    data = _bytes_of(path)
    if data.startswith(b"\x1f\x8b"):
        data = _unzipped(source, data)
    if not data or data.isspace():
        raise InputError(f"{source} is empty. Give a table with a row for each item.")
    if data.startswith(b"PK\x03\x04"):
        check_options(source, options, "sheet", "header_row")
        return read_workbook(source, data, options, expected)
    if data.startswith((b"PAR1\x15", b"\x93NUMPY")) or data[:4] == data[-4:] == b"PAR1":
        check_options(source, options)
        return _read_parquet(source, data) if data.startswith(b"PAR1") else _read_npy(source, data)
    start = b"".join(data[:100].split())
    for signature, kind in _FOREIGN.items():
        if start.lower().startswith(signature.lower()):
            raise InputError(f"{source} is {kind}, which Kentron does not read. Save the table as CSV or plain xlsx.")
    check_options(source, options, "header_row", "sep", "encoding")
    return read_delimited(source, data, options, expected)


def check_options(source: str, options: ReadOptions, *meaningful: str) -> None:
    """Refuse an option that this kind of source would ignore."""
    for name in (field.name for field in fields(options)):
        if name not in ("decimal", "keep_totals", *meaningful) and getattr(options, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} does not apply to the format of {source}. Leave it out.")


def _bytes_of(path: str | os.PathLike[str]) -> bytes:
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else Path(path).expanduser().read_bytes()
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check its name and folder.") from error
    except (OSError, ValueError, RuntimeError) as error:
        cause = "it is a folder" if os.path.isdir(path) else getattr(error, "strerror", error)  # noqa: PTH112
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


def _read_parquet(source: str, data: bytes) -> Body:
    try:
        limits.check_width(source, len(pl.read_parquet_schema(io.BytesIO(data))))
        frame = pl.read_parquet(io.BytesIO(data))
        from_pandas = pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", "{}")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{source} is a damaged or incomplete Parquet file. Write it again.") from error
    try:
        index = [name for name in json.loads(from_pandas)["index_columns"] if name in frame.columns]
    except (ValueError, LookupError, TypeError):
        index = []
    frame = frame[[*index, *(name for name in frame.columns if name not in index)]]
    return replace(read_object(source, frame), n_index_columns=len(index))


def _read_npy(source: str, data: bytes) -> Body:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError, SyntaxError, TokenError, TypeError) as error:
        raise InputError(f"{source} is damaged, or holds Python objects. Save an array of numbers.") from error
    return read_object(source, array)
