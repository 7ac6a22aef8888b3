"""Look up products in the host's table, available or not."""

from collections.abc import Collection, Hashable, Iterable
from threading import Lock
from typing import Any

from cachetools import TTLCache
from django.db import connections, router
from django.db.models import Model, QuerySet

from recommendations.host.caching import uncached
from recommendations.host.keys import by_key, key_of
from recommendations.host.settings import config
from recommendations.store.expressions import KeyIn

_parents: TTLCache[tuple[Hashable, str], str] = TTLCache(maxsize=100_000, ttl=300)
_lock = Lock()


def database_of(model: type[Model]) -> Hashable:
    """The database that holds a model for this request. Every cache of the process is kept apart by it."""
    alias = router.db_for_write(model)
    entry = connections[alias].settings_dict
    return alias, entry["HOST"], entry["PORT"], entry["NAME"]


def products(keys: Iterable[str]) -> dict[str, Model]:
    """Products by key, available or not; deleted ones are missing."""
    wanted = list(set(keys))
    return by_key(config().product_class._default_manager.filter(KeyIn("pk", wanted))) if wanted else {}


def rolled_up(given: Iterable[Any]) -> list[str]:
    """The key that each product's rules are found under: for a variant, its parent's.

    A variant hardly ever gets another parent, so the answer is remembered for five minutes.
    """
    keys = list(map(key_of, given))
    if not keys or not config().parent_paths:
        return keys
    database = database_of(config().product_class)
    with _lock, _parents.timer:
        known = {key: parent for key in keys if (parent := _parents.get((database, key)))}
    if missing := [key for key in keys if key not in known]:
        found = _read_parents(missing)
        with _lock, _parents.timer:
            _parents.update({(database, key): parent for key, parent in found.items()})
        known |= found
    return [known.get(key, key) for key in keys]


def without_variants(products: QuerySet[Any]) -> QuerySet[Any]:
    """A variant is never suggested: its parent is."""
    parents = config().parent_paths
    return products.filter(**{f"{path}__isnull": True for path in parents}) if parents else products


def categories(keys: Collection[str]) -> dict[str, frozenset[str]]:
    """All the categories of each product, as text. A variant has its parent's."""
    settings = config()
    found = dict.fromkeys(keys, frozenset[str]())
    if not settings.category_field or not keys:
        return found
    paths = [
        *(f"{parent}__{settings.category_field}" for parent in settings.parent_paths),
        settings.category_field,
    ]
    for key, *values in _rows(list(keys), paths):  # a row for each of a product's categories
        own = [str(value) for value in values if value not in (None, "")][:1]
        found[str(key)] = found.get(str(key), frozenset()).union(own)
    return found


def forget() -> None:
    with _lock:
        _parents.clear()


def _read_parents(keys: list[str]) -> dict[str, str]:
    return {
        str(key): str(next((parent for parent in parents if parent is not None), key))
        for key, *parents in _rows(keys, config().parent_paths)
    }


def _rows(keys: list[str], paths: list[str]) -> QuerySet[Any]:
    """From the base manager, because the default one may hide products from this request."""
    rows = config().product_class._base_manager.filter(KeyIn("pk", keys)).order_by()
    return uncached(rows.values_list("pk", *paths))
