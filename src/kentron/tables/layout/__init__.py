"""Where the table of a text file or sheet starts and ends, and which of its rows are totals or remarks."""

from kentron.tables.layout.finding import Layout, find_layout, starts_table
from kentron.tables.layout.head import HEAD_ROWS, Record, Row, head_of

__all__ = ["HEAD_ROWS", "Layout", "Record", "Row", "find_layout", "head_of", "starts_table"]
