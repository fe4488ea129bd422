"""NaN is a blank: distances and means use the columns that a row has. The dense kernels pass over the others."""

import numpy as np

from kentron.arrays import Floats
from kentron.rows.compatibility import Trait
from kentron.rows.objectives.plain import Objective
from kentron.rows.protocol import ObjectiveRows, Rows
from kentron.rows.storage.dense import DenseRows


class Blanks(Objective):
    traits = frozenset({Trait.BLANKS})

    def over(self, plain: Rows) -> Rows:
        """Rows that turn out to have no blank are plain."""
        return ObjectiveRows(plain, self) if isinstance(plain, DenseRows) and plain.source.blanks else plain

    def as_centers(self, centers: Floats) -> Floats:
        """A row that serves as a center takes the other centers' mean where it is blank."""
        blank = np.isnan(centers)
        return np.where(blank, np.nansum(centers, axis=0) / np.maximum((~blank).sum(axis=0), 1), centers)

    def searched_values(self, values: Floats, rows: Rows) -> Floats:
        return np.where(np.isnan(values), rows.spread.mean, values)


BLANKS = Blanks()
