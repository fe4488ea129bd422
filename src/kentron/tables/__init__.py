"""From a file to a typed table, and back."""

from kentron.tables.examples import EXAMPLES, example_table
from kentron.tables.large_files.parts import Passes
from kentron.tables.large_files.sampling import open_table
from kentron.tables.options import ReadOptions
from kentron.tables.reading import read_table
from kentron.tables.table import Column, Stray, Table
from kentron.tables.writing import check_table_output, write_table

__all__ = [
    "EXAMPLES",
    "Column",
    "Passes",
    "ReadOptions",
    "Stray",
    "Table",
    "check_table_output",
    "example_table",
    "open_table",
    "read_table",
    "write_table",
]
