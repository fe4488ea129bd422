"""How far the sweep should go when the user sets no limit."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from kentron.engine.threads import map_on_threads
from kentron.selection.candidate import Judge, solid_groups
from kentron.selection.rule import Decision
from kentron.selection.separation import count_parts, measure_borders
from kentron.selection.sweep import Sweep

FIRST_RANGE = 10
SCOUTED_KS = (16, 26, 42, 66, 105, 168)
ROWS_PER_SCOUTED_GROUP = 10
SCOUT_EVIDENCE = 2.0


@dataclass(frozen=True)
class Sighting:
    """What one rough fit at a large k shows."""

    k: int
    strays: int
    borders: int
    valleys: int
    parts: int

    def needs(self, decision: Decision) -> int:
        """The k that it would take to show what this fit sees and the decision does not; 0 if there is nothing."""
        groups, borders = (decision.chosen.groups, len(decision.chosen.borders)) if decision.clear else (1, 0)
        if self.valleys >= max(self.borders / 3, 1.5 * borders + 3):
            return self.k
        # Chance alone cuts off about one cell in twenty.
        return self.parts + self.strays if self.parts > groups + self.k // 20 else 0


class Scouts:
    """Fifty groups look like none at k = 10, so a few rough fits at far larger k scout for them."""

    def __init__(self, sweep: Sweep, judge: Judge) -> None:
        self._sweep, self._judge = sweep, judge

    def wanted(self, decision: Decision) -> int:
        """The largest k to try, given the decision on the range so far."""
        tried = len(self._sweep.points)
        if decision.clear and decision.chosen.k >= 0.85 * tried:
            return ceil(1.25 * tried) + 2
        needed = (sighting.needs(decision) for sighting in self._sightings)
        return min((ceil(1.2 * k) for k in needed if k >= tried), default=tried)

    @cached_property
    def _sightings(self) -> list[Sighting]:
        most = min(self._judge.rows / ROWS_PER_SCOUTED_GROUP, self._sweep.distinct_rows)
        return map_on_threads(self._scout, [k for k in SCOUTED_KS if k <= most], self._sweep.threads)

    def _scout(self, k: int) -> Sighting:
        cells = self._judge.partition(self._sweep.rough_centers(k))
        solid = cells.only(solid_groups(cells))
        found = measure_borders(solid)
        valleys = sum(border.evidence >= SCOUT_EVIDENCE for border in found)
        return Sighting(k, k - solid.k, len(found), valleys, count_parts(solid.k, found, SCOUT_EVIDENCE))
