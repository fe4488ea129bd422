"""How well neighboring groups are separated: the depth of the valley between their centers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kentron.arrays import Floats, Labels


@dataclass(frozen=True)
class Border:
    """The border between two neighboring groups, which count from 0."""

    first: int
    second: int
    depth: float
    """How far the rows thin out between the centers: 0 not at all, 1 to an empty gap."""
    evidence: float
    """The same fall in standard errors, which grows with the number of rows."""

    @property
    def kind(self) -> Literal["apart", "touching", "overlapping"]:
        if self.evidence < 1:
            return "overlapping"
        return "apart" if self.depth >= 0.85 else "touching"


def borders(values: Floats, centers: Floats, labels: Labels) -> tuple[Border, ...]:
    """Each group's borders with its nearest groups, the least separated first. NaN is a blank."""
    gaps = ((centers[:, None] - centers) ** 2).sum(axis=2)
    pairs = {(min(a, int(b)), max(a, int(b))) for a, row in enumerate(gaps) for b in row.argsort()[1:4]}
    found = []
    for a, b in sorted(pairs):
        line = centers[b] - centers[a]
        places = np.nansum((values[(labels == a) | (labels == b)] - centers[a]) * line, axis=1) / (line @ line)
        counts = [int((abs(places - spot) <= 0.2).sum()) for spot in (0, 1, 0.3, 0.4, 0.5, 0.6, 0.7)]
        peak, valley = min(counts[:2]), min(counts[2:])
        found.append(Border(a, b, max(0, 1 - valley / max(peak, 1)), (peak - valley) / max(peak + valley, 1) ** 0.5))
    return tuple(sorted(found, key=lambda border: border.depth))
