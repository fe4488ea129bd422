"""Simulated tables, and short ways to prepare and analyze them."""

import numpy as np
import polars as pl

from kentron.grouping import PrepareOptions, SearchOptions, analyze, prepare
from kentron.tables import read_table

HOSTILE = ["</script><img src=x onerror=alert(1)>", "$a_^$", "[/b]", "=1+1", "\x1b[31mred\x1b]0;title\x07", "{{7*7}}"]
TRUE_CENTERS = {"a": (150.0, 50.0), "b": (190.0, 60.0), "c": (170.0, 100.0)}


def people(sizes=(60, 40, 20), seed=0):
    """Three groups that are far apart, with `kind` telling the true one."""
    rng = np.random.default_rng(seed)
    kinds = np.repeat(list(TRUE_CENTERS), sizes)
    values = np.array([TRUE_CENTERS[kind] for kind in kinds]) + rng.normal(0, 2, (len(kinds), 2))
    names = [f"person {place}" for place in range(len(kinds))]
    return pl.DataFrame({"name": names, "height": values[:, 0], "weight": values[:, 1], "kind": kinds})


def hostile():
    """Hostile text as column names, row names and categories."""
    frame = people((9, 6, 5))
    names = [f"{HOSTILE[place % len(HOSTILE)]}{place}" for place in range(len(frame))]
    kinds = frame["kind"].replace({"a": HOSTILE[0], "b": HOSTILE[1], "c": HOSTILE[4]})
    columns = [names, frame["height"], frame["weight"], kinds]
    return pl.DataFrame(dict(zip([HOSTILE[2], HOSTILE[0], HOSTILE[1], HOSTILE[4]], columns, strict=True)))


def prepared(frame, **options):
    return prepare(read_table(pl.DataFrame(frame, strict=False)), PrepareOptions(**options))


def analyzed(frame, k, **options):
    return analyze(prepared(frame, **options), SearchOptions(k))
