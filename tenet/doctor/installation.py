"""The order of the checks that need Django."""

from functools import partial

from django.db import transaction
from psycopg import sql

from apps.common.tenancy import PUBLIC_SCHEMA, enter_tenant
from apps.operations.backups.tables import run
from apps.tenants import history, schemas
from apps.tenants.models import Tenant
from tenet.doctor import configuration, database, keys, tenants, work
from tenet.doctor.findings import Check, Report

_ONLY_LOOK = sql.SQL("SET TRANSACTION READ ONLY; SET LOCAL lock_timeout = '5s'")
_OF_EACH_TENANT = {
    "references": keys.check_references,
    "routes": tenants.check_routes,
    "surfaces": tenants.check_surfaces,
    "search": tenants.check_search,
    "documents": tenants.check_documents,
}


def examine(report: Report, *, has_database: bool, has_redis: bool, has_key: bool) -> None:
    report.run("public-url", configuration.check_public_url)
    report.run("security", configuration.check_with_django)
    report.run("mail", configuration.check_mail)
    report.run("storage", configuration.check_storage)
    report.run("models", configuration.check_models)
    if has_redis:
        report.run("redis", work.check_redis)
    if not has_database:
        return
    _look(report, "database", database.check_server)
    _look(report, "connections", database.check_connections)
    _look(report, "migrations", database.check_migrations)
    with report.guarding("migrations"):
        if schemas.applied_migrations(PUBLIC_SCHEMA) == history.everything():
            _examine_contents(report, has_key=has_key)


def _examine_contents(report: Report, *, has_key: bool) -> None:
    if not report.problems("redis"):  # Workers show themselves there.
        _look(report, "processes", work.check_processes)
    _look(report, "queues", work.check_queues)
    _look(report, "dead-letters", work.check_dead_letters)
    _look(report, "secret-key", partial(keys.check_platforms_secrets, has_key=has_key))
    _look(report, "references", keys.check_references)
    usable = Tenant.objects.filter(schema_version=schemas.schema_version())
    for tenant in usable.exclude(slug__in=database.tenants_without_tables()):
        with enter_tenant(tenant):
            _look(report, "secret-key", keys.check_stored_secrets, tenant.slug)
            for name, check in () if tenant.suspended else _OF_EACH_TENANT.items():
                _look(report, name, check, tenant.slug)


def _look(report: Report, name: str, check: Check, tenant: str | None = None) -> None:
    with report.guarding(name, tenant=tenant), transaction.atomic():
        run(_ONLY_LOOK)
        report.add(name, check(), tenant=tenant)
