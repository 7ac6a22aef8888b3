"""Which products a shopper may see."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.http import HttpRequest

from shop.models import Country, OrderLine, Product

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


def available(request: HttpRequest | None = None, channel: Country | str | None = None) -> QuerySet[Product]:
    """What can be bought now, and so what may be suggested. A channel is a country, or its code."""
    return sold_in(channel, _AVAILABLE)


def sold_in(country: Country | str | None, products: QuerySet[Product]) -> QuerySet[Product]:
    return products.exclude(not_sold_in=country) if country else products.all()


def known_names(keys: Iterable[int]) -> dict[int, str]:
    """The names that a shopper may be told: not those of products that have yet to go on sale."""
    has_sold = Exists(OrderLine.objects.filter(product=OuterRef("pk")))
    return dict(Product.objects.filter(Q(active=True) | has_sold, pk__in=keys).values_list("pk", "name"))


def categories() -> list[Category]:
    """The largest categories, in the order that they were first stocked."""
    groups = listed().exclude(category="").values_list("category").annotate(size=Count("pk"), first=Min("pk"))
    largest = {first: size for _, size, first in groups.order_by("-size", "first")[:MAX_CATEGORIES]}
    covers = Product.objects.filter(pk__in=largest).order_by("pk")
    return [Category(cover.category, largest[cover.pk], cover) for cover in covers]


def showpieces() -> list[Product]:
    """Up to three products for examples: those that show the synthetic shop best, or else the first."""
    chosen = available().filter(name__in=["Nappies", "Spaghetti", "Beef mince"]).order_by("-name")
    return sorted(chosen[:3], key=lambda each: each.name != "Nappies") or list(available().order_by("pk")[:3])
