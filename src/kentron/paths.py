"""Paths as people type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. Pathlib's own expanduser fails on a name such as ~draft.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
