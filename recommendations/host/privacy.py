"""Keep an answer that depends on the visitor out of caches, without the caller having to do anything."""

from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from inspect import signature
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.checks import Error
from django.db.models import Model
from django.http import HttpRequest, HttpResponseBase
from django.template import Context, Variable, VariableDoesNotExist
from django.template.base import FilterExpression
from django.utils.cache import patch_vary_headers

from recommendations.host.paths import field_at, own_fields
from recommendations.host.settings import config
from recommendations.host.undocumented import cache_blocks, django_request, skip_page_cache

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


def keep_private(request: HttpRequest | None = None, *, personal: bool = False) -> None:
    """The response depends on who asked, so no shared cache may store it.

    A `personal` response shows a customer's purchases. The browser must not keep it either, or the Back
    button would show it to the next person after the customer has signed out.
    """
    for each in filter(None, (django_request(request), current_request.get())):
        vars(each)["alsobought_personal"] = personal or vars(each).get("alsobought_personal", False)
        skip_page_cache(each)


def is_private(request: HttpRequest) -> bool:
    return hasattr(request, "alsobought_personal")


def restrict_caching(request: HttpRequest, response: HttpResponseBase) -> None:
    """If the response was kept private, replace whatever the view said about caching it."""
    if not is_private(request):
        return
    no_store = vars(request)["alsobought_personal"] or "no-store" in response.get("Cache-Control", "")
    response["Cache-Control"] = "private, no-cache, no-store" if no_store else "private, no-cache"
    patch_vary_headers(response, ["Cookie"])
    for header in PROXY_HEADERS:
        del response[header]


def others_could_see(customer: Any) -> bool:
    """Whether a `{% cache %}` block that is not keyed by this customer will store what is being rendered."""
    return not all(
        any(customer == each for variable in block.vary_on for each in _identified(variable, block.context))
        for block in cache_blocks()
    )


def _identified(variable: FilterExpression, context: Context) -> Iterator[Any]:
    """Whom a part of a cache key stands for. `user.pk` stands for the user and for the user's key.

    A bare number stands for nobody, because a page number or a product's key may equal a customer's key.
    """
    if variable.filters or not isinstance(variable.var, Variable):
        return
    value = variable.resolve(context)
    if isinstance(value, Model | UUID) or (isinstance(value, str) and not value.isdigit()):
        yield value
    path, _, name = str(variable.var).rpartition(".")
    with suppress(VariableDoesNotExist):
        owner = Variable(path).resolve(context) if path else None
        if isinstance(owner, Model) and name in _unique_names(owner):
            yield owner
            if isinstance(owner, _customer_model()):
                yield value


def _customer_model() -> Any:
    """The model that CUSTOMER_FIELD leads to, or whose field it is."""
    if not (path := config().customer_field):
        return ()
    column = field_at(config().line_class, path)
    return column.related_model or column.model


def _unique_names(instance: Model) -> set[str]:
    fields = own_fields(instance._meta.model)
    return {"pk", "get_username", *(field.name for field in fields if field.unique)}


def has_middleware() -> bool:
    return not {MIDDLEWARE, "recommendations.middleware.ExperimentMiddleware"}.isdisjoint(settings.MIDDLEWARE)


def check_middleware(**kwargs: Any) -> list[Error]:
    """A system check: a shop that can show personal lists needs the middleware."""
    knows_customers = False
    with suppress(Exception):  # `check_settings` reports a setting that cannot be read
        source = config().source
        knows_customers = (
            "customer" in signature(source).parameters if source else bool(config().customer_field)
        )
    if not knows_customers or has_middleware():
        return []
    message = "Lists for a customer need the app's middleware, which keeps them out of caches."
    return [Error(message, hint=f"Add {MIDDLEWARE!r} to the end of MIDDLEWARE.", id="recommendations.E023")]
