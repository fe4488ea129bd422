"""Fitting later rows from a saved model: its preparation stays, and its centers move."""

from dataclasses import replace

import numpy as np

from kentron.arrays import Counts
from kentron.errors import InputError
from kentron.grouping.analyze import fit_centers
from kentron.grouping.columns.lookup import find_column, find_columns, match_name, matching_columns
from kentron.grouping.columns.roles import assign_roles
from kentron.grouping.encoders import encoders_for
from kentron.grouping.explanation.analysis import Analysis, explain
from kentron.grouping.model.changes import Start, changes_between
from kentron.grouping.model.model import Model
from kentron.grouping.naming import renamed
from kentron.grouping.options import PrepareOptions, SearchOptions
from kentron.grouping.prepared import Prepared, counting_notes, measurements_of
from kentron.search import Progress
from kentron.tables import Table
from kentron.text import quoted


def prepare_from(table: Table, options: PrepareOptions, model: Model, source: str) -> Prepared:
    """The model decides how the groups are formed. The options only say what names, weighs and describes the rows."""
    forming, _ = matching_columns(table, model.preparation.names)
    if needed := [column.name for column in find_columns(table, options.drop, "--drop") if column in forming]:
        raise InputError(f"--drop names {quoted(needed)}, which {source} forms its groups on. Take it out of --drop.")
    options = replace(
        options, name=options.name or _found(model.name_column, table), weight=_weight(table, options, model)
    )
    if options.weight in [column.name for column in forming]:
        raise InputError(f"--weight names {quoted(options.weight)}, which {source} forms its groups on. Name another.")
    roles = assign_roles(table, options, forming)
    before = model.predict(table, each_row=False)
    # The last groups are often a few outliers, which may not come again. They can end without a change of numbers.
    k = max(len(np.trim_zeros(before.sizes, "b")), 1)
    _check_filled(table, model, np.array(before.sizes[:k]))
    preparation = replace(model.preparation, weight_column=options.weight)
    notes = [*before.notes, f"The columns, their scales and the starting centers are those of {source}."]
    if model.weight_column and not options.weight:
        notes.append(f"Each row counts once, as there is no column {quoted(model.weight_column)} (--weight names one).")
    return Prepared(
        table=table,
        options=options,
        preparation=preparation,
        batch=preparation.batch_of(table),
        measurements=measurements_of(table, preparation),
        name=roles.name,
        categories=roles.categories,
        describing=tuple(encoders_for(table, roles.describing, (), ())),
        free_text=tuple(column.name for column in roles.free_text),
        early_notes=(*notes, *counting_notes(table, preparation)),
        n_rows=sum(before.sizes),
        n_rows_with_blanks=before.n_rows_with_blanks,
        start=Start(model, source, before.drift, k),
    )


def refit(prepared: Prepared, options: SearchOptions, progress: Progress | None = None) -> Analysis:
    """Only Lloyd's loop runs, because a search would swap centers, and the groups would lose their identity."""
    assert prepared.start
    old, k = prepared.start.model, prepared.start.k
    best = fit_centers(prepared, k, options, progress, start=old.centers[:k])
    _check_filled(prepared.table, old, best.sizes)
    analysis = explain(prepared, replace(options, k=k), best, None, order=np.arange(k))
    changes = changes_between(prepared.start, analysis.model, prepared.table, analysis.labeller())
    return renamed(replace(analysis, changes=changes), old.group_names[:k], old.has_own_names)


def _found(name: str | None, table: Table) -> str | None:
    return name and match_name(name, table.names)


def _weight(table: Table, options: PrepareOptions, model: Model) -> str | None:
    if options.weight is None:
        return _found(model.weight_column, table)
    return find_column(table, str(options.weight), "--weight").name


def _check_filled(table: Table, model: Model, sizes: Counts) -> None:
    """A center without rows could only move to other rows, which its number and name would misdescribe."""
    if empty := model.called(np.flatnonzero(sizes == 0).tolist()):
        raise InputError(
            f"No row of {table.source} belongs to {empty}, so the groups cannot keep their numbers. "
            "Place the rows with kentron predict, or leave out --from to form new groups."
        )
