"""Numbers, counts and lists as they stand in a sentence."""

import math
import re
import shlex
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def flag(name: str, values: Sequence[str]) -> str:
    """A flag with its values, ready to paste into a shell."""
    return f"{name} {shell_word(','.join(values))}"


def shell_word(value: str) -> str:
    if re.fullmatch(r"[\w,.+/:=-]+", value):
        return value
    # Double quotes work in every shell, Windows included, so long as nothing inside them is special.
    return shlex.quote(value) if re.search(r'["$`!]|\\(\\|$)', value) else f'"{value}"'


def percent(share: float) -> str:
    """A share in whole percents, which says 0% or 100% only when it is so."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def decimals_for(spread: float, digits: int) -> int:
    """The decimal places that show `digits` significant digits of a difference as large as `spread`."""
    return digits - 1 - math.floor(math.log10(spread)) if 0 < spread < math.inf else 0


def number(value: float, decimals: int) -> str:
    """The value to so many decimal places, in millions or with an exponent where that is long. A blank is a dash."""
    if math.isnan(value):
        return "–"
    if value == 0:
        return "0"
    if abs(value) >= 1e15 or (decimals > 7 and abs(value) < 1e-4):
        return f"{value:.{min(max(decimals - decimals_for(abs(value), 1), 1), 16)}e}"
    for power, unit in ((12, "T"), (9, "B"), (6, "M")):
        if abs(value) >= 10**power and decimals <= 3 - power:
            in_units = value / 10**power
            return f"{in_units:,.{max(decimals + power, decimals_for(abs(in_units), 3), 0)}f}{unit}"
    return f"{value:z,.{min(max(decimals, 0), 16)}f}"
