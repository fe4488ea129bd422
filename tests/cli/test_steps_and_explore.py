import json
import shlex
import signal
import subprocess
import sys

import httpx
import pytest

from kentron.cli.app import main

NINE = "--values 0,2,3,4,5,10,16,18,20"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ["name,a,b,c,d", "[/b]\x1b[31m,1.5,2,3,4", "pear,1.25,2,3,5", "plum,9.5,8,7,6", "fig,9.25,9,7,7.5"]
    (tmp_path / "fruit.csv").write_text("\n".join(rows), encoding="utf-8")

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(command))
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("start", ["0;2;3", "0,2,3", "0; 2; 3;"])
def test_steps_tells_each_iteration_and_that_stable_is_not_best(run, start):
    status, out, _ = run(f"steps {NINE} --start '{start}'")
    assert status == 0
    for line in ("cluster 2: 2, 3, 4, 5", "center 2: 2 -> 3.5", "0, 3.5, 16", "(wcss): 61", "6.7778", "has wcss 22.8"):
        assert line in out


def test_a_drawn_start_is_k_of_the_values_in_order_and_labels_count_from_one(run):
    records = [json.loads(run(f"steps {NINE} -k 3 --seed {seed} --json")[1]) for seed in range(5)]
    starts = [[value for (value,) in record["steps"][0]["centers"]] for record in records]
    assert len(set(map(tuple, starts))) > 1
    for start, record in zip(starts, records, strict=True):
        assert start == sorted(set(start) & {0, 2, 3, 4, 5, 10, 16, 18, 20})
        assert set(record["steps"][0]["labels"]) == {1, 2, 3}
        assert record["mse"] == pytest.approx(record["steps"][-1]["wcss"] / 9)


def test_steps_takes_a_file_of_any_width_and_its_names_stay_text(run):
    out = run("steps fruit.csv --start '1,2,3,4;9,9,9,9'")[1]
    assert r"cluster 1: [/b]\x1b[31m, pear" in out
    assert "(1, 2, 3, 4) -> (1.375, 2, 3, 4.5)" in out


def test_in_z_scores_a_start_is_still_given_in_the_datas_own_units(run):
    first = json.loads(run("steps --values 1,2,3 --start 1,4 --scale z --json")[1])["steps"][0]
    assert [*first["centers"][0], *first["centers"][1], first["wcss"]] == pytest.approx([-1, 2, 2])


def test_a_tie_is_told_with_its_rule_and_only_then(run):
    first, second = run("steps --values 0,1,2 --start 0,2")[1].split("Iteration 2")
    assert "cluster 1: 0, 1" in first
    assert "1 point. A tie goes to the lower number." in " ".join(first.split())
    assert "tie" not in second


def test_an_example_starts_from_its_own_centers(run):
    assert "Starting centers: (1, 2); (2, 3); (9, 3)" in run("steps --example worked-24")[1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("steps", "Give one of"),
        ("steps --values 1,x", '"x" is not a number'),
        ("steps --values 1,nan", '"nan" is not a number'),
        ("steps --values '1,2;3'", "differ in length"),
        ("steps --values 1,1,2", "has 2"),
        (f"steps {NINE} -k 2 --start '0;2;3'", "Leave out -k"),
        (f"steps {NINE} --seed 1 --start '0;2'", "--seed"),
        (f"steps {NINE} --sep ';'", "need a file"),
        ("steps --example worked-24 --start '1;2'", "2 columns"),
        ("explore --example none", "worked-24"),
        ("steps --example rings --scale auto", "z or none"),
        ("explore --start '1;2'", "2 columns"),
        ("explore --start '1,2;3,4' --seed 1", "--seed"),
        ("explore --start '1,2;3,4' -k 3", "Leave out -k"),
        ("explore -k 9", "from 2 to 8"),
        ("explore fruit.csv --export fruit.csv", "never overwrites"),
        ("explore fruit.csv --example rings", "one of them"),
        ("explore --export page.html --port 8000", "no server"),
    ],
)
def test_a_mistake_gets_one_line(run, command, cause):
    status, out, error = run(command)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_export_writes_a_page(run, tmp_path):
    assert run("explore fruit.csv --columns a --export page.html")[0] == 0
    assert "Assign points" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_explore_serves_until_ctrl_c():
    command = [sys.executable, "-m", "kentron", "explore", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            url = next(word for word in process.stdout.readline().split() if word.startswith("http"))
            assert "Assign points" in httpx.get(url, trust_env=False, timeout=30).text
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=30)[1], process.returncode) == ("", 0)
        finally:
            process.kill()


def test_steps_takes_a_real_example(run):
    steps = json.loads(run("steps --example wine --json")[1])["steps"]
    assert (sum(steps[-1]["sizes"]), steps[-1]["changed"]) == (178, 0)
