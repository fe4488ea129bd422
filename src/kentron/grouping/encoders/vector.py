"""A vector in each cell, such as an embedding. It counts by its direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from kentron.arrays import Floats
from kentron.grouping.columns.lookup import refuse_unread
from kentron.grouping.encoders.encoder import Encoder
from kentron.grouping.json_fields import field_at, require
from kentron.tables import Column, Table, limits
from kentron.text import number

_SHORTEST = 4
"""A shorter list is more likely a point, a range or a color."""
_BRACKETED = r"^[\[({][-+0-9.,;eE\s]+[\])}]$"
_GLANCED = 50


@dataclass(frozen=True)
class VectorEncoder(Encoder):
    kind = "vector"
    is_rigid = True
    length: int = 1

    @classmethod
    def found_in(cls, column: Column) -> Self | None:
        if column.kind != "text":
            return None
        cells = column.text.drop_nulls().head(_GLANCED)
        if cells.is_empty() or not cells.str.contains(_BRACKETED).all():
            return None
        length, *others = _lists(cells).list.len().unique()
        return cls(column.name, length) if length >= _SHORTEST and not others else None

    @property
    def width(self) -> int:
        return self.length

    def read(self, table: Table, columns: Sequence[Column]) -> list[Floats]:
        lists = _lists(columns[0].labels())
        fits = (lists.list.len() == self.length).fill_null(False)
        vectors = np.full((len(lists), self.length), np.nan)
        vectors[fits.to_numpy()] = lists.filter(fits).list.to_array(self.length).to_numpy()
        refuse_unread(table, columns[0], ~np.isfinite(vectors).all(axis=1), f"a vector of {self.length:,} numbers")
        return [vectors]

    def reading(self) -> str:
        return "A vector counts by its direction, and its center shows the members' mean cosine with it"

    def encode(self, values: Sequence[Floats]) -> Floats:
        largest = np.abs(values[0]).max(axis=1, keepdims=True)
        # The squares of huge or tiny values would leave the range.
        vectors = values[0] / np.where(largest > 0, largest, 1)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)

    def decode(self, coordinates: Floats) -> list[Floats]:
        return [np.linalg.norm(coordinates, axis=1)]

    def text(self, value: float, step: float) -> str:
        return number(value, 2)

    def to_json(self) -> dict[str, Any]:
        return {"length": self.length}

    @classmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> Self:
        length = field_at(fields, "length", int)
        require(1 <= length <= limits.MAX_CELL_CHARACTERS, "length", f"from 1 to {limits.MAX_CELL_CHARACTERS:,}")
        return cls(name, length)


def _lists(cells: pl.Series) -> pl.Series:
    return cells.str.extract_all(r"[^\s,;\[\](){}]+").cast(pl.List(pl.Float64), strict=False)
