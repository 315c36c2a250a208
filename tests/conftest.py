"""Tests run on real PostgreSQL and Valkey, in a home of their own, and really commit."""

import os
import shutil
import tempfile

for variable in [name for name in os.environ if name.startswith("TENET_")] + ["DATABASE_URL", "REDIS_URL"]:
    if variable != "TENET_CACHE":
        os.environ.pop(variable, None)
HOME = os.environ["TENET_HOME"] = tempfile.mkdtemp(prefix="tenet-tests-")

from tenet.bootstrap import setup_django  # noqa: E402

setup_django()

pytest_plugins = ["tests.fixtures"]


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)
