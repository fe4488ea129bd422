"""A few dense columns that keep most of what sets sparse rows apart: their leading principal axes.

They are found by subspace iteration from random vectors (Halko, Martinsson and Tropp, 2011). Dense products go through
`einsum`, because the bits that BLAS gives may depend on its threads.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kentron.arrays import Counts, Floats

_MOST_COLUMNS, _ITERATIONS = 1 << 14, 3  # The heaviest columns count. `python -m benchmarks.sparse` shows the effect.


@dataclass(frozen=True)
class Sketch:
    columns: Counts
    mean: Floats
    axes: Floats  # By column and axis.
    values: Floats  # The rows along the axes.

    def of_centers(self, centers: Floats) -> Floats:
        return np.einsum("ij,jk->ik", centers[:, self.columns] - self.mean, self.axes)


def sketch_of(table: Any, weights: Floats, width: int, rng: np.random.Generator) -> Sketch:
    """At most `width` axes of the weighted rows of a CSR array."""
    shares = weights / weights.sum()
    unit = np.abs(table.data).max(initial=0) or 1.0
    table = table / unit
    heft = table.power(2).T @ shares
    columns = np.sort(np.argsort(-heft, kind="stable")[: max(1, min(_MOST_COLUMNS, np.count_nonzero(heft)))])
    table = table[:, columns]
    mean = table.T @ shares

    def along(axes: Floats) -> Floats:
        return table @ axes - np.einsum("i,ij->j", mean, axes)

    values = rng.standard_normal((len(shares), width))
    for _ in range(_ITERATIONS):
        values *= shares[:, np.newaxis]
        axes = _orthonormal(table.T @ values - np.outer(mean, values.sum(axis=0)))
        values = along(axes)
    return Sketch(columns, mean * unit, axes, values * unit)


def _orthonormal(vectors: Floats) -> Floats:
    """By Gram and Schmidt. A column that is only the rounding of the earlier ones becomes zero."""
    basis = np.ascontiguousarray(vectors.T)
    for count, vector in enumerate(basis):
        vector /= np.abs(vector).max() or 1.0
        vector -= np.einsum("i,ij->j", np.einsum("ij,j->i", basis[:count], vector), basis[:count])
        if np.abs(vector).max() < 1e-6:  # So much has cancelled that the rest still leans on the earlier ones.
            vector -= np.einsum("i,ij->j", np.einsum("ij,j->i", basis[:count], vector), basis[:count])
        length = np.sqrt(np.einsum("i,i->", vector, vector))
        vector *= 1 / length if length > 1e-14 else 0.0
    return np.ascontiguousarray(basis.T)
