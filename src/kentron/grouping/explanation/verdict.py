"""Whether the groups are really apart, in plain words."""

from collections.abc import Sequence

from kentron.grouping.explanation.separation import Separation
from kentron.grouping.wording import percent
from kentron.selection import Border, Choice


def verdict_on(choice: Choice | None, separation: Separation, explained: float) -> tuple[str, ...]:
    k = len(separation.sizes)
    if k == 1:
        return ("All rows are in one group, as asked.",)
    borders = [border for border in separation.borders if separation.is_telling(border)]
    sentences = [choice.verdict if choice else _headline(separation, borders)]
    if k > 2 and borders and (choice.clear if choice else borders[-1].kind != "overlapping"):
        closest = borders[0]
        state = {"apart": "are well apart", "touching": "touch", "overlapping": "overlap"}[closest.kind]
        sentences.append(f"The closest pair, groups {closest.first + 1} and {closest.second + 1}, {state}.")
    sentences.append(f"The groups account for {percent(explained)} of the variation between rows.")
    if choice and choice.runner_up:
        sentences.append(f"The runner-up is {choice.runner_up} groups.")
    return tuple(sentences)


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
