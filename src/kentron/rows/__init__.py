"""The rows that the Lloyd loop talks to, one file a kind."""

from kentron.rows.accepting import as_rows
from kentron.rows.blockwise.blocks import LocalBlocks
from kentron.rows.blockwise.rows import BlockRows
from kentron.rows.faults import RowError
from kentron.rows.protocol import Rows

__all__ = ["BlockRows", "LocalBlocks", "RowError", "Rows", "as_rows"]
