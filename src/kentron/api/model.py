"""A saved model, applied to new rows."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from kentron.api.request import Loading, file_of, share_out
from kentron.arrays import Counts
from kentron.errors import InputError
from kentron.grouping import Model, Prediction, read_model
from kentron.outputs import FilePath
from kentron.tables import Passes, ReadOptions, open_table


class FarRowsWarning(UserWarning):
    """Some rows are unlike the members of every group."""


class DriftWarning(UserWarning):
    """The rows as a whole no longer look like those that the groups were formed on."""


class SavedModel:
    """Groups that new rows can be put into. They count from 1."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def k(self) -> int:
        return len(self._model.centers)

    @property
    def columns(self) -> list[str]:
        """The columns that the groups are formed on."""
        return list(self._model.preparation.names)

    @property
    def names(self) -> list[str]:
        """Each group's name: the one that it was given, or else a short description."""
        return list(self._model.group_names)

    @property
    def sizes(self) -> list[float]:
        """Each group's number of rows in the fit."""
        return list(self._model.sizes)

    @property
    def centers(self) -> np.ndarray:
        """A row for each group and a column for each of `columns`: the members' means, or NaN where all are blank.

        A category gives its most common value and a vector a list, and the array then holds objects.
        """
        centers = np.empty((self.k, len(self.columns)), object)
        for group, means in enumerate(self._model.means):
            for column, mean in enumerate(means):
                centers[group, column] = np.nan if mean is None else mean
        return centers if any(isinstance(mean, str | list) for mean in centers.flat) else centers.astype(np.float64)

    def predict(self, table: Any, **options: Any) -> Counts:
        """Each row's group, or 0 for a row that can have none. A `FarRowsWarning` names rows far from every group.

        A `DriftWarning` says where the rows as a whole differ from those of the fit. Columns are matched by name. One
        row may come as a dict, a pandas Series or a list. The options are those for reading a file, such as `sheet`.
        """
        prediction = self.assign(table, **options)
        if prediction.warning:
            warnings.warn(prediction.warning, FarRowsWarning, stacklevel=2)
        if prediction.drift_warning:
            warnings.warn(prediction.drift_warning, DriftWarning, stacklevel=2)
        return prediction.groups

    def assign(self, table: Any, **options: Any) -> Prediction:
        """As `predict`, but with each row's `groups`, `distances` and `far` flag, the `drift`, and no warning."""
        reading, loading = share_out(options, ReadOptions, Loading)
        passes, preparation = Passes(loading.load, loading.scheduler), self._model.preparation
        rows = open_table(_as_table(table, self.columns), reading, passes, preparation.number_names)
        return self._model.predict(rows, with_skipped=True)

    def sql(self, dialect: str, table: str, *, keep: str | Sequence[str] = ()) -> str:
        """One SELECT that gives the rows of a database's table with the groups of `predict`, as `kentron export` does.

        The dialect is sqlite, duckdb, postgres, bigquery, snowflake or databricks. With `keep`, only those of the
        table's columns are selected.
        """
        from kentron.grouping.model.sql_export import export_sql

        return export_sql(self._model, dialect, table, [keep] if isinstance(keep, str) else keep).sql

    def __repr__(self) -> str:
        return f"<Kentron model of {self.k} groups on {self.columns}>"


def load(path: FilePath) -> SavedModel:
    """Open a model that `Grouping.save` or `kentron cluster --model` wrote."""
    return SavedModel(read_model(path))


def model_of(given: SavedModel | FilePath) -> tuple[Model, str]:
    """The model in memory or in a file, and what to call it."""
    if isinstance(given, SavedModel):
        return given._model, "the earlier model"
    if (file := file_of(given)) is None:
        raise InputError(f"start_from cannot be a {type(given).__name__}. Give a model's file, or a Grouping.")
    return read_model(file), file.name


def group_column(groups: Counts) -> pl.Series:
    """Groups as a file shows them: blank for a row that has none."""
    return pl.Series(groups).replace(0, None)


def group_columns(model: Model, groups: Counts) -> dict[str, pl.Series]:
    """The columns that label rows: `group`, and `group_name` where the user gave names."""
    columns = {"group": group_column(groups)}
    if model.has_own_names:
        columns["group_name"] = pl.Series([None, *model.group_names], dtype=pl.String).gather(groups)
    return columns


def _as_table(given: Any, columns: list[str]) -> Any:
    """A single row as a table of one, and anything else as it is."""
    is_flat = getattr(given, "ndim", None) == 1
    if isinstance(given, dict) or (is_flat and hasattr(given, "items") and len(columns) > 1):
        has_one_row = all(_is_cell(value) for _, value in given.items())
        return {name: [value] for name, value in given.items()} if has_one_row else given
    is_row = (is_flat or isinstance(given, list | tuple)) and len(given) == len(columns) > 1
    return [list(given)] if is_row and all(map(_is_cell, given)) else given


def _is_cell(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable) or value is np.ma.masked
