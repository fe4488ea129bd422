"""Names for the groups in place of Kentron's descriptions: the user's, or those of an earlier model."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace

from kentron.errors import InputError
from kentron.grouping.explanation.analysis import Analysis
from kentron.text import counted, printable, quoted

_LONGEST_NAME = 200


def parse_names(given: str | Iterable[str]) -> tuple[str, ...]:
    """From a list, or from one text with commas, in which double quotes keep a name whole."""
    if isinstance(given, str):
        given = next(csv.reader([_checked(given)], skipinitialspace=True))
    if isinstance(given, Mapping | Set) or not isinstance(given, Iterable):
        raise InputError(f"--names cannot be a {type(given).__name__}. Give a list of names, with group 1 first.")
    names = tuple(_checked(str(name).strip()) for name in given)
    if not names or not all(0 < len(name) <= _LONGEST_NAME for name in names):
        raise InputError(f'--names needs 1 to {_LONGEST_NAME} characters for each group, as in "Loyal,Lapsed,New".')
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"--names has {quoted(repeated)} more than once. Give each group its own name.")
    return names


def names_text(names: Iterable[str]) -> str:
    """The text that `parse_names` reads as these names."""
    csv.writer(text := io.StringIO(), lineterminator="").writerow(names)
    return text.getvalue()


def check_count(names: Sequence[str], k: int) -> None:
    if len(names) != k:
        raise InputError(
            f"--names has {counted(len(names), 'name')} for {counted(k, 'group')}. Give one for each group, in the "
            "order of their numbers. A name with a comma needs double quotes of its own."
        )


def renamed(analysis: Analysis, names: Sequence[str], are_own: bool = True) -> Analysis:
    check_count(names, len(analysis.groups))
    return replace(
        analysis,
        model=replace(analysis.model, group_names=tuple(names), has_own_names=are_own),
        groups=tuple(replace(group, name=name) for group, name in zip(analysis.groups, names, strict=True)),
    )


def _checked(text: str) -> str:
    if printable(text) != text:
        raise InputError(f"--names has a line break or another control character in {quoted(text)}. Take it out.")
    return text
