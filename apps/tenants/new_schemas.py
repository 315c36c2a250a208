"""Gives an empty schema its form in one step.

Django builds every related model again after each operation of each migration, which takes seconds.
A schema with no rows needs only the last state, and whatever the migrations do in SQL or Python.
"""

from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, router
from django.db.migrations import RunPython, RunSQL
from django.db.migrations.recorder import MigrationRecorder

from apps.common.tenancy import outside_tenants
from apps.tenants import history


def is_new(schema_name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_tables WHERE schemaname = %s AND tablename = 'django_migrations'", [schema_name]
        )
        return cursor.fetchone() is None


def build(schema_name: str) -> None:
    """Call it inside a transaction."""
    build_as_of(schema_name, history.everything())
    with outside_tenants():
        connection.set_schema(schema_name)  # type: ignore[attr-defined]
        apps = history.state_after(history.everything()).apps
        emit_post_migrate_signal(0, False, connection.alias, apps=apps, plan=[])


def build_as_of(schema_name: str, applied: frozenset[history.Key]) -> None:
    """As the release that had these migrations built it."""
    migrations, state = history.in_order(applied), history.state_after(applied)
    with outside_tenants():
        connection.set_schema(schema_name)  # type: ignore[attr-defined]
        with connection.schema_editor() as editor:
            editor.create_model(MigrationRecorder.Migration)
            for model in state.apps.get_models():
                if model._meta.can_migrate(connection) and router.allow_migrate_model(
                    connection.alias, model
                ):
                    editor.create_model(model)
            # Indexes are made as the editor closes, so they can use an extension that is created here.
            for migration in migrations:
                for operation in migration.operations:
                    if isinstance(operation, RunSQL | RunPython):
                        operation.database_forwards(migration.app_label, editor, state, state)
        record = MigrationRecorder.Migration
        record.objects.bulk_create(record(app=each.app_label, name=each.name) for each in migrations)
