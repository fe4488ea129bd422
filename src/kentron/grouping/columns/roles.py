"""The part that each column plays: measured, naming the rows, describing the groups, or left out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kentron.errors import InputError
from kentron.grouping.columns.bookkeeping import bookkeeping
from kentron.grouping.columns.id_columns import are_whole, header_words, label_kind, names_individuals
from kentron.grouping.columns.lookup import find_column, find_columns, match_name, numbers_of, split_names
from kentron.grouping.columns.sum_columns import SumColumn, sum_columns
from kentron.grouping.encoders import Encoder, VectorEncoder, written_measure
from kentron.grouping.options import PrepareOptions
from kentron.tables import Column, Table
from kentron.tables.forking import check_polars_runs
from kentron.tables.typing.bands import MOST_MIXED_LEVELS, is_band
from kentron.text import flag, quoted

_MOST_KINDS_OF_PEOPLE = 8  # Under a header such as "Student", fewer values are more likely yes and no, or types.
_MOST_CATEGORY_LEVELS = 30
_ROWS_A_LEVEL = 10
_LONGEST_LABEL = 60
_FEWEST_WORDS = 2.5
"""In the average cell of free text. People's names have about two."""
_NAME_SHARE, _MOST_LEVELS_PER_ROW = 0.9, 0.7
_LABEL_KINDS = ("row number", "id", "code", "date")
_LEFT_OUT = {
    "row number": "row numbers",
    "id": "IDs",
    "code": "codes",
    "date": "dates",
    "text": "text",
    "remarks": "remarks beside the table",
    "empty": "wholly blank",
    "hidden": "hidden in the sheet (--keep-hidden uses them)",
}


@dataclass(frozen=True)
class Roles:
    measured: tuple[Column, ...]
    """The columns that form the groups."""
    nominal: tuple[Column, ...]
    """Those of them that are categories."""
    asked_for: tuple[Column, ...]
    name: Column | None
    categories: tuple[Column, ...]
    describing: tuple[Column, ...]
    """Measurements that only describe the groups, as the categories do."""
    free_text: tuple[Column, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Given:
    """What the user, or a saved model, has settled."""

    listed: list[Column]
    """In place of the guess."""
    added: list[Column]
    """Beside the guess."""
    name: Column | None
    unused: list[Column]
    """The dropped columns and the weight."""


@dataclass(frozen=True)
class _Measurements:
    """The columns that form the groups before any category joins them, and the numbers that were kept out."""

    columns: list[Column]
    nominal: list[Column]
    vector: Column | None
    bookkeeping: list[Column]
    notes: list[str]


def assign_roles(table: Table, options: PrepareOptions, of_model: Sequence[Column] = ()) -> Roles:
    """Take what is given, and guess the rest: the measurements, the rows' names, the categories and free text.

    `of_model` are the columns that a saved model forms its groups on, and reads in its own way.
    """
    given = _given(table, options, of_model)
    kinds, written = _kinds_and_written(table, options, given)
    # A category has no unit to keep, and no direction.
    takes_categories = options.scale != "none" and options.metric != "cosine"
    found = _measurements(table, given, kinds, written, takes_categories, must_be_numbers=not of_model)

    others = {column: kind for column, kind in kinds.items() if kind != "number"}
    name = given.name or _naming_column(others, table.n_rows)
    others = {column: kind for column, kind in others.items() if column is not name}
    categories = [column for column, kind in others.items() if _is_category(column, kind)]
    is_open = takes_categories and not (given.listed or found.vector)
    forming = _forming(categories, kinds, found.columns) if is_open else []
    measured = sorted(found.columns + forming, key=table.columns.index) if forming else found.columns
    if not measured:
        raise InputError(_nothing_to_measure(table, others))

    texts = [column for column, kind in kinds.items() if kind == "text" and column not in categories]
    free_text = list(filter(_is_free_text, [given.name, *texts] if given.name else texts))
    used = {*measured, *found.bookkeeping}
    describing = [c for c, kind in kinds.items() if kind == c.kind == "number" and not c.problem and c not in used]
    left_out = {column: kind for column, kind in others.items() if column not in (*categories, *free_text)}
    describing_categories = tuple(column for column in categories if column not in forming)

    notes = [] if given.name or name is None else [f'"{name.name}" names the rows (--name picks another column).']
    notes += [_forming_note(forming, found.columns)] if forming else []
    notes += _category_notes(describing_categories, is_guess=not given.listed, can_form=takes_categories)
    notes += _free_text_notes([column for column in free_text if column is not name])
    notes += [] if given.listed else _left_out_notes(left_out)
    if found.vector and describing:
        notes.append(f"Beside a vector, the other columns only describe the groups{_override(describing)}.")
    return Roles(
        measured=tuple(measured),
        nominal=(*found.nominal, *forming),
        asked_for=(*given.listed, *given.added),
        name=name,
        categories=describing_categories,
        describing=tuple(describing),
        free_text=tuple(free_text),
        notes=(*notes, *found.notes),
    )


def _given(table: Table, options: PrepareOptions, of_model: Sequence[Column]) -> _Given:
    dropped = find_columns(table, options.drop, "--drop")
    name = None if options.name is None else find_column(table, str(options.name), "--name")
    listed, added = (list(of_model), []) if of_model else _asked_for(table, options)
    if both := [column.name for column in listed + added if column in dropped]:
        raise InputError(f"{quoted(both)} is in both --columns and --drop. Take it out of one.")
    weight = None if options.weight is None else find_column(table, str(options.weight), "--weight")
    if weight in listed + added:
        raise InputError(f"{quoted(weight.name)} is in both --columns and --weight. Take it out of one.")
    return _Given(listed, added, name, [*dropped, weight] if weight else [*dropped])


def _kinds_and_written(
    table: Table, options: PrepareOptions, given: _Given
) -> tuple[dict[Column, str], dict[Column, Encoder]]:
    """The kind of each column that is not given, and the columns whose text or dates spell a measurement."""
    asked_for = given.listed + given.added
    settled = {*asked_for, *given.unused, given.name}
    kinds = _kinds_of([column for column in table.columns if column not in settled], table, bool(asked_for))
    # Only numbers have units to keep.
    texts = [c for c in table.columns if options.scale != "none" and kinds.get(c, "text") in ("text", "date")]
    usable = VectorEncoder if options.metric == "cosine" else Encoder
    written: dict[Column, Encoder] = {c: found for c in texts if isinstance(found := written_measure(c), usable)}
    return kinds | {column: "number" for column in kinds if column in written}, written


def _measurements(
    table: Table,
    given: _Given,
    kinds: dict[Column, str],
    written: dict[Column, Encoder],
    takes_categories: bool,
    must_be_numbers: bool,
) -> _Measurements:
    """The listed columns; or else the first vector; or else all numbers, but for bookkeeping and sums of others."""
    guessed = [column for column in table.columns if kinds.get(column) == "number" or column in given.added]
    vector = next((c for c in guessed if not given.listed and isinstance(written.get(c), VectorEncoder)), None)
    columns = list(dict.fromkeys((given.listed or ([vector] if vector else guessed)) + given.added))
    nominal = [column for column in columns if takes_categories and column.kind == "text" and column not in written]
    for column in columns:
        if must_be_numbers and column not in nominal and column not in written:
            numbers_of(table, column, "Take the column out of --columns.")
    if given.listed:
        return _Measurements(columns, nominal, None, [], [])

    numbers = [column for column in columns if column.kind == "number"]
    books = bookkeeping([column for column in numbers if column not in given.added], table.columns)
    records = [column for found in books for column in found.columns]
    amounts = [column for column in numbers if column not in records]
    sums = [found for found in sum_columns(amounts) if found.column not in given.added] if amounts else []
    kept_out = {*records, *(found.column for found in sums)}
    notes = [*(f"{found.reason}{_override(found.columns)}." for found in books), *map(_sum_note, sums)]
    return _Measurements([column for column in columns if column not in kept_out], nominal, vector, records, notes)


def _forming(categories: list[Column], kinds: dict[Column, str], measurements: list[Column]) -> list[Column]:
    """Categories form the groups too where they are at least half of the columns."""
    able = [column for column in categories if kinds[column] != "id" and not _is_who(column)]
    return able if able and len(able) >= len(varying(measurements)) else []


def _is_who(column: Column) -> bool:
    return names_individuals(column) and _cells(column).n_unique() > _MOST_KINDS_OF_PEOPLE


def varying(columns: list[Column]) -> list[Column]:
    return [c for c in columns if c.kind != "number" or np.fmin.reduce(c.values) < np.fmax.reduce(c.values)]


def _forming_note(forming: list[Column], measured: list[Column]) -> str:
    names = quoted([column.name for column in forming], 12)
    if not measured:
        return f"The categories form the groups, as there are no measurements: {names} (--drop leaves one out)."
    only = flag("--columns", [column.name for column in measured]) if len(measured) <= 6 else "--columns"
    return f"Categories are at least half of the columns, so they form the groups too: {names} ({only} keeps them out)."


def _asked_for(table: Table, options: PrepareOptions) -> tuple[list[Column], list[Column]]:
    """The columns that --columns lists, and those that it adds to the guess by a leading plus."""
    listed: list[Column] = []
    added: list[Column] = []
    for name in split_names(options.columns, table.names):
        adds = name.startswith("+") and not match_name(name, table.names)
        found = find_column(table, name[adds:], "--columns")
        if found not in listed + added:
            (added if adds else listed).append(found)
    return listed, added


def _kinds_of(columns: list[Column], table: Table, has_measurements: bool) -> dict[Column, str]:
    is_headed = 2 * sum(column.named for column in table.columns) > len(table.columns)
    kinds = {column: _kind_of(column, table, is_headed) for column in columns}
    if not (has_measurements or "number" in kinds.values()):
        # A counter is a row number only beside other numbers.
        kinds |= {c: "number" for c, kind in kinds.items() if kind == "row number" and not c.is_index}
    return kinds


def _kind_of(column: Column, table: Table, is_headed: bool) -> str:
    filled = len(_cells(column))
    if not filled:
        # A column that is blank in a sample may have values elsewhere.
        return "number" if column.problem or (table.parts and column.kind == "number") else "empty"
    if column.hidden:
        return "hidden"
    if is_headed and not column.named and 2 * filled < table.n_rows:
        return "remarks"
    if column.kind != "number":
        return column.kind
    return label_kind(column, column is table.columns[0], table.places) or (
        "code" if _has_other_levels(column) else "number"
    )


def _has_other_levels(column: Column) -> bool:
    """A few whole numbers that repeat, and a word or bands among them: 4, 6, 8 and "rotary", or 0, 1, 2 and 3+."""
    if not column.strays or not are_whole(column.values):
        return False
    levels = _cells(column).unique()
    if len(levels) > min(MOST_MIXED_LEVELS, len(column.values) / _ROWS_A_LEVEL):
        return False
    first, *others = {stray.value for stray in column.strays}
    is_word = not others and bool(re.fullmatch(r"[^\W\d_]{3,}", first))
    return is_word or any(is_band(level, column.values) for level in levels)


def _nothing_to_measure(table: Table, others: dict[Column, str]) -> str:
    if labelling := [
        column.name for column, kind in others.items() if column.kind == "number" and kind in _LABEL_KINDS
    ]:
        return (
            f"{table.source} has no measurements: the numbers in {quoted(labelling)} look like IDs, codes or dates. "
            f"To group by them all the same, give {flag('--columns', labelling[:6])}."
        )
    if hidden := [column.name for column, kind in others.items() if column.kind == "number" and kind == "hidden"]:
        return f"{table.source} shows no measurements, and hides {quoted(hidden)}. To use those, add --keep-hidden."
    return (
        f"{table.source} has no column of numbers or categories to group by. "
        "Check the file, and any --drop, --sep or --header-row."
    )


def _cells(column: Column) -> pl.Series:
    """The cells that are not blank."""
    as_text = len(column.text) == len(column.values) and (column.kind != "number" or column.problem)
    return (column.text if as_text else pl.Series(column.values, nan_to_null=True)).drop_nulls()


def _is_short_and_filled(column: Column, share: float) -> bool:
    check_polars_runs()
    cells = _cells(column)
    lengths = cells.head(1000).cast(pl.String).str.len_chars().to_numpy()
    return len(cells) >= share * len(column.values) and lengths.mean() <= _LONGEST_LABEL


def _naming_column(others: dict[Column, str], n_rows: int) -> Column | None:
    """Text that tells the rows apart, or else IDs or dates that do, or else text too varied to be a category."""

    def merit(column: Column) -> int:
        kind = others[column]
        if kind in ("empty", "remarks", "hidden") or not _is_short_and_filled(column, _NAME_SHARE):
            return 0
        cells = _cells(column).head(20_000)
        distinct = cells.n_unique()
        if distinct < _NAME_SHARE * len(cells):
            return int(kind == "text" and distinct > _MOST_CATEGORY_LEVELS)
        if kind == "text":
            return 6 if "name" in header_words(column.name).split() else 5
        return {"id": 4, "code": 3, "date": 3, "row number": 2}[kind]

    merits = {column: merit(column) for column in others} if n_rows > 1 else {}
    return max((column for column in merits if merits[column]), key=merits.__getitem__, default=None)


def _is_category(column: Column, kind: str) -> bool:
    if kind not in ("text", "code", "id") or not _is_short_and_filled(column, 0.5):
        return False
    return 2 <= _cells(column).n_unique() <= min(_MOST_CATEGORY_LEVELS, _MOST_LEVELS_PER_ROW * len(column.values))


def _is_free_text(column: Column) -> bool:
    if column.kind != "text":
        return False
    # Chinese and Japanese leave no spaces, and take about three characters for a word.
    words = _cells(column).head(1000).str.count_matches(r"[\p{Han}\p{Hiragana}\p{Katakana}]{3}|(?:^|\s)\p{L}")
    return bool(words.sum() >= _FEWEST_WORDS * len(words) > 0)


def _override(columns: list[Column]) -> str:
    numbers = [f"+{column.name}" for column in columns if column.kind == "number"][:1]
    return f" ({flag('--columns', numbers)} makes it a measurement)" if numbers else ""


def _category_notes(categories: tuple[Column, ...], is_guess: bool, can_form: bool) -> list[str]:
    notes = []
    if texts := [column.name for column in categories if column.kind != "number"]:
        override = f"{flag('--columns', [f'+{texts[0]}'])} adds one" if can_form else "--drop leaves one out"
        notes.append(f"Categories describe the groups and do not form them: {quoted(texts, 12)} ({override}).")
    for column in (column for column in categories if column.strays):
        (row, word), *_ = column.strays
        notes.append(
            f"{quoted(column.name)} has {quoted(word)} in row {row} among its numbers, so it is taken as a category "
            "(correct or empty such cells to make it a measurement)."
        )
    if is_guess and (codes := [column for column in categories if column.kind == "number" and not column.strays]):
        names = quoted([column.name for column in codes], len(codes))
        notes.append(f"Taken as category codes, which only describe the groups: {names}{_override(codes)}.")
    return notes


def _free_text_notes(columns: list[Column]) -> list[str]:
    if not columns:
        return []
    names = quoted([column.name for column in columns])
    return [f"Free text describes the groups by its distinctive words: {names} (--drop leaves it out)."]


def _sum_note(found: SumColumn) -> str:
    what = f"{quoted(found.column.name)} is the {found.kind} of {quoted(found.parts)}"
    return f"{what}, and is left out so that they do not count twice{_override([found.column])}."


def _left_out_notes(others: dict[Column, str]) -> list[str]:
    by_kind = defaultdict(list)
    for column, kind in others.items():
        by_kind[kind].append(column)
    return [
        f"Left out as {_LEFT_OUT[kind]}: {quoted([column.name for column in columns], 30)}"
        f"{_override(columns) if kind in _LABEL_KINDS else ''}."
        for kind, columns in by_kind.items()
    ]
