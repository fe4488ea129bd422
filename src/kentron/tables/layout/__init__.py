"""Where the header is, judged from the first rows of a text file or sheet."""

from kentron.tables.layout.finding import Layout, find_layout
from kentron.tables.layout.head import HEAD_ROWS, Record, head_of

__all__ = ["HEAD_ROWS", "Layout", "Record", "find_layout", "head_of"]
