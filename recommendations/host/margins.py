"""What the shop earns on one unit of each product, by the setting MARGIN_FIELD."""

from typing import Any

from django.db.models import F, FloatField, QuerySet
from django.db.models.functions import Cast

from recommendations.host.settings import config


def margin() -> Cast | None:
    """An expression to annotate products with. None if the shop names no margin."""
    given = config().margin_field
    if given is None:
        return None
    return Cast(F(given) if isinstance(given, str) else given, FloatField())


def by_product() -> dict[str, float]:
    """The margins that are known, by the product's key."""
    if margin() is None:
        return {}
    return {str(key): value for key, value in _products().values_list("pk", "alsobought_margin")}


def median() -> float | None:
    """The median of the margins above zero."""
    if margin() is None:
        return None
    earning = _products().filter(alsobought_margin__gt=0).order_by("alsobought_margin")
    middle = earning.count() // 2
    return next(iter(earning.values_list("alsobought_margin", flat=True)[middle : middle + 1]), None)


def _products() -> QuerySet[Any]:
    products = config().product_class._base_manager.order_by().annotate(alsobought_margin=margin())
    return products.filter(alsobought_margin__isnull=False)  # type: ignore[no-any-return]
