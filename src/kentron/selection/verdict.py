"""The decision in plain words."""

from kentron.selection.candidate import Candidate
from kentron.selection.rule import STRONG, Decision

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
    text = _separate_groups(decision.chosen) if decision.ground == "groups" else _real_gap(decision.chosen)
    return f"{text} That is the largest k tried, so there may be more." if cut_short else text


def _separate_groups(chosen: Candidate) -> str:
    text = f"There are {chosen.groups} clear groups"
    if chosen.strays:
        text += f", and {chosen.strays} more for a few outlying rows, which makes {chosen.k}"
    close = sum(border.kind == "overlapping" for border in chosen.borders)
    if not close:
        return f"{text}."
    return f"{text}, though {'two' if close == 1 else 'some'} of them overlap."


def _real_gap(chosen: Candidate) -> str:
    return (
        f"The rows fall into {chosen.parts(STRONG)} clear parts, but k-means cuts them into {chosen.k} groups, so some "
        "groups are pieces of one part."
    )
