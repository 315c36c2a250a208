"""Queries of the busiest paths. Django takes longer to build one than PostgreSQL takes to run it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators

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

    def __init__(self, build: Callable[[], QuerySet[Row]]) -> None:
        self._build = build

    def all(self, **given: object) -> list[Row]:
        return self._plan(given)

    def first(self, **given: object) -> Row | None:
        return next(iter(self.all(**given)), None)

    @cached_property
    def _plan(self) -> Callable[[dict[str, object]], list[Row]]:
        rows = self._build()
        compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        statement, parameters = compiler.as_sql()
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
            with connection.cursor() as cursor:
                cursor.execute(statement, [given[p.name] if isinstance(p, Given) else p for p in parameters])
                return [*map(instance, compiler.apply_converters(cursor.fetchall(), converters))]

        return run
