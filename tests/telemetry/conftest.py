from contextlib import contextmanager

import pytest

from apps.common.telemetry import exporting
from tests.telemetry.collector import collecting


@pytest.fixture
def exported(monkeypatch):
    """Exports from this process for the length of a block. All has arrived once it ends."""
    monkeypatch.setattr(exporting, "_SECONDS_TO_FLUSH", 60)

    @contextmanager
    def export(protocol="http/protobuf", **variables):
        with collecting(protocol) as collector:
            for name, value in (collector.environment | variables).items():
                monkeypatch.setenv(name, value)
            exporting.start()
            try:
                yield collector
            finally:
                exporting.stop()

    return export
