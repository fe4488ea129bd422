"""How far the sweep should go when the user sets no limit."""

from functools import cached_property
from math import ceil

from kentron.selection.candidate import Judge, solid_groups
from kentron.selection.rule import Decision
from kentron.selection.separation import count_parts, measure_borders
from kentron.selection.sweep import Sweep

FIRST_REACH = 10
SCOUTS = ((24, 150), (64, 1000), (160, 4000))
"""Each scout's k, and the rows that it needs."""
SCOUT_EVIDENCE = 2.2


class Reach:
    """Fifty groups look like none at k = 10, so a few rough fits at far larger k scout for them."""

    def __init__(self, sweep: Sweep, judge: Judge) -> None:
        self._sweep, self._judge = sweep, judge

    def wanted(self, decision: Decision) -> int:
        """The largest k to try, given the decision on the range so far."""
        tried = len(self._sweep.points)
        found = decision.chosen.groups if decision.clear else 1
        needed = [parts + strays for parts, strays in self._sightings if parts > found]
        if decision.clear:
            needed.append(decision.chosen.k)
        most = max(needed, default=0)
        return ceil(1.25 * max(most, tried)) + 2 if most >= 0.85 * tried else tried

    @cached_property
    def _sightings(self) -> list[tuple[int, int]]:
        """For each scout, the number of parts with valleys between them, and the number of strays."""
        sightings = []
        for k, rows in SCOUTS:
            if self._judge.rows >= rows and k <= self._sweep.distinct_rows:
                cells = self._judge.partition(self._sweep.rough_centers(k))
                solid = cells.only(solid_groups(cells))
                sightings.append((count_parts(solid.k, measure_borders(solid), SCOUT_EVIDENCE), k - solid.k))
        return sightings
