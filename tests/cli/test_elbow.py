import json

import numpy as np
import pytest

from kentron.cli.app import main
from tests.selection.blobs import TRIANGLE, blobs

VALUES = blobs(TRIANGLE, 30)


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    rows = (f"{place + 1},{x},{y}" for place, (x, y) in enumerate(VALUES))
    path.write_text("\n".join(["id,width,height", *rows]), encoding="utf-8")
    return path


@pytest.fixture
def elbow(capsys):
    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main(["elbow", *map(str, args)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_json_holds_the_curve_of_the_scaled_measurements(elbow, table):
    status, out, _ = elbow(table, "--json", "--k-max", 5)
    record = json.loads(out)
    assert (status, record["k"], record["clear"], record["ks"]) == (0, 3, True, [1, 2, 3, 4, 5])
    assert record["columns"] == ["width", "height"]
    assert record["wcss"][0] == pytest.approx(2 * 89)
    assert record["scores"]["silhouette"][0] is None
    assert "gap" not in record["scores"]


def test_the_flags_for_preparing_apply(elbow, table):
    record = json.loads(elbow(table, "--json", "--scale", "none", "--drop", "height")[1])
    assert record["wcss"][0] == pytest.approx(90 * np.var(VALUES[:, 0]))


def test_the_table_fits_a_terminal_and_guesses_go_to_stderr(elbow, table):
    _, out, err = elbow(table, "--gap", "--k-max", 4)
    lines = out.splitlines()
    assert lines[0].startswith("There are 3 clear groups")
    assert [len(line.split()) for line in lines if line.startswith("3 chosen")] == [9]
    assert max(map(len, lines)) <= 80
    assert '"id"' in err


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_the_plot_has_the_format_of_its_name(elbow, table, name, start):
    assert elbow(table, "--k-max", 3, "--plot", table.with_name(name))[0] == 0
    assert table.with_name(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("name", "message"), [("a.docx", "picture format"), ("table.csv", "is an input"), ("no/a.png", "folder")]
)
def test_a_bad_plot_path_is_refused_before_any_work(elbow, table, name, message):
    status, out, err = elbow(table, "--plot", table.parent / name)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


def test_cosine_counts_directions_and_not_lengths(elbow, tmp_path):
    lengths = np.tile([1, 100], 60)[:, None]
    path = tmp_path / "directions.npy"
    np.save(path, blobs(20 * np.eye(3), 40) * lengths)
    status, out, _ = elbow(path, "--metric", "cosine", "--json")
    assert (status, json.loads(out)["k"]) == (0, 3)
