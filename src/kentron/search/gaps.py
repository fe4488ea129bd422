"""Narrowing gaps that no good cluster spans, so that float32 can still tell rows apart within far groups."""

from dataclasses import dataclass

import numpy as np

from kentron.arrays import Floats


@dataclass(frozen=True)
class Closing:
    """For each column, the runs of values between wide gaps: where each starts, and where it starts once closed up."""

    starts: list[Floats]
    places: list[Floats]
    width: float

    @classmethod
    def of(cls, values: Floats, width: float) -> "Closing | None":
        """Every gap of over twice `width` is narrowed to it. None where there is no such gap."""
        starts, places = [], []
        for column in np.sort(values.T, axis=1):
            breaks = np.flatnonzero(np.diff(column) > 2 * width)
            firsts, lasts = column[np.append(0, breaks + 1)], column[np.append(breaks, -1)]
            starts.append(firsts)
            places.append(np.append(0, np.cumsum(lasts - firsts + width)[:-1]))
        return cls(starts, places, width) if any(len(firsts) > 1 for firsts in starts) else None

    def applied_to(self, values: Floats) -> Floats:
        closed = np.empty_like(values)
        for column, (starts, places) in enumerate(zip(self.starts, self.places, strict=True)):
            runs = np.maximum(np.searchsorted(starts, values[:, column] + self.width, "right") - 1, 0)
            closed[:, column] = values[:, column] - starts[runs] + places[runs]
        return closed
