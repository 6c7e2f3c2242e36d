"""Queries that every vote runs. Building their SQL takes longer than running it, so it is built once."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Expression, Field, IntegerField, QuerySet
from django.db.models.query import get_related_populators


class Slot(Expression):
    """Stands in a query for the value that is later given under this name."""

    def __init__(self, name: str, field: "type[Field[Any, Any]]" = IntegerField) -> None:
        super().__init__(field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


class Prepared:
    def __init__(self, build: Callable[[], QuerySet[Any, Any]]) -> None:
        self.build = build

    def rows(self, **values: Any) -> list[Any]:
        compiler, sql, slots = self._compiled
        parameters = [
            each.output_field.get_db_prep_value(values[each.name], connection)
            if isinstance(each, Slot)
            else each
            for each in slots
        ]
        with connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return list(compiler.results_iter([cursor.fetchall()]))

    def get(self, **values: Any) -> Any:
        """The first row as a model instance, with whatever the query selects as related."""
        compiler = self._compiled[0]
        model, places = compiler.klass_info["model"], compiler.klass_info["select_fields"]
        for row in self.rows(**values):
            names = [compiler.select[place][0].target.attname for place in places]
            instance = model.from_db(DEFAULT_DB_ALIAS, names, [row[place] for place in places])
            layout = compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS
            for related in get_related_populators(*layout):  # type: ignore[call-arg]
                related.populate(row, instance)
            return instance
        raise model.DoesNotExist

    @cached_property
    def _compiled(self) -> Any:
        compiler = self.build().query.get_compiler(DEFAULT_DB_ALIAS)
        return compiler, *compiler.as_sql()
