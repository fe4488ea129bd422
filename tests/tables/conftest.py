import pytest

from kentron.tables import ReadOptions, read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it."""

    def save_and_read(content, expected=(), **options):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode("utf-8") if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), expected)

    return save_and_read
