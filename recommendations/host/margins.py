"""What the shop earns on one unit of each product, by the setting MARGIN_FIELD."""

from typing import Any

from django.db.models import F, FloatField, QuerySet, Value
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
    return {str(key): value for key, value in _products().values_list("pk", "alsobought_margin")}


def median() -> float | None:
    """The median of the margins above zero."""
    earning = _products().filter(alsobought_margin__gt=0).order_by("alsobought_margin")
    middle = earning.count() // 2
    return next(iter(earning.values_list("alsobought_margin", flat=True)[middle : middle + 1]), None)


def _products() -> QuerySet[Any]:
    """Those whose margin is known: none, if the shop names no margin."""
    expression = margin() or Value(None, FloatField())
    products: QuerySet[Any] = config().product_class._base_manager.annotate(alsobought_margin=expression)
    return products.filter(alsobought_margin__isnull=False).order_by()
