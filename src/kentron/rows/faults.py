"""Bad input that lies in one row."""

import math

from kentron.errors import InputError


class RowError(InputError):
    """Its sentence holds the row's number apart, so that a row found in a block can be named within the whole."""

    def __init__(self, before: str, row: int, after: str) -> None:
        super().__init__(before, row, after)
        self.before, self.row, self.after = before, int(row), after

    def __str__(self) -> str:
        return f"{self.before} {self.row}{self.after}"

    def counted_from(self, first_row: int) -> "RowError":
        return RowError(self.before, first_row + self.row, self.after)


def without_direction(row: int, zeros: bool) -> RowError:
    fault = "is all zeros" if zeros else "is too large or small to measure"
    return RowError("Row", row, f" (counting from 0) {fault}, so it has no direction for cosine distance. Drop it.")


def unusable_cell(row: int, column: int, value: float, may_ignore: bool) -> RowError:
    if not math.isnan(value):
        fault = f"{value}. Replace infinity, or drop the row."
    elif may_ignore:
        fault = (
            "NaN. Fill it in, drop the row, or use KMeans(missing='ignore') to cluster each row on the columns that"
            " it has."
        )
    else:
        fault = "NaN. Fill it in, or drop the row."
    return RowError("Row", row, f", column {column} (counting from 0) is {fault}")
