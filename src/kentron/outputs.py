"""Output files are written whole or not at all, and never over an input."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from kentron.errors import InputError
from kentron.paths import expanded


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any long work, the paths that cannot or must not be written."""
    sources = [path for path in inputs if path is not None]
    taken: set[Path] = set()
    for path in filter(None, outputs):
        with _failure_named(path):
            target = _located(path)
            if target in taken:
                raise InputError(f"{path} is named for two outputs. Give each its own file.")
            taken.add(target)
            for source in sources:
                _check_apart(path, source)
            _check_writable(path)


@contextmanager
def written_whole(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a draft file with the same suffix to write to, which takes the place of `path` once it is complete."""
    target = _located(path)
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    with _failure_named(path):
        _check_writable(path)
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _located(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(expanded(path)))


def _check_apart(path: Path, source: Path) -> None:
    target = _located(path)
    # A file that is not there, or a standard input that is no file, cannot be overwritten.
    with suppress(OSError):
        read = os.fstat(sys.stdin.fileno()) if str(source) == "-" else _located(source).stat()
        if os.path.samestat(read, target.stat()):
            raise InputError(f"{path} is an input, which Kentron never overwrites. Name another file to write.")
    if target.suffix.lower() == ".parquet" and _located(source) in target.parents:
        raise InputError(f"{path} would become part of the input folder. Name a file outside it.")


def _check_writable(path: str | os.PathLike[str]) -> None:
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


@contextmanager
def _failure_named(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Name a file elsewhere.") from error
