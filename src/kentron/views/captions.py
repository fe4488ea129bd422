"""How to read the tables, in the words that the page and the workbook share."""

from collections.abc import Sequence

from kentron.grouping import Analysis
from kentron.grouping.explanation.groups import Group
from kentron.grouping.explanation.profiles import STANDS_OUT

SHADING = (
    "The deeper the color, the larger the difference. Bold marks one that is large against the column's spread: "
    f"{STANDS_OUT} standard deviations or more, after any logarithm or cap."
)


def group_key(groups: Sequence[Group]) -> str:
    sentences = []
    if any(group.rule for group in groups):
        sentences.append("A rule is a short way to pick a group out. It may miss members, and let in other rows.")
    if any(group.stability is not None for group in groups):
        sentences.append(
            "Stability, from 0 to 1, is how well a group comes back when the rows are resampled and grouped again."
        )
    if any(group.words for group in groups):
        sentences.append("Of free text, the words are listed that set the members apart.")
    return " ".join(sentences)


def crosstab_key(analysis: Analysis) -> str:
    by = " by their weight" if analysis.prepared.preparation.weight_column else ""
    return (
        "These columns had no part in forming the groups. "
        f"Each cell counts rows{by}, and is shaded by its share of the group."
    )
