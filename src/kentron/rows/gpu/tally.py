"""A tally whose sums stay on the GPU."""

from dataclasses import dataclass

import numpy as np
import torch

from kentron.arrays import Floats, Labels
from kentron.engine.gpu.device import to_gpu, to_host
from kentron.engine.gpu.source import source_of
from kentron.engine.gpu.sums import GpuSums, enter_moves, new_outcome, take_means
from kentron.rows.taken import Taken
from kentron.rows.tally import Tally


def tally_of(sums: GpuSums, arrived: Floats, weighted: bool) -> Tally:
    """From what `take_means` wrote."""
    k = sums.counts.shape[1]
    means, (counts, weights, shifts) = arrived[: -3 * k - 1].reshape(k, -1), arrived[-3 * k - 1 : -1].reshape(3, k)
    left = _SumsOnGpu(sums, weighted, means, weights)
    return Tally(means, counts.astype(np.int64), float(shifts.sum()), int(arrived[-1]), left)


@dataclass(frozen=True)
class _SumsOnGpu:
    sums: GpuSums
    weighted: bool
    means: Floats
    weights: Floats  # By cluster.

    def masses(self, tally: Tally) -> Floats:
        return (self.weights * (np.linalg.norm(self.means, axis=1) if tally.spherical else 1))[:, np.newaxis]

    def with_rows_moved(self, rows: Taken, targets: Labels, centers: Floats) -> Tally:
        assert rows.labels is not None
        sums, gpu = GpuSums(*map(torch.clone, self.sums)), self.sums.limbs.device
        values, weights, homes, aims = (to_gpu(each, gpu) for each in (rows.values, rows.weights, rows.labels, targets))
        enter_moves(sums, source_of(values), weights if self.weighted else None, homes, aims)
        outcome, placed = new_outcome(len(centers), centers.shape[1], gpu)
        placed.copy_(to_gpu(centers, gpu))
        take_means(sums, outcome, centers.shape[1], self.weighted)
        return tally_of(sums, to_host(outcome), self.weighted)
