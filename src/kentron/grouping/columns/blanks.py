"""What a blank means: not known, zero, or a reason to give its row no group."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from kentron.arrays import Counts, Floats
from kentron.text import counted

Blank = Literal["missing", "zero", "drop"]


def settle_blanks(columns: Sequence[Floats], blank: Blank) -> tuple[list[Floats], Counts]:
    """The values of the rows that can get a group, and those rows' places."""
    if blank == "zero":
        return [np.nan_to_num(values) for values in columns], np.arange(len(columns[0]))
    unusable = _is_blank(columns[0])
    for values in columns[1:]:
        (np.logical_or if blank == "drop" else np.logical_and)(unusable, _is_blank(values), out=unusable)
    used = np.flatnonzero(~unusable)
    return [values[used] for values in columns] if unusable.any() else list(columns), used


def _is_blank(values: Floats) -> np.ndarray:
    return np.isnan(values if values.ndim == 1 else values[:, 0])


def notes_on_blanks(n_rows_with_blanks: int, n_unused: int, blank: Blank, is_settled: bool = False) -> list[str]:
    """`is_settled` says that a saved model has decided what a blank means."""
    notes = []
    if n_rows_with_blanks:
        rows = counted(n_rows_with_blanks, "row")
        override = "" if is_settled else " (--blank zero|drop changes that)"
        notes.append(f"Blanks are missing values: {rows} grouped on the other columns{override}.")
    if n_unused:
        cause = "with a blank" if blank == "drop" else "blank in every column used"
        notes.append(f"No group for {counted(n_unused, 'row')} {cause}.")
    return notes
