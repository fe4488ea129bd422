import io
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from kentron.api import cluster as api
from kentron.cli import progress
from kentron.cli.app import main
from tests.cli.running import run


def test_version_and_help(capsys):
    assert run(capsys, "--version") == (0, f"kentron {version('kentron')}\n", "")
    assert "predict" in run(capsys).out
    assert "--keep-totals" in run(capsys, "cluster", "-h").out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["clustr"], "cluster"),
        (["cluster", "--colums", "a"], "--columns"),
        (["cluster", "-k", "three"], "integer"),
        (["cluster", "-k"], "requires an argument"),
        (["predict"], "See kentron predict --help."),
    ],
)
def test_a_usage_error_is_one_line(capsys, args, message):
    status, out, err = run(capsys, *args)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_ctrl_c_ends_quietly_and_writes_nothing(capsys, monkeypatch, tmp_path):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(api, "analyze", interrupted)
    status, out, _ = run(capsys, "cluster", "--example", "iris", "--out", tmp_path / "out.csv")
    assert (status, out, list(tmp_path.iterdir())) == (130, "", [])


def program(*args, **streams):
    command = [sys.executable, "-X", "importtime", "-m", "kentron", *args]
    result = subprocess.run(command, stderr=subprocess.PIPE, encoding="utf-8", check=False, **streams)
    lines = result.stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines if line.startswith("import time:")}
    return result.returncode, [line for line in lines if not line.startswith("import time:")], imported


def test_a_closed_pipe_is_no_error_and_heavy_libraries_stay_unloaded():
    reader, writer = os.pipe()
    os.close(reader)
    _, errors, imported = program("cluster", "--example", "iris", "-k", "3", stdout=writer)
    os.close(writer)
    assert all(line.startswith(("- ", "Compiling")) for line in errors if line)
    assert "polars" in imported
    assert not imported & {"sklearn", "pandas", "matplotlib", "jinja2"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_gets_one_line_and_help_loads_no_numpy():
    with Path("/dev/full").open("wb") as full:
        status, errors, imported = program("--help", stdout=full)
    assert (status, len(errors)) == (2, 1)
    assert "No space left" in errors[0]
    assert not imported & {"numpy", "polars"}


@pytest.mark.parametrize(("native", "shown"), [("thread 1 panicked at a.rs", ""), ("a warning", "a warning")])
def test_only_a_panic_is_kept_off_the_terminal(native, shown):
    script = (
        "import os, sys; from kentron.cli.app import panics_unprinted\n"
        f"with panics_unprinted(): os.write(2, b'{native}'); print('ours', file=sys.stderr)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True)
    assert result.stderr == "ours\n" + shown


@pytest.mark.parametrize(("quiet_seconds", "is_drawn"), [(0, True), (3600, False)])
def test_a_terminal_gets_a_bar_for_long_work_only(capsys, monkeypatch, quiet_seconds, is_drawn):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    with progress.progress_bar() as advance:
        advance("Searching", 1, 2)
    assert ("Searching" in capsys.readouterr().err) == is_drawn


def test_compiling_is_told_once(capsys):
    from kentron.engine import compiling

    def command():
        for listener in 3 * compiling._listeners:
            listener()

    progress.telling_of_compiling(command)()
    assert capsys.readouterr().err.count("Compiling") == 1


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_a_terminal_that_lacks_a_character_still_tells_things_apart(monkeypatch, tmp_path, encoding):
    path = tmp_path / "t.csv"
    path.write_text(f"name,x\n東,1\n西,2\n{'n' * 70},50\n南,51\n", encoding="utf-8")
    terminal = io.TextIOWrapper(io.BytesIO(), encoding)
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdout", terminal)
    with pytest.raises(SystemExit):
        main(["cluster", str(path), "-k", "2"])
    shown = terminal.buffer.getvalue().decode(encoding)
    assert "?" not in shown
    assert "^ well above all rows, v well below." in shown
    assert "\\u6771, \\u897f" in shown


def test_python_can_print_a_summary_in_such_an_encoding(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert b"^ well above" in api.cluster([1.5, 2.5, 50, 51], 2).summary().encode("cp1252")
