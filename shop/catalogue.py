"""Which products a shopper may see."""

from django.db.models import QuerySet
from django.http import HttpRequest

from shop.models import Product


def available(request: HttpRequest | None = None) -> QuerySet[Product]:
    """What can be bought now, and so what may be suggested."""
    return Product.objects.filter(active=True, stock__gt=0)
