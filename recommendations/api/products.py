"""What the public API says about a product."""

from collections.abc import Iterable, Sequence
from time import time
from typing import Any

from django.db.models import Model
from django.urls import get_script_prefix, get_urlconf
from django.utils.translation import get_language
from rest_framework.request import Request

from recommendations.host.ids import id_of
from recommendations.host.settings import config

MOST_ADDRESSES = 20_000
_addresses: dict[tuple[Any, ...], str] = {}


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
    """Reversing ten URLs is a fifth of a lookup, so each is kept a minute or until its row's text changes."""
    if not hasattr(product, "get_absolute_url"):
        return None
    key = product.pk, product._state.db, site, *[each for each in vars(product).values() if type(each) is str]
    address = _addresses.get(key)
    if address is None:
        if len(_addresses) >= MOST_ADDRESSES:
            _addresses.clear()
        address = _addresses[key] = product.get_absolute_url()
    return address
