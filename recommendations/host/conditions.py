"""Conditions on order lines that concern only the order. Asking them of the orders spares a join."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Model, Q

from recommendations.host.settings import config


def of_lines_and_orders(conditions: Sequence[Q], order_model: type[Model] | None) -> tuple[list[Q], list[Q]]:
    """Those that must be asked of the lines, and the others as conditions on orders."""
    moved = [_about_order(condition, order_model) if order_model else None for condition in conditions]
    return [c for c, other in zip(conditions, moved, strict=True) if not other], list(filter(None, moved))


def _about_order(condition: Any, model: type[Model]) -> Any:
    """A condition on a line as one on its order; None if it may concern anything else."""
    if isinstance(condition, Q):
        parts = [_about_order(child, model) for child in condition.children]
        return Q(*parts, _connector=condition.connector, _negated=condition.negated) if all(parts) else None
    if not isinstance(condition, tuple):
        return None
    lookup, value = condition
    rest = lookup.removeprefix(f"{config().order_field}__")
    values = value if isinstance(value, list | tuple | set) else [value]
    of_order = rest != lookup and rest.split("__")[0] in {field.name for field in model._meta.get_fields()}
    return (rest, value) if of_order and not any(hasattr(v, "resolve_expression") for v in values) else None
