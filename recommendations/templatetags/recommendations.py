"""`{% load recommendations %}`. The list tags share the options of `suggest`."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar

from django import template
from django.template import Context
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from recommendations.host import catalogue
from recommendations.host.guards import contained, logged, outside_event_loop
from recommendations.host.history import is_guest
from recommendations.host.keys import as_list, is_several, product_behind
from recommendations.host.settings import config
from recommendations.serving.lookups import Answer, Suggestion, look_up
from recommendations.serving.placeholders import also_bought_later
from recommendations.serving.records import ALL_SOURCES, NEW_TO_CUSTOMER, Entry, Source
from recommendations.serving.shown import Shown, Tag
from recommendations.serving.wording import Group, for_you_group, groups, needs_reasons
from recommendations.tracking import token

register = template.Library()
register.simple_tag(also_bought_later)
Result = TypeVar("Result")
Grouping = Callable[[list[Entry]], list[Group]]
OPTIONS = frozenset(
    {"exclude", "where", "category", "per_category", "other_categories", "variety", "customer"}
)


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


@_guarded(list[Suggestion])
def get_also_bought(
    context: Context, products: Any, limit: int | None = None, source: str = "", **options: Any
) -> list[Suggestion]:
    """The suggestions themselves, for the host's own markup. `source` is a list such as "rule,pinned"."""
    answer = _look_up(context, "get_also_bought", products, options, limit, sources=_sources(source))
    return answer.suggestions(is_several(products))


@_guarded(str)
def also_bought(
    context: Context,
    products: Any,
    limit: int | None = None,
    source: str = "",
    placement: str = "",
    **options: Any,
) -> str:
    in_cart = is_several(products)
    answer = _look_up(context, "also_bought", products, options, limit, sources=_sources(source))
    return _render_list(context, answer, placement or ("cart" if in_cart else "product"), in_cart)


@_guarded(str)
def bestsellers(
    context: Context, limit: int | None = None, placement: str = "bestsellers", **options: Any
) -> str:
    answer = _look_up(context, "bestsellers", [], options | {"customer": None}, limit)
    return _render_list(context, answer, placement)


@_guarded(str)
def for_you(
    context: Context, customer: Any, limit: int | None = None, placement: str = "for_you", **options: Any
) -> str:
    options["customer"] = customer
    answer = _look_up(context, "for_you", [], options, limit, sources=NEW_TO_CUSTOMER, personal_only=True)
    return _render_list(context, answer, placement, group=for_you_group)


@_guarded(str)
def buy_again(
    context: Context, customer: Any, limit: int | None = None, placement: str = "buy_again", **options: Any
) -> str:
    options["customer"] = customer
    answer = _look_up(context, "buy_again", [], options, limit, sources=[Source.REORDER], personal_only=True)
    return _render_list(context, answer, placement)


@_guarded(str)
def bought_together(context: Context, products: Any, placement: str = "bundle", **options: Any) -> str:
    given, suggested = _look_up(context, "bought_together", products, options, 0, bundle=True).bundle()
    values = {"bundle": given + suggested, "given": given, "suggested": suggested, "placement": placement}
    return _render(context, "bought_together", **values) if suggested else ""


@register.simple_tag
def also_bought_token(product: Any, source: str, placement: str, because: Any = ()) -> str:
    """The attribute that has an element counted as a suggestion; nothing unless TRACK is on."""
    with logged("also_bought_token"):
        if config().track:
            return format_html(' data-alsobought="{}"', token(product, source, placement, because))
    return ""


@register.simple_tag
def also_bought_script() -> str:
    """The script that reports those elements; nothing unless TRACK is on."""
    with logged("also_bought_script"):
        if config().track:
            addresses = static("recommendations/track.js"), reverse("recommendations:events")
            return format_html('<script defer src="{}" data-events="{}"></script>', *addresses)
    return ""


def _sources(text: str) -> Any:
    return text.replace(",", " ").split() or ALL_SOURCES


def _look_up(
    context: Context,
    name: str,
    products: Any,
    options: dict[str, Any],
    limit: Any,
    **fixed: Any,
) -> Answer:
    if unknown := options.keys() - OPTIONS:
        raise template.TemplateSyntaxError(f"{name!r} has no option {min(unknown)!r}.")
    # A variable that the page lacks arrives as empty text.
    options = {option: value for option, value in options.items() if not isinstance(value, str) or value}
    if isinstance(options.get("per_category"), str):
        options["per_category"] = int(options["per_category"])
    given, customer = as_list(products), options.pop("customer", None)
    request = getattr(context, "request", None) or context.get("request") or None
    narrowing = {option: value for option, value in (options | fixed).items() if option != "exclude"}
    tag = Tag(name, frozenset(catalogue.rolled_up(given)), not is_guest(customer), narrowing)
    shown = Shown(context, request)
    [answer] = look_up(
        [given],
        [customer],
        limit=config().list_length if limit is None or limit == "" else int(limit),
        request=request,
        shown=shown.before(tag),
        **options,
        **fixed,
    )
    shown.add(tag, list(answer.page.products().values()))
    return answer


def _render_list(
    context: Context, answer: Answer, placement: str, in_cart: bool = False, group: Grouping = groups
) -> str:
    if not answer.page.entries:
        return ""
    shown = {
        each.entry.key: replace(each, because=tuple(map(product_behind, each.because)))
        for each in answer.suggestions(in_cart)
    }
    sections = [
        {
            "name": name,
            "heading": heading,
            "suggestions": [shown[entry.key] for entry in entries],
            "explain": needs_reasons(entries, in_cart),
        }
        for name, heading, entries in group(answer.page.entries)
    ]
    return _render(
        context,
        "also_bought",
        placement=placement,
        groups=sections,
        related=[each for each in shown.values() if each.source != Source.POPULAR],
        popular=[each for each in shown.values() if each.source == Source.POPULAR],
    )


def _render(context: Context, name: str, **values: Any) -> SafeString:
    """In the page's own context, so that an overriding template has its request, CSRF token and variables."""
    assert context.template
    with context.push(**values):
        return context.template.engine.get_template(f"recommendations/{name}.html").render(context)
