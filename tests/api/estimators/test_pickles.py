"""The files in pickles-0.1.0/ were written by version 0.1.0, with `random_state=0`, and stay as they are.

`fit` was called once on ROWS, or `partial_fit` twice.
"""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kentron import KMeans, MiniBatchKMeans
from tests import naive

ROWS = np.array([[x + dx, y + dy] for x, y in ((0, 0), (10, 0), (0, 20)) for dy in (0, 1) for dx in (0, 1)], float)


@pytest.mark.parametrize(
    ("kind", "method", "masses", "steps"),
    [
        (KMeans, "fit", [4, 4, 4], 0),
        (KMeans, "partial_fit", [8, 8, 8], 2),
        (MiniBatchKMeans, "fit", [76, 72, 92], 19),
        (MiniBatchKMeans, "partial_fit", [8, 8, 8], 2),
    ],
)
def test_a_pickle_of_the_first_version_predicts_and_goes_on_learning(kind, method, masses, steps):
    model = pickle.loads((Path(__file__).parent / "pickles-0.1.0" / f"{kind.__name__}-{method}.pickle").read_bytes())
    centers, masses = model.cluster_centers_.copy(), np.array(masses)[:, np.newaxis]
    assert type(model) is kind and model.get_params() == kind(3, random_state=0).get_params()
    assert_allclose(centers, [[10.5, 0.5], [0.5, 20.5], [0.5, 0.5]], atol=0.07)
    assert_array_equal(model.predict(ROWS), naive.nearest(ROWS, centers))
    assert_array_equal(model.labels_, naive.nearest(ROWS, centers))

    for each in pickle.loads(pickle.dumps(model)), model:
        each.partial_fit(ROWS + 1)
        new_means = naive.means(ROWS + 1, naive.nearest(ROWS + 1, centers), centers)
        assert_allclose(each.cluster_centers_, (masses * centers + 4 * new_means) / (masses + 4))
        assert each.n_steps_ == steps + 1


class Recorder(pickle.Unpickler):
    def find_class(self, module, name):
        self.names.add(f"{module}.{name}")
        return super().find_class(module, name)


@pytest.mark.parametrize("kind", [KMeans, MiniBatchKMeans])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_pickle_names_only_the_estimator_and_numpy_and_loses_nothing(kind, method):
    rows = naive.blobs([[0, 0], [10, 0], [0, 10]], 200)[0]
    model = getattr(kind(3, random_state=0), method)(rows)
    for _ in range(9):  # One more such row makes these strays a group, if they are remembered.
        model.partial_fit(np.vstack([rows[:50], [[1e4, 1e4]]]))
    reader = Recorder(io.BytesIO(pickle.dumps(model)))
    reader.names = set()
    twin = reader.load()
    assert {name for name in reader.names if not name.startswith("numpy.")} == {f"{kind.__module__}.{kind.__name__}"}

    assert model.cluster_centers_.max() < 100
    for each in model, twin:
        each.partial_fit(np.vstack([rows[:50], [[1e4, 1e4]]]))
    assert model.cluster_centers_.max() > 100
    assert_array_equal(twin.cluster_centers_, model.cluster_centers_)
