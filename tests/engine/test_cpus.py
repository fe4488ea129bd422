"""The kernels on other CPUs than the host's. Each runs in a process of its own, since Numba picks its target once."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from kentron.engine.vectors.cpu import has
from tests.engine.arm_reports import REPORTS, cpu_of

ROOT = Path(__file__).parents[2]
AVX2 = "+avx2,+fma,+f16c"
X86 = platform.machine().lower() in ("x86_64", "amd64")


def run(arguments, name, features):
    environment = {**os.environ, "NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize(
    ("name", "features", "tests"),
    [
        ("generic", "", ["tests/engine/test_screens.py", "tests/engine/test_sums.py", "-k", "not PruningScreen"]),
        ("haswell", AVX2, ["tests/engine/test_screens.py", "tests/search/swaps/test_hartigan.py"]),
        ("haswell", AVX2, ["tests/search/many_centers/test_steps.py"]),
        ("generic", "", ["tests/search/many_centers/test_steps.py"]),
    ],
)
def test_the_same_labels_on_another_cpu(name, features, tests):
    if not all(has(feature[1:]) for feature in features.split(",") if feature):
        pytest.skip(f"this CPU cannot run code for {name}")
    run(["-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *tests], name, features)


@pytest.mark.parametrize(
    ("name", "features"),
    [("alderlake", f"{AVX2},+avxvnni"), ("skylake-avx512", f"{AVX2},+avx512f,+avx512bw,+avx512vl,+avx512dq")],
)
def test_the_other_integer_products_of_x86(name, features):
    if not all(has(feature[1:]) for feature in features.split(",")):
        pytest.skip(f"this CPU cannot run code for {name}")
    run(["-m", "tests.engine.byte_products"], name, features)


@pytest.mark.parametrize("system", REPORTS)
def test_the_features_of_arm_systems_are_found(system):
    cpu = cpu_of(system)
    assert cpu.READS_HALF_FLOATS
    assert cpu.has("dotprod") == (system != "Raspberry Pi 4")


@pytest.mark.parametrize("system", ["Graviton 2", "Mac"])
@pytest.mark.skipif(not X86, reason="on Arm, the other tests run this code")
def test_the_screens_compile_for_arm(system):
    assembly = run(["-m", "tests.engine.arm_assembly", system], "generic", "")
    assert assembly.count("\tsdot") >= 24
    assert assembly.count("\tfmla") >= 2 * 16
