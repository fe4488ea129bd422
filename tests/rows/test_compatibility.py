import itertools

import dask.array as da
import numpy as np
import pytest
from scipy import sparse

from kentron import InputError, KMeans
from tests import naive

ROWS, TRUTH = naive.blobs([[50, 0, 0], [0, 50, 0], [0, 0, 50]], 20)
OPTIONS = {
    "cosine": {"metric": "cosine"},
    "blanks": {"missing": "ignore"},
    "size limits": {"size_min": 5},
    "Hartigan": {"algorithm": "hartigan"},
}
FORMS = {"dense": np.asarray, "sparse": sparse.csr_array, "Dask": lambda rows: da.from_array(rows, chunks=(25, 3))}
# As docs/python.md has them.
REFUSED = [{"cosine", "blanks"}, *map(set, itertools.product(["blanks", "size limits"], ["sparse", "Dask"]))]
REFUSED += map(set, itertools.product(["Hartigan"], ["cosine", "blanks", "size limits"]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("names", [*itertools.combinations(OPTIONS, 1), *itertools.combinations(OPTIONS, 2)], ids=str)
def test_a_combination_finds_the_groups_or_is_refused_by_name(form, names):
    rows = ROWS.copy()
    rows[0, rows[0].argmin()] = np.nan if "blanks" in names else 0
    model = KMeans(3, random_state=0, **{key: value for name in names for key, value in OPTIONS[name].items()})
    conflicts = [pair for pair in REFUSED if pair <= {form, *names}]
    if not conflicts:
        assert naive.same_groups(np.asarray(model.fit(FORMS[form](rows)).labels_), TRUTH)
        return
    with pytest.raises(InputError, match="not combine with") as refusal:
        model.fit(FORMS[form](rows))
    assert any(all(name.lower() in str(refusal.value).lower() for name in pair) for pair in conflicts)
