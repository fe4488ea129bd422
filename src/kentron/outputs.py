"""Output files are written whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kentron.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any long work, the paths that cannot or must not be written."""
    sources = [path for path in inputs if path is not None and path.exists()]
    taken: set[Path] = set()
    for path in filter(None, outputs):
        target = path.resolve()
        if target in taken:
            raise InputError(f"{path} is named for two outputs. Give each its own file.")
        taken.add(target)
        if target.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        if target.exists() and any(target.samefile(source) for source in sources):
            raise InputError(f"{path} is an input, which Kentron never overwrites. Name another file to write.")
        if target.suffix.lower() == ".parquet" and any(target.is_relative_to(source.resolve()) for source in sources):
            raise InputError(f"{path} would become part of the input folder. Name a file outside it.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: its folder does not exist. Create it, or name another file.")
        if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {path}: permission denied. Name a file in another folder.")


@contextmanager
def written_whole(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a draft file with the same suffix to write to, which takes the place of `path` once it is complete."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file. Name another file.")
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Name a file elsewhere.") from error
    finally:
        if draft.exists():
            draft.unlink()
