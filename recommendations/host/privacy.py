"""Keep an answer that depends on the visitor out of caches, without the caller having to do anything."""

from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.core.checks import Error
from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import patch_vary_headers

from recommendations.host.history import knows_customers
from recommendations.host.undocumented import django_request, skip_page_cache

MIDDLEWARE = "recommendations.middleware.RecommendationsMiddleware"
# Proxies and CDNs obey these before Cache-Control, or in its place.
PROXY_HEADERS = (
    "CDN-Cache-Control",
    "Cloudflare-CDN-Cache-Control",
    "Expires",
    "Surrogate-Control",
    "X-Accel-Expires",
)

current_request = ContextVar[HttpRequest | None]("current_request", default=None)  # set by the middleware


def keep_private(request: HttpRequest | None = None, shoppers: Sequence[Any] = ()) -> None:
    """The response depends on who asked, so no shared cache may store it.

    `shoppers` are those whose own lists it may show: customers, and None for any other visitor.
    """
    for each in _requests(request):
        vars(each).setdefault("alsobought_shoppers", []).extend(shoppers)
        skip_page_cache(each)


def shoppers_served(request: HttpRequest | None = None) -> list[Any]:
    """All the `shoppers` that `keep_private` has been given during this request."""
    return [shopper for each in _requests(request) for shopper in vars(each).get("alsobought_shoppers", ())]


def _requests(given: HttpRequest | None) -> set[HttpRequest]:
    """The caller's request and the middleware's. Either may be missing, and they are usually the same."""
    return set(filter(None, (django_request(given), current_request.get())))


def is_private(request: HttpRequest) -> bool:
    return hasattr(request, "alsobought_shoppers")


def restrict_caching(request: HttpRequest, response: HttpResponseBase) -> None:
    """If the response was kept private, replace whatever the view said about caching it."""
    if not is_private(request):
        return
    # A browser that kept a customer's purchases would show them to the next person who presses Back.
    has_purchases = any(shopper is not None for shopper in shoppers_served(request))
    no_store = has_purchases or "no-store" in response.get("Cache-Control", "")
    response["Cache-Control"] = "private, no-cache, no-store" if no_store else "private, no-cache"
    patch_vary_headers(response, ["Cookie"])
    for header in PROXY_HEADERS:
        del response[header]


def has_middleware() -> bool:
    return not {MIDDLEWARE, "recommendations.middleware.ExperimentMiddleware"}.isdisjoint(settings.MIDDLEWARE)


def check_middleware(**kwargs: Any) -> list[Error]:
    """A system check: a shop that can show personal lists needs the middleware."""
    is_needed = False
    with suppress(Exception):  # `check_settings` reports a setting that cannot be read
        is_needed = knows_customers()
    if not is_needed or has_middleware():
        return []
    message = "Lists for a customer need the app's middleware, which keeps them out of caches."
    return [Error(message, hint=f"Add {MIDDLEWARE!r} to the end of MIDDLEWARE.", id="recommendations.E023")]
