"""Statements of the busiest paths. PostgreSQL takes longer to plan one than to run it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from psycopg import Connection, Cursor, sql

from apps.common.tenancy import selection

# With many tenants, one that a connection seldom serves is not worth a prepared statement.
_RUNS_BEFORE_PREPARING = 2
_KEPT_CURSORS = 64


class OnSharedTables(str):
    """A statement that names no table which tenants have, so it needs no change of the search path."""


def run_prepared(statement: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
    """Its rows, if it gives any. The server binds the parameters, so one may need a cast."""
    database = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    server = database.connection
    cursor = database._prepare_cursor(_cursor_for(server, statement))  # type: ignore[attr-defined]
    if not isinstance(statement, OnSharedTables):
        statement = _of(selection.get().schema_name, statement)
    # Only for now: psycopg would otherwise keep a copy of each of Django's statements, values and all.
    server.prepare_threshold = _RUNS_BEFORE_PREPARING
    try:
        cursor.execute(statement, parameters)
    finally:
        server.prepare_threshold = None
    return [] if cursor.rownumber is None else list(cursor.fetchall())


def _cursor_for(server: Connection[Any], statement: str) -> Cursor[Any]:
    """A cursor remembers how to write its statement's values and read its columns."""
    kept: dict[str, Cursor[Any]] = vars(server).setdefault("kept_cursors", {})
    if statement not in kept:
        if len(kept) >= _KEPT_CURSORS:
            kept.clear()
        kept[statement] = Cursor(server)
    return kept[statement]


@lru_cache(maxsize=1024)
def _of(schema: str, statement: str) -> str:
    """The comment gives each tenant a plan of its own."""
    return sql.SQL("{} -- {}").format(sql.SQL(statement), sql.Identifier(schema)).as_string()
