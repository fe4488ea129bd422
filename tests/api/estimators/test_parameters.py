import ast
import math
from pathlib import Path

import numpy as np
import pytest
import sklearn.cluster

import kentron
from kentron import BisectingKMeans, KMeans, MiniBatchKMeans

ROWS = np.arange(40.0).reshape(20, 2)
ODD_VALUES = [-1, 0, 2.5, -0.5, math.nan, math.inf, 2**40, "auto", "other", None, True, np.True_, np.int8(2), object()]


def is_refused(kind, name, value):
    try:
        kind(**{"n_clusters": 2, name: value}).fit(ROWS[:0])
    except ValueError as error:
        return isinstance(error, TypeError) and f"The {name!r} parameter of {kind.__name__} must be" in str(error)


@pytest.mark.parametrize("ours", [BisectingKMeans, KMeans, MiniBatchKMeans])
def test_a_parameter_is_refused_just_where_scikit_learn_refuses_it(ours):
    theirs = getattr(sklearn.cluster, ours.__name__)
    for name in ours().get_params().keys() & theirs().get_params().keys() - {"algorithm"}:
        for value in ODD_VALUES:
            assert is_refused(ours, name, value) == is_refused(theirs, name, value), (name, value)


@pytest.mark.parametrize("kind", [BisectingKMeans, KMeans, MiniBatchKMeans])
def test_every_parameter_is_checked(kind):
    assert all(is_refused(kind, name, object()) for name in kind().get_params())


def test_the_message_lists_what_is_allowed():
    with pytest.raises(ValueError, match=r"must be a str among \{'auto'\} or an int in the range \[1, inf\)\. Got 0 "):
        KMeans(n_init=0).fit(ROWS)


def test_nothing_private_is_imported_from_scikit_learn():
    imported = [
        f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
        for path in Path(kentron.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    theirs = [name for name in imported if name.startswith("sklearn")]
    assert theirs and not [name for name in theirs if "._" in name]
