"""The search among many centers: a start in levels, then steps in which a row looks only at centers near its own."""

from copy import deepcopy

import numpy as np

from kentron.arrays import Floats, Labels
from kentron.engine.vectors.layout import pad_columns
from kentron.rows.storage.dense import DenseRows
from kentron.search.many_centers.candidates import Choices, best_offers
from kentron.search.many_centers.clusters import Clusters
from kentron.search.many_centers.levels import Grouping, grouping_of, grown, whole
from kentron.search.many_centers.members import Members
from kentron.search.many_centers.moves import move_rows
from kentron.search.many_centers.neighbors import near_centers
from kentron.search.many_centers.recipe import Recipe
from kentron.search.many_centers.relocation import Alternatives, relocated
from kentron.search.settings import Progress

# `python -m benchmarks.many_centers` shows what these cost and gain.
_STEPS_A_ROUND, _STEPS_A_LIST = 3, 4
_UNSETTLED = 3 / 4  # The share of the steps in which centers may be moved.
_FIRST_COVER, _LAST_COVER, _COOLING_ROUNDS = 0.25, 0.7, 16  # Bold moves pay while many steps are left to repair them.
_GLARING, _MOST_REPAIRS = 0.1, 30  # Centers are moved at any effort while that promises this share of the cost.
_TRIES = 3  # A split starts from random rows, so one that fails may succeed the next time.
_ASTRAY = 1.02  # Rounds may lead through worse groupings, up to this factor.
_BLURRED = 0.01  # Where a step leaves less of the cost, the rounding of far rows may outweigh the rest.
_WORTH_A_STEP = 3e-5  # A share of the cost.


def near_search(
    rows: DenseRows, k: int, start: Floats | None, recipe: Recipe, rng: np.random.Generator, progress: Progress
) -> Clusters:
    """At most k clusters, from the given centers or else from a start in levels."""
    progress("Seeding", 0, 1)
    grouping = whole(rows) if start is None else grouping_of(rows, rows.nearest(start), pad_columns(start))
    search = _Search(rows, k, recipe, rng, progress)
    search.go_on_from(grouping, steps=1)
    _repair(search)
    search.take_steps(min(_STEPS_A_ROUND, recipe.steps) - 1)
    best = _best_of_rounds(search, int(_UNSETTLED * (recipe.steps - 1)) // _STEPS_A_ROUND)
    search.take_steps(recipe.steps - search.steps_taken)
    return best.clusters if best and best.clusters.cost < search.cost else search.grouping.clusters


def _repair(search: "_Search") -> None:
    """Where groups lie far apart, the start leaves some under one center and others under several."""
    for _ in range(_MOST_REPAIRS):
        before = search.cost
        if not search.move_centers(1.0, _GLARING, steps=1) or search.cost > (1 - _GLARING / 2) * before:
            return


def _best_of_rounds(search: "_Search", rounds: int) -> Grouping | None:
    """Move centers and take steps, in turn. Returns the best grouping on the way, if there are any rounds."""
    if not rounds:
        return None
    best, failures = deepcopy(search.grouping), 0
    for left in reversed(range(rounds)):
        cover = _LAST_COVER + (_FIRST_COVER - _LAST_COVER) * min(left / _COOLING_ROUNDS, 1)
        failures += not search.move_centers(cover, 0.0, _STEPS_A_ROUND)
        if search.cost < best.clusters.cost:
            best = deepcopy(search.grouping)
        elif search.cost > _ASTRAY * best.clusters.cost:
            search.go_on_from(deepcopy(best), steps=1)
        if failures == _TRIES:
            break
    return best


class _Search:
    grouping: Grouping
    _others: Alternatives | None  # What the last step on this grouping found.

    def __init__(self, rows: DenseRows, k: int, recipe: Recipe, rng: np.random.Generator, progress: Progress) -> None:
        self._rows, self._k, self._recipe, self._rng, self._progress = rows, k, recipe, rng, progress
        self.steps_taken = 0

    @property
    def cost(self) -> float:
        return self.grouping.clusters.cost

    def go_on_from(self, grouping: Grouping, steps: int) -> None:
        self.grouping, self._others = grown(self._rows, grouping, self._k, self._rng, self._recipe.even_odds), None
        self.take_steps(steps)

    def move_centers(self, cover: float, worth: float, steps: int) -> bool:
        """Returns whether any moved. Only then are the steps taken."""
        moved = self._others and relocated(self._rows, self.grouping, self._others, cover, worth, self._rng)
        if moved:
            self.go_on_from(moved, steps)
        return bool(moved)

    def take_steps(self, most: int) -> None:
        for step in range(1, most + 1):
            if len(self.grouping.clusters.sizes) < 2 or not (before := self.cost) > 0:
                return
            self._progress("Searching", min(self.steps_taken, self._recipe.steps), self._recipe.steps)
            self._step(self._others.near if self._others and step % _STEPS_A_LIST else self._near())
            if self.cost < _BLURRED * before:
                self.grouping = grouping_of(self._rows, self.grouping.labels, self.grouping.clusters.means)
            if before - self.cost < _WORTH_A_STEP * before:
                return

    def _near(self) -> Labels:
        k = len(self.grouping.clusters.sizes)
        count = min(self._recipe.neighbors, k - 1)
        reach = int(self._recipe.listing * count * self._rows.n_rows / k)
        return near_centers(self._rows, self.grouping.clusters, count, reach, self._rng)

    def _step(self, near: Labels) -> None:
        """Offer each row the clusters near its own, and make the moves that gain."""
        (labels, members, clusters, _), (k, count) = self.grouping, near.shape
        starts = np.arange(k) * count
        choices = Choices(
            clusters, np.arange(k), starts, starts + count, near.ravel(), clusters.means, *clusters.tariff()
        )
        offers = best_offers(self._rows.source, members, choices, self._rows.threads)
        losses = move_rows(self._rows, members, offers, clusters, labels)
        self._others = Alternatives(near, members.rows, offers.rivals, losses)
        self.grouping = self.grouping._replace(members=Members.of(labels, k, self._rows.threads))
        self.steps_taken += 1
