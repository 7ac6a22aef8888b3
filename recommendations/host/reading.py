"""Read the host's orders a range at a time: no statement runs for long, and workers can share the ranges."""

from collections.abc import Callable
from datetime import datetime
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import pyarrow.compute as pc
from django.db.models import F, ForeignKey, Model, Q, QuerySet

from recommendations.host.batches import Batch
from recommendations.host.columns import Column, fetch
from recommendations.host.conditions import of_lines_and_orders
from recommendations.host.line_source import read_source
from recommendations.host.lines import all_lines, counted_lines, of_a_product, product_key
from recommendations.host.paths import field_at
from recommendations.host.settings import config

ORDERS_A_RANGE = 25_000
MOST_RANGES = 32  # each may cost a scan, of a joined table or for lack of an index, so they must not multiply


class OrderRange(NamedTuple):
    """Order keys as text, from `start` up to but not including `stop`; None is no limit."""

    start: str | None
    stop: str | None


class OrderTable(NamedTuple):
    rows: QuerySet[Any]
    key: str


def order_ranges() -> list[OrderRange]:
    """They cover every order, also one that is placed later."""
    settings = config()
    if settings.source:
        return [OrderRange(None, None)]
    lines = all_lines(settings.database)
    rows, key = _order_table(lines.db) or (lines, settings.order_field)
    keys = (
        rows.annotate(alsobought_key=F(key)).filter(alsobought_key__isnull=False).order_by("alsobought_key")
    )
    step = max(ORDERS_A_RANGE, keys.count() // MOST_RANGES)
    bounds, rest = [], keys
    while found := list(rest.values_list("alsobought_key", flat=True)[step - 1 : step]):
        bounds.append(str(found[0]))
        rest = keys.filter(alsobought_key__gt=found[0])
    return [OrderRange(*ends) for ends in pairwise([None, *bounds, None])]


def reader(span: OrderRange, since: datetime | None, salt: str) -> Callable[[], Batch]:
    """The queries are made here, where the host's managers and routers expect it, and run by any thread."""
    settings = config()
    if source := settings.source:
        return lambda: read_source(source(), since, salt)
    database = all_lines(settings.database).db
    table = _order_table(database)
    # What concerns only the order is asked of the range's orders, which is far quicker than a join.
    lines_out, orders_out = of_lines_and_orders(settings.exclusions, table and table.rows.model)
    line_columns, order_columns = _columns(table)
    lines = _recent(counted_lines(database, lines_out), span, since, table)
    everything = _recent(all_lines(database), span, since, table) if lines_out or of_a_product() else None
    orders = None
    if table and (orders_out or len(order_columns) > 1):
        orders = reduce(QuerySet.exclude, orders_out, _within(*table, span))

    def read() -> Batch:
        total = 0 if everything is None else everything.count()
        found = fetch(lines, line_columns)
        # After the lines, so that it knows every order that has any.
        facts = [] if orders is None else [fetch(orders, order_columns)]
        kept = found.filter(pc.is_in(found["order"], facts[0]["order"])) if orders_out else found
        return Batch.of(kept, facts, salt, max(total, len(found)) - len(kept), needs_time=since is not None)

    return read


def _order_table(database: str) -> OrderTable | None:
    """None unless ORDER_FIELD ends in a foreign key."""
    field = field_at(config().line_class, config().order_field)
    if not isinstance(field, ForeignKey):
        return None
    return OrderTable(
        field.related_model._base_manager.using(database).order_by(), field.target_field.attname
    )


def _within(rows: QuerySet[Any], key: str, span: OrderRange) -> QuerySet[Any]:
    limits = {f"{key}__gte": span.start, f"{key}__lt": span.stop}
    given: dict[str, Any] = {lookup: limit for lookup, limit in limits.items() if limit is not None}
    return rows.filter(**given or {f"{key}__isnull": False})


def _recent(
    lines: QuerySet[Any], span: OrderRange, since: datetime | None, table: OrderTable | None
) -> QuerySet[Any]:
    """The lines in the range, without those from before `since`."""
    order, time = config().order_field, config().time_field
    window = [Q((f"{time}__gte", since)) | Q((f"{time}__isnull", True))] if since else []
    of_lines, of_orders = of_lines_and_orders(window, table and table.rows.model)
    if table and of_orders:
        of_lines.append(Q((f"{order}__in", _within(*table, span).filter(*of_orders))))
    return _within(lines.filter(*of_lines), order, span)


def _columns(table: OrderTable | None) -> tuple[dict[str, Column], dict[str, Column]]:
    """Of the lines and of the orders. A time, customer or channel comes from the order if it is there."""
    settings = config()
    line, order, prefix = settings.line_class, settings.order_field, f"{settings.order_field}__"

    def column(name: str, model: type[Model], path: str) -> Column:
        return Column.time(path) if name == "time" else Column.key(F(path), field_at(model, path))

    of_lines = {
        "order": column("order", line, order),
        "product": Column.key(product_key(), field_at(line, settings.product_paths[0])),
    }
    of_orders = {"order": column("order", table.rows.model, table.key)} if table else {}
    paths = {
        "time": settings.time_field,
        "customer": settings.customer_field,
        "channel": settings.channel_field,
    }
    for name, path in paths.items():
        if table and path and path.startswith(prefix):
            of_orders[name] = column(name, table.rows.model, path.removeprefix(prefix))
        elif path:
            of_lines[name] = column(name, line, path)
    return of_lines, of_orders
