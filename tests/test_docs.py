"""The manual's examples run, and show what the program prints."""

import doctest
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests import naive
from tests.cli.running import run

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def check_runs(capsys, page):
    """A line of three dots stands for any output."""
    runs = re.findall(r"\$ kentron (.*)\n([^$]*)", "".join(blocks(page, "console")))
    assert runs
    for command, shown in runs:
        status, out, err = run(capsys, *shlex.split(command))
        assert status == 0, err
        for excerpt in shown.split("...\n"):
            assert excerpt in err + out


@pytest.mark.parametrize("page", ["../README.md", "cli.md", "choosing-k.md", "tutorial.md"])
def test_the_commands(capsys, monkeypatch, tmp_path, page):
    monkeypatch.chdir(tmp_path)
    check_runs(capsys, page)


@pytest.mark.parametrize("page", ["../README.md", "from-scikit-learn.md", "python.md", "search.md", "tutorial.md"])
def test_the_python_sessions(page):
    outcome = doctest.testfile(str(ROOT / "docs" / page), module_relative=False, encoding="utf-8")
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("page", ["choosing-k.md", "cli.md", "cosine.md", "explorer.md", "size-limits.md", "sparse.md"])
def test_the_python_scripts_run(monkeypatch, tmp_path, page):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec(blocks(page, "python")[0], {"X": naive.blobs([[0, 0], [9, 9]], 30)[0]})


def test_every_link_leads_to_a_file():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize("page", ["lesson-cakes.md", "lesson-pitches.md"])
def test_the_lessons(capsys, monkeypatch, tmp_path, public_data, page):
    for file in ("cakes.csv", "scherzer_2019.csv"):
        shutil.copyfile(public_data / "examples" / file, tmp_path / file)
    monkeypatch.chdir(tmp_path)
    check_runs(capsys, page)


def test_the_model_on_the_format_page_is_the_one_that_is_kept():
    kept = ROOT / "tests/grouping/model-version-1.json"
    assert json.loads(blocks("model-format.md", "json")[0]) == json.loads(kept.read_bytes())
