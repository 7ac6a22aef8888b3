"""Name the host's orders, and ask which of them still count."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet

from recommendations.host.keys import key_field
from recommendations.host.lines import all_lines, counted_lines, product_key
from recommendations.host.paths import field_at, fields_along
from recommendations.host.settings import config
from recommendations.models.fields import KEY_LENGTH
from recommendations.store.expressions import KeyIn, stored_field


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


@dataclass(frozen=True)
class Standing:
    """How some orders stand today."""

    orders: set[str]  # those with a line that passes EXCLUDE_LINES
    dropped: set[tuple[str, str]]  # (order, product) where none of the product's lines passes

    def counts(self, order: str | None, product: str) -> bool:
        """What was recorded without its order always counts."""
        return not order or (order in self.orders and (order, product) not in self.dropped)


def standing(orders: Iterable[str | None]) -> Standing:
    settings, wanted = config(), set(filter(None, orders))
    if settings.source and wanted:
        return Standing(wanted.intersection(str(getattr(o, "pk", o)) for o, *_ in settings.source()), set())
    if not wanted or not (keys := _readable(wanted)):
        return Standing(set(), set())
    named = KeyIn(settings.order_field, keys)
    kept = _pairs(counted_lines(settings.database).filter(named))
    return Standing({order for order, _ in kept}, _pairs(all_lines(settings.database).filter(named)) - kept)


def _readable(keys: Iterable[str]) -> list[str]:
    """Without those that were stored under an ORDER_FIELD of another type."""
    read, found = stored_field(field_at(config().line_class, config().order_field)).to_python, []
    for key in keys:
        with suppress(ValidationError):
            found.append(str(read(key)))
    return found


def _pairs(lines: QuerySet[Any]) -> set[tuple[str, str]]:
    primary_key, rows = key_field().to_python, lines.values_list(config().order_field, product_key())
    return {(str(order), "" if product is None else str(primary_key(product))) for order, product in rows}
