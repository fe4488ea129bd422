"""Whether the groups are really apart, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from kentron.grouping.wording import percent
from kentron.selection import Border, Choice

_HOW = {"apart": "well apart from", "touching": "touches", "overlapping": "overlaps"}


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


def nearest_neighbors(borders: Sequence[Border], k: int) -> list[Neighbor | None]:
    neighbors: list[Neighbor | None] = [None] * k
    for border in reversed(borders):
        neighbors[border.first] = Neighbor(border.second + 1, border.kind, float(border.depth))
        neighbors[border.second] = Neighbor(border.first + 1, border.kind, float(border.depth))
    return neighbors


def verdict_on(choice: Choice | None, borders: Sequence[Border], k: int, explained: float) -> tuple[str, ...]:
    if k == 1:
        return ("All rows are in one group, as asked.",)
    headline = choice.verdict if choice else _headline(borders, k)
    sentences = [headline, f"The groups account for {percent(explained)} of the variation between rows."]
    closest = borders[0]
    if k > 2:
        state = {"apart": "are well apart", "touching": "touch", "overlapping": "overlap"}[closest.kind]
        sentences.append(f"The closest pair, groups {closest.first + 1} and {closest.second + 1}, {state}.")
    return tuple(sentences)


def _headline(borders: Sequence[Border], k: int) -> str:
    kinds = {border.kind for border in borders}
    if kinds == {"apart"}:
        return f"The {k} groups asked for are well apart."
    if "overlapping" not in kinds:
        return f"The {k} groups asked for are distinct, though {'they' if k == 2 else 'some'} touch."
    if kinds == {"overlapping"}:
        return f"The {k} groups asked for are a convenient split: no clear gaps part them."
    return f"Of the {k} groups asked for, some are distinct and some run into each other."
