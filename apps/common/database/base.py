"""The database backend: django-tenants, with the tenant taken from the running context.

It overrides private methods, which is why django-tenants is pinned.
"""

from collections.abc import Callable
from contextvars import copy_context
from typing import Any

from django.db.backends.postgresql import operations
from django_tenants.postgresql_backend import base
from psycopg import Connection, sql
from psycopg.pq import TransactionStatus

from apps.common.database.prepared import OnSharedTables
from apps.common.tenancy import Selection, selection

_paths: dict[tuple[str, bool], tuple[str, bytes]] = {}


class DatabaseOperations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: str, params: Any) -> str:
        """psycopg does not note a statement that was prepared already."""
        return super().last_executed_query(cursor, sql, params) or sql


class DatabaseWrapper(base.DatabaseWrapper):  # type: ignore[misc]
    ops_class = DatabaseOperations

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # The inherited constructor selects `public`. In a copy of the context, that is forgotten.
        copy_context().run(super().__init__, *args, **kwargs)
        self.execute_wrappers.append(self._execute_in_selected_schema)

    def _set_only_by_context(self, value: object) -> None:
        """The inherited constructor assigns these attributes."""

    tenant = property(lambda self: selection.get().tenant, _set_only_by_context)
    schema_name = property(lambda self: selection.get().schema_name, _set_only_by_context)
    include_public_schema = property(lambda self: selection.get().include_public)

    def set_tenant(self, tenant: object, include_public: bool = True) -> None:
        selection.set(Selection(tenant, include_public))

    def _configure_connection(self, connection: Connection[Any]) -> bool:
        connection.execute("SET jit = off")  # Compiling costs more than any of Tenet's queries.
        super()._configure_connection(connection)
        return True

    def _execute_in_selected_schema(self, execute: Callable[..., Any], statement: object, *rest: Any) -> Any:
        # A cursor can outlive a switch of tenant, so setting the path as it opens is not enough.
        if not isinstance(statement, OnSharedTables):
            self._handle_search_path()
        return execute(statement, *rest)

    def _handle_search_path(self, cursor: object = None) -> None:
        server = self.connection.pgconn
        if server.transaction_status == TransactionStatus.INERROR:
            return  # Only a rollback can run now.
        statement, path = self._search_path()
        notes: dict[str, Any] = self.connection.__dict__
        if (self._reported_path() or notes.get("lasting_path")) != path:
            notes["lasting_path"] = None
            with self.wrap_database_errors:
                self.connection.execute(statement)
            if server.transaction_status == TransactionStatus.IDLE:  # Otherwise a rollback could undo it.
                notes["lasting_path"] = path

    def _reported_path(self) -> bytes | None:
        """None before PostgreSQL 18."""
        return self.connection.pgconn.parameter_status(b"search_path")  # type: ignore[no-any-return]

    def _search_path(self) -> tuple[str, bytes]:
        """The statement that selects the running context's schemas, and how the server then reports them."""
        selected = selection.get()
        key = (selected.schema_name, selected.include_public)
        if key not in _paths:
            schemas = self._get_cursor_search_paths()
            statement = sql.SQL("SET search_path = {}").format(
                sql.SQL(", ").join(map(sql.Identifier, schemas))
            )
            _paths[key] = statement.as_string(), ", ".join(schemas).encode()
        return _paths[key]
