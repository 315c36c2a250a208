import pytest

from apps.sources.readers import read_file


@pytest.fixture
def read(tmp_path):
    """Reads content as an upload is read: its stored path says nothing of its name."""

    def read(name, content, *, max_pages=50, seconds=60):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, name=name, max_pages=max_pages, seconds=seconds)

    return read
