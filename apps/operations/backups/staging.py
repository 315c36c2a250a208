"""A backup is loaded into schemas that nothing else uses, which take their real names in one last step."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import DataError, IntegrityError, connection, router, transaction
from psycopg import sql

from apps.common.errors import Unavailable
from apps.operations.backups import tables
from apps.operations.backups.archive import Backup, Damaged
from apps.operations.backups.manifest import Part, TenantPart, table_entry
from apps.tenants import history, new_schemas
from apps.tenants.schemas import cause_of, drop_schema, migrate_schema

SHARED = "tenet_restoring_shared"
_LEFTOVERS = sql.SQL("SELECT nspname FROM pg_namespace WHERE nspname ~ '^tenet_(restoring|replaced)_'")


def schema_for(part: TenantPart) -> str:
    return f"tenet_restoring_{part.id.hex}"


def stage_tenant(backup: Backup, part: TenantPart) -> None:
    _load(backup, part, schema_for(part))


def stage_shared(backup: Backup) -> None:
    """They are migrated here, since they will join tables that already have this release's form."""
    part = backup.manifest.shared
    with _staging_as_shared():
        _load(backup, part, SHARED)
        if part.applied != history.everything():
            try:
                with transaction.atomic():
                    tables.settle_session()
                    migrate_schema(SHARED)
            except Exception as error:  # A migration is any code.
                raise Unavailable(
                    f"Nothing was restored, as the backup's shared rows were not migrated: {cause_of(error)}"
                ) from error


def exists(schema: str) -> bool:
    return bool(tables.run(sql.SQL("SELECT 1 FROM pg_namespace WHERE nspname = {}").format(schema)))


def rename(schema: str, name: str) -> None:
    tables.run(sql.SQL("ALTER SCHEMA {} RENAME TO {}").format(sql.Identifier(schema), sql.Identifier(name)))


def leftovers() -> list[str]:
    """A running restore's schemas, or those of one that was killed."""
    return [name for (name,) in tables.run(_LEFTOVERS)]


def drop_leftovers() -> None:
    """Call it inside `holding_still`."""
    for schema in leftovers():
        drop_schema(schema)


def _load(backup: Backup, part: Part, schema: str) -> None:
    shapes = tables.shapes(part.applied, shared=schema == SHARED)
    try:
        with transaction.atomic():
            tables.settle_session()
            tables.run(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(schema)))
            new_schemas.build_as_of(schema, part.applied)
            for name, table in part.tables.items():
                target = shapes[name].within(schema)
                tables.run(sql.SQL("DELETE FROM {}").format(target))  # A migration may have put rows there.
                rows = tables.copy_in(target, table.columns, backup.pieces(table_entry(part.folder, name)))
                if rows != table.rows:
                    raise Damaged(f"{name} in {part.folder}/ has {rows:,} rows, not {table.rows:,}")
                tables.count_on_from(shapes[name], schema, table.last_id)
                if rows:  # Or the first queries would be planned for empty tables.
                    tables.run(sql.SQL("ANALYZE {}").format(target))
    except (DataError, IntegrityError) as error:
        raise Damaged(f"the rows in {part.folder}/ do not fit their tables ({cause_of(error)})") from error


@dataclass(frozen=True)
class _SharedStaging:
    def allow_migrate(self, db: str, app_label: str, **hints: object) -> bool | None:
        is_staging = connection.schema_name == SHARED  # type: ignore[attr-defined]
        return tables.has_tables(app_label, shared=True) if is_staging else None


@contextmanager
def _staging_as_shared() -> Iterator[None]:
    """django-tenants takes every schema but `public` for a tenant's."""
    router.routers.insert(0, _SharedStaging())
    try:
        yield
    finally:
        router.routers.remove(_SharedStaging())
