"""Tables as any release's migrations define them, and their rows in the text format of PostgreSQL's COPY."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import IO, Any

from django.apps import apps
from django.conf import settings
from django.db import connection, models
from psycopg import sql

from apps.tenants import history

# The text must not depend on how a server is set up, and a server's limits are meant for short requests.
_PLAIN_AND_PATIENT = sql.SQL("""
    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
    SET LOCAL bytea_output = hex; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
    SET LOCAL idle_in_transaction_session_timeout = 0
""")


@dataclass(frozen=True)
class Shape:
    name: str
    app: str
    columns: tuple[str, ...]
    counted_id: str | None
    """The column that a sequence fills."""
    user_columns: tuple[str, ...]

    @property
    def holds_secrets(self) -> bool:
        return {"key_id", "ciphertext"} <= set(self.columns)

    def within(self, schema: str) -> sql.Identifier:
        return sql.Identifier(schema, self.name)


@cache
def shapes(applied: frozenset[history.Key], *, shared: bool) -> dict[str, Shape]:
    """The tables of the shared schema, or of a tenant's, after these migrations."""
    found = [
        _shape_of(model)
        for model in history.state_after(applied).apps.get_models(include_auto_created=True)
        if model._meta.can_migrate(connection) and has_tables(model._meta.app_label, shared=shared)
    ]
    return {shape.name: shape for shape in sorted(found, key=lambda shape: shape.name)}


def has_tables(app_label: str, *, shared: bool) -> bool:
    app, wanted = apps.get_app_config(app_label), settings.SHARED_APPS if shared else settings.TENANT_APPS
    return app.name in wanted or f"{type(app).__module__}.{type(app).__name__}" in wanted


def settle_session() -> None:
    """For the rest of this transaction."""
    run(_PLAIN_AND_PATIENT)


def copy_out(query: sql.Composable, target: IO[bytes]) -> int:
    with connection.cursor() as cursor, connection.wrap_database_errors:
        with cursor.copy(sql.SQL("COPY ({}) TO STDOUT").format(query)) as copy:
            for row in copy:
                target.write(row)
        return int(cursor.rowcount)


def copy_in(table: sql.Identifier, columns: Iterable[str], pieces: Iterable[bytes]) -> int:
    with connection.cursor() as cursor, connection.wrap_database_errors:
        with cursor.copy(sql.SQL("COPY {} ({}) FROM STDIN").format(table, listed(columns))) as copy:
            for piece in pieces:
                copy.write(piece)
        return int(cursor.rowcount)


def last_id(shape: Shape, schema: str) -> int | None:
    if shape.counted_id is None:
        return None
    [(value, is_used)] = run(sql.SQL("SELECT last_value, is_called FROM {}").format(_sequence(shape, schema)))
    return int(value) if is_used else None


def count_on_from(shape: Shape, schema: str, last: int | None) -> None:
    """Never backwards, since a rollback does not undo it."""
    if last and shape.counted_id and last > (last_id(shape, schema) or 0):
        run(sql.SQL("SELECT setval({}, {})").format(_sequence(shape, schema).as_string(), last))


def listed(columns: Iterable[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, columns))


def run(statement: sql.Composable) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement.as_string())
        return [] if cursor.description is None else list(cursor.fetchall())


def _sequence(shape: Shape, schema: str) -> sql.Identifier:
    find = sql.SQL("SELECT relname FROM pg_class WHERE oid = pg_get_serial_sequence({}, {})::regclass")
    [(name,)] = run(find.format(shape.within(schema).as_string(), shape.counted_id))
    return sql.Identifier(schema, name)


def _shape_of(model: type[models.Model]) -> Shape:
    fields = [field for field in model._meta.local_fields if field.column and not field.generated]
    counted = model._meta.auto_field
    return Shape(
        name=model._meta.db_table,
        app=model._meta.app_label,
        columns=tuple(str(field.column) for field in fields),
        counted_id=counted.column if counted else None,
        user_columns=tuple(str(field.column) for field in fields if _names_a_user(field)),
    )


def _names_a_user(field: "models.Field[Any, Any]") -> bool:
    return (
        isinstance(field, models.ForeignKey)
        and field.target_field.model._meta.label == settings.AUTH_USER_MODEL
    )
