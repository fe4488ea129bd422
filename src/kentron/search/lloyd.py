"""Lloyd's algorithm: assign each row to its nearest center, move each center to the mean of its rows, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kentron.arrays import Counts, Floats, Labels
from kentron.errors import InputError
from kentron.rows.checks import plain_array
from kentron.rows.protocol import Partition, Rows
from kentron.rows.sampling import WeightedRows
from kentron.rows.tally import Tally


class HalfStep(NamedTuple):
    kind: Literal["assign", "move"]
    centers: Floats
    tally: Tally


def lloyd(partition: Partition, centers: Floats, relocate: bool) -> Iterator[HalfStep]:
    """Alternate the two steps until an assignment changes nothing and no empty cluster can be filled."""
    while True:
        tally = partition.assign(centers)
        yield HalfStep("assign", centers, tally)
        refilled = _refill(partition, centers, tally) if relocate and not tally.counts.all() else None
        if tally.changed == 0 and refilled is None:
            return
        tally = refilled or tally
        centers = tally.means
        yield HalfStep("move", centers, tally)


def _refill(partition: Partition, centers: Floats, tally: Tally) -> Tally | None:
    """The tally with the farthest rows given to the empty clusters, if there are rows to give."""
    empty = np.flatnonzero(tally.counts == 0).astype(np.int32)
    far = partition.farthest(centers, len(empty))
    assert far.labels is not None
    left, spare = tally.counts.copy(), []
    for position, donor in enumerate(far.labels):
        if left[donor] > 1:
            left[donor] -= 1
            spare.append(position)
    if not spare:
        return None
    moving = WeightedRows(far.values[spare], far.weights[spare], far.labels[spare])
    return tally.with_rows_moved(moving, empty[: len(spare)], centers)


@dataclass(frozen=True)
class Step:
    """The state after half an iteration. `changed` counts the rows that an assignment gave to another cluster."""

    kind: Literal["assign", "move"]
    centers: Floats
    labels: Labels
    sizes: Counts
    wcss: float
    changed: int


def steps(rows: Rows, centers: Floats) -> Iterator[Step]:
    """Each half-step, keeping empty centers, up to the assignment that changes nothing."""
    rows, factor = rows.in_range()
    centers = checked_centers(centers, rows.n_columns, factor=factor)
    partition = rows.partition(len(centers), rows.threads)
    for kind, now, tally in lloyd(partition, centers, relocate=False):
        cost = partition.cost(now)
        wcss = float(cost.within_ss.sum()) / factor / factor
        yield Step(kind, now / factor, partition.labels().copy(), cost.sizes, wcss, tally.changed * (kind == "assign"))


def checked_centers(given: ArrayLike, n_columns: int, k: int | None = None, factor: float = 1.0) -> Floats:
    """A copy of the centers, multiplied by the `factor` that the rows were."""
    centers = np.array(plain_array(given, "The centers"), dtype=np.float64)
    described = f"The shape of the initial centers {centers.shape} does not match the number of"
    if k is not None and centers.shape[:1] != (k,):
        raise InputError(f"{described} clusters {k}.")
    if centers.shape[1:] != (n_columns,) or not len(centers):
        raise InputError(f"{described} features of the data {n_columns}.")
    if not np.isfinite(centers).all():
        center, column = np.argwhere(~np.isfinite(centers))[0]
        raise InputError(
            f"Center {center}, column {column} (counting from 0) is {centers[center, column]}. Centers must be finite."
        )
    if factor > 1 and float(np.abs(centers).max()) * factor == np.inf:
        raise InputError("The initial centers are too large for such tiny data. Give centers in the data's own units.")
    centers *= factor
    return centers
