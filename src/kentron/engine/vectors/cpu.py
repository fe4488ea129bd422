"""What the CPU that Numba compiles for can do, and the register tiles that suit it."""

import llvmlite.binding as llvm
from numba import config
from numba.core.codegen import get_host_cpu_features
from numpy._core._multiarray_umath import __cpu_features__


def _host_features() -> str:
    """On Arm, LLVM reports no dot product on Linux and no feature at all on macOS, so NumPy's report adds to it."""
    features, triple = get_host_cpu_features().split(","), llvm.get_process_triple()
    if triple.startswith(("aarch64", "arm64")):
        # On macOS, NumPy knows only what it was built for. Every Arm Mac has the dot product.
        features += ["+neon", "+dotprod"] if __cpu_features__.get("ASIMDDP") or "-apple-" in triple else ["+neon"]
    return ",".join(filter(None, features))


FEATURES = _host_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
TARGET = f"{llvm.get_process_triple()} {config.CPU_NAME or llvm.get_host_cpu_name()} {FEATURES}"


def has(feature: str) -> bool:
    return f"+{feature}" in FEATURES.split(",")


READS_HALF_FLOATS = has("f16c") or has("neon")

# Rows to a float32 tile. Against four centers, that is 16 of 32 registers on AVX-512 and NEON, and 8 of 16 on AVX2.
TILE = 64 if has("avx512f") else 16

# Centers to an int8 panel. Against six rows, that is 12 registers on x86 and 24 on NEON.
PANEL = 32 if has("avx512bw") else 16
