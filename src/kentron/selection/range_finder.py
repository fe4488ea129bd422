"""How far the sweep goes when the user sets no limit."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from kentron.engine.threads import in_turns, map_on_threads
from kentron.selection.candidate import Judge, without_outliers
from kentron.selection.rule import Decision
from kentron.selection.sweep import Sweep
from kentron.selection.valleys import count_parts, measure_borders

LARGEST_K = 300
# Checked by `benchmarks.choosing_k many` and `public`, and by `noise`, where the range must not grow.
FIRST_RANGE = 10
NEAR_EDGE, WIDENING, HEADROOM = 0.85, 1.25, 1.2
CELLS_PER_CHANCE_PART = 20
ROUGH_KS = (16, 26, 42, 66, 105, 168)
ROWS_PER_ROUGH_GROUP = 10
ROUGH_EVIDENCE = 2.0
BORDERS_PER_VALLEY, VALLEY_GAIN, FURTHER_VALLEYS = 3, 1.5, 3
PROBED_KS = tuple(round(FIRST_RANGE * 1.15**step) for step in range(1, 25))
FEW_RIDGES, CENTERS_PER_RIDGE = 2, 50  # For a fit within 7% of the number of groups, as one of the probes is.


@dataclass(frozen=True)
class RoughFit:
    """What one rough fit at a large k shows."""

    k: int
    outlier_groups: int
    borders: int
    valleys: int
    parts: int

    def needs(self, decision: Decision) -> int:
        """The k that it would take to show what this fit sees and the decision does not; 0 if there is nothing."""
        groups, borders = (decision.chosen.groups, len(decision.chosen.borders)) if decision.clear else (1, 0)
        if self.valleys >= max(self.borders / BORDERS_PER_VALLEY, VALLEY_GAIN * borders + FURTHER_VALLEYS):
            return self.k
        return self.parts + self.outlier_groups if self.parts > groups + self.k // CELLS_PER_CHANCE_PART else 0


class RangeFinder:
    """Many groups show no valleys at a small k, so a few rough fits at far larger k look for them.

    A cloud with a fringe of small clumps looks the same to those, though every large k cuts the cloud. So where the
    range already holds clear groups, probes at spaced values of k must confirm a hint before all k up to it are tried.
    """

    def __init__(self, sweep: Sweep, judge: Judge) -> None:
        self._sweep, self._judge = sweep, judge
        self._ridges: dict[int, int] = {}

    def wanted(self, decision: Decision) -> int:
        """The largest k to try, given the decision on the range so far."""
        tried = len(self._sweep.points)
        if decision.clear and decision.chosen.k >= NEAR_EDGE * tried:
            return ceil(WIDENING * tried) + 2
        hints = [ceil(HEADROOM * k) for rough in self._rough_fits if (k := rough.needs(decision)) >= tried]
        if not (hints and decision.clear):
            return min(hints, default=tried)
        most = min(max(hints), self._sweep.distinct_rows)
        ks = [k for k in reversed(PROBED_KS) if tried < HEADROOM * k and k <= most]
        are_near = zip(ks, in_turns(self._is_near_groups, ks, self._sweep.threads), strict=True)
        return min(*hints, next((ceil(HEADROOM * k) for k, is_near in are_near if is_near), tried))

    def _is_near_groups(self, k: int) -> bool:
        if k not in self._ridges:
            self._ridges[k] = self._judge.ridges(self._sweep.probe(k))
        return self._ridges[k] <= FEW_RIDGES + k // CENTERS_PER_RIDGE

    @cached_property
    def _rough_fits(self) -> list[RoughFit]:
        most = min(self._judge.rows / ROWS_PER_ROUGH_GROUP, self._sweep.distinct_rows)
        return map_on_threads(self._rough_fit, [k for k in ROUGH_KS if k <= most], self._sweep.threads)

    def _rough_fit(self, k: int) -> RoughFit:
        regular = without_outliers(self._judge.partition(self._sweep.rough_centers(k)))
        found = measure_borders(regular)
        valleys = sum(border.evidence >= ROUGH_EVIDENCE for border in found)
        return RoughFit(k, k - regular.k, len(found), valleys, count_parts(regular.k, found, ROUGH_EVIDENCE))
