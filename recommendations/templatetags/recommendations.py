"""`{% load recommendations %}`. The list tags share the options of `suggest`."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

from django import template
from django.template import Context
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString

from recommendations.host import catalogue, channels
from recommendations.host.addresses import api_address
from recommendations.host.guards import contained, logged, outside_event_loop
from recommendations.host.history import is_guest
from recommendations.host.keys import as_list, is_several
from recommendations.host.settings import config
from recommendations.serving import markup
from recommendations.serving.lookups import Answer, Suggestion, look_up
from recommendations.serving.placeholder import placeholder
from recommendations.serving.shelves import LIST_SOURCES, SHELVES, Shelf, shelves_of
from recommendations.serving.shown import EarlierTags, Tag
from recommendations.tracking import token

register = template.Library()
Result = TypeVar("Result")
TagOptions = dict[str, Any]
OPTIONS = frozenset(
    {"exclude", "where", "category", "per_category", "other_categories", "variety", "offset"}
    | {"customer", "viewed", "channel"}
)
WITHOUT_PRODUCTS = ("bestsellers", "trending", "new_arrivals", "for_you", "buy_again", "recently_viewed")
MOST_EXCLUDED = 50  # of the products above a placeholder; the fragment takes 100 with the caller's own


def _guarded(nothing: Callable[[], Result]) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Register a tag that reads the database, also in an async view, and cannot break the host's page."""

    def decorate(tag: Callable[..., Result]) -> Callable[..., Result]:
        @wraps(tag)
        @outside_event_loop
        def guarded(*arguments: Any, **options: Any) -> Result:
            with contained(tag.__name__):
                return tag(*arguments, **options)
            return nothing()

        return register.simple_tag(guarded, takes_context=True)

    return decorate


@_guarded(str)
def shelves(
    context: Context, page: str, products: Any = (), limit: Any = None, placement: str = "", **options: Any
) -> str:
    """All the shelves that the setting PAGES names for a page."""
    products = () if products is None or products == "" else products
    answer = _look_up(context, "shelves", shelves_of(page), products, limit, options)
    values = markup.page_values(answer, page, placement, in_cart=is_several(products))
    return _render(context, "shelves", {"shelves": values}) if values else ""


@_guarded(list[Suggestion])
def get_also_bought(
    context: Context, products: Any, limit: Any = None, source: str = "", **options: Any
) -> list[Suggestion]:
    """The suggestions themselves, for the host's own markup. `source` is a list such as "rule,pinned"."""
    answer = _look_up(context, "get_also_bought", [_list_of(source)], products, limit, options)
    return answer.suggestions(is_several(products))


@_guarded(str)
def also_bought(
    context: Context, products: Any, limit: Any = None, source: str = "", placement: str = "", **options: Any
) -> str:
    in_cart = is_several(products)
    answer = _look_up(context, "also_bought", [_list_of(source)], products, limit, options)
    return _render_shelf(context, answer, placement or ("cart" if in_cart else "product"), in_cart)


@_guarded(str)
def bought_together(context: Context, products: Any, placement: str = "bundle", **options: Any) -> str:
    return _shelf(context, "bought_together", products, None, placement, options)


@_guarded(str)
def similar(context: Context, product: Any, limit: Any = None, placement: str = "", **options: Any) -> str:
    return _shelf(context, "similar", product, limit, placement, options)


@_guarded(str)
def bestsellers(context: Context, limit: Any = None, placement: str = "", **options: Any) -> str:
    return _shelf(context, "bestsellers", (), limit, placement, options | {"customer": None})


@_guarded(str)
def trending(context: Context, limit: Any = None, placement: str = "", **options: Any) -> str:
    return _shelf(context, "trending", (), limit, placement, options | {"customer": None})


@_guarded(str)
def new_arrivals(context: Context, limit: Any = None, placement: str = "", **options: Any) -> str:
    return _shelf(context, "new_arrivals", (), limit, placement, options | {"customer": None})


@_guarded(str)
def for_you(context: Context, customer: Any, limit: Any = None, placement: str = "", **options: Any) -> str:
    return _shelf(context, "for_you", (), limit, placement, options | {"customer": customer})


@_guarded(str)
def buy_again(context: Context, customer: Any, limit: Any = None, placement: str = "", **options: Any) -> str:
    return _shelf(context, "buy_again", (), limit, placement, options | {"customer": customer})


@_guarded(str)
def recently_viewed(
    context: Context, viewed: Any, limit: Any = None, placement: str = "", **options: Any
) -> str:
    return _shelf(context, "recently_viewed", (), limit, placement, options | {"viewed": viewed})


@register.simple_tag(takes_context=True)
def also_bought_later(
    context: Context, products: Any = (), shelf: str = "", source: str = "", **parameters: Any
) -> str:
    """An element that a script fills once the page has loaded. Keywords are the fragment's parameters."""
    with logged("also_bought_later"):
        tag = Tag("also_bought_later", frozenset(), False, {})
        shown = EarlierTags(context, _request(context)).before(tag)
        element = placeholder(
            products, parameters | {"shelf": shelf, "source": source}, shown[:MOST_EXCLUDED]
        )
        script = format_html(
            '<script defer src="{}"{}></script>', static("recommendations/load.js"), _nonce(context)
        )
        return element + script
    return ""


@register.simple_tag(takes_context=True)
def also_bought_token(
    context: Context, product: Any, source: str, placement: str, because: Any = (), channel: Any = None
) -> str:
    """The attribute that has an element counted as a suggestion; nothing unless TRACK is on."""
    with logged("also_bought_token"):
        if config().track:
            channel = channels.key_of(channel) or context.get("alsobought_channel")
            return format_html(' data-alsobought="{}"', token(product, source, placement, because, channel))
    return ""


@register.simple_tag(takes_context=True)
def also_bought_script(context: Context) -> str:
    """The script that reports those elements; nothing unless TRACK is on."""
    with logged("also_bought_script"):
        if config().track:
            addresses = static("recommendations/track.js"), api_address("events")
            return format_html(
                '<script defer src="{}" data-events="{}"{}></script>', *addresses, _nonce(context)
            )
    return ""


def _nonce(context: Context) -> str:
    """The attribute that a Content-Security-Policy with nonces asks of a script."""
    nonce = context.get("csp_nonce")
    return "" if nonce is None else format_html(' nonce="{}"', nonce)


def _request(context: Context) -> Any:
    return getattr(context, "request", None) or context.get("request") or None


def _list_of(sources: str) -> Shelf:
    return SHELVES["also_bought"].narrowed(sources=sources.replace(",", " ").split() or LIST_SOURCES)


def _shelf(
    context: Context, name: str, products: Any, limit: Any, placement: str, options: TagOptions
) -> str:
    """A tag that is named after its shelf."""
    answer = _look_up(context, name, [SHELVES[name]], products, limit, options)
    return _render_shelf(context, answer, placement or name)


def _look_up(
    context: Context, name: str, wanted: Sequence[Shelf], products: Any, limit: Any, options: TagOptions
) -> Answer:
    """Look up the shelves of one tag, without what the page's earlier tags have shown."""
    if unknown := options.keys() - OPTIONS:
        raise template.TemplateSyntaxError(f"{name!r} has no option {min(unknown)!r}.")
    # A variable that the page lacks arrives as empty text, and a number from the query string as text.
    options = {option: value for option, value in options.items() if not isinstance(value, str) or value}
    for option in options.keys() & {"per_category", "offset"}:
        options[option] = int(options[option]) if isinstance(options[option], str) else options[option]
    limit = None if limit is None or limit == "" else int(limit)

    given, customer = as_list(products), options.pop("customer", None)
    # Tags that differ only in these show one list, so that `offset` does not skip what was shown twice.
    narrowing = {option: value for option, value in options.items() if option not in ("exclude", "offset")}
    is_personal = not is_guest(customer) or "viewed" in options
    tag = Tag(name, frozenset(catalogue.rolled_up(given)), is_personal, narrowing | {"shelves": wanted})
    shown = EarlierTags(context, _request(context))
    if name in WITHOUT_PRODUCTS:
        given = shown.products_of_the_page()
    [answer] = look_up(
        [given],
        [shelf.narrowed(limit) for shelf in wanted],
        [customer],
        request=_request(context),
        shown=shown.before(tag),
        **options,
    )
    shown.add(tag, [entry.product for shelf in answer.shelves for entry in shelf.entries])
    return answer


def _render_shelf(context: Context, answer: Answer, placement: str, in_cart: bool = False) -> str:
    [filled] = answer.shelves
    if not filled.entries:
        return ""
    name = "bought_together" if filled.shelf.is_bundle else "also_bought"
    return _render(context, name, markup.shelf_values(answer, filled, placement, in_cart))


def _render(context: Context, name: str, values: markup.Values) -> SafeString:
    """In the page's own context, so that an overriding template has its request, CSRF token and variables."""
    assert context.template
    with context.push(values):
        return context.template.engine.get_template(f"recommendations/{name}.html").render(context)
