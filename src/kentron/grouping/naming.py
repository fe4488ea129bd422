"""A short name for each group: its center on the few columns that tell it from the other groups."""

import math
from collections import Counter

import numpy as np

from kentron.arrays import Floats
from kentron.grouping.profiles import Profiles
from kentron.grouping.wording import decimals_for, number

_MOST_TRAITS = 3
_TOLD_APART = 1.0


def group_names(profiles: Profiles) -> tuple[str, ...]:
    if len(profiles.centers) == 1:
        return ("all rows",)
    names = [
        ", ".join(_trait(profiles, group, column) for column in _telling_columns(profiles, group))
        for group in range(len(profiles.centers))
    ]
    uses = Counter(names)
    return tuple(name if uses[name] == 1 else f"{name} (group {group})" for group, name in enumerate(names, 1))


def _telling_columns(profiles: Profiles, group: int) -> list[int]:
    """Add the column that best parts the group from those that it could still be taken for."""
    gaps = _gaps(profiles, group)
    own, others = profiles.contrasts[group], np.delete(profiles.contrasts, group, axis=0)
    # "The highest" and "the lowest" are easier to remember than a value in between.
    is_extreme = ~(others >= own).any(axis=0) | ~(others <= own).any(axis=0)
    appeal = np.where(np.isnan(own), -np.inf, 0.15 * is_extreme + 0.1 * np.tanh(np.abs(own) / 2))
    chosen: list[int] = []
    parted = np.zeros(len(gaps))
    while len(chosen) < _MOST_TRAITS:
        clarity = np.tanh(np.hypot(parted[:, None], gaps) / 3)
        merit = clarity.mean(axis=0) + clarity.min(axis=0) + appeal
        merit[chosen] = -np.inf
        best = int(merit.argmax())
        if chosen and (merit[best] == -np.inf or not _is_worth_adding(gaps[:, best], parted, len(chosen))):
            break
        chosen.append(best)
        parted = np.hypot(parted, gaps[:, best])
    return chosen


def _is_worth_adding(gaps: Floats, parted: Floats, traits: int) -> bool:
    doubtful = parted < _TOLD_APART
    return bool((gaps[doubtful] > parted[doubtful]).any() or (traits == 1 and gaps.max() >= _TOLD_APART / 2))


def _gaps(profiles: Profiles, group: int) -> Floats:
    """How far each other group lies on each column, against the two groups' spread: a trait should fit most members."""
    noise = np.sqrt((profiles.spreads**2 + profiles.spreads[group] ** 2) / 2 + 0.05)
    return np.delete(np.nan_to_num(np.abs(profiles.contrasts - profiles.contrasts[group]) / noise), group, axis=0)


def _trait(profiles: Profiles, group: int, column: int) -> str:
    """The center in few digits, but in enough that it reads neither as 0 nor as another group's."""
    value = float(profiles.centers[group, column])
    differences = np.abs(np.append(profiles.centers[:, column], 0) - value)
    step = profiles.steps[column] / 5
    nearest = np.min(differences[differences > step / 100], initial=step)
    decimals = decimals_for(nearest, 1)
    while decimals > 0 and math.isclose(round(value, decimals - 1), value, rel_tol=1e-13):
        decimals -= 1
    return f"{profiles.columns[column]} {number(value, decimals)}"
