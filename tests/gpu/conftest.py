"""These tests run on the GPU where there is one, and else in Triton's interpreter, on fewer and smaller inputs."""

import os
import sys

import pytest

if sys.platform != "linux":  # Triton is made for no other.
    collect_ignore_glob = ["*.py"]
else:
    import torch

    if not torch.cuda.is_available():
        os.environ["TRITON_INTERPRET"] = "1"  # Triton reads this as it is imported.


@pytest.fixture(scope="session")
def gpu():
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@pytest.fixture
def hardware(gpu):
    if gpu.type != "cuda":
        pytest.skip("needs a GPU")


@pytest.fixture
def scarce_memory(monkeypatch):
    """No table fits the GPU, and blocks are as short as they can be."""
    from kentron.rows.storage import gpu_memory

    monkeypatch.setattr(gpu_memory, "free_bytes", lambda gpu: 0)
    monkeypatch.setattr(gpu_memory, "_SURE_TO_FIT", 0)
    monkeypatch.setattr(gpu_memory, "_STREAMED_BYTES", 1)
