"""The manual's examples run, and show what the program prints."""

import doctest
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dask import distributed
from numpy.testing import assert_array_equal

import kentron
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


@pytest.mark.parametrize(
    "page",
    [
        "../README.md",
        "cli.md",
        "choosing-k.md",
        "explanation.md",
        "explorer.md",
        "scaling.md",
        "report.md",
        "tutorial.md",
    ],
)
def test_the_commands(capsys, monkeypatch, tmp_path, page):
    monkeypatch.chdir(tmp_path)
    check_runs(capsys, page)


@pytest.mark.parametrize(
    "page", ["../README.md", "from-scikit-learn.md", "many-centers.md", "python.md", "search.md", "tutorial.md"]
)
def test_the_python_sessions(page):
    outcome = doctest.testfile(str(ROOT / "docs" / page), module_relative=False, encoding="utf-8")
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("page", ["choosing-k.md", "cli.md", "cosine.md", "explorer.md", "size-limits.md", "sparse.md"])
def test_the_python_scripts_run(monkeypatch, tmp_path, page):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec(blocks(page, "python")[0], {"X": naive.blobs([[0, 0], [9, 9]], 30)[0]})


def test_the_page_on_a_customer_table(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    simulation, in_python = blocks("customers.md", "python")
    exec(simulation, {})
    check_runs(capsys, "customers.md")
    exec(in_python, names := {})
    assert_array_equal(names["april"].groups, pd.read_csv("april-groups.csv")["group"])
    assert names["query"] == kentron.load("march.json").sql("postgres", "customers")


def test_the_scripts_for_large_data(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    rows = np.random.default_rng(0).random((600, 3))
    trips = pd.DataFrame(rows, columns=["distance", "minutes", "fare"])
    np.save("rows.npy", rows)
    trips.to_csv("trips.csv", index=False)
    Path("trips").mkdir()
    trips[:250].to_parquet("trips/0.parquet")
    trips[250:].to_parquet("trips/1.parquet")
    # Worker processes would take seconds to start.
    small = {"processes": False, "n_workers": 1, "protocol": "tcp", "host": "127.0.0.1"}
    small |= {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    monkeypatch.setattr(distributed, "Client", partial(distributed.Client, **small))

    def model_of(script):
        exec(script, names := {"__name__": "__main__"})
        return names["model"]

    mapped, on_dask, streamed = map(model_of, blocks("large-data.md", "python"))
    for model, labels in (
        (mapped, mapped.labels_),
        (on_dask, pd.read_parquet("labels")["label"]),
        (streamed, streamed.labels_),
    ):
        assert_array_equal(labels, naive.nearest(rows, model.cluster_centers_))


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


def test_the_model_on_the_format_page_opens(tmp_path):
    (tmp_path / "model.json").write_text(blocks("model-format.md", "json")[0], encoding="utf-8")
    assert kentron.load(tmp_path / "model.json").predict({"age": 52, "spend": 900, "plan": "plus"}).tolist() == [2]
