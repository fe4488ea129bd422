import numpy as np
import pytest

import kentron
from kentron.rows.storage.gpu import GpuPartition
from tests import naive

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:triton")


@pytest.fixture
def table(tmp_path):
    rows, _ = naive.blobs([[9, 0], [0, 9], [9, 9]], 30)
    np.savetxt(tmp_path / "table.csv", rows, delimiter=",", header="width,height", comments="")
    return tmp_path / "table.csv"


@pytest.mark.parametrize("options", [{}, {"load": "parts"}, {"load": "parts", "metric": "cosine"}])
def test_a_table_gets_the_groups_of_the_cpu(monkeypatch, table, options):
    passes, assign = [], GpuPartition.assign
    monkeypatch.setattr(GpuPartition, "assign", lambda *given: passes.append(1) or assign(*given))
    ours, theirs = (kentron.cluster(table, 3, device=each, **options) for each in ("cuda", "cpu"))
    assert passes
    assert ours.summary() == theirs.summary()
    assert ours.groups.tolist() == theirs.groups.tolist()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"equal_sizes": True}, "--device cuda does not combine with --equal-sizes"),
        ({"algorithm": "hartigan"}, "--device cuda does not combine with --algorithm hartigan"),
        ({"scheduler": "tcp://localhost:1"}, "--device cuda does not combine with --scheduler"),
        ({}, "has blanks, and missing values do not combine with --device cuda"),
        ({"device": "gpu"}, "Choose cpu or cuda"),
    ],
)
def test_what_a_gpu_cannot_do_is_refused_by_its_flag(table, options, words):
    table.write_text(table.read_text() + "1.5,\n2.5,3\n")
    with pytest.raises(kentron.InputError, match=words):
        kentron.cluster(table, 3, **{"device": "cuda", **options})
