"""The rows that the Lloyd loop talks to, with where they lie (storage/) and what they cost (objectives/)."""

from kentron.rows.accepting import as_rows
from kentron.rows.checks import RowError
from kentron.rows.protocol import Rows
from kentron.rows.storage.block_rows import BlockRows
from kentron.rows.storage.blocks import LocalBlocks

__all__ = ["BlockRows", "LocalBlocks", "RowError", "Rows", "as_rows"]
