"""The rule that picks k from the judged candidates. docs/choosing-k.md gives its reasons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kentron.selection.candidate import Candidate
from kentron.selection.valleys import joined

ELBOW_RANGE = 10
"""The elbow of a smooth curve moves with the range drawn, so it is always read over the same one."""

# All that follows is checked by `benchmarks.choosing_k simulated`, `noise` and `public`.
# Evidence of a valley, in standard errors.
HINTED = 1.0
LIKELY = 1.5
LIKELY_ON_A_BEND = 2.2  # By `curved`.
STRONG = 2.8
CERTAIN = 4.0
ROWS_PER_OUTLIER = 10
# In units of log-likelihood.
MERIT_PER_EVIDENCE, MOST_MERITED_EVIDENCE = 6, 2.5
FAR_BETTER, FAR_BETTER_PER_ROW = 6, 0.05
# The shares of borders without a valley, or of groups joined across them, from which groups are pieces.
FLAT_SHARE, JOINED_SHARE = 0.3, 0.25
# Tuned on `benchmarks.real_tables`: the agreement with resamples from which a k holds up, and the rows that it takes.
STABLE_SPLIT, STABLE_PIECES, MORE_STABLE, ROWS_TO_RESAMPLE = 0.8, 0.7, 0.1, 60

Basis = Literal["groups", "gap", "repeats", "split"]
"""Separate groups; a real gap that takes more groups to follow; few distinct rows; or a convenient split."""


@dataclass(frozen=True)
class Decision:
    chosen: Candidate
    runner_up: int | None
    basis: Basis

    @property
    def clear(self) -> bool:
        return self.basis in ("groups", "gap")


def decide(candidates: Sequence[Candidate], wcss: Sequence[float], allow_groups: bool) -> Decision:
    """Both sequences run from k = 1."""
    whole, *splits = candidates
    plausible = _plausible(splits)
    if allow_groups and (clear := _clear_groups(whole, splits, plausible)):
        return clear
    order = _by_bend(splits, wcss)
    if wcss[-1] <= 1e-20 * wcss[0] and not splits[-1].outlier_groups:
        return _first_of([splits[-1], *order], "repeats")
    hinted = [each for each in plausible if each.weakest >= LIKELY]
    return _first_of([*sorted(hinted, key=lambda each: -each.weakest), *order], "split")


def steadied(decision: Decision, candidates: Sequence[Candidate], stability: Callable[[int], float]) -> Decision:
    """Where no gaps fix the groups, a smaller k that holds up under resampling takes the place of one that does not."""
    chosen = decision.chosen
    if decision.basis in ("groups", "repeats") or chosen.weakest >= LIKELY or chosen.rows < ROWS_TO_RESAMPLE:
        return decision
    rivals = candidates[chosen.k - 1 : 0 : -1]
    if decision.basis == "gap":
        # The smallest k that shows each number of parts, the most parts first.
        fewest = {each.parts(STRONG): each for each in rivals}
        rivals = [fewest[parts] for parts in sorted(fewest, reverse=True) if parts > 1]
        one_each = candidates[max(fewest) - 1]
        if one_each.weakest >= HINTED and not _is_far_better(chosen, one_each):
            rivals.insert(0, one_each)
    scores, enough = [], STABLE_PIECES if decision.clear else STABLE_SPLIT
    for each in rivals:
        scores.append(stability(each.k) if len(rivals) > 1 else 1)
        if scores[-1] >= enough:
            break
    best = rivals[int(np.argmax(scores))] if rivals else chosen
    if best is chosen or (rivals[0] is chosen and max(scores) < min(enough, scores[0] + MORE_STABLE)):
        return decision
    is_whole = decision.clear and best.k == chosen.parts(STRONG)
    return Decision(best, chosen.k, basis_of(best) if is_whole else decision.basis)


def basis_of(candidate: Candidate) -> Basis:
    """What one k's borders show, with no regard to other k."""
    if candidate.parts(STRONG) == 1:
        return "split"
    return "groups" if candidate.weakest >= 0 and not _has_pieces(candidate) else "gap"


def _clear_groups(whole: Candidate, splits: Sequence[Candidate], plausible: Sequence[Candidate]) -> Decision | None:
    proven = max((each.groups for each in plausible if each.weakest >= STRONG), default=0)
    ranked = sorted(plausible, key=lambda each: (each.groups >= proven, _merit(each)), reverse=True)
    for best in ranked:
        if _is_clear(best, whole):
            chosen = _uncut(best, ranked) if _has_pieces(best) else best
            return Decision(chosen, _runner_up(chosen, plausible, splits), "gap" if _has_pieces(chosen) else "groups")
    cuts = (each for each in splits if each.parts(CERTAIN) > 1)
    return next((Decision(each, _runner_up(each, plausible, splits), "gap") for each in cuts), None)


def _plausible(splits: Sequence[Candidate]) -> list[Candidate]:
    """The candidates with no border on a ridge. Of those that differ only in outlier groups, the smallest stays."""
    by_groups: dict[int, Candidate] = {}
    for each in splits:
        if each.borders and not each.ridges and each.outlier_rows <= max(1, each.rows / ROWS_PER_OUTLIER):
            by_groups.setdefault(each.groups, each)
    return list(by_groups.values())


def _merit(candidate: Candidate) -> float:
    """Where two likelihoods are nearly equal, the k whose weakest border is the more certain wins."""
    return candidate.likelihood + MERIT_PER_EVIDENCE * min(candidate.weakest, MOST_MERITED_EVIDENCE)


def _has_pieces(candidate: Candidate) -> bool:
    """Pieces of a curved or stretched shape describe it well, but many have no valley between them."""
    flat = sum(border.kind == "overlapping" for border in candidate.borders)
    merged = candidate.groups - candidate.parts(HINTED)
    many = flat >= max(2, FLAT_SHARE * len(candidate.borders)) or merged >= max(2, JOINED_SHARE * candidate.groups)
    return many and candidate.weakest < HINTED and candidate.parts(STRONG) > 1


def _uncut(pieces: Candidate, ranked: Sequence[Candidate]) -> Candidate:
    """The best k that shows the same gaps with a valley at every border, unless the pieces fit far better."""
    rivals = (each for each in ranked if each.weakest >= STRONG and each.parts(STRONG) >= pieces.parts(STRONG))
    return next((each for each in rivals if not _is_far_better(pieces, each)), pieces)


def _is_far_better(candidate: Candidate, other: Candidate) -> bool:
    return candidate.likelihood - other.likelihood >= FAR_BETTER + FAR_BETTER_PER_ROW * other.rows


def _is_clear(candidate: Candidate, whole: Candidate) -> bool:
    """A valley must cut the rows in two. A faint one will do where the groups describe the rows far better.

    Any pieces of a bent shape do that, so there it counts for less.
    """
    if not (_is_far_better(candidate, whole) and candidate.weakest >= HINTED):
        return candidate.parts(STRONG) > 1
    flat = (each for each in candidate.borders if each.evidence < (LIKELY_ON_A_BEND if each.is_bent else LIKELY))
    return len(joined(candidate.groups, flat)) > 1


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
