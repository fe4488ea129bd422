"""The part that each column plays: measured, naming the rows, describing the groups, or left out."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from kentron.errors import InputError
from kentron.grouping.evidence import disguise_of, header_words
from kentron.grouping.options import PrepareOptions, find_column, find_columns, match_name, split_names
from kentron.grouping.wording import flag, quoted
from kentron.tables import Column, Table

MOST_CATEGORY_LEVELS = 30
_LONGEST_LABEL = 60
_DISGUISES = ("row number", "id", "code", "date")
_LEFT_OUT = {
    "row number": "row numbers",
    "id": "IDs",
    "code": "codes",
    "date": "dates",
    "text": "text",
    "remarks": "remarks beside the table",
    "empty": "wholly blank",
}


@dataclass(frozen=True)
class Roles:
    measured: tuple[Column, ...]
    name: Column | None
    categories: tuple[Column, ...]
    notes: tuple[str, ...]


def assign_roles(table: Table, options: PrepareOptions) -> Roles:
    by_name = dict(zip(table.names, table.columns, strict=True))
    dropped = find_columns(table, options.drop, "--drop")
    named = None if options.name is None else by_name[find_column(table, str(options.name), "--name")]
    listed, added = _asked_for(table, options)
    if both := [name for name in listed + added if name in dropped]:
        raise InputError(f"{quoted(both)} is in both --columns and --drop. Take it out of one.")

    free = [column for column in table.columns if column.name not in dropped and column is not named]
    kinds = {column: _kind_of(column, table) for column in free if column.name not in listed + added}
    if not (listed or added or "number" in kinds.values()):
        # A counter is a row number only beside other numbers.
        kinds |= {c: "number" for c, kind in kinds.items() if kind == "row number" and not c.is_index}
    guessed = [column.name for column in table.columns if kinds.get(column) == "number" or column.name in added]
    measured = tuple(_measurable(by_name[name], table) for name in (listed + added if listed else guessed))

    others = {column: kind for column, kind in kinds.items() if kind != "number"}
    if not measured:
        raise InputError(_nothing_to_measure(table, others))
    name = named or _naming_column(others, table.n_rows)
    others = {column: kind for column, kind in others.items() if column is not name}
    categories = tuple(column for column, kind in others.items() if _is_category(column, kind))
    notes = [] if named or name is None else [f'"{name.name}" names the rows (--name picks another column).']
    notes += _category_notes(categories, is_guess=not listed)
    if not listed:
        notes += _left_out_notes({column: kind for column, kind in others.items() if column not in categories})
    return Roles(measured, name, categories, tuple(notes))


def _asked_for(table: Table, options: PrepareOptions) -> tuple[list[str], list[str]]:
    """The columns that --columns lists, and those that it adds to the guess by a leading plus."""
    listed: list[str] = []
    added: list[str] = []
    for name in split_names(options.columns, table.names):
        adds = name.startswith("+") and not match_name(name, table.names)
        found = find_column(table, name[adds:], "--columns")
        if found not in listed + added:
            (added if adds else listed).append(found)
    return listed, added


def _kind_of(column: Column, table: Table) -> str:
    filled = int((~np.isnan(column.values)).sum()) if column.kind == "number" else column.text.count()
    if not filled:
        return "number" if column.problem else "empty"
    beside_headers = not column.named and 2 * sum(other.named for other in table.columns) > len(table.columns)
    if beside_headers and 2 * filled < table.n_rows:
        return "remarks"
    if column.kind != "number":
        return column.kind
    return disguise_of(column, is_first=column is table.columns[0]) or "number"


def _measurable(column: Column, table: Table) -> Column:
    if column.problem:
        raise InputError(column.problem)
    if column.kind != "number":
        holds = "dates" if column.kind == "date" else "text"
        raise InputError(
            f'{table.source}, column "{column.name}" holds {holds}, not numbers. Take it out of --columns.'
        )
    return column


def _nothing_to_measure(table: Table, others: dict[Column, str]) -> str:
    if disguised := [column.name for column, kind in others.items() if column.kind == "number" and kind in _DISGUISES]:
        return (
            f"{table.source} has no measurements: the numbers in {quoted(disguised)} look like IDs, codes or dates. "
            f"To group by them all the same, give {flag('--columns', disguised[:6])}."
        )
    return (
        f"{table.source} has no column of numbers to group by. Check the file, and any --drop, --sep or --header-row."
    )


def _distinct(column: Column) -> int:
    return column.labels().drop_nulls().n_unique()


def _is_short_and_filled(column: Column, share: float) -> bool:
    labels = column.labels()
    lengths = labels.drop_nulls().head(1000).str.len_chars().to_numpy()
    return labels.count() >= share * len(labels) and lengths.mean() <= _LONGEST_LABEL


def _naming_column(others: dict[Column, str], n_rows: int) -> Column | None:
    """Text that tells the rows apart, or else IDs or dates that do, or else text too varied to be a category."""

    def merit(column: Column) -> int:
        kind = others[column]
        if kind in ("empty", "remarks") or not _is_short_and_filled(column, 0.9):
            return 0
        distinct = _distinct(column)
        if distinct < 0.9 * column.labels().count():
            return int(kind == "text" and distinct > MOST_CATEGORY_LEVELS)
        if kind == "text":
            return 6 if "name" in header_words(column.name).split() else 5
        return {"id": 4, "code": 3, "date": 3, "row number": 2}[kind]

    merits = {column: merit(column) for column in others} if n_rows > 1 else {}
    return max((column for column in merits if merits[column]), key=merits.__getitem__, default=None)


def _is_category(column: Column, kind: str) -> bool:
    if kind not in ("text", "code", "id") or not _is_short_and_filled(column, 0.5):
        return False
    return 2 <= _distinct(column) <= min(MOST_CATEGORY_LEVELS, 0.7 * len(column.values))


def _override(columns: list[Column]) -> str:
    numbers = [f"+{column.name}" for column in columns if column.kind == "number"][:1]
    return f" ({flag('--columns', numbers)} makes it a measurement)" if numbers else ""


def _category_notes(categories: tuple[Column, ...], is_guess: bool) -> list[str]:
    notes = []
    if texts := [column.name for column in categories if column.kind != "number"]:
        notes.append(
            f"Categories describe the groups and do not form them: {quoted(texts, 12)} (--drop leaves one out)."
        )
    if is_guess and (codes := [column for column in categories if column.kind == "number"]):
        names = quoted([column.name for column in codes], len(codes))
        notes.append(f"Taken as category codes, which only describe the groups: {names}{_override(codes)}.")
    return notes


def _left_out_notes(others: dict[Column, str]) -> list[str]:
    by_kind = defaultdict(list)
    for column, kind in others.items():
        by_kind[kind].append(column)
    return [
        f"Left out as {_LEFT_OUT[kind]}: {quoted([column.name for column in columns], 30)}"
        f"{_override(columns) if kind in _DISGUISES else ''}."
        for kind, columns in by_kind.items()
    ]
