import sys

import numpy as np
import pytest

from examples import sentences


def test_groups_come_by_size_and_members_by_nearness_in_direction(tmp_path, monkeypatch, capsys):
    vectors = {"up": [0, 1], "east": [50, 0], "north": [0.1, 9], "east by north": [2, 0.4], "east by south": [9, -1]}
    monkeypatch.setattr(sentences, "embed", lambda lines: np.array([vectors[line] for line in lines]))
    (tmp_path / "lines.txt").write_text("\n\n".join(vectors), encoding="utf-8-sig")
    sentences.main([str(tmp_path / "lines.txt"), "-k", "2"])
    assert capsys.readouterr().out.splitlines()[:5] == [
        "Group 1: 3 of 5 sentences",
        "  1.00  'east'",
        "  0.99  'east by south'",
        "  0.99  'east by north'",
        "Group 2: 2 of 5 sentences",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"), [([], "pip install"), (["-k", "26"], "sentences, 25"), (["absent.txt"], "Cannot read")]
)
def test_refusals(arguments, message, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(SystemExit):
        sentences.main(arguments)
    assert message in capsys.readouterr().err
