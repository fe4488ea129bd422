"""A column of measurements: one coordinate, shifted and scaled."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.columns.lookup import numbers_of
from kentron.grouping.encoders.encoder import LARGEST_SCALED, Encoder
from kentron.grouping.json_fields import field_at, number_at, require
from kentron.tables import Column, Table
from kentron.text import counted, decimals_for, number, quoted


@dataclass(frozen=True)
class Logarithm:
    """ln(value + shift). A later value that has no logarithm counts as `least`, the smallest value of the fit."""

    shift: float
    least: float

    def is_undefined(self, values: Floats) -> np.ndarray:
        return values + self.shift <= 0

    def of(self, values: Floats) -> Floats:
        return np.log(np.where(self.is_undefined(values), self.least, values) + self.shift)

    def undone(self, logarithms: Floats) -> Floats:
        return np.exp(logarithms) - self.shift


@dataclass(frozen=True)
class NumberEncoder(Encoder):
    """(value - offset) / scale, after the logarithm if it has one."""

    kind = "number"
    offset: float = 0.0
    scale: float = 1.0
    log: Logarithm | None = None
    unit: str | None = None
    """The currency or unit that stood in the cells of the fit."""

    def read(self, table: Table, columns: Sequence[Column]) -> list[Floats]:
        (column,) = columns
        if self.unit and column.unit not in (None, self.unit):
            raise InputError(
                f"{table.source}, row {table.lines[np.argmax(np.abs(column.values) > 0)]}, column "
                f"{quoted(column.name)} is in {column.unit}, and the groups are in {self.unit}. Use one unit."
            )
        return [numbers_of(table, column, "Correct it, as the model needs this column.")]

    def encode(self, values: Sequence[Floats]) -> Floats:
        with np.errstate(over="ignore"):
            scaled = (self.log.of(values[0]) if self.log else values[0]) - self.offset
            scaled /= self.scale
        return scaled.clip(-LARGEST_SCALED, LARGEST_SCALED, out=scaled)[:, None]

    def decode(self, coordinates: Floats) -> list[Floats]:
        values = coordinates[:, 0] * self.scale + self.offset
        values, shift = (self.log.undone(values), self.log.shift) if self.log else (values, self.offset)
        # Zero comes back as the difference of two equal terms, and so as their rounding error.
        return [np.where(np.abs(values) < 1e-12 * abs(shift), 0.0, values)]

    def text(self, value: float, step: float) -> str:
        return number(value, decimals_for(step / 2, 2))

    def trait(self, column: str, value: float, step: float, rivals: Floats) -> str:
        """In few digits, but in enough that the value reads neither as 0 nor as a rival's."""
        differences, coarsest = np.abs(np.append(rivals, 0) - value), step / 5
        decimals = decimals_for(np.min(differences[differences > coarsest / 1000], initial=coarsest), 1)
        while decimals > 0 and math.isclose(round(value, decimals - 1), value, rel_tol=1e-13):
            decimals -= 1
        # "column 6 340" would read as one number.
        joint = " = " if re.search(r"\b\d+$", column[-40:]) else " "
        return f"{column}{joint}{number(value, decimals)}"

    def check(self, table: Table, columns: Sequence[Column], centers: Floats | None) -> None:
        """12% is 12 in text and 0.12 in a sheet. Where only one side has the sign, the sizes must show them alike."""
        (column,) = columns
        if {self.unit, column.unit} != {"%", None}:
            return
        if not len(sizes := np.abs(column.values[np.abs(column.values) > 0])):
            return
        fitted = np.nan if centers is None else np.abs(self.decode(centers)[0]).max()
        bare, signed = (sizes.max(), fitted) if self.unit else (fitted, np.median(sizes))
        if not (10 * bare >= signed and (bare > 1 or signed <= 1)):
            here, there = ("0.12", "12%") if self.unit else ("12%", "0.12")
            raise InputError(
                f"{table.source}, column {quoted(column.name)} seems to hold percentages in the form {here}, and the "
                f"model was made from {there} (a sheet stores 12% as 0.12). Write them as {there}, "
                "or make the model from a file of this kind."
            )

    def count_unseen(self, values: Sequence[Floats]) -> int:
        return int(self.log.is_undefined(values[0]).sum()) if self.log else 0

    def unseen_note(self, count: int) -> str:
        assert self.log
        return (
            f'"{self.name}" has {counted(count, "value")} too small for its log scale, '
            f"taken as {self.log.least:g}, the smallest that the model has seen."
        )

    def to_json(self) -> dict[str, Any]:
        fields = {"offset": self.offset, "scale": self.scale, "log": self.log and asdict(self.log)}
        return fields | ({"unit": self.unit} if self.unit else {})

    @classmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> Self:
        scale, log = number_at(fields, "scale"), None
        require(scale > 0, "scale", "above 0")
        require("log" in fields, "log", "an object or null")
        if fields["log"] is not None:
            given = field_at(fields, "log", dict)
            log = Logarithm(number_at(given, "shift"), number_at(given, "least"))
            require(log.least + log.shift > 0, "least", "a value that has a logarithm")
        unit = None if fields.get("unit") is None else field_at(fields, "unit", str)
        return cls(name, number_at(fields, "offset"), scale, log, unit)
