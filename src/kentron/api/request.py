"""All the options of one clustering, which the command line and `kentron.cluster` share."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kentron.errors import InputError
from kentron.grouping import PlotOptions, PrepareOptions, SearchOptions
from kentron.grouping.naming import names_text, parse_names
from kentron.grouping.options import flag_of
from kentron.outputs import FilePath
from kentron.paths import expanded
from kentron.tables import Passes, ReadOptions, Table, example_table, open_table
from kentron.text import flag, listed, shell_word

_SCIKIT_LEARN_NAMES = {"n_clusters": "k", "random_state": "seed", "n_init": "starts"}
_SETTLED_BY_MODEL = ("k_max", "columns", "scale", "blank", "log", "metric", "emphasis", "starts", "effort", "algorithm")


@dataclass(frozen=True)
class Identities:
    """What the groups are called, and which earlier groups they carry on."""

    names: Sequence[str] | None = None
    start_from: Any = None
    """A model's file, or a model in memory."""

    def __post_init__(self) -> None:
        if self.names is not None:
            object.__setattr__(self, "names", parse_names(self.names))


@dataclass(frozen=True)
class Outputs:
    out: FilePath | None = None
    report: FilePath | None = None
    model: FilePath | None = None

    @property
    def paths(self) -> list[Path]:
        return [Path(path) for path in (self.out, self.report, self.model) if path is not None]


@dataclass(frozen=True)
class Loading:
    load: str = "auto"
    scheduler: str | None = None


@dataclass(frozen=True)
class Request:
    file: Path | None
    """The table's file, unless it is in memory or an example."""
    example: str | None
    search: SearchOptions
    prepare: PrepareOptions
    read: ReadOptions
    plot: PlotOptions
    outputs: Outputs
    loading: Loading
    identities: Identities

    @classmethod
    def of(cls, source: object, example: str | None = None, **options: Any) -> "Request":
        parts = SearchOptions, PrepareOptions, ReadOptions, PlotOptions, Outputs, Loading, Identities
        request = cls(file_of(source), example, *share_out(options, *parts))
        settled = [flag_of(name) for name in _SETTLED_BY_MODEL if options.get(name) is not None]
        if settled and request.identities.start_from is not None:
            raise InputError(
                f"--from does not combine with {listed(settled)}, because the saved model settles the columns, their "
                "scales and the start. Leave out one or the other."
            )
        return request

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (self.file, file_of(self.identities.start_from)) if path is not None]

    def command(self, report: FilePath) -> str:
        """What to run to write the report again."""
        changed = list(self._changed())
        if self.file is None and self.example is None:
            keywords = "".join(f"{name}={value!r}, " for name, value in changed)
            return f"kentron.cluster(table, {keywords}report={Path(report).name!r})"
        is_piped = self.file is not None and _is_pipe(self.file)
        source = f"--example {self.example}" if self.file is None else shell_word(_short_path(self.file))
        words = ["kentron cluster", "-" if is_piped else source]
        for name, value in [*changed, ("report", Path(report).name)]:
            values = value if isinstance(value, tuple) else [str(value)]
            words.append(
                flag_of(name) if value is True else flag(flag_of(name), [v.replace("\t", "tab") for v in values])
            )
        return " ".join(words) + " < TABLE  # Put the file of the piped table in place of TABLE." * is_piped

    def _changed(self) -> Iterator[tuple[str, object]]:
        loading = Loading("parts" if self.loading.scheduler else self.loading.load)
        for part in (self.search, self.prepare, self.read, self.plot, loading):
            for field in fields(part):
                if (value := getattr(part, field.name)) != field.default:
                    yield field.name, value
        if self.identities.names:
            yield "names", names_text(self.identities.names)
        if self.identities.start_from is not None:
            file = file_of(self.identities.start_from)
            yield "start_from", _short_path(file) if file else "SAVED_MODEL.json"


def _short_path(file: Path) -> str:
    """A report travels, so it tells no more of the folders than it takes to find the file."""
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


def _is_pipe(file: Path) -> bool:
    """Whether the name leads to the table only while the command runs."""
    return bool(re.fullmatch(r"-|/dev/stdin|/(dev|proc/\w+)/fd/\d+", str(file))) or expanded(file).is_fifo()


def share_out(options: dict[str, Any], *parts: Any) -> list[Any]:
    """One of each of these dataclasses, made from the options that it has fields for."""
    known = [field.name for part in parts for field in fields(part)]
    for name in options.keys() - known:
        close = get_close_matches(_SCIKIT_LEARN_NAMES.get(name, name), known, n=1)
        remedy = f"Did you mean {close[0]}?" if close else f"The options are {', '.join(known)}."
        raise TypeError(f"There is no option {name}. {remedy}")
    return [part(**{f.name: options[f.name] for f in fields(part) if f.name in options}) for part in parts]


def file_of(source: object) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def read_source(
    source: Any, example: str | None, options: ReadOptions, passes: Passes | None = None, numbers: Sequence[str] = ()
) -> Table:
    """The table that a file, an object in memory or an example's name gives. Without `passes`, it is read whole.

    `numbers` are the columns that a saved model needs as numbers.
    """
    passes = passes or Passes("whole")
    if example is None:
        if source is None:
            raise InputError("There is no table to read. Name a file, or try --example wine.")
        return open_table("-" if str(file_of(source)) == "-" else source, options, passes, numbers)
    if source is not None:
        raise InputError("Both a table and --example are given. Give one of them.")
    if options != ReadOptions() or passes.needs_parts:
        raise InputError("The flags for reading a file do not apply to --example. Leave them out.")
    return example_table(example)
