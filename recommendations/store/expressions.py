"""Query expressions whose SQL differs by database."""

import json
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Aggregate, CharField, F, Field, FloatField, Func, IntegerField, Lookup, TextField
from django.db.models.sql.compiler import SQLCompiler

Sql = tuple[str, list[Any]]
_SECONDS = {
    "postgresql": "date_part('epoch', %(expressions)s::timestamptz)",
    "sqlite": "((julianday(%(expressions)s) - 2440587.5) * 86400)",
    "mysql": "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', %(expressions)s) / 1e6)",
}


def stored_field(column: "Field[Any, Any]") -> "Field[Any, Any]":
    """The field that decides a column's type: for a foreign key, the one it points at."""
    while column.is_relation:
        column = column.target_field  # type: ignore[attr-defined]
    return column


def among(column: str, field: "Field[Any, Any]", keys: Sequence[str], db: BaseDatabaseWrapper) -> Sql:
    """The condition that a quoted column holds one of `keys`."""
    if db.vendor == "postgresql":
        if isinstance(field, IntegerField):
            return f"{column} = ANY(%s::bigint[])", ["{" + ",".join(keys) + "}"]
        return f"{column} = ANY(%s::{_unsized_type(field, db)}[])", [list(keys)]
    if not isinstance(field, IntegerField | CharField):
        keys = [str(field.get_db_prep_value(field.to_python(key), db)) for key in keys]
    if db.vendor == "sqlite":
        return f"{column} IN (SELECT value FROM json_each(%s))", [json.dumps(keys, ensure_ascii=False)]
    values = list(map(int, keys)) if isinstance(field, IntegerField) else list(keys)
    return f"{column} IN ({', '.join(['%s'] * len(keys))})", values


def _unsized_type(field: "Field[Any, Any]", db: BaseDatabaseWrapper) -> str:
    """Casting to varchar(n) would cut a longer key down to some other product's."""
    return str(field.cast_db_type(db)).partition("(")[0]


class KeyIn(Lookup):
    """`column IN keys`. The keys travel as one parameter, so their number has no limit."""

    prepare_rhs = False

    def __init__(self, column: str, keys: Sequence[str]) -> None:
        super().__init__(F(column), tuple(keys))

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Any:
        if not self.rhs:
            raise EmptyResultSet
        column, _ = compiler.compile(self.lhs)
        return among(column, stored_field(self.lhs.output_field), self.rhs, connection)


class Seconds(Func):
    """A date or datetime as seconds since 1970, which is far cheaper to fetch than a datetime object."""

    output_field = FloatField()

    def as_sql(
        self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, *args: Any, **kwargs: Any
    ) -> Any:
        return super().as_sql(compiler, connection, template=_SECONDS[connection.vendor])


class CommaJoined(Aggregate):
    """The values, with commas between, and nothing for a null."""

    template = "GROUP_CONCAT(COALESCE(%(expressions)s, ''))"  # quicker than with any other separator
    output_field = TextField()
    empty_result_set_value = None

    @staticmethod
    def is_safe_in(db: BaseDatabaseWrapper) -> bool:
        """MySQL would cut a long text short without an error."""
        return db.vendor in ("postgresql", "sqlite")

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "STRING_AGG(COALESCE((%(expressions)s)::text, ''), ',')"
        return self.as_sql(compiler, connection, template=template)


class JsonArray(Func):
    """Of all the rows. Django groups by nothing, as it does not know this for an aggregate."""

    function = "JSON_ARRAYAGG"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, function="JSON_GROUP_ARRAY")

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="ARRAY_TO_JSON(ARRAY_AGG(%(expressions)s))::text")


class KeyAt(Func):
    """The key at a place, counted from 1, in a column such as `|12|31|`. Its escapes are left in."""

    output_field = TextField()

    def __init__(self, column: str, place: int) -> None:
        super().__init__(F(column), place=place, part=place + 1)

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="SPLIT_PART(%(expressions)s, '|', %(part)d)")

    def as_mysql(self, compiler: Any, connection: Any) -> Any:
        template = "SUBSTRING_INDEX(SUBSTRING_INDEX(%(expressions)s, '|', %(part)d), '|', -1)"
        return self.as_sql(compiler, connection, template=template)

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        as_json = """'[' || REPLACE(JSON_QUOTE(%(expressions)s), '|', '","') || ']'"""
        return self.as_sql(compiler, connection, template=f"JSON_EXTRACT({as_json}, '$[%(place)d]')")
