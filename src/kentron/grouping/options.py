"""What a user may say in place of Kentron's guesses. Each field is the command line's flag of that name."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from kentron.errors import InputError
from kentron.selection.choice import LARGEST_K

MOST_GROUPS = 1000


@dataclass(frozen=True)
class PrepareOptions:
    """A list of columns may hold several in one item: "A,B"."""

    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    name: str | None = None
    scale: str = "z"
    blank: str = "auto"
    log: Sequence[str] = ()

    def __post_init__(self) -> None:
        _check_choice("--scale", self.scale, ("z", "none"))
        _check_choice("--blank", self.blank, ("auto", "zero", "missing", "drop"))
        for field in ("columns", "drop", "log"):
            given = getattr(self, field)
            items = () if given is None else [given] if isinstance(given, str | int) else given
            object.__setattr__(self, field, tuple(map(str, items)))


@dataclass(frozen=True)
class SearchOptions:
    k: int | None = None
    k_max: int | None = None
    seed: int = 0
    starts: int | None = None
    effort: float = 1.0
    algorithm: str = "auto"

    def __post_init__(self) -> None:
        _check_choice("--algorithm", self.algorithm, ("auto", "hartigan", "lloyd", "elkan"))
        self._check_whole("k", 1, MOST_GROUPS)
        self._check_whole("k_max", 2, LARGEST_K)
        self._check_whole("starts", 1, 100_000)
        self._check_whole("seed", 0, 2**63 - 1)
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
    return "-k" if field == "k" else f"--{field.replace('_', '-')}"


def _check_choice(flag: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{flag} cannot be {value!r}. Choose {', '.join(choices[:-1])} or {choices[-1]}.")
