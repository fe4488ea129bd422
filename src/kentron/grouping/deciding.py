"""The notes on blanks that a batch gives rise to."""

from kentron.grouping.preparation.blanks import Blank, notes_on_blanks
from kentron.grouping.preparation.transform import Batch


def blank_notes(batch: Batch, n_rows: int, blank: Blank) -> list[str]:
    return notes_on_blanks(batch.n_rows_with_blanks, n_rows - len(batch.used), blank)
