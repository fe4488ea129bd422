"""`kentron export`"""

import sys
from typing import Annotated

from typer import Option

from kentron.cli import options as shared
from kentron.cli.progress import print_notes
from kentron.errors import InputError
from kentron.text import printable


def export(
    *,
    model_file: shared.ModelFile,
    sql: Annotated[
        str, Option("--sql", metavar="DIALECT", help="sqlite, duckdb, postgres, bigquery, snowflake or databricks.")
    ],
    table: Annotated[str, Option(metavar="NAME", help="The table or view to read, such as shop.customers.")],
    keep: Annotated[list[str] | None, Option(metavar="A,B", help="Select only these of its columns.")] = None,
) -> None:
    """Print one SELECT that puts a database's rows into the groups of a saved model."""
    from kentron.grouping import read_model
    from kentron.grouping.model.sql_export import export_sql

    query, notes = export_sql(read_model(model_file), sql, table, keep or ())
    # SQL has no portable way to spell out a character in the name of a column.
    if sys.stdout.isatty() and any(printable(line) != line for line in query.split("\n")):
        raise InputError("A name in the query holds a control character. Send the query to a file: > groups.sql")
    print(query, flush=True)
    print_notes(notes, after_result=True)
