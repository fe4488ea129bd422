"""A decision in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from kentron.selection.rule import STRONG, Decision
from kentron.selection.valleys import Border, Parts, joined
from kentron.text import listed

FEW_ROWS = 12
MOST_PARTS_NAMED = 3


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    gapped: tuple[str, ...]
    """The columns that have a gap of their own."""
    cut_short: bool
    """Whether the chosen k is the largest tried, though the rows allow more."""
    unsteady: int = 0
    """How many of the groups are known not to come back when the rows are resampled."""

    def parts(self, borders: Sequence[Border]) -> Parts:
        """The sets of groups with no gap between them, given the borders of all but the outlier groups."""
        chosen = self.decision.chosen
        if self.decision.basis == "split":
            return (tuple(range(chosen.k)),)
        by_evidence = joined(chosen.groups, (border for border in borders if border.evidence < STRONG))
        if self.decision.basis == "gap" and len(by_evidence) > 1:
            return by_evidence
        return joined(chosen.groups, (border for border in borders if border.kind == "overlapping"))

    def text(self, borders: Sequence[Border], numbered: bool = False) -> str:
        """With `numbered`, the borders count the groups as the reader sees them, so that pieces can be named."""
        chosen = self.decision.chosen
        if self.decision.basis == "split":
            return f"There is no clear elbow: {self._lack()}, so these {chosen.k} groups are a convenient split."
        if self.decision.basis == "repeats":
            return f"There is no clear elbow, but the rows take only {chosen.k} distinct values, and each gets a group."
        parts = self.parts(borders)
        pieces = [part for part in parts if len(part) > 1]
        overlapping, overlap_much = sum(map(len, pieces)), self._overlap_much(parts)
        if overlap_much and len(parts) > 1:
            text = f"The rows fall into {len(parts)} clear parts, and {_pieces(pieces, numbered)}."
        else:
            if self._are_many(self.unsteady):
                text = f"There seem to be {chosen.groups} groups"
            else:
                text = f"There are {chosen.groups} {'' if overlap_much else 'clear '}groups"
            if chosen.outlier_groups:
                text += f", and {chosen.outlier_groups} more for a few outlying rows, which makes {chosen.k}"
            which = "they" if overlapping == chosen.k else f"{'two' if overlapping == 2 else overlapping} of them"
            text += f", though {which} overlap." if overlapping else "."
        return f"{text} That is the largest k tried, so there may be more." if self.cut_short else text

    def headline(self, borders: Sequence[Border]) -> str:
        """The same in a few words, as a plot's title."""
        chosen = self.decision.chosen
        if not self.decision.clear:
            return "No clear elbow"
        if not self._overlap_much(parts := self.parts(borders)):
            return f"{'Uncertain' if self._are_many(self.unsteady) else 'Clear'} groups at k = {chosen.k}"
        return (
            f"{len(parts)} clear parts, in {chosen.k} groups"
            if len(parts) > 1
            else f"Overlapping groups at k = {chosen.k}"
        )

    def _overlap_much(self, parts: Parts) -> bool:
        overlapping = sum(len(part) for part in parts if len(part) > 1)
        return overlapping > 0 if self.decision.basis == "gap" else self._are_many(overlapping)

    def _are_many(self, exceptions: int) -> bool:
        """Too many for the groups as a whole to be called clear."""
        groups = self.decision.chosen.groups
        return exceptions > min(max(2, groups / 3), groups / 2)

    def _lack(self) -> str:
        if self.gapped:
            has = "has a gap of its own" if len(self.gapped) == 1 else "have gaps of their own"
            return f"{listed(self.gapped, 3)} {has}, but the rows as a whole do not part there"
        if self.decision.chosen.rows < FEW_ROWS:
            return "the rows are too few to prove a gap"
        return "the rows show no real gaps"


def _pieces(pieces: Sequence[Sequence[int]], numbered: bool) -> str:
    if not numbered or len(pieces) > MOST_PARTS_NAMED:
        return f"{sum(map(len, pieces))} groups are pieces of {'one' if len(pieces) == 1 else len(pieces)} of them"
    first, *others = (f"groups {listed([str(group + 1) for group in part], 12)}" for part in pieces)
    return f"{first} are pieces of one" + "".join(f"; {other} of another" for other in others)
