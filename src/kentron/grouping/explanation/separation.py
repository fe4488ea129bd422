"""How well each group is parted from its neighbors, and the verdict on that in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.grouping.explanation.profiles import Profiles
from kentron.grouping.explanation.stability import stability_sentence
from kentron.grouping.prepared import Prepared
from kentron.rows import as_rows
from kentron.selection import Border, ChosenK, borders
from kentron.selection.valleys import Parts, joined
from kentron.text import percent, quoted

_MOST_LEADING, _LEADING_SHARE = 3, 0.3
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
    def of(cls, prepared: Prepared, centers: Floats, labels: Labels, profiles: Profiles) -> "Separation":
        rows = prepared.batch.rows()
        if prepared.learned:
            rows = as_rows(prepared.learned.held_out.values)
            labels = rows.nearest(centers)
        found = borders(rows, centers, labels) if len(centers) > 1 else ()
        # The mean of equal values may differ from them by rounding.
        return cls(found, profiles.sizes, tuple(bool(row.max() < 1e-12) for row in profiles.spreads))

    def is_telling(self, border: Border) -> bool:
        """A gap is measured against the groups' spread, which neither a lone row nor two points can show."""
        pair = border.first, border.second
        return all(self.sizes[group] > 1 for group in pair) and not all(self.is_point[group] for group in pair)

    def parts(self, choice: ChosenK | None) -> Parts:
        """The sets of groups with no gap between them. An outlier group is a part of its own."""
        k = len(self.sizes)
        if not (choice and choice.grounds):
            return joined(
                k, (border for border in self.borders if border.kind == "overlapping" and self.is_telling(border))
            )
        parts = choice.grounds.parts(self.regular_borders(choice))
        return (*parts, *((group,) for group in range(sum(map(len, parts)), k)))

    def regular_borders(self, choice: ChosenK) -> list[Border]:
        """Outlier groups are the smallest, and so the last."""
        assert choice.grounds
        return [border for border in self.borders if border.second < choice.grounds.decision.chosen.groups]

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


def verdict_on(
    choice: ChosenK | None,
    separation: Separation,
    explained: float,
    leading: Sequence[str],
    stability: Sequence[float | None],
) -> tuple[str, ...]:
    k = len(separation.sizes)
    if k == 1:
        return ("All rows are in one group, as asked.",)
    borders = [border for border in separation.borders if separation.is_telling(border)]
    sentences = [choice.verdict if choice else _headline(separation, borders)]
    if k > 2 and borders and (choice.clear if choice else borders[-1].kind != "overlapping"):
        closest = borders[0]
        state = {"apart": "are well apart", "touching": "touch", "overlapping": "overlap"}[closest.kind]
        sentences.append(f"The closest pair, groups {closest.first + 1} and {closest.second + 1}, {state}.")
    if measured := [each for each in stability if each is not None]:
        sentences.append(stability_sentence(measured))
    sentences.append(f"The groups account for {percent(explained)} of the variation between rows.")
    if leading:
        sentences.append(f"{quoted(leading)} counted most.")
    if choice and choice.runner_up:
        sentences.append(f"The runner-up is {choice.runner_up} groups.")
    return tuple(sentences)


def leading_columns(profiles: Profiles) -> list[str]:
    """The few columns that did most to part the groups; none where all of them did about as much."""
    # A column counts only in the rows that have a value in it.
    influence = profiles.influence * profiles.filled[-1]
    leading = [
        j
        for j in np.argsort(-influence, kind="stable")[:_MOST_LEADING]
        if influence[j] > influence.max() * _LEADING_SHARE
    ]
    return [profiles.columns[j] for j in leading] if len(leading) < len(influence) else []


def _headline(separation: Separation, telling: Sequence[Border]) -> str:
    k, kinds = len(separation.sizes), {border.kind for border in telling}
    if all(separation.is_point):
        return f"The rows take only {k} distinct values, and each gets a group."
    if not kinds:
        return f"The {k} groups asked for have too few rows to tell whether real gaps part them."
    if kinds == {"apart"}:
        return f"The {k} groups asked for are well apart."
    if "overlapping" not in kinds:
        return f"The {k} groups asked for are distinct, though {'they' if k == 2 else 'some'} touch."
    if kinds == {"overlapping"}:
        return f"The {k} groups asked for are a convenient split: no clear gaps part them."
    return f"Of the {k} groups asked for, some are distinct and some run into each other."
