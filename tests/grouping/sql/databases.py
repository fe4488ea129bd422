"""Three databases behind one interface: put rows into a table, and run a query."""

import os
import sqlite3

import duckdb
import polars as pl
import psycopg
import pytest

NAMES = ["sqlite", "duckdb", "postgres"]
_TYPES = {pl.Float64: "DOUBLE PRECISION", pl.Int64: "BIGINT", pl.String: "TEXT", pl.Boolean: "BOOLEAN"}


def quote(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, name):
        self.name = name
        if name == "sqlite":
            self.connection = sqlite3.connect(":memory:")
        elif name == "duckdb":
            self.connection = duckdb.connect(config={"threads": 1})
        elif address := os.environ.get("KENTRON_TEST_POSTGRES"):
            self.connection = psycopg.connect(address, autocommit=True)
        else:
            pytest.skip("There is no PostgreSQL server. `.ci/with-postgres make test` starts one.")

    def put(self, frame, table="t"):
        columns = ", ".join(f"{quote(name)} {_TYPES[kind.base_type()]}" for name, kind in frame.schema.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quote(table)}")
        self.connection.execute(f"CREATE TEMPORARY TABLE {quote(table)} ({columns})")
        if self.name == "postgres":
            with self.connection.cursor().copy(f"COPY {quote(table)} FROM STDIN") as copy:
                for row in frame.rows():
                    copy.write_row(row)
        elif self.name == "duckdb":
            self.connection.from_arrow(frame.to_arrow()).create_view("arriving")
            self.connection.execute(f"INSERT INTO {quote(table)} SELECT * FROM arriving")
        else:
            marks = ", ".join("?" * frame.width)
            self.connection.executemany(f"INSERT INTO {quote(table)} VALUES ({marks})", frame.rows())

    def select(self, query):
        """The titles and the rows."""
        cursor = self.connection.execute(query)
        return [column[0] for column in cursor.description], cursor.fetchall()

    def groups(self, model, frame):
        """With 0 for a row that has none, as `predict` gives them."""
        self.put(frame)
        titles, rows = self.select(model.sql(self.name, "t"))
        assert titles[: frame.width + 1] == [*frame.columns, "group"]
        return [row[frame.width] or 0 for row in rows]
