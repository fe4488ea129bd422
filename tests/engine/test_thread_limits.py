"""Each case runs in a process of its own, which is told that it has eight CPUs."""

import os
import subprocess
import sys

import pytest

EIGHT_CPUS = "import os; os.cpu_count = lambda: 8; os.sched_getaffinity = lambda process: range(8)\n"
SHOW = "from kentron.engine.thread_limits import available_threads; print(available_threads())"
# The native libraries size their pools by the real CPUs, so they are asked for eight as well.
POOLS = "import sklearn; from threadpoolctl import threadpool_limits; threadpool_limits(8)\n"
QUOTA = """
import builtins, io
exists, real_open, files = os.path.exists, open, {{"/sys/fs/cgroup/cpu.max": "{} 100000"}}
os.path.exists = lambda path: path in files or exists(path)
builtins.open = lambda path, *more, **named: (
    io.StringIO(files[path]) if path in files else real_open(path, *more, **named)
)
"""
CLOSED_CLIENT = """
from distributed import Client
with Client(n_workers=1, dashboard_address=None, host="127.0.0.1") as client:
    limits = "kentron.engine.thread_limits"
    print(client.submit(lambda: __import__(limits).engine.thread_limits.available_threads()).result())
"""


def printed(program, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", EIGHT_CPUS + program]
    done = subprocess.run(command, env=environment | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [int(word) for word in done.stdout.split()]


@pytest.mark.parametrize(("quota", "threads"), [("max", 8), (250_000, 3)])
def test_a_container_s_quota_limits_the_threads(quota, threads):
    assert printed(QUOTA.format(quota) + POOLS + SHOW) == [threads]


def test_threadpool_limits_hold_until_their_block_ends():
    blocks = "".join(f"with threadpool_limits(3, {api!r}): {SHOW}\n{SHOW}\n" for api in (None, "openmp", "blas"))
    assert printed(QUOTA.format("max") + POOLS + blocks) == [3, 8] * 3


def test_omp_num_threads_limits_the_threads_and_the_variable_of_blas_does_not():
    assert printed(POOLS + SHOW, OMP_NUM_THREADS="1") == [1]
    assert printed(QUOTA.format("max") + SHOW, OPENBLAS_NUM_THREADS="1") == [8]


@pytest.mark.parametrize(("variables", "threads"), [({}, 8), ({"OMP_NUM_THREADS": "3"}, 3)])
def test_the_limit_of_dask_s_workers_is_theirs_alone(variables, threads):
    # scikit-learn loads after the client, so its pools start with the one thread that Dask asked for.
    before = f"{QUOTA.format('max')}import numpy, threadpoolctl; threadpoolctl.threadpool_limits(8)"
    after = f"import sklearn; {SHOW}\nwith threadpoolctl.threadpool_limits(1): {SHOW}"
    in_worker, *at_home = printed(before + CLOSED_CLIENT + after, **variables)
    assert in_worker <= int(variables.get("OMP_NUM_THREADS", 1))
    assert at_home == [threads, 1]
