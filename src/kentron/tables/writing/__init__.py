"""A table's own rows and cells, written out with more columns."""

from kentron.tables.writing.columns import Added
from kentron.tables.writing.files import check_table_output, write_table

__all__ = ["Added", "check_table_output", "write_table"]
