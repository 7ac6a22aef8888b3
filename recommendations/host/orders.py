"""Name the host's orders, ask which of them still count, and count the recent ones."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Count, Exists, Min, Model, OuterRef, QuerySet

from recommendations.host.keys import key_field
from recommendations.host.lines import all_lines, as_seconds, counted_lines, product_key
from recommendations.host.paths import field_at, fields_along
from recommendations.host.settings import config
from recommendations.models.fields import KEY_LENGTH
from recommendations.store.expressions import KeyIn, stored_field

PURCHASES_AT_ONCE = 10_000

Purchase = TypeVar("Purchase", bound=tuple[Any, ...])


def order_key(order: Any) -> str:
    """The value that ORDER_FIELD has for an order, as text. Takes the order or that value."""
    settings = config()
    if settings.source:
        value = getattr(order, "pk", order)
    else:
        hops = fields_along(settings.line_class, settings.order_field)
        value = stored_field(hops[-1]).to_python(_follow(order, hops) if isinstance(order, Model) else order)
    if value is None or not 0 < len(str(value)) <= KEY_LENGTH:
        raise ValueError(f"{order!r} is not a saved order, nor a value that ORDER_FIELD could have.")
    return str(value)


def _follow(order: Model, hops: list[Any]) -> Any:
    """The rest of the path from a line, from where it reaches the order's model."""
    for start, hop in enumerate(hops, 1):
        if hop.is_relation and isinstance(order, hop.related_model):
            *steps, last = hops[start:] or [hop.target_field]
            for step in steps:
                order = getattr(order, step.name)
            return getattr(order, last.attname)
    raise ValueError(f"ORDER_FIELD does not lead through a {order._meta.label}. Give its value as the order.")


def uncounted(purchases: Iterable[Purchase]) -> Iterator[Purchase]:
    """The purchases that do not count today. Each is a tuple that begins with an order's and a product's key.

    A purchase does not count if its order is gone, or if EXCLUDE_LINES leaves out all the order's lines or
    all its lines of that product. One that was recorded without its order always counts.
    """
    named = (purchase for purchase in purchases if purchase[0])
    listed: set[str] | None = None
    while batch := list(islice(named, PURCHASES_AT_ONCE)):
        if source := config().source:
            listed = listed or {str(getattr(order, "pk", order)) for order, *_ in source()}
            counted, dropped = listed, set[tuple[str, str]]()
        else:
            counted, dropped = _standing({purchase[0] for purchase in batch})
        yield from (each for each in batch if each[0] not in counted or each[:2] in dropped)


def _standing(orders: set[str]) -> tuple[set[str], set[tuple[str, str]]]:
    """The orders that have a line which counts, and each (order, product) among them that has none."""
    settings = config()
    counted, every = counted_lines(settings.database), all_lines(settings.database)
    standing = _orders_of(counted.filter(KeyIn(settings.order_field, _readable(orders))))
    if not settings.exclusions:
        return standing, set()
    left_out = every.filter(~Exists(counted.filter(pk=OuterRef("pk"))))
    partly = _pairs(left_out.filter(KeyIn(settings.order_field, list(standing))))
    kept = _pairs(counted.filter(KeyIn(settings.order_field, [order for order, _ in partly])))
    return standing, partly - kept


def _readable(keys: Iterable[str]) -> list[str]:
    """Without those that were stored under an ORDER_FIELD of another type."""
    read, found = stored_field(field_at(config().line_class, config().order_field)).to_python, []
    for key in keys:
        with suppress(ValidationError):
            found.append(str(read(key)))
    return found


def _orders_of(lines: QuerySet[Any]) -> set[str]:
    return set(map(str, lines.values_list(config().order_field, flat=True).distinct()))


def _pairs(lines: QuerySet[Any]) -> set[tuple[str, str]]:
    primary_key, rows = key_field().to_python, lines.values_list(config().order_field, product_key())
    return {(str(order), "" if product is None else str(primary_key(product))) for order, product in rows}


def orders_per_buyer(since: datetime) -> list[int]:
    """How many orders each buyer has placed since then. A guest's order is a buyer of its own.

    This needs TIME_FIELD.
    """
    settings, orders = config(), Count(config().order_field, distinct=True)
    lines = counted_lines(settings.database).filter(**{f"{settings.time_field}__gte": since})
    if not settings.customer_field:
        return [1] * int(lines.aggregate(alsobought_orders=orders)["alsobought_orders"])
    counts: list[int] = []
    for customer, count in lines.values_list(settings.customer_field).annotate(alsobought_orders=orders):
        counts += [1] * count if customer in (None, "") else [count]
    return counts


def first_order_time() -> float | None:
    """In seconds since 1970. None if there is no order, or if the lines have no TIME_FIELD."""
    settings = config()
    if settings.source or not settings.time_field:
        return None
    first = all_lines(settings.database).aggregate(alsobought_first=Min(settings.time_field))
    return as_seconds(first["alsobought_first"])  # type: ignore[no-any-return]
