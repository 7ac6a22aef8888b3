"""A short cut for a queryset that only filters its own table: compile its WHERE, and nothing else.

The ORM would rebuild the same select list and ordering on every request, which is a fifth of a lookup.
"""

from functools import cache
from typing import Any, NamedTuple

from django.core.exceptions import EmptyResultSet, FullResultSet
from django.db import connections
from django.db.models import Model, QuerySet
from django.db.models.query import ModelIterable

from recommendations.expressions import Sql

# What `filter`, `exclude` and `order_by` leave on a query. With anything else, known or not, it is not plain.
PLAIN_STATE = frozenset(
    {
        *("model", "base_table", "where", "annotations", "extra", "filter_is_sticky", "used_aliases"),
        *("alias_cols", "alias_map", "alias_refcount", "external_aliases", "table_map", "subq_aliases"),
        *("order_by", "extra_order_by", "default_ordering"),
        *("_annotation_select_cache", "_filtered_relations", "_lookup_joins"),
    }
)


class Selection(NamedTuple):
    sql: str
    columns: list[Any]
    names: list[str]


def is_plain(rows: QuerySet[Any]) -> bool:
    query, state = rows.query, vars(rows)
    model: type = rows.model
    return (
        vars(query).keys() <= PLAIN_STATE
        and len(query.alias_map) <= 1
        and not (query.annotations or query.extra or state["_prefetch_related_lookups"])
        and state["_iterable_class"] is ModelIterable
        and _fetches_as_usual(type(rows), model)
    )


def select_plain(
    rows: QuerySet[Any], condition: Sql, order: Sql, extra: str, limit: int
) -> tuple[list[Model], Any]:
    """The first rows that also meet `condition`, and the value of the SQL `extra` if there is any row."""
    model: Any = rows.model
    db = connections[rows.db]
    compiler = rows.query.get_compiler(connection=db)
    try:
        where, values = compiler.compile(rows.query.where)
    except EmptyResultSet:
        return [], None
    except FullResultSet:
        where, values = "1 = 1", []
    selection = _selection(model, db.alias)
    with db.cursor() as cursor:
        cursor.execute(
            f"SELECT {selection.sql}, {extra} FROM {db.ops.quote_name(model._meta.db_table)} "
            f"WHERE ({where}) AND {condition[0]} ORDER BY {order[0]} LIMIT {limit:d}",
            [*values, *condition[1], *order[1]],
        )
        found = cursor.fetchall()
    converted: Any = compiler.apply_converters(found, compiler.get_converters(selection.columns))
    instances = [model.from_db(db.alias, selection.names, row[:-1]) for row in converted]
    return instances, found[0][-1] if found else None


@cache
def _fetches_as_usual(queryset_class: type, model: type[Model]) -> bool:
    own_fetching = any(
        getattr(queryset_class, name) is not getattr(QuerySet, name) for name in ("__iter__", "_fetch_all")
    )
    one_table = all(
        field.model._meta.db_table == model._meta.db_table for field in model._meta.concrete_fields
    )
    return one_table and not own_fetching


@cache
def _selection(model: type[Model], alias: str) -> Selection:
    compiler = QuerySet(model).query.get_compiler(alias)
    compiler.pre_sql_setup()
    columns = [column for column, _, _ in compiler.select]
    return Selection(
        ", ".join(sql for _, (sql, _), _ in compiler.select),
        columns,
        [column.target.attname for column in columns],
    )
