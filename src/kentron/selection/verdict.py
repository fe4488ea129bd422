"""The decision in plain words."""

from kentron.selection.candidate import Candidate
from kentron.selection.rule import HINTED, STRONG, Decision

FEW_ROWS = 12


def verdict(decision: Decision, cut_short: bool) -> str:
    """`cut_short` says that the chosen k is the largest tried, though the rows allow more."""
    k = decision.chosen.k
    if decision.ground == "split":
        why = (
            "the rows show no real gaps" if decision.chosen.rows >= FEW_ROWS else "the rows are too few to prove a gap"
        )
        return f"There is no clear elbow: {why}, so these {k} groups are a convenient split."
    if decision.ground == "repeats":
        return f"There is no clear elbow, but the rows take only {k} distinct values, and each gets a group."
    separate = decision.ground == "groups" and not _has_many_pieces(decision.chosen)
    text = _separate_groups(decision) if separate else _real_gap(decision)
    return f"{text} That is the largest k tried, so there may be more." if cut_short else text


def _has_many_pieces(chosen: Candidate) -> bool:
    """A column of noise makes k-means halve real groups, with no hint of a valley between the halves."""
    joined = chosen.groups - chosen.parts(HINTED)
    return joined >= max(2, chosen.groups / 4) and chosen.weakest < HINTED and chosen.parts(STRONG) > 1


def _separate_groups(decision: Decision) -> str:
    chosen = decision.chosen
    text = f"There are {chosen.groups} clear groups"
    if chosen.strays:
        text += f", and {chosen.strays} more for a few outlying rows, which makes {chosen.k}"
    close = sum(border.kind == "overlapping" for border in chosen.borders)
    if not close:
        return f"{text}."
    return f"{text}, though {'two' if close == 1 else 'some'} of them overlap."


def _real_gap(decision: Decision) -> str:
    chosen = decision.chosen
    return (
        f"The rows fall into {chosen.parts(STRONG)} clear parts, but k-means cuts them into {chosen.k} groups, so some "
        "groups are pieces of one part."
    )
