import os
import pickle
import socket
import sys
from functools import partial

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

from kentron import InputError, KMeans, MiniBatchKMeans
from kentron.rows import BlockRows, as_rows
from kentron.rows.storage.dask_blocks import on_cluster
from kentron.search import Settings, fit

ROWS = np.random.default_rng(0).normal(size=(900, 3))
START = np.vstack([ROWS[:3], [[50, 50, 50]]])  # The last cluster starts empty.
WEIGHTS = np.arange(900) % 4 * 0.5
FRAME = pd.DataFrame(ROWS, columns=list("abc"))


def of_unknown_lengths(values):
    table = da.from_array(np.concatenate([values[:200], values]), chunks=200)
    return table[da.arange(len(table), chunks=200) >= 200]


FORMS = {
    "blocks of columns": lambda: da.from_array(ROWS, chunks=(400, 2)),
    "empty blocks": lambda: da.from_array(ROWS, chunks=((0, 500, 0, 400, 0), 3)),
    "unknown lengths": lambda: of_unknown_lengths(ROWS),
    "DataFrame": lambda: dd.from_pandas(FRAME.astype({"b": "Float64"}), npartitions=3),
}


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options, scheduler_kwargs={"dashboard": False}) as local:
        yield local


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


def assert_as_in_memory(table, weights=None, plain_weights=None, **options):
    model = KMeans(4, init=START, tol=1e-2, **options).fit(table, sample_weight=weights)
    plain = KMeans(4, init=START, tol=1e-2, **options).fit(ROWS, sample_weight=plain_weights)
    assert isinstance(model.labels_, da.Array)
    assert_array_equal(model.labels_.compute(), plain.labels_)
    assert_allclose(model.cluster_centers_, plain.cluster_centers_, rtol=1e-12)
    assert (model.n_iter_, model.inertia_) == (plain.n_iter_, pytest.approx(plain.inertia_))
    assert_allclose(model.transform(table).compute(), plain.transform(ROWS))
    assert model.score(table, sample_weight=weights) == pytest.approx(-plain.inertia_)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_every_form_gives_the_result_of_memory_without_a_client(form, metric):
    assert_as_in_memory(form(), metric=metric)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_weights_may_be_in_any_form(form):
    for weights in WEIGHTS, of_unknown_lengths(WEIGHTS), dd.from_pandas(pd.Series(WEIGHTS), npartitions=2):
        assert_as_in_memory(form(), weights, WEIGHTS)
    assert_as_in_memory(form(), 2, 2)


def test_results_by_row_wait_until_they_are_asked_for():
    loads = []
    table = da.from_array(ROWS, chunks=300).map_blocks(lambda block: loads.append(1) or block, meta=ROWS[:0])
    model = KMeans.from_centers(START)
    labels, distances = model.predict(table), model.transform(table)
    assert (loads, labels.shape, labels.dtype, distances.shape) == ([], (900,), np.int32, (900, 4))
    assert_array_equal(labels[290:310].compute(), model.predict(ROWS[290:310]))
    assert len(loads) == 2


def test_a_model_knows_the_columns_and_pickles():
    model = pickle.loads(pickle.dumps(KMeans(3, random_state=0).fit(FORMS["DataFrame"]())))
    assert_array_equal(model.predict(FRAME), KMeans(3, random_state=0).fit(FRAME).labels_)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(FORMS["DataFrame"]()[["b", "a", "c"]])


@pytest.mark.parametrize("chunks", [10, ((0, 500, 400), 3)])
def test_an_error_names_the_row_in_the_whole(chunks):
    values = ROWS.copy()
    values[777, 1] = values[888, 0] = np.nan
    with pytest.raises(InputError, match="Row 777, column 1"):
        KMeans(2).fit(da.from_array(values, chunks=chunks))
    with pytest.raises(InputError, match="Row 777, column 1"):
        KMeans(2).fit(of_unknown_lengths(values))
    with pytest.raises(InputError, match="Row 777, column 1"):
        KMeans.from_centers(START).predict(da.from_array(values[:800], chunks=100)).compute()


@pytest.mark.parametrize(
    ("model", "table", "message"),
    [
        (KMeans(2, missing="ignore"), da.ones((9, 2)), "Blanks .* Dask"),
        (KMeans(2, size_max=5), da.ones((9, 2)), "Size limits .* Dask"),
        (KMeans(2), da.ones(9), r"shape is \(9,\)"),
        (KMeans(2), dd.from_pandas(FRAME.a), "must be a table"),
        (KMeans(2), dd.from_pandas(FRAME.assign(name="x")), "Column 'name'"),
        (KMeans(2), dd.from_pandas(FRAME).query("a > 99"), "at least one row"),
        (MiniBatchKMeans(2), da.ones((9, 2)), "Use KMeans"),
    ],
)
def test_what_cannot_work_is_refused_by_name(model, table, message):
    with pytest.raises(InputError, match=message):
        model.fit(table)


def test_a_cluster_gives_the_result_of_memory(client):
    assert_as_in_memory(FORMS["DataFrame"](), WEIGHTS, WEIGHTS)
    assert_as_in_memory(FORMS["empty blocks"]().persist())
    values = np.random.default_rng(0).normal(size=(20_000, 2))
    model, plain = (KMeans(5, random_state=0).fit(each) for each in (da.from_array(values, chunks=8000), values))
    assert_array_equal(model.labels_.compute(), plain.labels_)


def test_a_worker_killed_in_the_middle_changes_nothing(client):
    table, settings, before = da.from_array(ROWS, chunks=100), Settings(4, START, tol=0), client.run(os.getpid)

    def kill_one(stage, done, most):
        if done == 2:
            os.kill(min(before.values()), 9)

    calm, shaken = fit(as_rows(table), settings), fit(as_rows(table), settings, kill_one)
    assert set(client.run(os.getpid).values()) != set(before.values())
    assert (shaken.centers.tobytes(), shaken.wcss, shaken.iterations) == (
        calm.centers.tobytes(),
        calm.wcss,
        calm.iterations,
    )


@pytest.mark.parametrize("keep", [False, True])
def test_loaders_run_on_a_cluster_by_its_address(cluster, keep):
    loaders, seen = [partial(np.array, piece) for piece in np.split(ROWS, 36)], []
    with on_cluster(cluster.scheduler_address, loaders, lambda *counts: seen.append(counts), keep) as blocks:
        labels = BlockRows(blocks).nearest(START)
    assert_array_equal(labels, as_rows(ROWS).nearest(START))
    assert (seen[0], seen[-1]) == ((0, 36), (36, 36))


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("kentron.rows.storage.dask_blocks._CONNECTING_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"), on_cluster(address, []):
            pass


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r'pip install "\.\[dask\]"'), on_cluster("unused", []):
        pass


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_pickle_holds_none_of_the_rows(method):
    rows = np.random.default_rng(0).normal(size=(2000, 4))
    table = da.from_array(rows, chunks=(500, 4))
    model = getattr(KMeans(3, init=table[:3]), method)(table)
    saved = pickle.dumps(model)
    assert not any(row.tobytes() in saved for row in rows[3:])
    assert pickle.loads(saved).predict(rows).tolist() == model.labels_.compute().tolist()
