"""What LLVM and NumPy report on Arm systems, by their sources, and the module `cpu` as it loads under such a report."""

import importlib.util
from unittest.mock import patch

import numba
from numpy._core._multiarray_umath import __cpu_features__

LINUX, MACOS = "aarch64-unknown-linux-gnu", "arm64-apple-darwin24.1.0"
REPORTS = {  # The triple, LLVM's features, and whether NumPy has ASIMDDP.
    "Graviton 2": (LINUX, "+crc,+crypto,+fp-armv8,+lse,+neon", True),
    "Raspberry Pi 4": (LINUX, "+crc,+fp-armv8,+neon", False),
    "Mac": (MACOS, "", True),
    "Mac with a NumPy built for plain Armv8": (MACOS, "", False),
}


def cpu_of(system):
    triple, features, dot_product = REPORTS[system]
    spec = importlib.util.find_spec("kentron.engine.vectors.cpu")
    with (
        patch("llvmlite.binding.get_process_triple", return_value=triple),
        patch("numba.core.codegen.get_host_cpu_features", return_value=features),
        patch.object(numba.config, "CPU_FEATURES", None),
        patch.dict(__cpu_features__, ASIMDDP=dot_product),
    ):
        spec.loader.exec_module(cpu := importlib.util.module_from_spec(spec))
    return cpu
