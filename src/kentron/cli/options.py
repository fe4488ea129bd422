"""The arguments and flags that several commands share. A dataclass is a group of flags."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

File = Annotated[
    Path | None,
    Argument(
        metavar="FILE",
        help="A table: CSV or other delimited text, xlsx, xls, ods, JSON, SPSS, Stata, SAS, .npy, "
        "a Parquet file or folder; - is stdin.",
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that kentron cluster --model wrote.")]
Example = Annotated[str | None, Option(metavar="NAME", help="A built-in table in place of FILE: iris or wine.")]
KMax = Annotated[int | None, Option(metavar="N", min=2, help="The largest number of groups to try.")]
Seed = Annotated[int, Option(metavar="S", min=0, help="The seed of the random choices.")]
Out = Annotated[Path | None, Option(metavar="FILE", help="Write the rows with their groups: .csv, .xlsx or .parquet.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]

LessonExample = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Built-in data in place of FILE: blobs-2d, nine-values, worked-24, blobs-3d, no-groups, rings, "
        "empty-cluster, units, movement, or a real table such as wine.",
    ),
]
BlankFlag = Annotated[str, Option(metavar="auto|zero|missing|drop", help="What a blank cell means, or drop its row.")]
Load = Annotated[str, Option(metavar="auto|whole|parts", help="Hold the file in memory, or read it in parts.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the passes over the file on a Dask cluster.")]


@dataclass(frozen=True)
class _Columns:
    columns: Annotated[
        list[str] | None, Option(metavar="A,B", help="Group by just these columns; +A adds A to the guessed ones.")
    ] = None
    drop: Annotated[list[str] | None, Option(metavar="A,B", help="Leave these columns out.")] = None
    name: Annotated[str | None, Option(metavar="COL", help="The column that names the rows.")] = None


@dataclass(frozen=True)
class PrepareFlags(_Columns):
    """The fields of PrepareOptions."""

    scale: Annotated[
        str | None,
        Option(
            metavar="auto|z|range|none", help="Fit the scale to the table (the default); z-scores; 0 to 1; as given."
        ),
    ] = None
    blank: BlankFlag = "auto"
    log: Annotated[list[str] | None, Option(metavar="A,B", help="Take the logarithm of these columns.")] = None
    metric: Annotated[
        str, Option(metavar="euclidean|cosine", help="cosine groups rows by direction, as for embeddings.")
    ] = "euclidean"
    weight: Annotated[str | None, Option(metavar="COL", help="Let each row count as often as this column says.")] = None
    emphasis: Annotated[
        list[str] | None, Option(metavar="A=2,B=0.5", help="Let a column count as if it stood so many times.")
    ] = None


@dataclass(frozen=True)
class PrepareAsGivenFlags(_Columns):
    """Those of them that leave the values in their own units."""

    blank: BlankFlag = "auto"


@dataclass(frozen=True)
class ReadFlags:
    """The fields of ReadOptions."""

    sheet: Annotated[str | None, Option(metavar="S", help="The sheet of a workbook, by name or position.")] = None
    header_row: Annotated[int | None, Option(metavar="N", help="The line that holds the column names; 0 for none.")] = (
        None
    )
    sep: Annotated[str | None, Option(metavar="C", help='The separator, such as ";" or tab.')] = None
    decimal: Annotated[str | None, Option(metavar="C", help='The decimal mark: "." or ",".')] = None
    encoding: Annotated[str | None, Option(metavar="E", help="The text's encoding, such as cp1250.")] = None
    keep_totals: Annotated[bool, Option("--keep-totals", help="Keep the rows that look like totals.")] = False
    keep_999: Annotated[bool, Option("--keep-999", help="Read -999 and the like as numbers, never as blanks.")] = False
    keep_hidden: Annotated[bool, Option("--keep-hidden", help="Use a sheet's hidden rows and columns too.")] = False


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with each group's flags in the group's place."""
    flags: list[Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flags += signature(groups[name]).parameters.values()
        else:
            flags.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{flag: given.pop(flag) for flag in signature(group).parameters})
        command(**given)

    run.__signature__ = Signature([flag.replace(kind=Parameter.KEYWORD_ONLY) for flag in flags])  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return run
