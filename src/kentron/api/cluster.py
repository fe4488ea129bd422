"""`kentron.cluster`: from a table to explained groups."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from kentron.api.model import SavedModel, group_column, group_columns, model_of
from kentron.api.request import Identities, Request, read_source
from kentron.arrays import Counts
from kentron.errors import InputError
from kentron.grouping import Analysis, Model, PlotOptions, Prepared, analyze, prepare, write_model
from kentron.grouping.explanation.doubtful_rows import doubtful_rows
from kentron.grouping.explanation.rules import Rule
from kentron.grouping.explanation.scatter import plot_columns, project
from kentron.grouping.model.changes import Changes
from kentron.grouping.naming import check_count, parse_names, renamed
from kentron.grouping.options import refuse_together
from kentron.grouping.other_k import other_k, sweep_for
from kentron.grouping.refit import prepare_from, refit
from kentron.grouping.search_rows import check_blanks, check_combination
from kentron.outputs import MODEL, PAGE, WORKBOOK, FilePath, check_outputs, report_kind, written_whole
from kentron.paths import expanded
from kentron.rows.accepting import check_gpu
from kentron.search import Progress
from kentron.tables import Passes, Table, check_table_output, write_table
from kentron.tables.writing import Added
from kentron.views.elbow import new_axes, plot_elbow
from kentron.views.records import analysis_record
from kentron.views.summary import SCREEN, summary_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def cluster(table: Any = None, k: int | None = None, **options: Any) -> "Grouping":
    """Group the rows of a file, DataFrame or array, and explain the groups. Without `k`, it is chosen.

    The options are the flags of `kentron cluster`, with underscores: `columns`, `drop`, `name`, `scale`, `blank`,
    `log`, `metric`, `weight`, `emphasis`; `k_max`, `seed`, `starts`, `effort`, `algorithm`, `device`,
    `size_min`, `size_max`, `equal_sizes`; `sheet`, `header_row`, `sep`, `decimal`, `encoding`, `keep_totals`,
    `keep_999`, `keep_hidden`; `load`, `scheduler`; `out`, `report`, `x`, `y`, `color`, `model`; `example`.

    `names` gives the groups your own names, group 1 first. `start_from` is `--from`: a model's file, or an earlier
    result, whose groups are carried on to these rows.
    """
    request = Request.of(table, k=k, **options)
    return group_prepared(prepare_request(table, request), request)[0]


def prepare_request(source: Any, request: Request, progress: Progress | None = None) -> Prepared:
    """The quick half of the work, which finds each mistake that can be known before the search."""
    outputs = request.outputs
    kinds = [(outputs.out, None), (outputs.report, report_kind(outputs.report)), (outputs.model, MODEL)]
    check_outputs(kinds, request.inputs)
    _check_plots(outputs.report, request.plot)
    old, old_source = _old_model(request)
    if outputs.out is not None:
        check_table_output(outputs.out)
    if request.prepare.metric == "cosine":
        refuse_together("--metric cosine", {"--algorithm hartigan": request.search.algorithm == "hartigan"})
    if request.search.size_flag:
        refuse_together(request.search.size_flag, {"--weight": request.prepare.weight is not None})
    if request.search.device == "cuda":
        refuse_together("--device cuda", {"--scheduler": request.loading.scheduler})
        check_gpu()
    passes = Passes(request.loading.load, request.loading.scheduler, progress)
    table = read_source(source, request.example, request.read, passes, old.preparation.number_names if old else ())
    check_combination(table, request.search)
    if outputs.out is not None:
        check_table_output(outputs.out, table)
    prepared = prepare_from(table, request.prepare, old, old_source) if old else prepare(table, request.prepare)
    check_blanks(prepared, request.search)
    plot_columns(prepared, request.plot)
    return prepared


def _old_model(request: Request) -> tuple[Model | None, str]:
    """The model to start from, if any, and what to call it. It must have as many groups as -k and --names ask."""
    names, start, k = request.identities.names, request.identities.start_from, request.search.k
    old, source = (None, "") if start is None else model_of(start)
    if old and k not in (None, len(old.centers)):
        raise InputError(f"--from keeps the {len(old.centers)} groups of {source}, and -k asks for {k}. Leave out -k.")
    if names and (k := len(old.centers) if old else k):
        check_count(names, k)
    return old, source


def _check_plots(report: FilePath | None, plot: PlotOptions) -> None:
    if report_kind(report) is WORKBOOK and plot != PlotOptions():
        raise InputError(
            "--x, --y and --color choose the plots of an HTML report, and not of a workbook. Leave them out."
        )


def group_prepared(
    prepared: Prepared, request: Request, progress: Progress | None = None
) -> tuple["Grouping", list[str]]:
    """The long half, which also writes the outputs. Its notes are about those."""
    analysis = (refit if prepared.start else analyze)(prepared, request.search, progress)
    if names := request.identities.names:
        analysis = renamed(analysis, names[: prepared.start.k] if prepared.start else names)
    grouping = Grouping(analysis, request, progress)
    outputs = request.outputs
    notes = () if outputs.out is None else grouping.write(outputs.out)
    if outputs.model is not None:
        grouping.save(outputs.model)
    if outputs.report is not None:
        notes += grouping.report(outputs.report)
    return grouping, list(dict.fromkeys(notes))


class Grouping(SavedModel):
    """The groups of a table. They count from 1, the largest first, unless they keep an earlier model's numbers."""

    def __init__(self, analysis: Analysis, request: Request, progress: Progress | None = None) -> None:
        super().__init__(analysis.model)
        self._analysis, self._request, self._progress = analysis, request, progress
        self._inputs = [expanded(path).absolute() for path in request.inputs]

    @cached_property
    def groups(self) -> Counts:
        """Each row's group, or 0 for a row that has none. It fits the table as a new column."""
        return self._analysis.table_groups()

    @property
    def sizes(self) -> list[float]:
        """Each group's number of rows, or with `weight` their summed weight."""
        return [group.mass for group in self._analysis.groups]

    @property
    def rules(self) -> list[Rule | None]:
        """Each group's short rule, with its `text`, its `coverage` and the `others` that it lets in."""
        return [group.rule for group in self._analysis.groups]

    @property
    def stability(self) -> list[float | None]:
        """Each group's mean Jaccard overlap with its match in fits to resampled rows. From 0.75 it is stable."""
        return [group.stability for group in self._analysis.groups]

    @property
    def profile(self) -> dict[str, list[float | None]]:
        """For each column of numbers that did not form the groups, its mean in each group; the most telling first."""
        return self._analysis.profiles.described_means

    @property
    def wcss(self) -> float:
        """The within-cluster sum of squares, in the scaled space. Under the cosine metric, the sum of 1 - cos."""
        return self._analysis.wcss

    @property
    def notes(self) -> list[str]:
        """Each guess about the table, and any advice."""
        return list(self._analysis.notes)

    @property
    def advice(self) -> list[str]:
        """Those of the notes that put the groups in doubt."""
        return list(self._analysis.advice)

    @property
    def changes(self) -> Changes | None:
        """After `start_from`: which rows moved, which groups grew and which columns drifted."""
        return self._analysis.changes

    def named(self, names: str | Iterable[str]) -> "Grouping":
        """The same groups under your own names, group 1 first."""
        own = parse_names(names)
        request = replace(self._request, identities=Identities(own, self._request.identities.start_from))
        grouping = Grouping(renamed(self._analysis, own), request, self._progress)
        grouping._inputs = self._inputs
        return grouping

    def to_dict(self) -> dict[str, Any]:
        """What `kentron cluster --json` prints."""
        return analysis_record(self._analysis)

    def summary(self, width: int = 80, *, notes: bool = True, height: int = SCREEN) -> str:
        """The verdict, the groups and their centers as text of about `height` lines at most, followed by the notes."""
        return summary_text(self._analysis, width, notes, height)

    def write(self, path: FilePath) -> tuple[str, ...]:
        """Write the table with a column `group`, as CSV, xlsx or Parquet. A note tells of a column renamed for it."""
        check_outputs([(path, None)], self._inputs)
        return write_table(self._analysis.prepared.table, self._added_columns(), path)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, for `kentron.load` and `kentron predict`."""
        check_outputs([(path, MODEL)], self._inputs)
        write_model(self._model, path)

    def report(
        self, path: FilePath, *, x: str | None = None, y: str | None = None, color: str | None = None
    ) -> tuple[str, ...]:
        """Write one HTML page that works offline, or a workbook if the name ends in .xlsx, with notes as for `write`.

        `x`, `y` and `color` name columns for the page's scatter plots.
        """
        check_outputs([(path, report_kind(path))], self._inputs)
        _check_plots(path, PlotOptions(x, y, color))
        if report_kind(path) is WORKBOOK:
            from kentron.views.workbook import write_workbook

            command = replace(self._request, plot=PlotOptions()).command(path)
            return write_workbook(self._analysis, self._added_columns(), command, path)
        from kentron.views.report import report_html

        request = replace(self._request, plot=self._plot_options(x, y, color))
        projection = project(self._analysis, request.plot, shade_by_category=True)
        others, doubtful = other_k(self._analysis, self._progress), doubtful_rows(self._analysis)
        page = report_html(self._analysis, others, doubtful, projection, request.command(path))
        with written_whole(path, PAGE) as draft:
            draft.write_text(page, encoding="utf-8")
        return ()

    def plot(
        self, ax: "Axes | None" = None, *, x: str | None = None, y: str | None = None, color: str | None = None
    ) -> "Axes":
        """A scatter plot of the rows, colored by group or by the column `color`."""
        from kentron.views.plots import plot_rows

        projection = project(self._analysis, replace(self._plot_options(x, y, None), color=color))
        ax = ax or new_axes()
        plot_rows(ax, self._analysis, projection)
        return ax

    def plot_centers(self, ax: "Axes | None" = None) -> "Axes":
        """A heatmap of the groups' centers, with their real values."""
        from kentron.views.plots import plot_centers

        ax = ax or new_axes()
        plot_centers(ax, self._analysis)
        return ax

    def plot_elbow(self, ax: "Axes | None" = None) -> "Axes":
        """The within-cluster sum of squares for each number of groups."""
        return plot_elbow(sweep_for(self._analysis), ax)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from kentron.views.pages import notebook_html

        return notebook_html(self._analysis)

    def _added_columns(self) -> Callable[[Table], Added]:
        start = self._analysis.prepared.start
        return partial(_added_to, self._model, self._analysis.labeller(), start.model if start else None)

    def _plot_options(self, x: str | None, y: str | None, color: str | None) -> PlotOptions:
        given = self._request.plot
        return PlotOptions(x or given.x, y or given.y, color or given.color)


def _added_to(model: Model, labeller: Callable[[Table], Counts], old: Model | None, part: Table) -> Added:
    columns = group_columns(model, labeller(part))
    return columns | {"previous_group": group_column(old.nearest_groups(part))} if old else columns
