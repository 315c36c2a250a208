"""A second installation in this process: a database and a home of its own, on the tests' servers."""

import uuid
from contextlib import contextmanager

import psycopg
import pytest
from click.testing import CliRunner
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test import override_settings

from apps.common.tenancy import outside_tenants
from tenet.bootstrap import close_database
from tenet.cli import main
from tenet.local.services import database_url


def tenet(*arguments):
    with outside_tenants():
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def succeeds(*arguments):
    result = tenet(*arguments)
    assert result.exit_code == 0, result.output
    return result.output


def refusal(*arguments):
    result = tenet(*arguments)
    assert result.exit_code == 1, result.output
    return result.output.splitlines()[-1]


@contextmanager
def empty_installation(home, **other_settings):
    server, name = database_url(), f"other_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin, pytest.MonkeyPatch.context() as patch:
        admin.execute(f"CREATE DATABASE {name}")
        _disconnect()
        patch.setitem(connection.settings_dict, "NAME", name)
        patch.setenv("DATABASE_URL", f"{server.rpartition('/')[0]}/{name}")
        patch.setenv("REDIS_URL", settings.REDIS_URL)
        patch.setenv("TENET_HOME", str(home))
        try:
            with override_settings(MEDIA_ROOT=home / "files", **other_settings), outside_tenants():
                yield
        finally:
            _disconnect()
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _disconnect():
    close_database()
    ContentType.objects.clear_cache()
