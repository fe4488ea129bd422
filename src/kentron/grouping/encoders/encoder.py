"""What a kind of column must supply."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.tables import Column, Table
from kentron.text import quoted

if TYPE_CHECKING:  # Only `kentron export` pays for loading SQLGlot.
    from kentron.grouping.sql.dialects import Term
    from kentron.grouping.sql.query import Query

LARGEST_SCALED = 1e100
"""Beyond it, sums of squared distances could overflow."""


@dataclass(frozen=True)
class Encoder(ABC):
    """Turns a column, or a few that belong together, into coordinates and back. `values` has an array a column."""

    kind: ClassVar[str]
    """Its name in the model file."""
    reads_numbers: ClassVar[bool] = False
    """Whether its cells are plain numbers, so that a reader must take any other for a mistake."""
    is_rigid: ClassVar[bool] = False
    """Whether its coordinates have their own geometry, which a learned scale would only distort."""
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

    def exact_text(self, value: float) -> str:
        """A round value, with all its digits."""
        return f"{value:z,.15g}"

    def reading(self) -> str | None:
        """How the cells are read, where that is a guess: a sentence, less the columns that it holds for."""
        return None

    def held_by(self, coordinates: Floats) -> Floats:
        """For each mean of coordinates, the share of the members that its decoded value is true of."""
        return np.ones(len(coordinates))

    def cell(self, value: Any) -> Any:
        """A center's value as JSON holds it."""
        return None if np.isnan(value).any() else value.tolist()

    def center_text(self, value: float, step: float, share: float) -> str:
        """`text` for a center, whose value holds for this share of the members."""
        return self.text(value, step)

    def is_wild(self, values: Sequence[Floats]) -> np.ndarray | bool:
        """Which rows lie far out, though their coordinates do not show it."""
        return False

    def trait(self, column: str, value: float, step: float, rivals: Floats) -> str:
        """The value as part of a group's name, which must tell it from the groups whose values are `rivals`."""
        return f"{column} {self.text(value, step)}"

    def check(self, table: Table, columns: Sequence[Column], centers: Floats | None) -> None:  # noqa: B027
        """Refuse a later table whose cells mean something else than those that gave these centers."""

    def count_unseen(self, columns: Sequence[Column], values: Sequence[Floats]) -> int:
        """How many values of a later table cannot be encoded as they are."""
        return 0

    def unseen_note(self, count: int) -> str:
        return f'"{self.name}" has values that the model has not seen: {count:,}.'

    def read_sql(self, query: "Query") -> list["Term"]:
        """What `read` gives, as columns of the query, with NULL for a blank."""
        raise InputError(
            f"Column {quoted(self.name)} holds a {self.kind} in each cell, which plain SQL cannot read. "
            "Use kentron predict, or form the groups on columns of single values."
        )

    def encode_sql(self, query: "Query", values: Sequence["Term"]) -> list["Term"]:
        """What `encode` gives, by the same arithmetic. A kind that has `read_sql` has this too."""
        raise NotImplementedError

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Its fields in the model file, apart from the name, kind and weight."""

    @classmethod
    @abstractmethod
    def from_json(cls, name: str, fields: dict[str, Any]) -> Self:
        """Read them back with `grouping.json_fields`, which names a damaged one."""
