import os
import subprocess
import sys

import pytest

KERNEL = """
from kentron.engine.compiling import kernel, on_compiling
from part import answer

@kernel
def ask():
    return answer()

with on_compiling(lambda: print("compiling", end=" ")):
    print(ask())
"""
HELPER = "from kentron.engine.compiling import inlined\n\n@inlined\ndef answer():\n    return {}\n"


def start(folder, **variables):
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **variables}
    environment.pop("NUMBA_CACHE_DIR", None)
    return subprocess.Popen([sys.executable, "main.py"], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def output(process):
    return process.communicate()[0].split()


def write_program(folder, answer):
    (folder / "main.py").write_text(KERNEL)
    (folder / "part.py").write_text(HELPER.format(answer))


def test_the_cache_serves_until_a_helper_in_another_file_changes(tmp_path):
    write_program(tmp_path, 1)
    together = [start(tmp_path), start(tmp_path)]
    assert [output(process)[-1] for process in together] == ["1", "1"]
    assert output(start(tmp_path)) == ["1"]
    write_program(tmp_path, 2)
    assert output(start(tmp_path)) == ["compiling", "2"]


def test_an_install_that_cannot_be_written_to_still_caches(tmp_path):
    write_program(tmp_path, 1)
    (tmp_path / "__pycache__").write_text("a file in the folder's place stops root too")
    home = {"XDG_CACHE_HOME": str(tmp_path / "home"), "HOME": str(tmp_path / "home")}
    assert output(start(tmp_path, **home)) == ["compiling", "1"]
    assert output(start(tmp_path, **home)) == ["1"]


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        ("*.nb?", lambda data: b""),
        ("*.nbi", lambda data: data[: len(data) // 2]),
        ("*.nbc", lambda data: data[:300] + bytes(500) + data[800:]),
    ],
)
def test_a_damaged_cache_is_made_afresh(tmp_path, files, damage):
    write_program(tmp_path, 1)
    output(start(tmp_path))
    for file in tmp_path.rglob(files):
        file.write_bytes(damage(file.read_bytes()))
    assert output(start(tmp_path)) == ["compiling", "1"]
    assert output(start(tmp_path)) == ["1"]


def test_without_the_compiler_the_error_names_the_variable():
    command, environment = [sys.executable, "-c", "from kentron import KMeans"], os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "InputError: NUMBA_DISABLE_JIT is set" in done.stderr.splitlines()[-1]
