import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numba
import numpy as np
import pytest

from kentron.engine import team
from kentron.engine.source import source_of
from kentron.engine.threads import map_on_threads, over_ranges
from kentron.rows import accepting, as_rows
from kentron.search import Settings, fit
from kentron.selection import choose


def bits_of_a_fit(threads, shape=(30_000, 6), k=20, **settings):
    rng = np.random.default_rng(0)
    rows = as_rows(rng.normal(size=shape).astype(np.float32), rng.uniform(0, 2, shape[0]), threads=threads)
    result = fit(rows, Settings(k, max_iter=15, **settings))
    return result.centers.tobytes(), result.labels.tobytes(), result.wcss, result.total_ss


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shape": (150_000, 2), "k": 4},
        {"shape": (4000, 100), "k": 80, "effort": 0.1},
        {"shape": (9000, 24), "k": 150, "effort": 2},  # Seeds and scans by a team, and swaps that gain, by scouts.
        {"shape": (9000, 24), "k": 60, "algorithm": "hartigan"},
        {"shape": (500, 3), "starts": 5},
        {"shape": (500, 3), "starts": 5, "algorithm": "lloyd"},
        {"shape": (500, 3), "starts": 5, "algorithm": "hartigan"},
    ],
)
def test_one_seed_gives_the_same_bits_on_any_number_of_threads(options):
    assert len({bits_of_a_fit(threads, **options) for threads in (1, 2, 3, 7)}) == 1


def test_one_seed_gives_the_same_bits_on_more_than_16_threads():
    options = {"shape": (200_000, 40), "k": 100, "algorithm": "lloyd"}
    assert bits_of_a_fit(40, **options) == bits_of_a_fit(1, **options)


def test_a_team_does_each_task_of_each_round_once():
    @numba.njit(nogil=True)
    def run(crew, done, member):
        leads = team.join(crew)
        for turn in range(len(done) if leads else 1):
            if leads:
                done[-1, -1] = turn
                team.open_round(crew, done.shape[1] - 1)
            task = team.next_task(crew, leads, team.NO_TASK)
            while task != team.NO_TASK:
                done[done[-1, -1], task] += 1
                task = team.next_task(crew, leads, task)
        if leads:
            team.dismiss(crew)
        return leads

    crew, done = team.new_team(), np.zeros((20_000, 50), np.int64)
    assert sum(team.as_team(partial(run, crew, done), crew, range(3))) == 1
    assert (done[:, :-1] == 1).all()


def test_choosing_k_gives_the_same_bits_on_any_number_of_threads(monkeypatch):
    rows, outcomes = np.random.default_rng(0).normal(size=(12_000, 3)), set()
    for threads in 1, 5:
        monkeypatch.setattr(accepting, "available_threads", lambda threads=threads: threads)
        choice = choose(as_rows(rows), 7)
        outcomes.add((choice.k, choice.wcss, np.vstack(choice.centers).tobytes()))
    assert len(outcomes) == 1


def test_two_threads_can_fit_at_once():
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(bits_of_a_fit, [2] * 4)) == {bits_of_a_fit(1)}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_threads_of_its_own():
    in_parent = bits_of_a_fit(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(bits_of_a_fit, [2]).get(60) == in_parent


def test_ctrl_c_stops_the_work_that_has_not_started(request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores the signal.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    started, interrupted = [], threading.Event()

    def task(item):
        started.append(item)
        if threading.current_thread() is threading.main_thread():
            interrupted.set()
            signal.raise_signal(signal.SIGINT)
        interrupted.wait(5)
        threading.Event().wait(0.05)

    with pytest.raises(KeyboardInterrupt):
        map_on_threads(task, range(100), 2)
    assert len(started) < 10


def test_long_work_is_cut_into_ranges_even_on_one_thread():
    ranges = over_ranges(lambda start, stop: (start, stop), 1000, 1e10, threads=1, step=16)
    assert len(ranges) > 10
    assert [row for start, stop in ranges for row in range(start, stop)] == list(range(1000))


def test_a_kernel_that_outlives_its_interrupted_caller_still_has_its_arrays():
    values, factors = np.zeros((3, 2)), np.ones(3)
    source, references = source_of(values, factors=factors), [weakref.ref(values), weakref.ref(factors)]
    del values, factors
    assert all(reference() is not None for reference in references)
    del source
    assert all(reference() is None for reference in references)


@pytest.mark.parametrize("before", ["", "fit()"])
def test_a_fit_in_a_thread_outlives_the_main_thread(before):
    program = f"""
import threading, numpy, kentron
def fit():
    return kentron.KMeans(20, n_threads=2).fit(numpy.random.default_rng(0).random((50_000, 8))).labels_
{before}
threading.Thread(target=lambda: (threading.main_thread().join(), print(len(fit())))).start()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "50000", done.stderr
