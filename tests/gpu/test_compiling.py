import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("capability", "shared_memory", "product"), [(80, 101_376, "mma."), (90, 232_448, "wgmma.")])
def test_kernels_compile_fit_and_keep_their_promises(capability, shared_memory, product):
    """The least shared memory of any card that runs sm_80's code is that of the consumer ones."""
    command = [sys.executable, "-m", "tests.gpu.compiling_ahead", str(capability), str(shared_memory)]
    variables, root = {**os.environ, "TRITON_INTERPRET": "0"}, Path(__file__).parents[2]
    result = subprocess.run(command, env=variables, cwd=root, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    kernels = list(map(json.loads, result.stdout.splitlines()))
    assert {"screen", "list_crowded", "settle", "_enter_moves", "_take_means"} <= {name for name, _, _ in kernels}
    for name, shared, instructions in kernels:
        assert shared <= shared_memory, name
        assert not [each for each in instructions if each.startswith(("atom.", "red.")) and ".f" in each], name
        if name in ("screen", "list_crowded"):
            assert any(each.startswith(product) and ".f32.f16.f16" in each for each in instructions), name
        if name in ("settle", "_row_costs", "_enter_moves"):  # A fused product would round unlike the CPU's.
            assert "fma.rn.f64" not in instructions, name
