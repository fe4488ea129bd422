"""A learned scale, as the model keeps it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.json_fields import matrix_at, require
from kentron.rows import as_rows

_LARGEST_ENTRY = 1e9


@dataclass(frozen=True, eq=False)
class Stretch:
    """Rows of coordinates are multiplied by `matrix`, which blends the columns and so cannot pass a blank on."""

    matrix: Floats
    fill: Floats
    """The means of the groups that it was learned from. A row's blanks take the values of the nearest."""

    @property
    def lengths(self) -> Floats:
        """How much each coordinate is stretched, and so how much it counts in finding a row's fill."""
        return np.linalg.norm(self.matrix, axis=1)

    def of(self, coordinates: Floats) -> Floats:
        blank = np.isnan(coordinates)
        if len(rows := np.flatnonzero(blank.any(axis=1))):
            lengths = self.lengths
            nearest = as_rows(coordinates[rows] * lengths, missing="ignore").nearest(self.fill * lengths)
            coordinates = coordinates.copy()
            coordinates[rows] = np.where(blank[rows], self.fill[nearest], coordinates[rows])
        # The bits that BLAS gives may depend on its threads, and on the other rows of the batch.
        return np.einsum("ij,jk->ik", coordinates, self.matrix)

    def to_json(self) -> dict[str, Any]:
        return {"matrix": self.matrix.tolist(), "fill": self.fill.tolist()}

    @classmethod
    def from_json(cls, fields: dict[str, Any], width: int) -> Self:
        matrix, fill = (matrix_at(fields, key, width, _LARGEST_ENTRY) for key in ("matrix", "fill"))
        require(len(matrix) == width, "matrix", "square")
        return cls(matrix, fill)
