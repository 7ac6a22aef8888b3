"""Which products are new in the shop."""

from datetime import timedelta
from math import ceil
from typing import Any

from django.db.models import DateField, DateTimeField, IntegerField, QuerySet
from django.utils import timezone

from recommendations.host.caching import uncached
from recommendations.host.catalogue import without_variants
from recommendations.host.keys import key_field
from recommendations.host.paths import field_at, own_fields
from recommendations.host.settings import config
from recommendations.models.totals import shop_day

NEW_FOR = timedelta(days=60)
MOST_NEW = 200
NEWEST_SHARE = 0.1  # of the catalogue, where products have no date


def newest_products() -> list[str]:
    """The keys of the new products, on sale or not, the newest first.

    They are those added in the last 60 days. Where products have no such date, they are the tenth with the
    highest primary keys, if those are numbers.
    """
    model = config().product_class
    if path := _added_field():
        now = timezone.now()
        today = now if isinstance(field_at(model, path), DateTimeField) else shop_day(now)
        recent = _keys().filter(**{f"{path}__range": (today - NEW_FOR, today)})
        return list(map(str, recent.order_by(f"-{path}", "-pk")[:MOST_NEW]))
    if not isinstance(key_field(), IntegerField):
        return []
    keys = list(map(str, _keys().order_by("-pk")[: round(MOST_NEW / NEWEST_SHARE)]))
    return keys[: ceil(NEWEST_SHARE * len(keys))]


def _keys() -> QuerySet[Any]:
    return uncached(without_variants(config().product_class._base_manager.values_list("pk", flat=True)))


def _added_field() -> str | None:
    """ADDED_FIELD, or else the product's own date that Django sets when it is created."""
    fields = own_fields(config().product_class)
    automatic = (each.name for each in fields if isinstance(each, DateField) and each.auto_now_add)
    return config().added_field or next(automatic, None)
