"""Exact, fast k-means clustering.

KMeans, MiniBatchKMeans   in place of scikit-learn's, as are BisectingKMeans, k_means and kmeans_plusplus
cluster, load             from a table to explained groups, and a saved model of them
choose_k                  how many groups there are, and whether they are clear
steps, explore            watch the algorithm, in Python or in a browser
"""

# Python refuses to import these once the main thread has ended, and a name's first use may come later than that.
import concurrent.futures.process
import concurrent.futures.thread  # noqa: F401
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kentron.api.choose_k import choose_k as choose_k
    from kentron.api.cluster import Grouping as Grouping
    from kentron.api.cluster import cluster as cluster
    from kentron.api.estimators.bisecting_kmeans import BisectingKMeans as BisectingKMeans
    from kentron.api.estimators.functions import k_means as k_means
    from kentron.api.estimators.functions import kmeans_plusplus as kmeans_plusplus
    from kentron.api.estimators.kmeans import KMeans as KMeans
    from kentron.api.estimators.mini_batch_kmeans import MiniBatchKMeans as MiniBatchKMeans
    from kentron.api.explore import explore as explore
    from kentron.api.model import DriftWarning as DriftWarning
    from kentron.api.model import FarRowsWarning as FarRowsWarning
    from kentron.api.model import load as load
    from kentron.api.steps import steps as steps
    from kentron.errors import InputError as InputError

# Each name loads on first use, so that the command line never pays for scikit-learn.
_HOMES = {
    "KMeans": "kentron.api.estimators.kmeans",
    "MiniBatchKMeans": "kentron.api.estimators.mini_batch_kmeans",
    "BisectingKMeans": "kentron.api.estimators.bisecting_kmeans",
    "k_means": "kentron.api.estimators.functions",
    "kmeans_plusplus": "kentron.api.estimators.functions",
    "cluster": "kentron.api.cluster",
    "Grouping": "kentron.api.cluster",
    "load": "kentron.api.model",
    "choose_k": "kentron.api.choose_k",
    "DriftWarning": "kentron.api.model",
    "FarRowsWarning": "kentron.api.model",
    "steps": "kentron.api.steps",
    "explore": "kentron.api.explore",
    "InputError": "kentron.errors",
}
__all__ = list(_HOMES)
__version__: str


def _load(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("kentron")
    if name not in _HOMES:
        raise AttributeError(f"module 'kentron' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
