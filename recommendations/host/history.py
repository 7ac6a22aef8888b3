"""Read customers' recent orders, live. Nothing here is stored or cached."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from inspect import signature
from operator import or_
from typing import Any, NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.db.models import F, FloatField, Model, OuterRef, Q, QuerySet, Subquery, Value, Window
from django.db.models.functions import RowNumber

from mining.ranking.history import MOST_LINES, MOST_ORDERS
from recommendations.host.caching import uncached
from recommendations.host.conditions import of_lines_and_orders
from recommendations.host.keys import key_field, key_in, key_of
from recommendations.host.lines import as_seconds, counted_lines, product_key
from recommendations.host.paths import field_at
from recommendations.host.settings import config
from recommendations.store.expressions import JsonArray, KeyIn, Seconds, stored_field

Row = Sequence[Any]  # customer, order, time, and a product or a JSON array of them


class BadCustomer(ValueError):
    """Not a customer, nor a value that CUSTOMER_FIELD could hold."""


class Order(NamedTuple):
    products: list[str]
    time: float  # in seconds; minus infinity if it has none


def is_guest(customer: Any) -> bool:
    """None, an anonymous user, or the empty text that a template makes of a missing variable."""
    return customer is None or customer == "" or getattr(customer, "is_anonymous", False) is True


def knows_customers() -> bool:
    """Whether the shop's settings say whose each order is."""
    source = config().source
    return "customer" in signature(source).parameters if source else bool(config().customer_field)


def check_customer(customer: Any) -> None:
    """Raises unless this customer's orders can be found."""
    if not config().source:
        _customer_key(customer)
    elif not knows_customers():
        raise ImproperlyConfigured("Suggestions for a customer need a LINE_SOURCE that takes `customer`.")


def _customer_key(customer: Any) -> str:
    """What CUSTOMER_FIELD holds for this customer. Another model's key would be somebody else's."""
    settings = config()
    if not settings.customer_field:
        raise ImproperlyConfigured("Suggestions for a customer need RECOMMENDATIONS['CUSTOMER_FIELD'].")
    column: Any = field_at(settings.line_class, settings.customer_field)
    if isinstance(customer, Model):
        if not column.is_relation or not isinstance(customer, column.related_model._meta.concrete_model):
            kind = customer._meta.label
            raise BadCustomer(f"CUSTOMER_FIELD, {settings.customer_field!r}, does not lead to a {kind}.")
        customer = getattr(customer, column.target_field.attname)
    if key := key_in(stored_field(column), customer):
        return key
    raise BadCustomer(f"That is not a value of CUSTOMER_FIELD, {settings.customer_field!r}.")


def recent_orders(customers: Sequence[Any]) -> list[list[Order]]:
    """Each customer's last orders, oldest first, in one query."""
    if config().source:
        return [_orders(_source_rows(customer)) for customer in customers]
    keys = list(map(_customer_key, customers))
    distinct = list(set(keys))
    if len(distinct) == 1:
        return [_orders(uncached(_recent_rows(keys[0])))] * len(keys)
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for row in uncached(_recent_rows(distinct)):
        rows[str(row[0])].append(row)
    return [_orders(rows[key]) for key in keys]


def may_have_older(orders: Sequence[Order]) -> bool:
    """Whether `recent_orders` may have left out some of this customer's orders."""
    return len(orders) >= MOST_ORDERS or sum(len(order.products) for order in orders) >= MOST_LINES


def ever_bought(customers: Sequence[Any], among: Collection[str] | None = None) -> list[set[str]]:
    """The keys of the products that each customer has ordered, in one query.

    Given `among`, other products may be left out.
    """
    settings = config()
    if settings.source or not customers:
        return [{row[3] for row in _source_rows(customer)} for customer in customers]
    keys, path = list(map(_customer_key, customers)), str(settings.customer_field)
    lines = counted_lines(settings.database).filter(KeyIn(path, keys))
    # Only a foreign key is sure to spell a product's key as we do.
    if among and all(field_at(settings.line_class, each).is_relation for each in settings.product_paths):
        lines = lines.filter(reduce(or_, (Q((f"{each}__in", among)) for each in settings.product_paths)))
    bought: defaultdict[Any, list[Any]] = defaultdict(list)
    for customer, product in uncached(lines.values_list(path, product_key()).distinct()):
        bought[customer].append(product)
    by_key = {str(customer): set(_keys(products)) for customer, products in bought.items()}
    return [by_key.get(key, set()) for key in keys]


def _recent_rows(customers: Any) -> QuerySet[Any]:
    """Newest first: for one customer, or a list of them."""
    settings = config()
    assert settings.customer_field
    if found := _order_paths():
        return _order_rows(customers, *found)
    rows = (
        counted_lines(settings.database)
        .filter(_is_among(settings.customer_field, customers))
        .order_by(*_newest_first(settings.line_class, settings.time_field, settings.order_field), F("pk"))
        .values_list(settings.customer_field, settings.order_field, _time(settings.time_field), product_key())
    )
    return rows if isinstance(customers, list) else rows[:MOST_LINES]


def _order_paths() -> tuple[type[Model], str, str | None] | None:
    """The model of orders, and its paths to the customer and the time; None unless it holds both."""
    settings = config()
    if settings.source:
        return None
    prefix, link = f"{settings.order_field}__", field_at(settings.line_class, settings.order_field)
    owner, placed, model = str(settings.customer_field), settings.time_field, link.related_model
    if not isinstance(model, type) or link.target_field != model._meta.pk:  # type: ignore[attr-defined]
        return None
    if not owner.startswith(prefix) or (placed and not placed.startswith(prefix)):
        return None
    return model, owner.removeprefix(prefix), placed and placed.removeprefix(prefix)


def _order_rows(customers: Any, model: type[Model], owner: str, placed: str | None) -> QuerySet[Any]:
    """A row for each of the last orders, so that the lines of older ones are not read at all."""
    settings = config()
    lines_out, orders_out = of_lines_and_orders(settings.exclusions, model)
    lines = counted_lines(settings.database, lines_out)
    orders: QuerySet[Any] = model._base_manager.using(lines.db).filter(_is_among(owner, customers))
    orders = reduce(QuerySet.exclude, orders_out, orders)
    newest = _newest_first(model, placed, "pk")
    if isinstance(customers, list):
        placed_orders = orders.alias(
            alsobought_place=Window(RowNumber(), partition_by=owner, order_by=newest)
        )
        last = placed_orders.filter(alsobought_place__lte=MOST_ORDERS).order_by().values("pk")
        orders = model._base_manager.using(lines.db).filter(pk__in=last)
    own = lines.filter(Q((config().order_field, OuterRef("pk")))).values_list(JsonArray(product_key()))
    rows = orders.order_by(*newest).values_list(owner, "pk", _time(placed), Subquery(own))
    return rows if isinstance(customers, list) else rows[:MOST_ORDERS]


def _time(path: str | None) -> Any:
    return Seconds(path) if path else Value(None, FloatField())


def _is_among(path: str, customers: Any) -> Any:
    return KeyIn(path, customers) if isinstance(customers, list) else Q((path, customers))


def _newest_first(model: type[Model], placed: str | None, order: str) -> list[Any]:
    times = [F(placed).desc(nulls_last=field_at(model, placed).null or None)] if placed else []
    return [*times, F(order).desc()]


def _source_rows(customer: Any) -> Sequence[Row]:
    check_customer(customer)
    source: Any = config().source
    lines = ((*line, None)[:3] for line in source(customer=customer))
    rows = [
        (customer, order, as_seconds(placed), key_of(key)) for order, key, placed in lines if key is not None
    ]
    return sorted(rows, key=lambda row: -math.inf if row[2] is None else row[2])[::-1]


def _orders(rows: Iterable[Row]) -> list[Order]:
    """From rows that are newest first. At most MOST_LINES lines are kept."""
    orders: dict[Any, Order] = {}
    lines_left, row_for_each_order = MOST_LINES, bool(_order_paths())
    for _, order, placed, products in rows:
        if order is None or products is None:
            continue
        if keys := _keys(json.loads(products) if row_for_each_order else [products])[:lines_left]:
            orders.setdefault(order, Order([], -math.inf if placed is None else placed)).products.extend(keys)
            lines_left -= len(keys)
            if not lines_left:
                break
    return list(orders.values())[::-1]


def _keys(products: Iterable[Any]) -> list[str]:
    primary_key = key_field().to_python
    return [str(primary_key(product)) for product in products if product is not None]
