"""One SELECT that computes a value for each row of a table, in steps that each build on the one before.

No step may leave a column in the result, and the table's other columns are unknown. Where the database can leave
columns out of a `*`, the steps are plain projections of the whole table. Elsewhere they form a query about a single
row, which is joined to each row.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kentron.arrays import Floats
from kentron.errors import InputError
from kentron.grouping.sql.dialects import Dialect, Operand, Term, joined
from kentron.tables.writing.files import CLASH_ENDING

_ROW = "kentron_row"
_FINITE = float(np.finfo(np.float64).max)
_BLANK_WORDS = "'', '-', '?', '.', 'na', 'n/a', '#n/a', 'nan', 'null', 'none'"
_LANES = 8
_REPLACED_AT_ONCE = 6
"""SQLite's parser overflows at a few dozen nested calls."""


@dataclass(frozen=True)
class _Search:
    """A step that joins the row to the best row of a table of constants."""

    table: str
    cost: Term


class Query:
    def __init__(self, dialect: Dialect, n_constants: int, blank_codes: Mapping[str, float]) -> None:
        """`n_constants` is the size of the rows that `best` is to search.

        `blank_codes` has, for some columns, the number that stands for a blank.
        """
        self._is_by_row = n_constants > dialect.most_inlined
        self._dialect, self._blank_codes = dialect, blank_codes
        self._terms: dict[str, Term] = {}
        self._step_of: dict[str, int] = {}
        self._searches: dict[int, _Search] = {}
        self._tables: list[str] = []
        self._refusals: list[Term] = []

    def formula(self, template: str, **operands: Operand) -> Term:
        return self._dialect.formula(template, **operands)

    def let(self, formula: str | Term, **operands: Operand) -> Term:
        """Compute it once, in the earliest step that can. What comes back is its column."""
        term = self.formula(formula, **operands) if isinstance(formula, str) else formula
        return self._column(term, 1 + max((self._step_of[name] for name in term.uses), default=0))

    def refuse(self, condition: str, **operands: Operand) -> None:
        """Give no result for the rows that meet the condition. It must come before any call of `best`."""
        self._refusals.append(self.formula(condition, **operands))

    def unless_refused(self, value: Term) -> Term:
        return self.formula("CASE WHEN {is_refused} = 0 THEN {value} END", is_refused=self._is_refused, value=value)

    @cached_property
    def _is_refused(self) -> Term:
        return self.let("CASE WHEN {any} THEN 1 ELSE 0 END", any=total(self._refusals, "\n      OR "))

    def cell(self, column: str) -> Term:
        return Term(f"{_ROW}.{self._dialect.identifier(column)}")

    def text(self, column: str) -> Term:
        """The cell as text, trimmed."""
        return self.let("TRIM(CAST({cell} AS TEXT), {padding})", cell=self.cell(column), padding=" \u00a0\t\r\n")

    def as_number(self, text: Term) -> Term:
        return self.let(self._dialect.as_number(text))

    def number(self, column: str) -> Term:
        """The cell as a finite number or NULL. Any other cell refuses its row."""
        cell = self.cell(column)
        value = self.let("CASE WHEN ABS({x}) <= {finite} THEN {x} END", x=self.as_number(cell), finite=_FINITE)
        self.refuse_unread(value, self.formula("CAST({cell} AS TEXT)", cell=cell))
        code = self._blank_codes.get(column)
        return value if code is None else self.let("NULLIF({x}, {code})", x=value, code=code)

    def refuse_unread(self, value: Term, text: Term) -> None:
        """Refuse a row whose text gave no value, and is no blank either."""
        is_blank = self.formula("LOWER(TRIM({text})) IN ({words})", text=text, words=Term(_BLANK_WORDS))
        self.refuse("{value} IS NULL AND NOT ({is_blank})", value=value, is_blank=is_blank)

    def replaced(self, text: Term, replacements: Mapping[str, str]) -> Term:
        for done, (old, new) in enumerate(replacements.items(), 1):
            text = self.formula("REPLACE({text}, {old}, {new})", text=text, old=old, new=new)
            text = text if done % _REPLACED_AT_ONCE else self.let(text)
        return text

    def looked_up(self, key: Term, pairs: Sequence[tuple[Operand, Operand]]) -> Term:
        """The value of the first pair with this key, or NULL."""
        branches = (joined(" THEN ", map(self._dialect.value, pair), "WHEN ") for pair in pairs)
        return joined(" ", [key, *branches], "CASE ", " END")

    def best(self, rows: Floats, cost: Callable[[list[Term]], Term], outcomes: np.ndarray) -> list[Term]:
        """The outcomes for the one of `rows` that costs least. A tie goes to the first."""
        if self._is_by_row:
            return self._best_by_join(rows, cost, outcomes)
        # Within a CASE, DuckDB does not look for repeated terms, which takes it minutes where there are thousands.
        costs = [self.let(self.unless_refused(cost(list(map(self._dialect.value, row))))) for row in rows.tolist()]
        least = self.let(joined(", ", [*costs, *costs[: len(costs) == 1]], "LEAST(", ")"))
        place = self.let(self.looked_up(least, [(each, at) for at, each in enumerate(costs)]))
        return [self.let(self.looked_up(place, list(enumerate(column)))) for column in outcomes.T.tolist()]

    def _best_by_join(self, rows: Floats, cost: Callable[[list[Term]], Term], outcomes: np.ndarray) -> list[Term]:
        """A formula for each row would take PostgreSQL's compiler minutes, where there are hundreds."""
        table, width = f"kentron_table_{len(self._tables) + 1}", rows.shape[1]
        names = [f"c{at}" for at in range(1, 1 + width + outcomes.shape[1])]
        self._check_width(len(names) + 1)
        records = [
            [self._dialect.value(value) for value in (at, *row, *outcome)]
            for at, (row, outcome) in enumerate(zip(rows.tolist(), outcomes.tolist(), strict=True))
        ]
        # The first row gives the columns their type.
        floats = slice(1, None if outcomes.dtype.kind == "f" else 1 + width)
        records[0][floats] = [self.formula("CAST({x} AS DOUBLE PRECISION)", x=x) for x in records[0][floats]]
        values = ",\n".join(joined(", ", record, "  (", ")").text for record in records)
        self._tables.append(f"{table} (place, {', '.join(names)}) AS MATERIALIZED (VALUES\n{values}\n)")
        columns = [Term(f"{table}.{name}") for name in names]
        step = max(self._step_of.values()) + 1
        self._searches[step] = _Search(table, cost(columns[:width]))
        return [self._column(column, step) for column in columns[width:]]

    def select(
        self, table: str, kept: Mapping[str, str], value: Term, added: Mapping[str, Callable[[Term], Term]]
    ) -> str:
        """The table's `kept` columns under new titles, or else all, and then columns that are made from the value."""
        quote, source = self._dialect.identifier, self._dialect.table(table)
        own = ", ".join(f"{self.cell(name).text} AS {quote(title)}" for name, title in kept.items())
        steps: dict[int, dict[str, Term]] = defaultdict(dict)
        for name, term in self._terms.items():
            steps[self._step_of[name]][name] = term
        ordered = [steps[step] for step in range(1, len(steps) + 1)]
        if self._is_by_row:
            row_query = (
                f"WITH {self._steps_of_row(ordered, value)}\nSELECT {value.text} AS value FROM {_step(len(steps))}"
            )
            start, value = ",\n".join(self._tables), Term("kentron_placed.value")
            source = f"{source} AS {_ROW}"
            if self._dialect.numbers_repeats and not kept:
                # The added titles come first, so the table's own give way. A first join would lose its parentheses.
                titles = ", ".join(f"NULL AS {quote(title)}" for title in added)
                source = f"(SELECT 1) CROSS JOIN ((SELECT {titles}) CROSS JOIN {source})"
            own, source = own or f"{_ROW}.*", f"{source}\n{self._dialect.lateral_join.format(row_query)}"
        else:
            self._check_width(len(self._terms))
            start, source = _steps_of_table(ordered, source), f"{_step(len(steps))} AS {_ROW}"
            own = own or f"* {self._dialect.exclude} ({', '.join(self._terms)})"
        if self._dialect.renames_by_pattern and not kept:
            # Every title gets the ending, and then loses it again unless it would clash.
            marked = f"SELECT COLUMNS({own}) AS '\\0{CLASH_ENDING}', {value.text} AS kentron_value FROM {source}"
            start, source, value = (
                f"{start},\nkentron_marked AS (\n  {marked}\n)",
                "kentron_marked",
                Term("kentron_value"),
            )
            own = f"COLUMNS('(?is)^((?:{'|'.join(added)}){CLASH_ENDING})$|^(.*){CLASH_ENDING}$') AS '\\1\\2'"
        columns = ",\n  ".join([own, *(f"{make(value).text} AS {quote(title)}" for title, make in added.items())])
        text = f"WITH {start}\nSELECT {columns}\nFROM {source}"
        self._check_limit(len(text), self._dialect.most_characters, "characters")
        return text

    def _steps_of_row(self, steps: list[dict[str, Term]], value: Term) -> str:
        """Each step hands on only what later ones read. Its LIMIT keeps the database from copying it into those."""
        texts, needed = [], value.uses
        for step, terms in reversed(list(enumerate(steps, 1))):
            passed = [name for name in self._terms if name in needed and name not in terms]
            self._check_width(len(passed) + len(terms))
            search = self._searches.get(step)
            ending = f"FROM {_step(step - 1)} " * (step > 1)
            if search:
                ending += f"CROSS JOIN {search.table}\n  ORDER BY {search.cost.text}, {search.table}.place "
            texts.append(_step_text(step, passed, terms, f"{ending}LIMIT 1"))
            needed = frozenset(passed).union(
                *(term.uses for term in terms.values()), search.cost.uses if search else ()
            )
        return ",\n".join(reversed(texts))

    def _column(self, term: Term, step: int) -> Term:
        name = f"kentron_{len(self._terms) + 1}"
        self._terms[name], self._step_of[name] = term, step
        return Term(name, frozenset([name]))

    def _check_width(self, n_columns: int) -> None:
        self._check_limit(n_columns, self._dialect.most_columns, "columns")

    def _check_limit(self, needed: int, most: float, unit: str) -> None:
        if needed > most:
            raise InputError(
                f"This model needs {needed:,} {unit} in a query, and {self._dialect.name} allows {most:,}. "
                "Group by fewer columns or categories, or use kentron predict."
            )


def total(terms: Sequence[Term], operator: str = " + ") -> Term:
    """Combined in the engine's order, so that a sum has the same bits. It also stays within the limits on depth."""
    whole = len(terms) - len(terms) % _LANES
    lanes = [joined(operator, terms[lane:whole:_LANES], "(", ")") for lane in range(_LANES)] if whole else []
    while len(lanes) > 1:
        lanes = [joined(operator, lanes[at : at + 2], "(", ")") for at in range(0, len(lanes), 2)]
    return joined(operator, [*lanes, *terms[whole:]])


def _steps_of_table(steps: list[dict[str, Term]], source: str) -> str:
    return ",\n".join(
        _step_text(step, ["*"], terms, f"FROM {_step(step - 1) if step > 1 else source} AS {_ROW}")
        for step, terms in enumerate(steps, 1)
    )


def _step(number: int) -> str:
    return f"kentron_step_{number}"


def _step_text(number: int, passed: Sequence[str], terms: Mapping[str, Term], ending: str) -> str:
    columns = [", ".join(passed)] * bool(passed) + [f"{term.text} AS {name}" for name, term in terms.items()]
    return f"{_step(number)} AS (\n  SELECT " + ",\n    ".join(columns) + f"\n  {ending}\n)"
