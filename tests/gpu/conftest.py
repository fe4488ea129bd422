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


@pytest.fixture(autouse=True)
def patched_once_per_launch(monkeypatch):
    """The interpreter patches `triton.language` anew for each call of a helper, which is a third of its time."""
    from triton.runtime import interpreter

    patch, launch, modules = interpreter._patch_lang, interpreter.GridExecutor.__call__, set()

    def patch_once(function):
        is_new = function.__module__ not in modules
        modules.add(function.__module__)
        return patch(function) if is_new else None

    def launch_afresh(*arguments, **named):
        modules.clear()
        return launch(*arguments, **named)

    monkeypatch.setattr(interpreter, "_patch_lang", patch_once)
    monkeypatch.setattr(interpreter.GridExecutor, "__call__", launch_afresh)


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
