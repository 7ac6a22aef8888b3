"""Look up products in the host's table, available or not."""

from collections.abc import Collection, Hashable, Iterable
from threading import Lock
from typing import Any, NamedTuple

from cachetools import TTLCache
from django.db import connections, router
from django.db.models import Model

from recommendations.host.keys import by_key, key_of
from recommendations.host.settings import config
from recommendations.store.expressions import KeyIn


class Facts(NamedTuple):
    key: str  # the product's own or, for a variant, its parent's
    categories: frozenset[str] = frozenset()


_facts: TTLCache[tuple[Hashable, str], Facts] = TTLCache(maxsize=100_000, ttl=300)
_lock = Lock()


def database_of(model: type[Model]) -> Hashable:
    """Where this request reads a model. Every cache of the process is kept apart by it."""
    alias = router.db_for_read(model)
    entry = connections[alias].settings_dict
    return alias, entry["HOST"], entry["PORT"], entry["NAME"]


def products(keys: Iterable[str]) -> dict[str, Model]:
    """Products by key, available or not; deleted ones are missing."""
    wanted = list(set(keys))
    return by_key(config().product_class._default_manager.filter(KeyIn("pk", wanted))) if wanted else {}


def rolled_up(given: Iterable[Any]) -> list[str]:
    """The key that each product's rules are found under: for a variant, its parent's."""
    keys = list(map(key_of, given))
    if not config().parent_paths:
        return keys
    known = _remembered(keys)
    return [known[key].key for key in keys]


def categories(keys: Collection[str]) -> dict[str, frozenset[str]]:
    """All the categories of each product, as text."""
    if not config().category_field:
        return dict.fromkeys(keys, frozenset())
    return {key: facts.categories for key, facts in _remembered(keys).items()}


def forget() -> None:
    with _lock:
        _facts.clear()


def _remembered(keys: Collection[str]) -> dict[str, Facts]:
    """Each product's parent and categories, at most five minutes old."""
    if not keys:
        return {}
    database = database_of(config().product_class)
    with _lock, _facts.timer:
        known = {key: facts for key in keys if (facts := _facts.get((database, key)))}
    if missing := [key for key in keys if key not in known]:
        found = {key: Facts(key) for key in missing} | _read(missing)
        with _lock, _facts.timer:
            _facts.update({(database, key): facts for key, facts in found.items()})
        known |= found
    return known


def _read(keys: list[str]) -> dict[str, Facts]:
    settings = config()
    owners = [*settings.parent_paths, "pk"]
    prefixes = [*(f"{path}__" for path in settings.parent_paths), ""]
    paths = [prefix + settings.category_field for prefix in prefixes] if settings.category_field else []
    # What is remembered serves every request, so it must not depend on what a manager hides from this one.
    rows = settings.product_class._base_manager.filter(KeyIn("pk", keys)).order_by()
    found: dict[str, Facts] = {}
    for row in rows.values(*owners, *paths):  # a row for each of a product's categories
        owner = next(str(row[path]) for path in owners if row[path] is not None)
        own = [str(row[path]) for path in paths if row[path] not in (None, "")][:1]
        key = str(row["pk"])
        found[key] = Facts(owner, found.get(key, Facts(key)).categories.union(own))
    return found
