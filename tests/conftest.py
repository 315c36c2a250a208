"""Tests run on real PostgreSQL and Valkey, in a home of their own, and really commit."""

import gc
import os
import shutil
import tempfile

import pytest

for variable in [name for name in os.environ if name.startswith("TENET_")] + ["DATABASE_URL", "REDIS_URL"]:
    if variable != "TENET_CACHE":
        os.environ.pop(variable, None)
HOME = os.environ["TENET_HOME"] = tempfile.mkdtemp(prefix="tenet-tests-")
# A commit is seen at once all the same. Only a crash of PostgreSQL, as in tests/local, could lose it.
os.environ["PGOPTIONS"] = "-c synchronous_commit=off"
gc.set_threshold(50_000)  # With every vendor's SDK loaded, the default collects far too often.

from tenet.bootstrap import setup_django  # noqa: E402

setup_django()

SLOWEST = ("story", "drills", "machines", "local", "deploy", "security")

pytest_plugins = ["tests.fixtures", "tests.platforms.fixtures", "tests.tools.fixtures", "tests.remembering"]


def pytest_xdist_setupnodes(config):
    # With this inherited, a worker would load the settings before it has a home of its own.
    del os.environ["DJANGO_SETTINGS_MODULE"]
    # By default the files with the fewest tests go last, and those are among the slowest.
    config.option.loadscopereorder = False


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Across processes, a file's tests stay together, and so do all that share the running stack."""
    # The longest groups start first.
    items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{each}/") for each in SLOWEST])
    for item in items:
        file = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group("story" if file.startswith("tests/story/") else file))


def pytest_collection_finish():
    gc.freeze()


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)
