"""What to call a row, so that people can find it in their table."""

from kentron.arrays import Counts
from kentron.tables import Column, Table


class RowNames:
    """A row's name; its line where it has none; both where rows share the name."""

    def __init__(self, table: Table, column: Column | None) -> None:
        self._lines = table.lines
        self._labels = None if column is None else column.labels()
        self._prefix = "#" if column is not None and column.kind == "number" else ""
        self._repeat = self._labels is not None and self._labels.n_unique() < table.n_rows

    def of(self, rows: Counts) -> tuple[str, ...]:
        places = [f"row {line}" for line in self._lines[rows]]
        if self._labels is None:
            return tuple(places)
        labels = self._labels.gather(rows)
        shared = set()
        if self._repeat:
            namesakes = self._labels.filter(self._labels.is_in(labels.drop_nulls().to_list()))
            shared = set(namesakes.filter(namesakes.is_duplicated()).unique())
        return tuple(
            place if label is None else f"{self._prefix}{label}" + (f" ({place})" if label in shared else "")
            for label, place in zip(labels, places, strict=True)
        )
