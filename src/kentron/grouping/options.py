"""What a user may say in place of Kentron's guesses. Each field is the command line's flag of that name."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from kentron.errors import InputError
from kentron.selection.range_finder import LARGEST_K

MOST_GROUPS = 1000
METRICS = ("euclidean", "cosine")
SCALES = ("auto", "z", "range", "none")
MOST_EMPHASIS = 1e6


@dataclass(frozen=True)
class PrepareOptions:
    """A list of columns may hold several in one item: "A,B"."""

    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    name: str | None = None
    scale: str | None = None
    blank: str = "auto"
    log: Sequence[str] = ()
    metric: str = "euclidean"
    weight: str | None = None
    emphasis: Sequence[str] | Mapping[str, float] = ()

    @property
    def scaling(self) -> str:
        return "none" if self.metric == "cosine" else self.scale or "auto"

    def factors(self) -> dict[str, float]:
        """The emphasis of each column that is named. A name may hold commas, as only a factor ends it."""
        text = ",".join(self.emphasis)
        pairs = re.findall(r"(.+?)=([^=,]*)(?:,|$)", text)
        try:
            factors = {name.strip(): float(factor) for name, factor in pairs}
        except ValueError:
            factors = {"": math.nan}
        is_whole = ",".join(map("=".join, pairs)) == text.rstrip(",")
        if not is_whole or not all(1 / MOST_EMPHASIS <= factor <= MOST_EMPHASIS for factor in factors.values()):
            raise InputError(
                f"--emphasis cannot be {text!r}. Give each column a number above 0 and up to {MOST_EMPHASIS:,.0f}, "
                "as in Income=2,Age=0.5."
            )
        return factors

    def __post_init__(self) -> None:
        if self.scale is not None:
            _check_choice("--scale", self.scale, SCALES)
        _check_choice("--metric", self.metric, METRICS)
        _check_choice("--blank", self.blank, ("auto", "zero", "missing", "drop"))
        if isinstance(self.emphasis, Mapping):
            object.__setattr__(self, "emphasis", [f"{name}={factor}" for name, factor in self.emphasis.items()])
        for field in ("columns", "drop", "log", "emphasis"):
            given = getattr(self, field)
            items = () if given is None else [given] if isinstance(given, str | int) else given
            object.__setattr__(self, field, tuple(map(str, items)))
        self.factors()
        if self.metric == "cosine":
            clashes = {f"--scale {self.scale}": self.scale in ("z", "range"), "--log": self.log}
            clashes |= {"--blank missing": self.blank == "missing"}
            refuse_together("--metric cosine", clashes)


@dataclass(frozen=True)
class SearchOptions:
    k: int | None = None
    k_max: int | None = None
    seed: int = 0
    starts: int | None = None
    effort: float = 1.0
    algorithm: str = "auto"
    device: str = "cpu"
    size_min: int | None = None
    size_max: int | None = None
    equal_sizes: bool = False

    @property
    def size_flag(self) -> str | None:
        """The first flag that limits the sizes of the groups, if any does."""
        return next((flag_of(field) for field in ("equal_sizes", "size_min", "size_max") if getattr(self, field)), None)

    def size_limits(self, n_rows: int, k: int) -> tuple[int | None, int | None]:
        return (n_rows // k, -(-n_rows // k)) if self.equal_sizes else (self.size_min, self.size_max)

    def __post_init__(self) -> None:
        _check_choice("--algorithm", self.algorithm, ("auto", "fast", "hartigan", "lloyd", "elkan"))
        _check_choice("--device", self.device, ("cpu", "cuda"))
        self._check_whole("k", 1, MOST_GROUPS)
        self._check_whole("k_max", 2, LARGEST_K)
        self._check_whole("starts", 1, 100_000)
        self._check_whole("seed", 0, 2**63 - 1)
        self._check_whole("size_min", 1, 2**31)
        self._check_whole("size_max", 1, 2**31)
        if self.equal_sizes:
            refuse_together("--equal-sizes", {"--size-min": self.size_min, "--size-max": self.size_max})
        if self.size_flag:
            refuse_together(self.size_flag, {"--algorithm hartigan": self.algorithm == "hartigan"})
        if self.device == "cuda":
            clashes = {self.size_flag or "": self.size_flag, "--algorithm hartigan": self.algorithm == "hartigan"}
            refuse_together("--device cuda", clashes)
        if self.seed is None:
            raise InputError("--seed cannot be None. Give a whole number, such as 0.")
        if not isinstance(self.effort, Real) or not 0 < self.effort <= 10_000:
            raise InputError(f"--effort cannot be {self.effort!r}. Give a number above 0, up to 10,000.")

    def _check_whole(self, field: str, least: int, most: int) -> None:
        value = getattr(self, field)
        if value is None:
            return
        if not isinstance(value, Integral) or isinstance(value, bool) or not least <= int(value) <= most:
            raise InputError(f"{flag_of(field)} cannot be {value!r}. Give a whole number from {least} to {most:,}.")
        object.__setattr__(self, field, int(value))


@dataclass(frozen=True)
class PlotOptions:
    x: str | None = None
    y: str | None = None
    color: str | None = None


def flag_of(field: str) -> str:
    return {"k": "-k", "start_from": "--from"}.get(field, f"--{field.replace('_', '-')}")


def refuse_together(flag: str, others: Mapping[str, object]) -> None:
    """Refuse the first of the other flags that is set."""
    for other, is_set in others.items():
        if is_set:
            raise InputError(f"{flag} does not combine with {other}. Leave out one of them.")


def _check_choice(flag: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{flag} cannot be {value!r}. Choose {', '.join(choices[:-1])} or {choices[-1]}.")
