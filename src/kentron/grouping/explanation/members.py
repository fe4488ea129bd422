"""The rows at hand, group by group, with the weight that each stands for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kentron.arrays import Counts, Floats, Labels
from kentron.grouping.prepared import Prepared
from kentron.selection.labelled_rows import members_of
from kentron.selection.samples import drawn


@dataclass(frozen=True, eq=False)
class Members:
    """The arrays have a value for each row of the prepared batch."""

    labels: Labels
    rows: list[Counts]
    """The places of each group's members."""
    weights: Floats | None
    """None where every row counts once."""
    is_sample: bool
    """Of a file in parts. Each group's weights then add up to its weight in the whole file."""

    @classmethod
    def of(cls, prepared: Prepared, labels: Labels, masses: Counts | Floats) -> Self:
        weights, is_sample = prepared.batch.weights, prepared.table.parts is not None
        if is_sample:
            at_hand = np.bincount(labels, weights, len(masses))
            weights = (masses / np.where(at_hand > 0, at_hand, 1))[labels] * (1 if weights is None else weights)
        return cls(labels, members_of(labels, len(masses)), weights, is_sample)

    @cached_property
    def masses(self) -> Counts | Floats:
        return np.bincount(self.labels, self.weights, len(self.rows))

    def weights_at(self, places: Counts) -> Floats:
        return np.ones(len(places)) if self.weights is None else self.weights[places]

    def sample(self, about: int, least: int) -> tuple[Counts, Floats]:
        """The places and weights of about so many rows that stand for all, with at least `least` of each group."""
        share = about / len(self.labels)
        rng = np.random.default_rng(0)
        pieces = [self._drawn(rows, max(least, math.ceil(share * len(rows))), rng) for rows in self.rows]
        places, weights = zip(*pieces, strict=True)
        return np.concatenate(places), np.concatenate(weights)

    def _drawn(self, rows: Counts, about: int, rng: np.random.Generator) -> tuple[Counts, Floats]:
        if len(rows) <= about:
            return rows, self.weights_at(rows)
        if self.weights is None:
            return rows[drawn(len(rows), about, rng)], np.full(about, len(rows) / about)
        # Drawing by weight cannot miss the few rows that may hold most of it.
        weights = self.weights[rows]
        hits = np.searchsorted(weights.cumsum(), (np.arange(about) + rng.random(about)) * (weights.sum() / about))
        places, counts = np.unique(hits.clip(max=len(rows) - 1), return_counts=True)
        return rows[places], counts * (weights.sum() / about)

    def quantiles(self, values: Floats, shares: Sequence[float]) -> Floats:
        """A row for each group and a last one for all rows, with a column for each share. Blanks are left out."""
        sets: list[Counts | slice] = [*self.rows, slice(None)]
        return np.array(
            [_quantiles(values[s], None if self.weights is None else self.weights[s], shares) for s in sets]
        )


def _quantiles(values: Floats, weights: Floats | None, shares: Sequence[float]) -> Floats:
    """Where a share falls between two values, their mean. So whole weights give what repeated rows would."""
    known = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
    if not known.any():
        return np.full(len(shares), np.nan)
    if weights is None:
        ordered, reached = np.sort(values[known]), np.arange(1.0, known.sum() + 1)
    else:
        order = np.argsort(values[known])
        ordered, reached = values[known][order], weights[known][order].cumsum()
    wanted = np.multiply(shares, reached[-1])
    return ordered[reached.searchsorted(wanted)] / 2 + ordered[reached.searchsorted(wanted, "right")] / 2
