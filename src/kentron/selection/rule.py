"""The rule that picks k from the judged candidates, and its verdict. docs/choosing-k.md gives its reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import Literal

import numpy as np

from kentron.selection.candidate import Candidate

ELBOW_RANGE = 10
"""The elbow of a smooth curve moves with the range drawn, so it is always read over the same one."""

# All that follows is checked by `benchmarks.choosing_k simulated`, `noise` and `public`.
# Evidence of a valley, in standard errors.
HINTED = 1.0
LIKELY = 1.5
STRONG = 2.8
CERTAIN = 4.0
RIDGE_SLACK, BORDERS_WITHOUT_SLACK = 0.3, 4
ROWS_PER_OUTLIER = 10
# In units of log-likelihood.
MERIT_PER_EVIDENCE, MOST_MERITED_EVIDENCE = 6, 2.5
FAR_BETTER, FAR_BETTER_PER_ROW = 6, 0.05
# The shares of borders without a valley, or of groups joined across them, from which groups are pieces.
FLAT_SHARE, JOINED_SHARE = 0.3, 0.25

Basis = Literal["groups", "gap", "repeats", "split"]
"""Separate groups; a real gap that takes more groups to follow; few distinct rows; or a convenient split."""
FEW_ROWS = 12


@dataclass(frozen=True)
class Decision:
    chosen: Candidate
    runner_up: int | None
    basis: Basis

    @property
    def clear(self) -> bool:
        return self.basis in ("groups", "gap")


def decide(candidates: Sequence[Candidate], wcss: Sequence[float]) -> Decision:
    """Both sequences run from k = 1."""
    whole, *splits = candidates
    plausible = _plausible(splits)
    if plausible:
        proven = max((each.groups for each in plausible if each.weakest >= STRONG), default=0)
        ranked = sorted(plausible, key=lambda each: (each.groups >= proven, _merit(each)), reverse=True)
        for best in ranked:
            if _is_clear(best, whole):
                chosen = _uncut(best, ranked) if _has_pieces(best) else best
                basis: Basis = "gap" if _has_pieces(chosen) else "groups"
                return Decision(chosen, _runner_up(chosen, plausible, splits), basis)
    for each in splits:
        if each.parts(CERTAIN) > 1:
            return Decision(each, _runner_up(each, plausible, splits), "gap")
    order = _by_bend(splits, wcss)
    if wcss[-1] <= 1e-20 * wcss[0] and not splits[-1].outlier_groups:
        return _first_of([splits[-1], *order], "repeats")
    hinted = [each for each in plausible if each.weakest >= LIKELY]
    return _first_of([*sorted(hinted, key=lambda each: -each.weakest), *order], "split")


def _plausible(splits: Sequence[Candidate]) -> list[Candidate]:
    """The candidates with no border on a ridge. Of those that differ only in outlier groups, the smallest stays."""
    by_groups: dict[int, Candidate] = {}
    for each in splits:
        # Among many real borders, one looks weak by chance.
        least = -RIDGE_SLACK * log(max(len(each.borders) / BORDERS_WITHOUT_SLACK, 1))
        if each.weakest >= least and each.outlier_rows <= max(1, each.rows / ROWS_PER_OUTLIER):
            by_groups.setdefault(each.groups, each)
    return list(by_groups.values())


def _merit(candidate: Candidate) -> float:
    """Where two likelihoods are nearly equal, the k whose weakest border is the more certain wins."""
    return candidate.likelihood + MERIT_PER_EVIDENCE * min(candidate.weakest, MOST_MERITED_EVIDENCE)


def _has_pieces(candidate: Candidate) -> bool:
    """Pieces of a curved or stretched shape describe it well, but many have no valley between them."""
    flat = sum(border.kind == "overlapping" for border in candidate.borders)
    joined = candidate.groups - candidate.parts(HINTED)
    many = flat >= max(2, FLAT_SHARE * len(candidate.borders)) or joined >= max(2, JOINED_SHARE * candidate.groups)
    return many and candidate.weakest < HINTED and candidate.parts(STRONG) > 1


def _uncut(pieces: Candidate, ranked: Sequence[Candidate]) -> Candidate:
    """The best k that shows the same gaps with a valley at every border, unless the pieces fit far better."""
    rivals = (each for each in ranked if each.weakest >= STRONG and each.parts(STRONG) >= pieces.parts(STRONG))
    return next((each for each in rivals if not _is_far_better(pieces, each)), pieces)


def _is_far_better(candidate: Candidate, other: Candidate) -> bool:
    return candidate.likelihood - other.likelihood >= FAR_BETTER + FAR_BETTER_PER_ROW * other.rows


def _is_clear(candidate: Candidate, whole: Candidate) -> bool:
    """A valley must cut the rows in two. A shallow one will do where the groups describe the rows far better."""
    return candidate.parts(LIKELY if _is_far_better(candidate, whole) and candidate.weakest >= HINTED else STRONG) > 1


def _runner_up(best: Candidate, plausible: Sequence[Candidate], splits: Sequence[Candidate]) -> int | None:
    rivals = [each for each in splits if each is not best and (each in plausible or abs(each.k - best.k) == 1)]
    return max(rivals, key=lambda each: each.likelihood).k if rivals else None


def _by_bend(splits: Sequence[Candidate], wcss: Sequence[float]) -> list[Candidate]:
    """The candidates by how far the curve sags below the straight line between its ends."""
    curve = np.array(wcss[:ELBOW_RANGE])
    sag = np.linspace(curve[0], curve[-1], len(curve)) - curve
    return sorted(splits[: ELBOW_RANGE - 1], key=lambda each: -sag[each.k - 1])


def _first_of(order: Sequence[Candidate], basis: Basis) -> Decision:
    return Decision(order[0], next((each.k for each in order if each is not order[0]), None), basis)


def verdict(decision: Decision, cut_short: bool) -> str:
    """`cut_short` says that the chosen k is the largest tried, though the rows allow more."""
    k = decision.chosen.k
    if decision.basis == "split":
        why = (
            "the rows show no real gaps" if decision.chosen.rows >= FEW_ROWS else "the rows are too few to prove a gap"
        )
        return f"There is no clear elbow: {why}, so these {k} groups are a convenient split."
    if decision.basis == "repeats":
        return f"There is no clear elbow, but the rows take only {k} distinct values, and each gets a group."
    text = _separate_groups(decision.chosen) if decision.basis == "groups" else _real_gap(decision.chosen)
    return f"{text} That is the largest k tried, so there may be more." if cut_short else text


def _separate_groups(chosen: Candidate) -> str:
    text = f"There are {chosen.groups} clear groups"
    if chosen.outlier_groups:
        text += f", and {chosen.outlier_groups} more for a few outlying rows, which makes {chosen.k}"
    close = sum(border.kind == "overlapping" for border in chosen.borders)
    if not close:
        return f"{text}."
    return f"{text}, though {'two' if close == 1 else 'some'} of them overlap."


def _real_gap(chosen: Candidate) -> str:
    return (
        f"The rows fall into {chosen.parts(STRONG)} clear parts, but k-means cuts them into {chosen.k} groups, so some "
        "groups are pieces of one part."
    )
