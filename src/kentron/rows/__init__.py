"""The rows that the Lloyd loop talks to, one file a kind."""

from kentron.rows.accepting import as_rows
from kentron.rows.protocol import Rows

__all__ = ["Rows", "as_rows"]
