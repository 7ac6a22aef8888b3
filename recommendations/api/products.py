"""What the public API says about a product."""

from collections.abc import Iterable, Sequence
from datetime import date
from time import time
from typing import Any
from uuid import UUID

from django.db.models import Model
from django.urls import get_script_prefix, get_urlconf
from django.utils.translation import get_language
from rest_framework.request import Request

from recommendations.host.ids import id_of
from recommendations.host.settings import config

MOST_ADDRESSES = 10_000
PLAIN = (str, int, UUID, date)  # the kinds of value that an address may be made of
_addresses: dict[tuple[Any, ...], str | None] = {}


def represent(products: Sequence[Model], request: Request) -> Iterable[Any]:
    """By the host's serializer; without one, just the id, name and address."""
    if serializer := config().serializer:
        shown: Iterable[Any] = serializer(products, many=True, context={"request": request}).data
        return shown
    site = request.META.get("HTTP_HOST"), get_language(), get_script_prefix(), get_urlconf(), time() // 60
    return [
        {"id": id_of(product), "name": str(product), "url": _address(product, site)} for product in products
    ]


def _address(product: Any, site: tuple[Any, ...]) -> str | None:
    """An address is kept for a minute, unless its row changes: reversing ten is nearly a fifth of a lookup.

    One that may rest on a related object, such as a category's slug, is not kept.
    """
    if not hasattr(product, "get_absolute_url"):
        return None
    key = product._state.db, site, *[each for each in vars(product).values() if isinstance(each, PLAIN)]
    address: str | None = _addresses.get(key)
    if address is None:
        address = product.get_absolute_url()
        if len(_addresses) >= MOST_ADDRESSES:
            _addresses.clear()
        if not product._state.fields_cache:
            _addresses[key] = address
    return address
