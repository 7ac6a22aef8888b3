"""Which products a shopper may see, and how they are found."""

from typing import NamedTuple

from django.db.models import Count, Min, Q, QuerySet
from django.http import HttpRequest

from shop.models import Product

MAX_CATEGORIES = 24

# Built once, as copying a queryset is several times quicker than filtering one.
_LISTED = Product.objects.filter(active=True)
_AVAILABLE = _LISTED.filter(stock__gt=0)


class Category(NamedTuple):
    name: str
    size: int
    cover: Product


def listed() -> QuerySet[Product]:
    """What has a page, sold out or not."""
    return _LISTED.all()


def available(request: HttpRequest | None = None) -> QuerySet[Product]:
    """What can be bought now, and so what may be suggested."""
    return _AVAILABLE.all()


def search(text: str = "", category: str = "") -> QuerySet[Product]:
    """Products with `text` as their SKU, or with every word of it in their name or category."""
    found = listed().filter(category=category) if category else listed()
    if words := [Q(name__icontains=word) | Q(category__icontains=word) for word in text.split()]:
        found = found.filter(Q(*words) | Q(sku=text))
    return found


def categories() -> list[Category]:
    """The largest categories, in the order that they were first stocked."""
    groups = listed().exclude(category="").values_list("category").annotate(size=Count("pk"), first=Min("pk"))
    largest = {first: size for _, size, first in groups.order_by("-size", "first")[:MAX_CATEGORIES]}
    covers = Product.objects.filter(pk__in=largest).order_by("pk")
    return [Category(cover.category, largest[cover.pk], cover) for cover in covers]
