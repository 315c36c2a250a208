"""Tests run on real PostgreSQL and Valkey, in a home of their own, and really commit."""

import os
import shutil
import tempfile

import pytest

for variable in [name for name in os.environ if name.startswith("TENET_")] + ["DATABASE_URL", "REDIS_URL"]:
    if variable != "TENET_CACHE":
        os.environ.pop(variable, None)
HOME = os.environ["TENET_HOME"] = tempfile.mkdtemp(prefix="tenet-tests-")

from tenet.bootstrap import setup_django  # noqa: E402

setup_django()

pytest_plugins = ["tests.fixtures"]


def pytest_xdist_setupnodes():
    """With this inherited, a worker would load the settings before it has a home of its own."""
    del os.environ["DJANGO_SETTINGS_MODULE"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Across processes, a file's tests stay together, and so do all that share the running stack."""
    for item in items:
        file = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group("story" if file.startswith("tests/story/") else file))


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)
