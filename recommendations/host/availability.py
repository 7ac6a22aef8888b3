"""Ask the host, live, which products may be shown."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from inspect import signature
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import NotSupportedError, connections
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from recommendations.host.caching import uncached
from recommendations.host.catalogue import without_variants
from recommendations.host.keys import by_key, is_product_class, key_field
from recommendations.host.settings import config
from recommendations.host.undocumented import has_distinct_on
from recommendations.models import Publication
from recommendations.store.expressions import among

FEW_PRODUCTS = 100  # it is quicker to read so many than to list their keys first
_VERSION = {"alsobought_version": f"SELECT version FROM {Publication._meta.db_table}"}


def allowed(request: HttpRequest | None, channel: str | None = None) -> QuerySet[Any]:
    """The host's AVAILABLE_PRODUCTS, in no order and fit to be filtered."""
    available: Any = config().available
    products = available(request, channel=channel) if takes_channel(available) else available(request)
    if isinstance(products, QuerySet) and is_product_class(products.model):
        with suppress(TypeError):  # a slice can be neither ordered nor filtered
            return uncached(_filterable(products))
    wanted = f"an unsliced queryset of {config().product_class._meta.label}"
    raise ImproperlyConfigured(f"RECOMMENDATIONS['AVAILABLE_PRODUCTS'] must return {wanted}.")


@cache
def takes_channel(available: Callable[..., Any]) -> bool:
    return "channel" in signature(available).parameters


def _filterable(products: QuerySet[Any]) -> QuerySet[Any]:
    if has_distinct_on(products):  # it picks its rows by the order, before any filter of ours
        return products.order_by().distinct().filter(pk__in=products.values("pk"))
    try:
        return (products.order_by() if products.ordered else products).extra()
    except NotSupportedError:  # a union refuses even this empty filter
        return QuerySet(products.model, using=products.db).filter(pk__in=products.values("pk")).order_by()


class AvailableProducts:
    """The products that one lookup has found on sale. Each is read at most once, and many in one query."""

    def __init__(self, queryset: QuerySet[Any], with_version: bool = False) -> None:
        """`with_version` has the first query fetch the publication's version too, which saves a query."""
        self._queryset, self._with_version = queryset, with_version
        self.found: dict[str, Model] = {}
        self.version: str | None = None
        self.has_all = False  # whether every product on sale is in `found`
        self._asked: set[str] = set()
        self._first: list[str] | None = None
        self._listings: dict[int | None, list[str]] = {}

    def has_read(self, key: str) -> bool:
        return self.has_all or key in self._asked

    def read(self, keys: Iterable[str]) -> None:
        if self.has_all or not (unread := set(keys) - self._asked):
            return
        self._asked |= unread
        db, meta = connections[self._queryset.db], self._queryset.model._meta
        column = f"{db.ops.quote_name(meta.db_table)}.{db.ops.quote_name(meta.pk.column)}"
        condition, values = among(column, key_field(), list(unread), db)
        self._fetch(self._selected([condition], values))

    def read_first(self) -> list[str]:
        """Read the first few products by primary key. In a very small shop, nothing is then left to ask."""
        if self._first is None:
            products = without_variants(self._selected([], [])).order_by("pk")[:FEW_PRODUCTS]
            found = self._fetch(products)
            self._first, self.has_all = list(by_key(found)), len(found) < FEW_PRODUCTS
            self._asked.update(self._first)
        return self._first

    def keys(self, most: int | None = None) -> list[str]:
        """The keys of the products on sale, in the order of their primary keys. The products are not read."""
        if self.has_all:
            return self.read_first()[:most]
        if most not in self._listings:
            self._listings[most] = _keys(without_variants(self._queryset).order_by("pk").distinct(), most)
        return self._listings[most]

    def all_keys(self) -> Iterator[str]:
        """As `keys`, but a large catalogue is listed only if its first products are not enough."""
        first = self.read_first()
        yield from first
        yield from self.keys()[len(first) :]

    def _selected(self, conditions: list[str], values: list[Any]) -> QuerySet[Any]:
        """By `extra`, because `filter` and `annotate` would add a fifth to a whole lookup."""
        version = _VERSION if self._with_version and self.version is None else None
        return self._queryset.extra(version, conditions, values)

    def _fetch(self, products: QuerySet[Any]) -> list[Any]:
        found = list(products)
        if found and self._with_version and self.version is None:
            self.version = found[0].alsobought_version or ""
        self.found.update(by_key(found))
        return found


def _keys(products: QuerySet[Any], most: int | None = None) -> list[str]:
    return list(map(str, products.prefetch_related(None).values_list("pk", flat=True)[:most]))
