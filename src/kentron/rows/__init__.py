"""The rows that the Lloyd loop talks to, one file a kind."""

from kentron.rows.plain import Rows, as_rows

__all__ = ["Rows", "as_rows"]
