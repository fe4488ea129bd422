"""Whether the groups are really apart, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from kentron.grouping.wording import percent
from kentron.selection import Border, Choice

_HOW = {"apart": "well apart from", "touching": "touches", "overlapping": "overlaps", "lone row": "a lone row beside"}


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


def nearest_neighbors(borders: Sequence[Border], sizes: Sequence[int]) -> list[Neighbor | None]:
    neighbors: list[Neighbor | None] = [None] * len(sizes)
    for border in reversed(_telling_first(borders, sizes)):
        for own, other in ((border.first, border.second), (border.second, border.first)):
            kind = border.kind if sizes[own] > 1 else "lone row"
            neighbors[own] = Neighbor(other + 1, kind, float(border.depth))
    return neighbors


def _is_telling(border: Border, sizes: Sequence[int]) -> bool:
    """A lone row has no spread, so it says nothing of a gap."""
    return min(sizes[border.first], sizes[border.second]) > 1


def _telling_first(borders: Sequence[Border], sizes: Sequence[int]) -> list[Border]:
    return sorted(borders, key=lambda border: not _is_telling(border, sizes))


def verdict_on(
    choice: Choice | None, borders: Sequence[Border], sizes: Sequence[int], explained: float
) -> tuple[str, ...]:
    k = len(sizes)
    if k == 1:
        return ("All rows are in one group, as asked.",)
    borders = [border for border in borders if _is_telling(border, sizes)]
    sentences = [choice.verdict if choice else _headline(borders, k)]
    if k > 2 and borders and (choice.clear if choice else borders[-1].kind != "overlapping"):
        closest = borders[0]
        state = {"apart": "are well apart", "touching": "touch", "overlapping": "overlap"}[closest.kind]
        sentences.append(f"The closest pair, groups {closest.first + 1} and {closest.second + 1}, {state}.")
    sentences.append(f"The groups account for {percent(explained)} of the variation between rows.")
    if choice and choice.runner_up:
        sentences.append(f"The runner-up is {choice.runner_up} groups.")
    return tuple(sentences)


def _headline(borders: Sequence[Border], k: int) -> str:
    kinds = {border.kind for border in borders}
    if not kinds:
        return f"The {k} groups asked for have too few rows to tell whether real gaps part them."
    if kinds == {"apart"}:
        return f"The {k} groups asked for are well apart."
    if "overlapping" not in kinds:
        return f"The {k} groups asked for are distinct, though {'they' if k == 2 else 'some'} touch."
    if kinds == {"overlapping"}:
        return f"The {k} groups asked for are a convenient split: no clear gaps part them."
    return f"Of the {k} groups asked for, some are distinct and some run into each other."
