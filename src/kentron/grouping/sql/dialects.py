"""How each database spells names, values and formulas. SQLGlot does the spelling."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import sqlglot
from sqlglot import exp

from kentron.errors import InputError
from kentron.text import quoted

_SLOT = re.compile(r"\bslot_(\w+)")
_CONTROL = re.compile(r"([\x01-\x1f\x7f])")
_PART_OF_NAME = r'"(?:[^"]|"")+"|[^.]+'


@dataclass(frozen=True)
class Term:
    """An expression in a dialect, with the computed columns that it reads."""

    text: str
    uses: frozenset[str] = frozenset()


Operand = Term | str | float


def joined(separator: str, terms: Iterable[Term], start: str = "", end: str = "") -> Term:
    terms = list(terms)
    return Term(start + separator.join(t.text for t in terms) + end, frozenset().union(*(t.uses for t in terms)))


@dataclass(frozen=True)
class Dialect:
    name: str
    most_inlined: float = math.inf
    """Up to so many numbers of the centers stand within formulas, for which a `*` must be able to leave columns out."""
    lateral_join: str = "LEFT JOIN LATERAL (\n{}\n) AS kentron_placed ON TRUE"
    """For more: joins each row to the column `value` of a query about that row."""
    most_columns: int = 10_000
    most_characters: float = math.inf
    renames_by_pattern: bool = False
    """Whether it can rename a column that a table may or may not have."""
    numbers_repeats: bool = False
    """Whether a join in parentheses renames the second column of one name, as "group:1"."""

    def value(self, value: Operand) -> Term:
        if isinstance(value, Term):
            return value
        if isinstance(value, float):
            # Without an exponent, DuckDB and Snowflake would read a decimal type.
            return Term(text if "e" in (text := repr(float(value))) else f"{text}e0")
        if not isinstance(value, str):
            return Term(str(value))
        # Control characters are spelled out, so that a terminal does not obey them and an editor does not lose them.
        pieces = [
            self.formula("CHR({code})", code=ord(piece)) if odd % 2 else Term(exp.Literal.string(piece).sql(self.name))
            for odd, piece in enumerate(_CONTROL.split(_checked(value)))
        ]
        return pieces[0] if len(pieces) == 1 else joined(" || ", (p for p in pieces if p.text != "''"), "(", ")")

    def identifier(self, name: str) -> str:
        return exp.to_identifier(_checked(name), quoted=True).sql(self.name)

    def table(self, name: str) -> str:
        """A dot parts a schema from its table, unless it stands within double quotes."""
        if not re.fullmatch(rf"(?:{_PART_OF_NAME})(?:\.(?:{_PART_OF_NAME})){{0,2}}", name):
            raise InputError(f"--table cannot be {quoted(name)}. Give a name such as customers or shop.customers.")
        parts = re.findall(_PART_OF_NAME, name)
        return ".".join(self.identifier(p[1:-1].replace('""', '"') if p[0] == p[-1] == '"' else p) for p in parts)

    def formula(self, template: str, **operands: Operand) -> Term:
        """The template is in PostgreSQL's spelling, with a {slot} for each operand. It adds no parentheses."""
        terms = {slot: self.value(operand) for slot, operand in operands.items()}
        text = _SLOT.sub(lambda slot: terms[slot[1]].text, _translated(template, self.name))
        return Term(text, frozenset().union(*(term.uses for term in terms.values())))

    def as_number(self, cell: Term) -> Term:
        if self.name != "sqlite":
            return self.formula("CAST({cell} AS DOUBLE PRECISION)", cell=cell)
        # SQLite casts any text to a number, and so '' to 0. Only text that is a number equals its cast.
        x = cell.text
        return Term(f"CASE WHEN CAST({x} AS NUMERIC) = {x} THEN CAST({x} AS REAL) END", cell.uses)

    @property
    def exclude(self) -> str:
        """The word that leaves columns out of a `*`."""
        return exp.Star(except_=[exp.column("x")]).sql(self.name).split()[1]


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        # SQLite has no LATERAL, but a table-valued function may take a query about the row.
        Dialect(
            "sqlite", 0, "LEFT JOIN json_each((\n{}\n)) AS kentron_placed", most_columns=2000, numbers_repeats=True
        ),
        Dialect("postgres", 0, most_columns=1664),
        # Formulas run faster and keep the rows in order, but DuckDB takes a minute to plan 100,000 terms.
        Dialect("duckdb", 30_000, renames_by_pattern=True),
        Dialect("bigquery", most_characters=1_024_000),
        Dialect("snowflake"),
        Dialect("databricks"),
    )
}


def dialect_named(name: str) -> Dialect:
    if (found := DIALECTS.get(str(name).lower().replace("postgresql", "postgres"))) is None:
        *first, last = DIALECTS
        raise InputError(f"--sql cannot be {quoted(str(name))}. Choose {', '.join(first)} or {last}.")
    return found


@cache
def _translated(template: str, dialect: str) -> str:
    return sqlglot.transpile(re.sub(r"\{(\w+)\}", r"slot_\1", template), "postgres", dialect)[0]


def _checked(text: str) -> str:
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"SQL cannot hold a character of {quoted(text)}. Remove it, and save the model again.")
    return text
