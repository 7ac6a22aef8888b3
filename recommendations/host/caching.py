"""Read past a cache of querysets that the host has installed."""

from typing import Any, TypeVar

from django.db.models import QuerySet

Rows = TypeVar("Rows", bound=QuerySet[Any])


def uncached(rows: Rows) -> Rows:
    """The same queryset, answered by the database even if django-cacheops caches its model.

    That package does not notice a bulk update, nor a change to another table that the query also reads.
    """
    nocache = getattr(rows, "nocache", None)
    return nocache() if nocache else rows
