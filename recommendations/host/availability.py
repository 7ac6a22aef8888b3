"""Ask the host, live, which products may be shown."""

from collections.abc import Collection, Set
from contextlib import suppress
from typing import Any, NamedTuple

from django.core.exceptions import ImproperlyConfigured
from django.db import NotSupportedError, connections, router
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from recommendations.host.keys import by_key, is_product_class, key_field
from recommendations.host.settings import config
from recommendations.host.undocumented import has_distinct_on
from recommendations.models import Publication
from recommendations.store.expressions import KeyIn, among

UNSEEN = ""  # the guess at a name that was never read: available, and like no other
REMEMBERED_NAMES = 200_000
_VERSION = {"alsobought_version": f"SELECT version FROM {Publication._meta.db_table}"}


def allowed(request: HttpRequest | None) -> QuerySet[Any]:
    """The host's AVAILABLE_PRODUCTS, in no order and fit to be filtered."""
    products = config().available(request)
    if isinstance(products, QuerySet) and is_product_class(products.model):
        with suppress(TypeError):  # a slice can be neither ordered nor filtered
            return _filterable(products)
    wanted = f"an unsliced queryset of {config().product_class._meta.label}"
    raise ImproperlyConfigured(f"RECOMMENDATIONS['AVAILABLE_PRODUCTS'] must return {wanted}.")


def _filterable(products: QuerySet[Any]) -> QuerySet[Any]:
    if has_distinct_on(products):  # it picks its rows by the order, before any filter of ours
        return products.order_by().distinct().filter(pk__in=products.values("pk"))
    try:
        return (products.order_by() if products.ordered else products).extra()
    except NotSupportedError:  # a union refuses even this empty filter
        return QuerySet(products.model, using=products.db).filter(pk__in=products.values("pk")).order_by()


def available_keys(request: HttpRequest | None, keys: Collection[str]) -> set[str]:
    """Those of `keys` that may be shown, without fetching the products."""
    return set(_keys(allowed(request).filter(KeyIn("pk", list(keys))))) if keys else set()


class Products:
    """A queryset of available products, read for one call as they are asked for.

    `last_names` outlives the call. It holds each product's name when it was last asked about, or None if
    it was not available then.
    """

    def __init__(self, queryset: QuerySet[Any], last_names: dict[str, str | None]) -> None:
        self._queryset, self._last_names = queryset, last_names
        self.found: dict[str, Model] = {}
        self.version: str | None = None  # of the publication, if a query could bring it along
        self._names: dict[str, str | None] = {}
        self._has_all = False

    def name(self, key: str) -> str | None:
        """None if it is not available. Only a guess until the product has been read."""
        if self._has_all or key in self._names:
            return self._names.get(key)
        return self._last_names.get(key, UNSEEN)

    def confirms(self, names: dict[str, str | None]) -> bool:
        """Whether all of these have been read, and are as given."""
        return names.items() <= self._names.items()

    def read(self, keys: Set[str]) -> None:
        if not (keys := keys - self._names.keys()):
            return
        self._names.update(dict.fromkeys(keys))
        if not self._has_all:
            db, meta = connections[self._queryset.db], self._queryset.model._meta
            column = f"{db.ops.quote_name(meta.db_table)}.{db.ops.quote_name(meta.pk.column)}"
            condition, values = among(column, key_field(), list(keys), db)
            self._fetch([condition], values)
        self._remember()

    def read_all(self, most: int) -> None:
        """If there are fewer products than this, no further query is needed."""
        self._has_all = self._fetch([], [], most) < most
        self._remember()

    def first_keys(self, most: int) -> list[str]:
        if self._has_all:
            return sorted(self.found, key=key_field().to_python)[:most]
        return _keys(self._queryset.order_by("pk").distinct(), most)

    def keys_among(self, keys: list[str]) -> list[str]:
        return _keys(self._queryset.filter(KeyIn("pk", keys))) if keys else []

    def _fetch(self, conditions: list[str], values: list[Any], most: int = 0) -> int:
        """By `extra`, since `filter` and `annotate` would make a whole lookup a tenth slower."""
        with_version = self.version is None and self._queryset.db == router.db_for_read(Publication)
        products = self._queryset.extra(_VERSION if with_version else None, conditions, values)
        found = list(products[:most] if most else products)
        if with_version and found:
            self.version = found[0].alsobought_version or ""
        for key, product in by_key(found).items():
            self.found[key], self._names[key] = product, str(product)
        return len(found)

    def _remember(self) -> None:
        if len(self._last_names) > REMEMBERED_NAMES:
            self._last_names.clear()
        self._last_names.update(self._names)


class Names(NamedTuple):
    """Of the products that had a part in a list, by key; None for what is unavailable."""

    offered: dict[str, str | None]  # candidates
    mentioned: dict[str, str | None]  # the given products, and those that reasons name


class Available:
    """What one call may suggest, and what its reasons may name. They differ only with `where`."""

    def __init__(
        self, request: HttpRequest | None, where: Q | None, last_names: dict[str, str | None]
    ) -> None:
        products = allowed(request)
        self.mentioned = Products(products, last_names)
        self.offered = Products(products.filter(where), {}) if where else self.mentioned

    def version(self) -> str:
        """That of the publication. It takes no query if one for products could bring it along."""
        for products in (self.offered, self.mentioned):
            if products.version is not None:
                return products.version
        return Publication.objects.values_list("version", flat=True).first() or ""

    def expects(self, names: Names) -> bool:
        """Whether these are what is known or guessed of the products."""
        both = zip((self.offered, self.mentioned), names, strict=True)
        return all(products.name(key) == name for products, some in both for key, name in some.items())

    def confirms(self, names: Names) -> bool:
        return self.offered.confirms(names.offered) and self.mentioned.confirms(names.mentioned)

    def read(self, offered: Set[str], mentioned: Set[str]) -> None:
        """One query; two with `where`."""
        if self.offered is self.mentioned:
            self.offered.read(offered | mentioned)
        else:
            self.offered.read(offered)
            self.mentioned.read(mentioned)


def _keys(products: QuerySet[Any], most: int | None = None) -> list[str]:
    return list(map(str, products.prefetch_related(None).values_list("pk", flat=True)[:most]))
