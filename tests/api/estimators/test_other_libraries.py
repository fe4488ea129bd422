"""The estimators inside libraries that were written for scikit-learn's."""

from functools import partial

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.metrics import silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kentron import BisectingKMeans, KMeans, MiniBatchKMeans
from tests import naive

CENTERS = np.array([[10, 0, 0], [0, 10, 0], [0, 0, 10], [-10, -10, 0]])
ROWS, TRUTH = naive.blobs(CENTERS, 50)
all_three = pytest.mark.parametrize("make", [KMeans, MiniBatchKMeans, partial(BisectingKMeans, n_init=5)])


@pytest.fixture
def yellowbrick():
    matplotlib.use("agg")
    with matplotlib.rc_context():  # Importing it restyles every plot.
        yield pytest.importorskip("yellowbrick.cluster", exc_type=ImportError)
    pyplot.close("all")


@all_three
def test_yellowbrick(yellowbrick, make):
    def fitted(visualizer, **options):
        return visualizer(make(4, random_state=0), ax=pyplot.figure().add_subplot(), **options).fit(ROWS)

    assert fitted(yellowbrick.KElbowVisualizer, k=(2, 9), timings=False).elbow_value_ == 4
    # The default colors fail on Matplotlib 3.11.
    silhouettes = fitted(yellowbrick.SilhouetteVisualizer, colors="yellowbrick")
    assert silhouettes.silhouette_score_ == pytest.approx(silhouette_score(ROWS, TRUTH))
    assert fitted(yellowbrick.InterclusterDistance, random_state=0).scores_.tolist() == [50] * 4


@all_three
def test_imbalanced_learn(make):
    imblearn = pytest.importorskip("imblearn", exc_type=ImportError)
    values, classes = np.vstack([ROWS, ROWS[:4] + 100]), np.repeat([0, 1], [200, 4])
    fewer, _ = imblearn.under_sampling.ClusterCentroids(estimator=make(random_state=0)).fit_resample(values, classes)
    assert_allclose(fewer[naive.nearest(CENTERS, fewer)], naive.means(ROWS, TRUTH, CENTERS * 1.0), atol=0.2)
    smote = imblearn.over_sampling.KMeansSMOTE(kmeans_estimator=make(4, random_state=0), random_state=0)
    more, classes = smote.fit_resample(ROWS, TRUTH == 0)
    assert classes.sum() == 150 and not naive.nearest(more[classes], CENTERS).any()


def through_onnx(model, values):
    skl2onnx, runtime = (pytest.importorskip(name, exc_type=ImportError) for name in ("skl2onnx", "onnxruntime"))
    session = runtime.InferenceSession(skl2onnx.to_onnx(model, values[:1]).SerializeToString())
    return session.run(None, {"X": values})


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("make", [KMeans, MiniBatchKMeans, BisectingKMeans])
def test_onnx_gives_the_nearest_centers_despite_an_offset(make, dtype):
    values = (ROWS + 1e5).astype(dtype)
    model = make(9, random_state=0).fit(values)
    labels, distances = through_onnx(model, values)
    assert_array_equal(labels, naive.nearest(values, model.cluster_centers_))
    assert_allclose(distances**2, naive.squared_distances(values, model.cluster_centers_), rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"missing": "ignore"}])
def test_onnx_follows_a_pipeline_and_the_objective(options):
    values = ROWS.astype(np.float32)
    values[::3, 1] = np.nan if "missing" in options else 0
    pipeline = make_pipeline(StandardScaler(), KMeans(6, random_state=0, **options)).fit(values)
    labels, distances = through_onnx(pipeline, values)
    assert_array_equal(labels, pipeline.predict(values))
    assert_allclose(distances, pipeline.transform(values), atol=1e-5)


def test_onnx_needs_a_fit():
    with pytest.raises(NotFittedError):
        through_onnx(KMeans(), ROWS)
