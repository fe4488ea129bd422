"""Fitting later rows from a saved model: its preparation stays, and its centers move."""

from dataclasses import replace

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
    dropped = find_columns(table, options.drop, "--drop")
    if needed := [column.name for column in dropped if column in forming]:
        raise InputError(f"--drop names {quoted(needed)}, which {source} forms its groups on. Take it out of --drop.")
    kept = [column.name for column in table.columns if column not in dropped]
    weight = None if options.weight is None else find_column(table, str(options.weight), "--weight").name
    name = options.name or _found(model.name_column, kept)
    weight = weight or _found(model.weight_column, kept)
    in_use = {*(column.name for column in forming), _found(name and str(name), kept), weight}
    others = [each for each in kept if each not in in_use]
    still_dropped, unused = _all_found(model.dropped, others), _all_found(model.unused, others)
    options = replace(options, name=name, weight=weight, drop=(*options.drop, *still_dropped))
    if options.weight in [column.name for column in forming]:
        raise InputError(f"--weight names {quoted(options.weight)}, which {source} forms its groups on. Name another.")
    roles = assign_roles(table, options, forming)
    before = model.predict(table, each_row=False)
    preparation = replace(model.preparation, weight_column=options.weight)
    notes = [*before.notes, f"The columns, their scales and the starting centers are those of {source}."]
    if still_dropped:
        notes.append(f"Left out, as --drop named them for {source}: {quoted(still_dropped, 30)}.")
    if model.weight_column and not options.weight:
        notes.append(f"Each row counts once, as {quoted(model.weight_column)} is absent or dropped (see --weight).")
    return Prepared(
        table=table,
        options=options,
        preparation=preparation,
        batch=preparation.batch_of(table),
        measurements=measurements_of(table, preparation),
        name=roles.name,
        categories=roles.categories,
        describing=tuple(encoders_for(table, [c for c in roles.describing if c.name not in unused], (), ())),
        free_text=tuple(column.name for column in roles.free_text),
        early_notes=(*notes, *counting_notes(table, preparation)),
        n_rows=sum(before.sizes),
        n_rows_with_blanks=before.n_rows_with_blanks,
        start=Start(model, source, before.drift),
    )


def refit(prepared: Prepared, options: SearchOptions, progress: Progress | None = None) -> Analysis:
    """Only Lloyd's loop runs, because a search would swap centers, and the groups would lose their identity."""
    assert prepared.start
    old, k = prepared.start.model, len(prepared.start.model.centers)
    best = fit_centers(prepared, k, options, progress, start=old.centers)
    analysis = explain(prepared, replace(options, k=k), best, None, old)
    changes = changes_between(prepared.start, analysis.model, prepared.table, analysis.labeller())
    return renamed(replace(analysis, changes=changes), old.group_names, old.has_own_names)


def _found(name: str | None, names: list[str]) -> str | None:
    return name and match_name(name, names)


def _all_found(wanted: tuple[str, ...], names: list[str]) -> list[str]:
    return [found for name in wanted if (found := match_name(name, names))]
