"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[
    Path | None,
    Argument(
        metavar="FILE", help="A table: CSV or other delimited text, xlsx, .npy, a Parquet file or folder; - is stdin."
    ),
]
Example = Annotated[str | None, Option(metavar="NAME", help="A built-in table in place of FILE: iris or wine.")]
KMax = Annotated[int | None, Option(metavar="N", min=2, help="The largest number of groups to try.")]
Seed = Annotated[int, Option(metavar="S", min=0, help="The seed of the random choices.")]
Out = Annotated[Path | None, Option(metavar="FILE", help="Write the rows with their groups: .csv, .xlsx or .parquet.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]

# The fields of PrepareOptions.
Columns = Annotated[
    list[str] | None, Option(metavar="A,B", help="Group by just these columns; +A adds A to the guessed ones.")
]
Drop = Annotated[list[str] | None, Option(metavar="A,B", help="Leave these columns out.")]
Name = Annotated[str | None, Option(metavar="COL", help="The column that names the rows.")]
Scale = Annotated[
    str | None, Option(metavar="z|none", help="Scale columns to z-scores (the default), or keep their units.")
]
Blank = Annotated[str, Option(metavar="auto|zero|missing|drop", help="What a blank cell means, or drop its row.")]
Log = Annotated[list[str] | None, Option(metavar="A,B", help="Take the logarithm of these columns.")]
Metric = Annotated[str, Option(metavar="euclidean|cosine", help="cosine groups rows by direction, as for embeddings.")]

# The fields of ReadOptions.
Sheet = Annotated[str | None, Option(metavar="S", help="The sheet of a workbook, by name or position.")]
HeaderRow = Annotated[int | None, Option(metavar="N", help="The line that holds the column names; 0 for none.")]
Sep = Annotated[str | None, Option(metavar="C", help='The separator, such as ";" or tab.')]
Decimal = Annotated[str | None, Option(metavar="C", help='The decimal mark: "." or ",".')]
Encoding = Annotated[str | None, Option(metavar="E", help="The text's encoding, such as cp1250.")]
KeepTotals = Annotated[bool, Option("--keep-totals", help="Keep the rows that look like totals.")]
Keep999 = Annotated[bool, Option("--keep-999", help="Read -999 and the like as numbers, never as blanks.")]

# For files beyond memory.
Load = Annotated[str, Option(metavar="auto|whole|parts", help="Hold the file in memory, or read it in parts.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the passes over the file on a Dask cluster.")]
