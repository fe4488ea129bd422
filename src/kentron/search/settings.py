"""What a caller may ask of a fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from kentron.arrays import Floats
from kentron.errors import InputError

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the work done and the most that there can be."""


def is_given(init: object) -> bool:
    """Whether an `init` holds the centers themselves."""
    return not isinstance(init, str) and not callable(init)


@dataclass(frozen=True)
class Settings:
    k: int
    init: str | Floats | Callable[[], Floats] = "k-means++"  # Or "random", the centers, or a source of centers.
    starts: int | None = None
    algorithm: str = "auto"  # Or "fast", "hartigan" or "lloyd".
    effort: float = 1.0
    seed: int = 0
    max_iter: int = 300
    tol: float = 1e-4
    empty: str = "relocate"  # Or "keep".

    def __post_init__(self) -> None:
        if self.algorithm not in ("auto", "fast", "hartigan", "lloyd"):
            raise InputError(f"The algorithm must be auto, fast, hartigan or lloyd, not {self.algorithm!r}.")
        if not 0 < self.effort < math.inf:
            raise InputError(f"The effort must be a number above 0, not {self.effort}.")
        for name, value, least in (
            ("number of groups", self.k, 1),
            ("number of starts", self.starts, 1),
            ("seed", self.seed, 0),
        ):
            if value is not None and value < least:
                raise InputError(f"The {name} must be at least {least}, not {value}.")
