"""Creates, migrates and drops tenants' PostgreSQL schemas.

Each schema is migrated in one transaction, which also notes its new version. So a run that is cut off
leaves every schema old or new, and the next run takes only the old ones.
"""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import QuerySet
from psycopg import sql

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Unavailable
from apps.common.tenancy import PUBLIC_SCHEMA, outside_tenants
from apps.tenants import history, new_schemas
from apps.tenants.backup_lock import wait_for_backups
from apps.tenants.models import Tenant

logger = logging.getLogger(__name__)


@dataclass
class Migrated:
    shared: bool = False
    tenants: int = 0
    failures: dict[str, str] = field(default_factory=dict)
    """The cause, by the tenant's slug."""


def migrate_everything(report: Callable[[str], None] = logger.info) -> Migrated:
    """With nothing to do, this waits for no lock, and costs the same whatever the number of tenants."""
    migrated = Migrated(shared=migrate_shared(report))
    behind = list(tenants_behind())
    for number, tenant in enumerate(behind, 1):
        report(f"Migrating tenant {number} of {len(behind)}: {tenant.slug}")
        try:
            migrated.tenants += _migrate_if_behind(tenant)
        except Exception as error:  # A migration is any code, and one tenant's data must not stop the rest.
            _check_connection(error)
            logger.info("The tenant %s was not migrated", tenant.slug, exc_info=True)
            migrated.failures[tenant.slug] = cause_of(error)
    return migrated


def migrate_shared(report: Callable[[str], None] = logger.info) -> bool:
    """Says whether there was anything to do."""
    with outside_tenants():
        if not _shared_is_behind():
            return False
        try:
            with transaction.atomic():
                lock_schemas()
                if not _shared_is_behind():
                    return False
                if not new_schemas.is_new(PUBLIC_SCHEMA):
                    report("Migrating the shared tables")
                migrate_schema(PUBLIC_SCHEMA)
        except Exception as error:
            logger.info("The shared tables were not migrated", exc_info=True)
            raise Unavailable(
                f"The shared tables were not migrated, and are as they were: {cause_of(error)}"
            ) from error
    return True


@transaction.atomic
def migrate_tenant(tenant: Tenant) -> None:
    lock_until_commit("migrations")
    _execute("CREATE SCHEMA IF NOT EXISTS {}", tenant.schema_name)
    migrate_schema(tenant.schema_name)
    tenant.schema_version = schema_version()
    tenant.save(update_fields=["schema_version"])


def migrate_schema(schema_name: str) -> None:
    """Call it inside a transaction."""
    if new_schemas.is_new(schema_name):
        new_schemas.build(schema_name)
        return
    with outside_tenants():  # django-tenants selects schemas as it goes, and does not restore them.
        call_command("migrate", schema_name=schema_name, interactive=False, verbosity=0, skip_checks=True)


def tenants_behind() -> QuerySet[Tenant]:
    return Tenant.objects.exclude(schema_version=schema_version())


def lock_schemas() -> None:
    """Before an existing schema is changed or dropped."""
    wait_for_backups()
    lock_until_commit("migrations")


def drop_schema(schema_name: str) -> None:
    _execute("DROP SCHEMA IF EXISTS {} CASCADE", schema_name)


def applied_migrations(schema_name: str) -> frozenset[history.Key]:
    table = sql.Identifier(schema_name, MigrationRecorder.Migration._meta.db_table)
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass(%s)", [table.as_string()])
        if cursor.fetchone()[0] is None:
            return frozenset()
        cursor.execute(sql.SQL("SELECT app, name FROM {}").format(table).as_string())
        return frozenset(cursor.fetchall())


@cache
def schema_version() -> str:
    return hashlib.sha256(repr(history.graph().leaf_nodes()).encode()).hexdigest()


def cause_of(error: Exception) -> str:
    """The first line only, since PostgreSQL's details quote rows."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _shared_is_behind() -> bool:
    return not history.everything() <= applied_migrations(PUBLIC_SCHEMA)


@transaction.atomic
def _migrate_if_behind(tenant: Tenant) -> bool:
    lock_schemas()
    # While this waited, another process may have migrated the tenant, or deleted it.
    is_behind = tenants_behind().filter(id=tenant.id).exists()
    if is_behind:
        if new_schemas.is_new(tenant.schema_name):  # Empty tables in their place would hide the loss.
            raise Unavailable("its tables are missing. Restore it from a backup, or delete it")
        migrate_tenant(tenant)
    return is_behind


def _check_connection(error: Exception) -> None:
    if connection.connection is None or not connection.is_usable():
        raise Unavailable(f"The database was lost: {cause_of(error)}. Run `tenet migrate` to go on.")


def _execute(statement: str, schema_name: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql.SQL(statement).format(sql.Identifier(schema_name)).as_string())
