import csv

import numpy as np
import polars as pl
import pytest

from kentron.rows import as_rows
from kentron.search import Settings, fit
from tests import naive

CAKES = [470.6424, 420.3815, 370.5037, 325.6647, 283.5529, 243.3179, 207.4996, 173.7548, 141.1116, 112.9637, 85.2850]
CAKES += [61.8025, 42.6894, 27.9704]
PITCHES = [2946.3975, 1477.3301, 710.2471, 516.3439, 452.9002, 405.7190, 374.6004]


@pytest.mark.parametrize("seed", range(6))
def test_small_tables_get_the_grouping_that_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    rows, weights = rng.normal(size=(7, 3)), rng.lognormal(size=7) if seed % 2 else None
    assert fit(as_rows(rows, weights), Settings(3)).wcss == pytest.approx(naive.best_cost(rows, 3, weights))


@pytest.mark.parametrize("options", [{}, {"starts": 10}, {"init": "random"}])
def test_no_group_of_a_grid_is_missed(options):
    rows, truth = naive.blobs([[10 * i, 10 * j] for i in range(7) for j in range(7)], 30)
    for seed in range(5):
        assert fit(as_rows(rows), Settings(49, seed=seed, **options)).wcss <= naive.cost_of_labels(rows, truth) * 1.0001


@pytest.mark.parametrize("distance", [1e3, 1e12, 1e200])
def test_a_sample_does_not_miss_three_far_rows_among_many(distance):
    rows, truth = naive.blobs([[0, 0], [12, 0], [0, 12]], 70_000)
    rows[[7, 100_001, 200_003]], truth[[7, 100_001, 200_003]] = distance * 10, 3
    for seed in range(3):
        assert naive.same_groups(fit(as_rows(rows), Settings(4, seed=seed)).labels, truth)


def test_groups_within_groups_that_lie_a_billion_times_their_width_apart():
    rows, truth = naive.blobs([[far + near, far] for far in (0, 1e9, 3e11) for near in (0, 15, 30)], 40)
    assert naive.same_groups(fit(as_rows(rows), Settings(9)).labels, truth)


@pytest.mark.parametrize(("name", "costs"), [("cakes", CAKES), ("scherzer_2019", PITCHES)])
def test_the_best_values_of_r_on_every_seed(public_data, name, costs):
    table = pl.read_csv(public_data / "examples" / f"{name}.csv").select(pl.selectors.numeric()).fill_null(0).to_numpy()
    rows = as_rows((table - table.mean(axis=0)) / table.std(axis=0, ddof=1))
    for k, cost in enumerate(costs, 2):
        assert cost * 0.9999 < max(fit(rows, Settings(k, seed=seed)).wcss for seed in range(20)) < cost + 1e-4


def test_the_proven_optima(public_data):
    with (public_data / "optima" / "reference.csv").open() as file:
        proven = [row for row in csv.DictReader(file) if row["status"] == "optimal"]
    for row in proven:
        rows = as_rows(np.loadtxt(public_data / "optima" / f"{row['dataset']}.csv", delimiter=","))
        assert fit(rows, Settings(int(row["k"]), effort=20)).wcss == pytest.approx(float(row["wcss"]), rel=1e-4)


@pytest.mark.parametrize("name", ["s1.csv", "s3.csv", "a1.csv", "a3.csv", "unbalance.csv", "birch1.csv.gz"])
def test_each_true_group_of_a_public_set_gets_a_center(public_data, name):
    table = pl.read_csv(public_data / "labelled" / name).to_numpy()
    rows, truth = table[:, :-1].astype(float), np.unique(table[:, -1], return_inverse=True)[1]
    true_centers = naive.means(rows, truth, np.zeros((truth.max() + 1, 2)))
    for seed in range(5):
        centers = fit(as_rows(rows), Settings(len(true_centers), seed=seed)).centers
        assert len(set(naive.nearest(centers, true_centers))) == len(true_centers)
