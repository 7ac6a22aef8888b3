"""Questions put to the host's product table."""

from collections.abc import Iterable, Sequence
from threading import Lock
from typing import Any, NamedTuple

from cachetools import TTLCache
from django.core.exceptions import ImproperlyConfigured
from django.db import connections, router
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from recommendations.conf import config
from recommendations.expressions import KeyIn, among
from recommendations.keys import is_product_class, key_field, key_of
from recommendations.models import Publication

VERSION = "alsobought_version"
POSITION = "alsobought_position"


class Facts(NamedTuple):
    key: str  # the product's own or, for a variant, its parent's
    category: str | None


_facts: TTLCache[str, Facts] = TTLCache(maxsize=100_000, ttl=300)
_lock = Lock()


def products(keys: Iterable[str]) -> dict[str, Model]:
    """Products by key, available or not; deleted ones are missing."""
    return _by_key(config().product_class._default_manager.all(), list(set(keys)))


def rolled_up(given: Iterable[Any]) -> list[str]:
    """The key that each product's rules are found under: for a variant, its parent's."""
    keys = list(map(key_of, given))
    if not config().parent_paths:
        return keys
    known = facts(keys)
    return [known[key].key for key in keys]


def facts(keys: Sequence[str]) -> dict[str, Facts]:
    """Each product's parent and category, remembered for five minutes."""
    with _lock:
        known = {key: fact for key in keys if (fact := _facts.get(key))}
    if missing := [key for key in keys if key not in known]:
        found = {key: Facts(key, None) for key in missing} | _read_facts(missing)
        with _lock:
            _facts.update(found)
        known |= found
    return known


def _read_facts(keys: Sequence[str]) -> dict[str, Facts]:
    settings = config()
    owners = [*settings.parent_paths, "pk"]
    prefixes = [*(f"{path}__" for path in settings.parent_paths), ""]
    categories = [prefix + settings.category_field for prefix in prefixes] if settings.category_field else []
    rows = settings.product_class._default_manager.filter(KeyIn("pk", keys)).order_by(*categories)
    found: dict[str, Facts] = {}
    for row in rows.values(*owners, *categories):
        owner = next(str(row[path]) for path in owners if row[path] is not None)
        category = next((str(row[path]) for path in categories if row[path] not in (None, "")), None)
        found.setdefault(str(row["pk"]), Facts(owner, category))
    return found


def forget() -> None:
    with _lock:
        _facts.clear()


def first_available(
    request: HttpRequest | None, keys: Sequence[str], limit: int
) -> tuple[dict[str, Model], str | None]:
    """The first `limit` of `keys` that may be shown, in one query.

    That query also brings back the publication's version, so that checking a cache costs no query of its
    own. The version is None where it could not: no row matched, or the products are in another database.
    """
    if not keys:
        return {}, None
    allowed = _allowed(request)
    database = connections[allowed.db]
    quote = database.ops.quote_name
    meta = allowed.model._meta
    column = f"{quote(meta.db_table)}.{quote(meta.pk.column)}"
    (condition, values), (position, positions) = among(column, key_field(), keys, database)
    select = {POSITION: position}
    if allowed.db == router.db_for_read(Publication):
        select[VERSION] = f"SELECT version FROM {quote(Publication._meta.db_table)}"
    # `extra` compiles in a fraction of the time that expressions take, and this runs on every request.
    wanted = allowed.extra(select, [condition], values, order_by=[POSITION], select_params=positions)
    rows = list(wanted[:limit])
    found = {str(product.pk): product for product in rows}
    if len(found) < len(rows) == limit:  # a join in the host's queryset repeats products
        found = {str(product.pk): product for product in wanted}
    return found, getattr(rows[0], VERSION, None) if rows else None


def available_keys(request: HttpRequest | None, keys: Sequence[str]) -> set[str]:
    """Those of `keys` that may be shown, without fetching the products."""
    if not keys:
        return set()
    allowed: QuerySet[Any] = _allowed(request).filter(KeyIn("pk", keys))
    return set(map(str, allowed.order_by().values_list("pk", flat=True)))


def shown(request: HttpRequest | None, keys: Sequence[str]) -> dict[str, Model]:
    """Those of the products that may be shown, by key."""
    return _by_key(_allowed(request), keys)


def _by_key(among_these: QuerySet[Any], keys: Sequence[str]) -> dict[str, Model]:
    return {str(product.pk): product for product in among_these.filter(KeyIn("pk", keys))} if keys else {}


def _allowed(request: HttpRequest | None) -> QuerySet[Any]:
    settings = config()
    allowed = settings.available(request)
    if not isinstance(allowed, QuerySet) or allowed.query.is_sliced or not is_product_class(allowed.model):
        wanted = f"an unsliced queryset of {settings.product_class._meta.label}"
        raise ImproperlyConfigured(f"RECOMMENDATIONS['AVAILABLE_PRODUCTS'] must return {wanted}.")
    return allowed
