"""Which of the host's order lines count, and the product of each."""

from collections.abc import Iterable
from datetime import date, datetime, time
from functools import reduce
from operator import or_
from typing import Any

from django.apps import apps
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Coalesce

from recommendations.host.keys import is_product_class
from recommendations.host.paths import field_at, generic_relation
from recommendations.host.settings import config


def all_lines(using: str | None = None) -> QuerySet[Any]:
    return config().line_class._default_manager.using(using).order_by()


def counted_lines(using: str | None = None, exclusions: Iterable[Q] | None = None) -> QuerySet[Any]:
    """Without those that EXCLUDE_LINES names, or that a generic relation points at another model."""
    lines = all_lines(using).filter(of_a_product())
    return reduce(QuerySet.exclude, config().exclusions if exclusions is None else exclusions, lines)


def of_a_product() -> Q:
    """Empty unless a generic relation may point a line at another model."""
    conditions = [_leads_to_product(path) for path in config().product_paths]
    return reduce(or_, conditions) if all(conditions) else Q()


def product_key() -> Any:
    """The expression for a line's product: the first of the paths that leads to one."""
    keys = [
        Case(When(condition, then=F(path))) if (condition := _leads_to_product(path)) else F(path)
        for path in config().product_paths
    ]
    return Coalesce(*keys) if len(keys) > 1 else keys[0]


def _leads_to_product(path: str) -> Q:
    """Empty unless the path ends in a generic relation, whose ids are those of any model."""
    relation = generic_relation(field_at(config().line_class, path))
    if relation is None:
        return Q()
    kind = "__".join([*path.split("__")[:-1], relation.ct_field])
    condition = Q()
    for model in filter(is_product_class, apps.get_models()):
        condition |= Q(
            (f"{kind}__app_label", model._meta.app_label), (f"{kind}__model", model._meta.model_name)
        )
    return condition


def as_seconds(placed: Any) -> Any:
    """A LINE_SOURCE's date or datetime as seconds since 1970; anything else as it is."""
    if isinstance(placed, date) and not isinstance(placed, datetime):
        placed = datetime.combine(placed, time())
    return placed.timestamp() if isinstance(placed, datetime) else placed
