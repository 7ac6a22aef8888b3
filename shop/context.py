"""What every storefront page shows around its content."""

from typing import Any

from django.core.cache import caches
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from shop import catalogue
from shop.cart import Cart
from shop.synthetic import history
from shop.visitor import visitor_of


def storefront(request: HttpRequest) -> dict[str, Any]:
    """Lazy, so that admin pages pay nothing for it."""
    return {
        "cart": SimpleLazyObject(lambda: Cart(request)),
        "visitor": visitor_of(request),
        # Surveying reads the whole catalogue, so each process does it once a minute.
        "shop": SimpleLazyObject(lambda: caches["local"].get_or_set("survey", _survey, 60)),
    }


def _survey() -> dict[str, Any]:
    return {"categories": catalogue.categories(), "is_synthetic": history.is_loaded()}
