"""What a command does before its own work. Django is imported late, so that `tenet --help` is quick."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tenet.local.output import report

if TYPE_CHECKING:
    from apps.tenants.schemas import Migrated
    from apps.tenants.users import Login

FIRST_EMAIL = "admin@localhost"


def setup_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tenet.settings"
    # What is imported stays for good. Searching it for garbage, also at exit, was a third of a short command.
    gc.disable()
    try:
        import django

        from apps.common.telemetry import exporting

        django.setup()
        exporting.start()
        gc.freeze()
    finally:
        gc.enable()


def prepare_database() -> "Migrated":
    """A tenant that cannot be migrated is named, and keeps neither the others nor Tenet from starting."""
    from apps.prompts.built_in import sync_built_in_prompts
    from apps.tenants.schemas import migrate_everything

    migrated = migrate_everything(report)
    sync_built_in_prompts()
    for slug, cause in migrated.failures.items():
        report(f"The tenant {slug} was not migrated, and is as it was: {cause}")
    return migrated


def close_database() -> None:
    """Call it before the embedded PostgreSQL stops, or the pool complains as it tries to reconnect."""
    from django.db import connection

    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


@contextmanager
def connected(*, with_redis: bool = True) -> Iterator[None]:
    """Services running and Django set up, with the database as it is."""
    from tenet.local.servers import Postgres
    from tenet.local.services import KINDS, running_services

    with running_services(KINDS if with_redis else [Postgres]):
        setup_django()
        try:
            yield
        finally:
            close_database()


@contextmanager
def application() -> Iterator[None]:
    """Services running, Django set up and the database migrated."""
    with connected():
        prepare_database()
        yield


def first_login() -> "Login | None":
    """Create the first operator, unless there is one."""
    from apps.tenants.access import SYSTEM
    from apps.tenants.models import User
    from apps.tenants.users import create_user

    if User.objects.filter(is_operator=True).exists() or User.objects.filter(email=FIRST_EMAIL).exists():
        return None
    return create_user(FIRST_EMAIL, is_operator=True, actor=SYSTEM)


def install_demo() -> None:
    from apps.console.demo import installation

    installation.install()


def demo_pending() -> int:
    from apps.console.demo import installation

    return installation.pending_articles()
