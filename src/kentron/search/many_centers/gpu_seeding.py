"""The rows that seeding and the search work on where a GPU does the work, and seeds drawn there many at a time."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from kentron.arrays import Counts, Floats
from kentron.engine.gpu.device import to_gpu
from kentron.rows.protocol import Rows
from kentron.rows.storage.gpu import GpuRows
from kentron.rows.storage.gpu_memory import GpuMemory
from kentron.search.sample import ROWS_A_CENTER, drawn_rows

# `python -m benchmarks.gpu default` shows what these cost and gain.
_GROWTH = 0.25  # A round adds at most this share of the seeds so far.
_TRIES = 4  # For each seed.
_WITNESSES = 4  # For each seed so far.
_FEWEST_TRIES, _FEWEST_WITNESSES = 16, 4096
_TABLE_CELLS = 2**25
_SAMPLE_CELLS = 2**24


class GpuSample:
    """All rows if they lie on the GPU, and a sample if each pass has to stream them."""

    def __init__(self, rows: Rows, k: int, rng: np.random.Generator) -> None:
        self.rows, plain = rows, rows.plain
        assert isinstance(plain, GpuRows)
        if plain.memory.is_streamed:
            taken = drawn_rows(rows, k, max(_SAMPLE_CELLS // rows.n_columns, ROWS_A_CENTER * k), rng)
            plain = GpuRows(GpuMemory(taken.values, rows.threads), taken.weights, rows.threads)
            self.rows = rows.objective.over(plain)
        self._plain = plain

    def seeds(self, k: int, method: str, rng: np.random.Generator) -> Floats:
        """k rows, by "k-means++" or at "random". Rows repeat only if there are too few distinct ones."""
        rows = self._plain
        nearest = torch.ones(rows.n_rows, dtype=torch.float64, device=rows.gpu)
        seeds = fresh = rows.take_on_gpu(_drawn(rows.weighted(nearest), 1, rng))
        nearest = nearest * torch.inf
        while len(seeds) < k:
            nearest = torch.minimum(nearest, rows.costs_on_gpu(fresh, rows.nearest_on_gpu(fresh)))
            odds, missing = rows.weighted(nearest if method == "k-means++" else nearest.sign()), k - len(seeds)
            if not odds.any():
                break
            if method == "k-means++":
                count = max(1, min(int(_GROWTH * len(seeds)), missing // 2))
                fresh = _best_of_tries(rows, nearest, odds, count, len(seeds), rng)
            else:
                fresh = rows.take_on_gpu(_drawn(odds, missing, rng)).unique(dim=0)
            seeds = torch.cat([seeds, fresh])
        return np.resize(seeds.cpu().numpy(), (k, rows.n_columns))

    def cheapest_partners(self, centers: Floats, masses: Floats) -> tuple[Counts, Floats]:
        """For each cluster, the other that it would cost least to join, and that cost (Ward's)."""
        centered, inverses = to_gpu(centers, self._plain.gpu), 1 / to_gpu(masses, self._plain.gpu)
        centered = centered - centered[int(masses.argmax())]
        cheapest = []
        for part, table in _squared_distances(centered, centered):
            table.div_(inverses[part, np.newaxis] + inverses).nan_to_num_().diagonal(part.start).fill_(torch.inf)
            cheapest.append(table.min(dim=1))
        costs, partners = (torch.cat(each).cpu().numpy() for each in zip(*cheapest, strict=True))
        return partners, costs


def _drawn(odds: Tensor, count: int, rng: np.random.Generator) -> Tensor:
    """Rows drawn with replacement. The running total is in whole numbers, as one of floats would not repeat."""
    running = (odds / odds.max() * 2.0 ** (62 - len(odds).bit_length())).long().cumsum(0)
    marks = (to_gpu(rng.random(count), odds.device) * running[-1]).long()
    return torch.searchsorted(running, marks.clamp(max=running[-1] - 1), right=True)


def _best_of_tries(
    rows: GpuRows, nearest: Tensor, odds: Tensor, count: int, so_far: int, rng: np.random.Generator
) -> Tensor:
    """Up to `count` rows that would save most, as in greedy k-means++, and that are not near each other.

    Witnesses are drawn by their cost, so the share of its cost that each would save estimates the whole saving.
    """
    tries = max(_TRIES * count, _FEWEST_TRIES)
    drawn = _drawn(odds, tries + max(_WITNESSES * so_far, _FEWEST_WITNESSES), rng)
    values, costs = rows.take_on_gpu(drawn), nearest[drawn]
    centered = values - values[0]
    tables = _squared_distances(centered[:tries], centered[tries:])
    savings = torch.cat(
        [torch.sub(1, table.div_(costs[tries:]), out=table).clamp_(0, 1).sum(dim=1) for _, table in tables]
    )
    ranked = savings.argsort(descending=True, stable=True)
    # A try gives way to any better one that is nearer to it than the seeds are.
    tables, bars = _squared_distances(centered[ranked], centered[ranked]), costs[ranked, np.newaxis]
    beaten = torch.cat([(table < bars[part]).tril_(part.start - 1).any(dim=1) for part, table in tables])
    return values[ranked[~beaten][:count]]


def _squared_distances(some: Tensor, others: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Their table, a few rows at a time. Products are exact enough for what only proposes centers."""
    squares, step = others.square().sum(dim=1), max(1, _TABLE_CELLS // len(others))
    for first in range(0, len(some), step):
        part = some[first : first + step]
        yield (
            slice(first, first + step),
            torch.addmm(part.square().sum(dim=1, keepdim=True) + squares, part, others.T, alpha=-2),
        )
