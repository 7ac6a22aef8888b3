"""Suggestions in e-mail: absolute links that count the click, and no script."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from recommendations.experiments.assignment import Group, group_of_order
from recommendations.host.addresses import api_address
from recommendations.host.keys import as_list
from recommendations.host.settings import config
from recommendations.serving.lookups import optional_list
from recommendations.serving.markup import template
from recommendations.serving.wording import groups
from recommendations.suggestions import Source, Suggestion, suggest
from recommendations.tracking import token

__all__ = ["link", "render", "suggest_for_order"]


class Rendered(NamedTuple):
    """For the two parts of a message. Both are empty if there is nothing to suggest."""

    text: str
    html: str


def link(suggestion: Suggestion, site: str, placement: str = "email", channel: Any = None) -> str:
    """The address to put in an e-mail. `site` is the shop's own, such as "https://shop.example"."""
    parts = urlsplit(site)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise ValueError(f'site must be an address such as "https://shop.example", not {site!r}.')
    address: str = suggestion.product.get_absolute_url()
    if config().track:
        signed = token(suggestion.product, suggestion.source, placement, suggestion.because, channel)
        address = api_address("click", token=signed)
    return urljoin(site, address)


def render(
    suggestions: Sequence[Suggestion], site: str, placement: str = "email", channel: Any = None
) -> Rendered:
    cards = {each.entry.key: (each, link(each, site, placement, channel)) for each in suggestions}
    grouped = groups([each.entry for each in suggestions])
    context = {
        "site": site,
        "groups": [(group.heading, [cards[entry.key] for entry in group.entries]) for group in grouped],
    }
    return Rendered(*(template(f"email.{kind}").render(context) for kind in ("txt", "html")))


def suggest_for_order(order: Any, products: Any, limit: int = 4, **options: Any) -> list[Suggestion]:
    """As `suggest`, for the experiment group of whoever placed the order, whose request is long gone."""
    group = group_of_order(order)
    if group is Group.BESTSELLERS:
        exclude = [*as_list(products), *optional_list(options.get("exclude"))]
        products, options = [], options | {"exclude": exclude, "customer": None, "sources": [Source.POPULAR]}
    return [] if group is Group.NOTHING else suggest(products, limit, **options)
