import os
import re
import subprocess
import sys
from pathlib import Path


def test_the_k_means_tests_of_scikit_learn(tmp_path):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-p",
        "tests.api.estimators.in_place_of_theirs",
    ]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[3]), *filter(None, sys.path)]),
    }
    command += ["--pyargs", "sklearn.cluster.tests.test_k_means", "sklearn.cluster.tests.test_bisect_k_means"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 150
