"""Output files are written whole or not at all, and never over an input or a file of another kind."""

import codecs
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from kentron.errors import InputError
from kentron.paths import expanded

FilePath = str | os.PathLike[str]


class Kind(NamedTuple):
    """A kind of file that Kentron writes."""

    name: str
    suffixes: tuple[str, ...]
    start: bytes
    """A pattern for its first bytes."""


PAGE = Kind("a web page", (".html", ".htm"), rb"(?is)\s*(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b")
MODEL = Kind("a Kentron model", (".json",), rb'(?s)\s*\{.*"kentron-model"')
WORKBOOK = Kind("a workbook", (".xlsx",), rb"PK\x03\x04")
# The first that matches is a file's kind.
_KINDS = (
    PAGE,
    MODEL,
    Kind("JSON", (), rb'\s*(?:\{\s*"|\[\s*[\[{])'),
    Kind("an OpenDocument file", (), rb"(?s)PK\x03\x04.{26}mimetypeapplication/vnd\.oasis"),
    Kind("an SPSS file", (), rb"(?s).{0,200}SPSS PORT FILE"),
    WORKBOOK,
    Kind("Parquet", (".parquet",), rb"PAR1[\x15\0]"),
    Kind("a PNG picture", (".png",), rb"\x89PNG"),
    Kind("a JPEG picture", (".jpg", ".jpeg"), rb"\xff\xd8\xff"),
    Kind("an SVG picture", (".svg",), rb"(?s)\s*(?:<[?!].*)?<svg\b"),
    Kind("a PDF document", (".pdf",), rb"%PDF-"),
    # Two lines or more that are no markup, or UTF-16.
    Kind("a table in text", (".csv", ".tsv", ".txt"), rb"(?!\s*<)(?=[^\0]*\Z)[^\r\n]*[\r\n]\s*\S|\xff\xfe|\xfe\xff"),
    Kind("binary data", (), rb"[^\0]*\0"),
)


def report_kind(path: FilePath | None) -> Kind:
    return WORKBOOK if path and _kind_named(path) is WORKBOOK else PAGE


def check_outputs(
    outputs: Iterable[tuple[FilePath | None, Kind | None]], inputs: Iterable[FilePath | None] = ()
) -> None:
    """Refuse, before any long work, the paths that cannot or must not be written.

    Each comes with the kind of file to write, or with None where its suffix chooses the kind.
    """
    sources = [path for path in inputs if path is not None]
    taken: set[Path] = set()
    for path, kind in outputs:
        if path is None:
            continue
        with _failure_named(path):
            target = _located(path)
            if target in taken:
                raise InputError(f"{path} is named for two outputs. Give each its own file.")
            taken.add(target)
            for source in sources:
                _check_apart(path, source)
            _check_writable(path)
            _check_kind(path, kind)


@contextmanager
def written_whole(path: FilePath, kind: Kind | None = None) -> Iterator[Path]:
    """Give a draft file with the same suffix to write to, which takes the place of `path` once it is complete."""
    target = _located(path)
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    with _failure_named(path):
        _check_writable(path)
        _check_kind(path, kind)
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _located(path: FilePath) -> Path:
    return Path(os.path.realpath(expanded(path)))


def _check_apart(path: FilePath, source: FilePath) -> None:
    target = _located(path)
    # A file that is not there, or a standard input that is no file, cannot be overwritten.
    with suppress(OSError):
        read = os.fstat(sys.stdin.fileno()) if str(source) == "-" else _located(source).stat()
        if os.path.samestat(read, target.stat()):
            raise InputError(f"{path} is an input, which Kentron never overwrites. Name another file to write.")
    if target.suffix.lower() == ".parquet" and _located(source) in target.parents:
        raise InputError(f"{path} would become part of the input folder. Name a file outside it.")


def _check_writable(path: FilePath) -> None:
    target = _located(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it, or name another file.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file. Name another file.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Name another file.")
    # Only a trial tells of a full disk, or of a folder's rights on every system.
    with TemporaryFile(dir=target.parent, buffering=0) as trial:
        trial.write(b"0")


def _check_kind(path: FilePath, kind: Kind | None) -> None:
    target, kind = _located(path), kind or _kind_named(path)
    if kind and target.exists() and target.stat().st_size and _kind_of(target) is not kind:
        raise InputError(
            f"{path} exists and is not {kind.name}, so Kentron does not replace it. Name another file to write."
        )
    if kind is PAGE and Path(path).suffix.lower() not in ("", *PAGE.suffixes):
        raise InputError(
            f"{path} is no name for a web page. End it in .html; a browser can print that to PDF. "
            "A report can also be a workbook, in .xlsx."
        )


def _kind_of(file: Path) -> Kind | None:
    """By its content, or else by its name."""
    with file.open("rb") as stream:
        start = stream.read(4096).removeprefix(codecs.BOM_UTF8)
    return next((kind for kind in _KINDS if re.match(kind.start, start)), None) or _kind_named(file)


def _kind_named(path: FilePath) -> Kind | None:
    return next((kind for kind in _KINDS if Path(path).suffix.lower() in kind.suffixes), None)


@contextmanager
def _failure_named(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Name a file elsewhere.") from error
