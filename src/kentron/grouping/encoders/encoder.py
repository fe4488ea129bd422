"""What a kind of column must supply."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from kentron.arrays import Floats
from kentron.tables import Column, Table

LARGEST_SCALED = 1e100
"""Beyond it, sums of squared distances could overflow."""


@dataclass(frozen=True)
class Encoder(ABC):
    """Turns a column, or a few that belong together, into coordinates and back. `values` has an array a column."""

    kind: ClassVar[str]
    """Its name in the model file."""
    name: str
    weight: float = field(default=1.0, kw_only=True)
    """At 2 it counts as if it stood twice. `Preparation` applies it, so the methods here leave it out."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def width(self) -> int:
        """The number of coordinates."""
        return 1

    @abstractmethod
    def read(self, table: Table, columns: Sequence[Column]) -> list[Floats]:
        """Each cell as a number (such as a category's place) or as a row of numbers, with NaN for a blank."""

    @abstractmethod
    def encode(self, values: Sequence[Floats]) -> Floats:
        """A row of `width` coordinates for each row, within `LARGEST_SCALED`. A blank gives NaN in all of them."""

    @abstractmethod
    def decode(self, coordinates: Floats) -> list[Floats]:
        """For each column, the number that stands for each point, such as a center. NaN gives NaN."""

    @abstractmethod
    def text(self, value: float, step: float) -> str:
        """A decoded value as people read it, where a difference of `step` matters."""

    def trait(self, column: str, value: float, step: float, rivals: Floats) -> str:
        """The value as part of a group's name, which must tell it from the groups whose values are `rivals`."""
        return f"{column} {self.text(value, step)}"

    def check(self, table: Table, columns: Sequence[Column], centers: Floats | None) -> None:  # noqa: B027
        """Refuse a later table whose cells mean something else than those that gave these centers."""

    def count_unseen(self, values: Sequence[Floats]) -> int:
        """How many values of a later table cannot be encoded as they are."""
        return 0

    def unseen_note(self, count: int) -> str:
        return f'"{self.name}" has values that the model has not seen: {count:,}.'

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Its fields in the model file, apart from the name, kind and weight."""

    @classmethod
    @abstractmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> Self:
        """Read them back with `grouping.json_fields`, which names a damaged one."""
