import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn.datasets import load_sample_image

from examples.colors import main


def test_sixteen_colors_keep_the_sample_closer_than_median_cut(tmp_path, capsys):
    main(["--output", str(tmp_path / "out.png")])
    photo, reduced = load_sample_image("china.jpg"), Image.open(tmp_path / "out.png")
    median_cut = Image.fromarray(photo).quantize(16)
    ours, theirs = (((np.asarray(each.convert("RGB"), float) - photo) ** 2).mean() for each in (reduced, median_cut))
    assert len(reduced.getcolors()) == capsys.readouterr().out.count("#") == 16
    assert ours < theirs


def test_a_picture_with_few_enough_colors_stays_as_it_is(tmp_path):
    rng = np.random.default_rng(0)
    picture = rng.integers(0, 256, (4, 3), np.uint8)[rng.integers(4, size=(20, 30))]
    Image.fromarray(picture).convert("RGBA").save(tmp_path / "in.png")
    main([str(tmp_path / "in.png"), "--colors", "4", "--output", str(tmp_path / "out.png")])
    assert_array_equal(Image.open(tmp_path / "out.png").convert("RGB"), picture)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--output", "notes.txt"], "exists"), (["--colors", "257"], "1 to 256"), (["notes.txt"], "cannot identify")],
)
def test_refusals(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("no picture", encoding="utf-8")
    with pytest.raises(SystemExit):
        main(arguments)
    assert message in capsys.readouterr().err
