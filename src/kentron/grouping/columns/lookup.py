"""Finding the columns that a flag or a model names, and naming rows so that people can find them."""

from collections.abc import Sequence
from difflib import get_close_matches

from kentron.arrays import Counts, Floats
from kentron.errors import InputError
from kentron.tables import Column, Table
from kentron.text import counted, quoted


def match_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name as it is spelled in `names`. Case and spacing may differ where that leaves no doubt."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold().split() == wanted.casefold().split()]
    return alike[0] if len(alike) == 1 else None


def find_column(table: Table, wanted: str, flag: str) -> Column:
    if found := match_name(wanted, table.names):
        return table.column(found)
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


def find_columns(table: Table, items: Sequence[str], flag: str) -> list[Column]:
    return list(dict.fromkeys(find_column(table, name, flag) for name in split_names(items, table.names)))


def matching_columns(table: Table, needed: Sequence[str]) -> tuple[list[Column], list[str]]:
    """The table's columns for those of a model, and a note if they had to be taken in order."""
    present = table.names
    exact = set(present)
    found = [name if name in exact else match_name(name, present) for name in needed]
    # Two of the model's columns must not settle for one of the table's that is merely spelled alike.
    lacking = [name for name, match in zip(needed, found, strict=True) if match != name and match in (None, *needed)]
    if not lacking:
        return [table.column(name) for name in found if name], []
    if len(present) == len(needed) and not any(column.named for column in table.columns):
        return list(table.columns), [f"The columns have no names, so they are taken as {quoted(needed)}, in order."]
    raise InputError(
        f"{table.source} lacks {counted(len(lacking), 'column')} that the model needs: {quoted(lacking, 12)}. "
        f"Add or rename {'it' if len(lacking) == 1 else 'them'}; the table has {quoted(present, 8)}."
    )


def numbers_of(table: Table, column: Column, remedy: str) -> Floats:
    """The column's values, which must be numbers or blanks."""
    if column.problem:
        raise InputError(column.problem)
    if column.kind != "number" and column.text.count():
        place = column.text.is_not_null().arg_max() or 0
        raise InputError(
            f'{table.source}, row {table.lines[place]}, column "{column.name}": '
            f'"{column.text[place][:40]}" is not a number. {remedy}'
        )
    return column.values


class RowNames:
    """A row's name; its line where it has none; both where rows share the name."""

    def __init__(self, table: Table, column: Column | None) -> None:
        self._lines = table.lines
        self._labels = None if column is None else column.labels()
        self._prefix = "#" if column is not None and column.kind == "number" else ""
        self._repeat = self._labels is not None and self._labels.n_unique() < table.n_rows

    def of(self, rows: Counts) -> tuple[str, ...]:
        places = [f"row {line}" for line in self._lines[rows]]
        if self._labels is None:
            return tuple(places)
        labels = self._labels.gather(rows)
        shared = set()
        if self._repeat:
            namesakes = self._labels.filter(self._labels.is_in(labels.drop_nulls().to_list()))
            shared = set(namesakes.filter(namesakes.is_duplicated()).unique())
        return tuple(
            place if label is None else f"{self._prefix}{label}" + (f" ({place})" if label in shared else "")
            for label, place in zip(labels, places, strict=True)
        )
