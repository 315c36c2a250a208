from dataclasses import replace

import pytest

from apps.sources.originals import reading_limits
from apps.sources.readers import read_file
from apps.sources.readers.formats import format_of


@pytest.fixture
def read(tmp_path):
    """Reads content as an upload is read: its stored path says nothing of its name."""

    def read(name, content, **limits):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, name=name, limits=replace(reading_limits(), **limits))

    return read


@pytest.fixture
def parse(tmp_path):
    """The format's reader alone, without the cost of starting a process."""

    def parse(name, content, **limits):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return format_of(name).read(path, replace(reading_limits(), **limits))

    return parse
