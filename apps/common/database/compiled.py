"""Queries of the busiest paths. Django takes longer to build one than PostgreSQL takes to run it."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators
from psycopg import sql

from apps.common.database.prepared import OnSharedTables, run_prepared
from apps.common.lookup import not_found

Row = TypeVar("Row", bound=Model)


class Given(Expression):
    """Stands in a filter for the value that each call gives under this name."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class Compiled(Generic[Row]):
    """The SQL is built once, and run afresh for each call. It gives whole rows, with `select_related`."""

    def __init__(self, build: Callable[[], QuerySet[Row]], *, on_shared_tables: bool = False) -> None:
        self._build, self._on_shared_tables = build, on_shared_tables

    def all(self, **given: object) -> list[Row]:
        return self._plan(given)

    def first(self, **given: object) -> Row | None:
        return next(iter(self.all(**given)), None)

    def find(self, identifier: UUID) -> Row:
        """For a query that is given an `id`."""
        if row := self.first(id=identifier):
            return row
        raise not_found(self._build().model, identifier)

    @cached_property
    def _plan(self) -> Callable[[dict[str, object]], list[Row]]:
        rows = self._build()
        compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        statement, parameters = compiler.as_sql()
        if self._on_shared_tables:
            statement = OnSharedTables(statement)
        columns = [column for column, *_ in compiler.select]
        converters = compiler.get_converters(columns)
        own = [columns[at].target.attname for at in compiler.klass_info["select_fields"]]
        related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

        def instance(values: list[Any]) -> Row:
            row = rows.model.from_db(DEFAULT_DB_ALIAS, own, values[: len(own)])
            for populator in related:
                populator.populate(values, row)
            return row

        def run(given: dict[str, Any]) -> list[Row]:
            found = run_prepared(
                statement, [given[p.name] if isinstance(p, Given) else p for p in parameters]
            )
            return [*map(instance, compiler.apply_converters(found, converters))]

        return run


def insert(row: Model) -> None:
    """As `save(force_insert=True)` with no signals, for a row that brings its own key."""
    database, fields = connections[DEFAULT_DB_ALIAS], row._meta.concrete_fields
    values = [field.get_db_prep_save(field.pre_save(row, add=True), database) for field in fields]
    run_prepared(_insertion(type(row)), values)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insertion(model: type[Model]) -> str:
    columns = [sql.Identifier(str(field.column)) for field in model._meta.concrete_fields]
    statement = sql.SQL("INSERT INTO {} ({}) VALUES ({})").format(
        sql.Identifier(model._meta.db_table),
        sql.SQL(", ").join(columns),
        sql.SQL(", ").join(sql.Placeholder() * len(columns)),
    )
    return statement.as_string()
