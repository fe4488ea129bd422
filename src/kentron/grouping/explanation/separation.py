"""How well each group is parted from its neighbors."""

from dataclasses import dataclass

from kentron.arrays import Floats, Labels
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.preparation.transform import Batch
from kentron.selection import Border, borders

_HOW = {
    "apart": "well apart from",
    "touching": "touches",
    "overlapping": "overlaps",
    "lone row": "a lone row beside",
    "identical rows": "identical rows beside",
}


@dataclass(frozen=True)
class Neighbor:
    """The group from which another is least separated."""

    number: int
    kind: str
    depth: float
    """How far the rows thin out between the two centers: 0 not at all, 1 to an empty gap."""

    @property
    def phrase(self) -> str:
        return f"{_HOW[self.kind]} group {self.number}"


@dataclass(frozen=True)
class Separation:
    borders: tuple[Border, ...]
    """The least separated first."""
    sizes: tuple[int, ...]
    is_point: tuple[bool, ...]
    """For each group, whether all its rows are the same."""

    @classmethod
    def of(cls, batch: Batch, centers: Floats, labels: Labels, profiles: Profiles) -> "Separation":
        found = borders(batch.scaled, centers, labels) if len(centers) > 1 else ()
        # The mean of equal values may differ from them by rounding.
        return cls(found, profiles.sizes, tuple(bool(row.max() < 1e-12) for row in profiles.spreads))

    def is_telling(self, border: Border) -> bool:
        """A gap is measured against the groups' spread, which neither a lone row nor two points can show."""
        pair = border.first, border.second
        return all(self.sizes[group] > 1 for group in pair) and not all(self.is_point[group] for group in pair)

    def neighbors(self) -> list[Neighbor | None]:
        nearest: dict[int, Neighbor] = {}
        for border in sorted(self.borders, key=lambda border: not self.is_telling(border)):
            for own, other in ((border.first, border.second), (border.second, border.first)):
                nearest.setdefault(own, Neighbor(other + 1, self._kind(border, own, other), float(border.depth)))
        return [nearest.get(group) for group in range(len(self.sizes))]

    def _kind(self, border: Border, own: int, other: int) -> str:
        if self.sizes[own] == 1:
            return "lone row"
        return "identical rows" if self.is_point[own] and self.is_point[other] else border.kind
