"""The manual's pages on clustering show what the program prints."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.cli.running import run

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def check_runs(capsys, page):
    """A line of three dots stands for any output."""
    runs = re.findall(r"\$ kentron (.*)\n([^$]*)", "".join(blocks(page, "console")))
    assert runs
    for command, shown in runs:
        _, out, err = run(capsys, *shlex.split(command))
        for excerpt in shown.split("...\n"):
            assert excerpt in err + out


def test_the_command_line_page(capsys):
    check_runs(capsys, "cli.md")


@pytest.mark.parametrize("page", ["lesson-cakes.md", "lesson-pitches.md"])
def test_the_lessons(capsys, monkeypatch, tmp_path, public_data, page):
    for file in ("cakes.csv", "scherzer_2019.csv"):
        shutil.copyfile(public_data / "examples" / file, tmp_path / file)
    monkeypatch.chdir(tmp_path)
    check_runs(capsys, page)


def test_the_model_on_the_format_page_is_the_one_that_is_kept():
    kept = ROOT / "tests/grouping/model-version-1.json"
    assert json.loads(blocks("model-format.md", "json")[0]) == json.loads(kept.read_bytes())
