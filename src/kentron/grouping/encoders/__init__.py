"""One file for each kind of column that can form groups. A new kind subclasses `Encoder` and is listed here."""

from collections.abc import Sequence

from kentron.grouping.encoders.category import CategoryEncoder
from kentron.grouping.encoders.duration import DurationEncoder
from kentron.grouping.encoders.encoder import LARGEST_SCALED, Encoder
from kentron.grouping.encoders.number import Logarithm, NumberEncoder
from kentron.grouping.encoders.place import PlaceEncoder
from kentron.grouping.encoders.rating import RatingEncoder
from kentron.grouping.encoders.vector import VectorEncoder
from kentron.tables import Column, Table

KINDS: dict[str, type[Encoder]] = {
    encoder.kind: encoder
    for encoder in (NumberEncoder, RatingEncoder, DurationEncoder, CategoryEncoder, VectorEncoder, PlaceEncoder)
}


def written_measure(column: Column) -> Encoder | None:
    """For a column of text that measures something: a rating, a duration or a vector."""
    return RatingEncoder.found_in(column) or DurationEncoder.found_in(column) or VectorEncoder.found_in(column)


def encoders_for(
    table: Table, columns: Sequence[Column], categories: Sequence[Column], places: Sequence[PlaceEncoder]
) -> list[Encoder]:
    """The encoder of each column, in their order and not yet scaled. A place stands where its latitude does."""
    paired: dict[str, Encoder | None] = {place.longitude: None for place in places} | {p.name: p for p in places}

    def encoder(column: Column) -> Encoder | None:
        if column.name in paired:
            return paired[column.name]
        if column in categories:
            return CategoryEncoder.of(table, column)
        return written_measure(column) or NumberEncoder(column.name, unit=column.unit)

    return list(filter(None, map(encoder, columns)))


__all__ = [
    "KINDS",
    "LARGEST_SCALED",
    "CategoryEncoder",
    "Encoder",
    "Logarithm",
    "NumberEncoder",
    "PlaceEncoder",
    "VectorEncoder",
    "encoders_for",
    "written_measure",
]
