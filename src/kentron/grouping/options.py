"""What a user may say about the columns, in place of Kentron's guesses."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from kentron.errors import InputError
from kentron.grouping.wording import listed, quoted
from kentron.tables import Table


@dataclass(frozen=True)
class PrepareOptions:
    """Each field is the command line's flag of that name. A list of columns may hold several in one item: "A,B"."""

    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    name: str | None = None
    scale: str = "z"
    blank: str = "auto"
    log: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_choice("--scale", self.scale, ("z", "none"))
        check_choice("--blank", self.blank, ("auto", "zero", "missing", "drop"))
        for field in ("columns", "drop", "log"):
            given = getattr(self, field)
            items = () if given is None else [given] if isinstance(given, str | int) else given
            object.__setattr__(self, field, tuple(map(str, items)))


def check_choice(flag: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{flag} cannot be {value!r}. Choose one of {listed(choices)}.")


def match_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name as it is spelled in `names`. Case and spacing may differ where that leaves no doubt."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold().split() == wanted.casefold().split()]
    return alike[0] if len(alike) == 1 else None


def find_column(table: Table, wanted: str, flag: str) -> str:
    """The table's spelling of the column that a flag names."""
    if found := match_name(wanted, table.names):
        return found
    close = get_close_matches(wanted, table.names, n=1)
    remedy = f'Did you mean "{close[0]}"?' if close else f"Its columns are {quoted(table.names, 12)}."
    raise InputError(f'{flag} names "{wanted}", but {table.source} has no such column. {remedy}')


def split_names(items: Sequence[str], names: Sequence[str]) -> list[str]:
    """Split each item at its commas, but for those inside one of the names."""
    longest = 1 + max((name.count(",") for name in names), default=0)
    found = []
    for item in items:
        parts = item.split(",")
        while parts:
            joined = ((",".join(parts[:count]), count) for count in range(min(longest, len(parts)), 1, -1))
            known = (pair for pair in joined if match_name(pair[0].strip().removeprefix("+"), names))
            name, count = next(known, (parts[0], 1))
            found.append(name.strip())
            parts = parts[count:]
    return [name for name in dict.fromkeys(found) if name]


def find_columns(table: Table, items: Sequence[str], flag: str) -> list[str]:
    return list(dict.fromkeys(find_column(table, name, flag) for name in split_names(items, table.names)))
