"""How large a table may be, and the refusals past that."""

from kentron.errors import InputError

MAX_COLUMNS = 50_000
MAX_CELL_CHARACTERS = 100_000
MAX_LINE_BYTES = 8_000_000
MAX_GZIP_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000
# These are read whole, and their parsers make a Python object of each cell.
MAX_JSON_BYTES = 250_000_000
MAX_STATS_BYTES = 1_000_000_000
MAX_OBJECT_CELLS = 50_000_000
# A sheet's empty cells, and those that pad a short line, take memory but no room in the file.
MAX_SPANNED_CELLS = 30_000_000
# A larger file is read in parts. Text counts by its size, and a typed table at 8 bytes a cell.
MAX_WHOLE_BYTES = 250_000_000
PART_BYTES = 24_000_000
_LARGE_FORMATS = "Keep fewer rows or columns, or save it as Parquet or CSV, which may have any size."


def check_width(source: str, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {n_columns:,} columns, over the limit of {MAX_COLUMNS:,}. Keep fewer, or use kentron.KMeans."
        )


def sample_size(n_columns: int) -> int:
    """About how many rows stand for a file that is read in parts."""
    return min(max(3_000_000 // n_columns, 2_000), 100_000)


def long_cell(source: str, line: int) -> InputError:
    return InputError(
        f"{source}, row {line}: a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. "
        "Shorten it, or close its quotation mark."
    )


def too_large_unpacked(source: str, limit: int, remedy: str) -> InputError:
    return InputError(f"{source} unpacks to more than the limit of {limit // 10**6:,} MB. {remedy}")


def check_cells(source: str, n_cells: int) -> None:
    if n_cells > MAX_OBJECT_CELLS:
        raise InputError(f"{source} has more than the limit of {MAX_OBJECT_CELLS:,} cells. {_LARGE_FORMATS}")


def check_size(source: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{source} is over the limit of {limit // 10**6:,} MB for its format. {_LARGE_FORMATS}")


def too_sparse(source: str, n_rows: int, n_columns: int) -> InputError:
    return InputError(
        f"{source} spans {n_rows:,} rows by {n_columns:,} columns, over the limit of {MAX_SPANNED_CELLS:,} cells. "
        "Delete what lies outside the table."
    )
