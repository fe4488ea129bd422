"""Where the table of a text file or sheet starts and ends."""

from kentron.tables.layout.finding import Layout, find_layout
from kentron.tables.layout.head import HEAD_ROWS, Record, Row, head_of
from kentron.tables.layout.second_table import starts_table

__all__ = ["HEAD_ROWS", "Layout", "Record", "Row", "find_layout", "head_of", "starts_table"]
