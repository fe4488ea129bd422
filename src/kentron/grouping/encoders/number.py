"""A column of measurements: one coordinate, shifted and scaled."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.columns.lookup import numbers_of
from kentron.grouping.encoders.encoder import LARGEST_SCALED, Encoder
from kentron.grouping.json_fields import field_at, number_at, optional_at, require
from kentron.tables import Column, Table
from kentron.text import counted, decimals_for, number, quoted

if TYPE_CHECKING:
    from kentron.grouping.sql.dialects import Term
    from kentron.grouping.sql.query import Query

_FAR_PAST_CAP = 2.5
"""In units of the scale."""
_LEAST_SQUARED = 1e-150
"""PostgreSQL fails where a square underflows."""


@dataclass(frozen=True)
class Logarithm:
    """ln(value + shift). A later value that has no logarithm counts as `least`, the smallest value of the fit."""

    shift: float
    least: float

    def is_undefined(self, values: Floats) -> np.ndarray:
        return values + self.shift <= 0

    def of(self, values: Floats) -> Floats:
        return np.log(np.where(self.is_undefined(values), self.least, values) + self.shift)

    @np.errstate(over="ignore")
    def undone(self, logarithms: Floats) -> Floats:
        return np.exp(logarithms) - self.shift


@dataclass(frozen=True)
class NumberEncoder(Encoder):
    """(value - offset) / scale, after the caps and the logarithm if it has them."""

    kind = "number"
    reads_numbers: ClassVar[bool] = True
    offset: float = 0.0
    scale: float = 1.0
    log: Logarithm | None = None
    unit: str | None = None
    """The currency or unit that stood in the cells of the fit."""
    low: float | None = None
    high: float | None = None
    """A value beyond these caps counts as if it stood at them."""

    @property
    def is_capped(self) -> bool:
        return self.low is not None or self.high is not None

    def read(self, table: Table, columns: Sequence[Column]) -> list[Floats]:
        (column,) = columns
        if self.unit and column.unit not in (None, self.unit):
            raise InputError(
                f"{table.source}, row {table.lines[np.argmax(np.abs(column.values) > 0)]}, column "
                f"{quoted(column.name)} is in {column.unit}, and the groups are in {self.unit}. Use one unit."
            )
        return [numbers_of(table, column, "Correct it, as the model needs this column.")]

    def reshaped(self, values: Floats) -> Floats:
        """The values as they are before the offset and the scale."""
        values = values if self.low is None else np.maximum(values, self.low)
        values = values if self.high is None else np.minimum(values, self.high)
        return self.log.of(values) if self.log else values

    def is_wild(self, values: Sequence[Floats]) -> np.ndarray | bool:
        if not self.is_capped:
            return False
        with np.errstate(over="ignore"):
            past = replace(self, low=None, high=None).reshaped(values[0]) - self.reshaped(values[0])
        return np.abs(past) > _FAR_PAST_CAP * self.scale

    def encode(self, values: Sequence[Floats]) -> Floats:
        with np.errstate(over="ignore"):
            scaled = self.reshaped(values[0]) - self.offset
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

    def count_unseen(self, columns: Sequence[Column], values: Sequence[Floats]) -> int:
        return int(self.log.is_undefined(values[0]).sum()) if self.log else 0

    def unseen_note(self, count: int) -> str:
        assert self.log
        return (
            f'"{self.name}" has {counted(count, "value")} too small for its log scale, '
            f"taken as {self.log.least:g}, the smallest that the model has seen."
        )

    def read_sql(self, query: "Query") -> list["Term"]:
        return [query.number(self.name)]

    def encode_sql(self, query: "Query", values: Sequence["Term"]) -> list["Term"]:
        (x,) = values
        if self.low is not None:
            x = query.let("CASE WHEN {x} < {low} THEN {low} ELSE {x} END", x=x, low=self.low)
        if self.high is not None:
            x = query.let("CASE WHEN {x} > {high} THEN {high} ELSE {x} END", x=x, high=self.high)
        if self.log:
            logarithm = "LN(CASE WHEN {x} + {shift} <= 0 THEN {least} ELSE {x} END + {shift})"
            x = query.formula(logarithm, x=x, **asdict(self.log))
        x = query.let("({x} - {offset}) / {scale}", x=x, offset=self.offset, scale=self.scale)
        bounded = "CASE WHEN ABS({x}) > {most} THEN SIGN({x}) * {most} WHEN ABS({x}) < {least} THEN 0 ELSE {x} END"
        return [query.let(bounded, x=x, most=LARGEST_SCALED, least=_LEAST_SQUARED)]

    def to_json(self) -> dict[str, Any]:
        fields = {"offset": self.offset, "scale": self.scale, "log": self.log and asdict(self.log)}
        optional = {"unit": self.unit, "low": self.low, "high": self.high}
        return fields | {key: value for key, value in optional.items() if value is not None}

    @classmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> Self:
        scale, log = number_at(fields, "scale"), None
        require(scale > 0, "scale", "above 0")
        require("log" in fields, "log", "an object or null")
        if fields["log"] is not None:
            given = field_at(fields, "log", dict)
            log = Logarithm(number_at(given, "shift"), number_at(given, "least"))
            require(log.least + log.shift > 0, "least", "a value that has a logarithm")
        unit = optional_at(fields, "unit", str)
        low, high = (None if fields.get(key) is None else number_at(fields, key) for key in ("low", "high"))
        return cls(name, number_at(fields, "offset"), scale, log, unit, low, high)
