"""A pytest plugin that puts Kentron's k-means family in the place of scikit-learn's, for scikit-learn's own tests."""

import pytest
import sklearn.cluster

import kentron

for name in "KMeans", "MiniBatchKMeans", "BisectingKMeans", "k_means", "kmeans_plusplus":
    setattr(sklearn.cluster, name, getattr(kentron, name))

# docs/from-scikit-learn.md gives the reason for each.
DIFFERENCES = {
    "the default algorithm searches": ["test_kmeans_elkan_results", "test_score_max_iter"],
    "centers are float64": ["test_float_precision"],
    "verbose shows a bar": ["test_kmeans_verbose", "test_minibatch_declared_convergence"],
    "elkan is the same loop": ["test_warning_elkan_1_cluster"],
    "private names": [
        "test_kmeans_init_auto_with_initial_centroids",
        "test_minibatch_kmeans_init_size",
        "test_n_init_auto",
        "test_sample_weight_init",
        "test_sample_weight_zero",
    ],
}


def pytest_collection_modifyitems(items):
    for item in items:
        for reason, names in DIFFERENCES.items():
            if item.originalname in names:
                item.add_marker(pytest.mark.skip(reason=reason))
