import inspect
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from kentron.engine import compiling
from kentron.engine.vectors.cpu import FEATURES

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


SUBCLASSES = [compiling._Library, compiling._Compiler, compiling._FingerprintedFiles, compiling._KernelCache]
HOOKS = [(kind, name) for kind in SUBCLASSES for name, value in vars(kind).items() if inspect.isfunction(value)]


def test_every_subclass_of_numba_is_listed():
    classes = [value for value in vars(compiling).values() if inspect.isclass(value)]
    assert {kind for kind in classes if kind.__module__ == compiling.__name__} == set(SUBCLASSES)


@pytest.mark.parametrize(("kind", "name"), HOOKS)
def test_each_hook_overrides_a_method_of_numba_with_as_many_arguments(kind, name):
    ours, theirs = (inspect.signature(getattr(each, name)) for each in (kind, kind.__base__))
    assert len(ours.parameters) == len(theirs.parameters)


def test_numba_calls_each_hook(tmp_path, monkeypatch):
    called = set()

    def watched(kind, name, hook):
        return lambda *arguments: called.add((kind, name)) or hook(*arguments)

    for kind, name in HOOKS:
        monkeypatch.setattr(kind, name, watched(kind, name, getattr(kind, name)))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def double(value):
        return 2 * value

    compiled, loaded = compiling.kernel(double), compiling.kernel(double)
    assert compiled(4) == loaded(4) == 8
    assert called == set(HOOKS)
    assert sum(loaded.stats.cache_hits.values()) == 1
    assert f'"target-features"="{FEATURES}"' in compiled.inspect_llvm(compiled.signatures[0])


def test_a_helper_is_compiled_once_for_all_constants():
    double = compiling.helper(lambda value: 2 * value)
    assert numba.njit(lambda: double(1) + double(2))() == 6
    assert len(double.signatures) == 1


def test_the_cache_of_a_kernel_watches_its_whole_layer():
    from kentron.search.swaps import hartigan

    layer = Path(hartigan.__file__).parents[1]
    assert hartigan._settle._cache._impl.filename_base.endswith(compiling._fingerprint(layer))
