"""Whether later rows still look like those of the fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Drift:
    """A condition on a column that holds for another share of the rows than it did in the fit."""

    column: str
    condition: str
    """Such as "over 1,200", "blank" or a category's value in quotes."""
    share_before: float
    share: float
