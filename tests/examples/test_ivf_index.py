import re

import numpy as np
import pytest

pytest.importorskip("faiss")

from examples.ivf_index import main


def test_both_indexes_find_all_neighbors_once_every_list_is_probed(tmp_path, capsys):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "vectors.npy", rng.normal(size=(3000, 5)) @ rng.normal(size=(5, 24)))
    main([str(tmp_path / "vectors.npy"), "--lists", "64"])
    ours, theirs = np.reshape(np.array(re.findall(r"recall (.*)%", capsys.readouterr().out), float), (2, 4))
    assert ours[-1] == theirs[-1] == 100
    assert ours[0] < 100
    assert (ours > theirs - 5).all()
