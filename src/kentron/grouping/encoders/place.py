"""A latitude with its longitude: one place on the globe, as a point in space. So the date line is no border."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.columns.id_columns import header_words
from kentron.grouping.columns.lookup import numbers_of, refuse_unread
from kentron.grouping.encoders.encoder import Encoder
from kentron.grouping.json_fields import field_at, number_at, require
from kentron.tables import Column, Table
from kentron.text import decimals_for, number

if TYPE_CHECKING:
    from kentron.grouping.sql.dialects import Term
    from kentron.grouping.sql.query import Query

_LATITUDE, _LONGITUDE = re.compile(r"\blat(itude)?\b"), re.compile(r"\b(lng|lon|long|longitude)\b")
_LIMITS = (90, 360)
_LEAST_SCALE = 1e-12


@dataclass(frozen=True)
class PlaceEncoder(Encoder):
    """`name` is the latitude's column. Points are on a globe of radius 1 / `scale`."""

    kind = "place"
    reads_numbers = True
    is_rigid = True
    longitude: str = ""
    scale: float = 1.0
    west: float = -180.0
    """Where the table's longitudes start: they run from -180 to 180, or from 0 to 360."""

    @classmethod
    def pairs_in(cls, columns: Sequence[Column]) -> list[Self]:
        """The headers must differ only in those two words. A place then varies as much as two z-scores do."""
        latitudes, longitudes = (
            {
                word.sub("", words): column
                for column in columns
                if word.search(words := header_words(column.name)) and np.fmax.reduce(np.abs(column.values)) <= limit
            }
            for word, limit in zip((_LATITUDE, _LONGITUDE), _LIMITS, strict=True)
        )
        places = []
        for rest, latitude in latitudes.items():
            if (longitude := longitudes.get(rest, latitude)) is not latitude:
                points = _on_globe(latitude.values, longitude.values)
                if len(points := points[~np.isnan(points[:, 0])]) > 1:
                    scale = float(np.sqrt(points.var(axis=0, ddof=1).sum() / 2))
                    west = 0.0 if (longitude.values > 180).any() else -180.0
                    places.append(cls(latitude.name, longitude.name, max(scale, _LEAST_SCALE), west))
        return places

    @property
    def columns(self) -> tuple[str, ...]:
        return self.name, self.longitude

    @property
    def width(self) -> int:
        return 3

    def read(self, table: Table, columns: Sequence[Column]) -> list[Floats]:
        degrees = [numbers_of(table, column, "Correct it, as the model needs this column.") for column in columns]
        for column, values, limit in zip(columns, degrees, _LIMITS, strict=True):
            if (beyond := np.abs(values) > limit).any():
                refuse_unread(table, column, beyond, f"an angle within {limit} degrees")
        return [np.where(np.isnan(degrees[0] + degrees[1]), np.nan, values) for values in degrees]

    def reading(self) -> str:
        return "A latitude and its longitude count as one place on the globe"

    def encode(self, values: Sequence[Floats]) -> Floats:
        return _on_globe(*values) / self.scale

    def decode(self, coordinates: Floats) -> list[Floats]:
        x, y, z = coordinates.T
        return [np.degrees(np.arctan2(z, np.hypot(x, y))), (np.degrees(np.arctan2(y, x)) - self.west) % 360 + self.west]

    def text(self, value: float, step: float) -> str:
        return number(value, decimals_for(np.degrees(self.scale), 3))

    def read_sql(self, query: "Query") -> list["Term"]:
        north, east = degrees = [query.number(column) for column in self.columns]
        for angle, limit in zip(degrees, _LIMITS, strict=True):
            query.refuse("ABS({angle}) > {limit}", angle=angle, limit=limit)
        return [query.let("{angle} + 0 * {other}", angle=a, other=b) for a, b in ((north, east), (east, north))]

    def encode_sql(self, query: "Query", values: Sequence["Term"]) -> list["Term"]:
        north, east = (query.let("{angle} * {degree}", angle=angle, degree=math.radians(1)) for angle in values)
        axes = "COS({north}) * COS({east})", "COS({north}) * SIN({east})", "SIN({north})"
        return [query.let(axis + " / {scale}", north=north, east=east, scale=self.scale) for axis in axes]

    def to_json(self) -> dict[str, Any]:
        return {"longitude": self.longitude, "scale": self.scale, "west": self.west}

    @classmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> Self:
        scale = number_at(fields, "scale")
        require(scale >= _LEAST_SCALE, "scale", f"at least {_LEAST_SCALE:g}")
        return cls(name, field_at(fields, "longitude", str), scale, number_at(fields, "west"))


def _on_globe(latitudes: Floats, longitudes: Floats) -> Floats:
    north, east = np.radians(latitudes), np.radians(longitudes)
    # A blank longitude must blank the third coordinate too.
    return np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north) + 0 * east])
