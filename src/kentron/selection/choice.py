"""The choice of k, with the figures behind it."""

from dataclasses import dataclass

import numpy as np

from kentron.arrays import Floats
from kentron.rows import as_rows
from kentron.search import Progress, Settings, fit
from kentron.selection.separation import borders


@dataclass(frozen=True)
class Choice:
    k: int
    runner_up: int | None
    """The next best k; None where no other k of 2 or more was tried."""
    clear: bool
    """Whether real gaps part the groups. If not, `k` is a convenient split."""
    verdict: str
    """The outcome in plain words."""
    ks: tuple[int, ...]
    wcss: tuple[float, ...]
    """The within-cluster sum of squares of all rows at each k."""
    scores: dict[str, tuple[float, ...]]
    """Each score at each k, NaN where it is undefined."""
    centers: tuple[Floats, ...]
    """The centers at each k: `centers[k - 1]` has k rows."""


def choose(
    values: Floats,
    k_max: int | None = None,
    *,
    seed: int = 0,
    missing: str = "error",
    gap: bool = False,
    progress: Progress | None = None,
) -> Choice:
    """Fit each k from 1 and choose one. With `missing="ignore"`, NaN is a blank."""
    rows = as_rows(values, missing=missing)
    ks = tuple(range(1, min(k_max or 10, rows.n_rows - 1) + 1))
    fits = [fit(rows, Settings(k, seed=seed), progress) for k in ks]
    weakest = {k: min(b.evidence for b in borders(values, fits[k - 1].centers, fits[k - 1].labels)) for k in ks[1:]}
    parted = [k for k in reversed(ks[1:]) if weakest[k] >= 2]
    wcss = np.array([each.wcss for each in fits])
    bend = np.linspace(wcss[0], wcss[-1], len(ks)) - wcss
    k, *others = dict.fromkeys(parted + sorted(ks[1:], key=lambda k: -bend[k - 1]))
    verdict = (
        f"There are {k} clear groups." if parted else f"There is no clear elbow; {k} groups are a convenient split."
    )
    centers = tuple(each.centers for each in fits)
    return Choice(k, next(iter(others), None), bool(parted), verdict, ks, tuple(wcss.tolist()), {}, centers)
