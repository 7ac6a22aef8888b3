"""What the shoppers' templates are given, and the engine that renders them outside a host's page."""

from dataclasses import replace
from functools import cache
from typing import Any

from django.template import engines
from django.template.backends.django import DjangoTemplates

from mining.ranking.sources import Source
from recommendations.host.keys import product_behind
from recommendations.serving.lookups import Answer, bundle_of
from recommendations.serving.page import Filled
from recommendations.serving.wording import groups_of, needs_reasons

Values = dict[str, Any]


def page_values(answer: Answer, page: str, placement: str | None, in_cart: bool) -> list[Values]:
    """For `shelves.html`: the values of each shelf that has products. A bundle keeps its own placement."""
    shelves = []
    for filled in answer.shelves:
        own = filled.shelf.placement(page)
        if filled.entries:
            counted_as = own if filled.shelf.is_bundle else placement or own
            shelves.append(shelf_values(answer, filled, counted_as, in_cart))
    return shelves


def shelf_values(answer: Answer, filled: Filled, placement: str, in_cart: bool) -> Values:
    """For `bought_together.html` if the shelf is a bundle, and for `also_bought.html` otherwise."""
    values: Values = {"placement": placement, "alsobought_channel": answer.channel}
    if filled.shelf.is_bundle:
        given, suggested = bundle_of(filled)
        return values | {
            "is_bundle": True,
            "bundle": given + suggested,
            "given": given,
            "suggested": suggested,
        }

    suggestions = {}
    for entry in filled.entries:
        suggestion = answer.suggestion(entry, in_cart)
        suggestions[entry.key] = replace(suggestion, because=tuple(map(product_behind, suggestion.because)))
    groups = [
        {
            "name": name,
            "heading": heading,
            "suggestions": [suggestions[entry.key] for entry in entries],
            "explain": needs_reasons(entries, in_cart),
        }
        for name, heading, entries in groups_of(filled)
    ]
    return values | {
        "is_bundle": False,
        "groups": groups,
        "related": [each for each in suggestions.values() if each.source != Source.POPULAR],
        "popular": [each for each in suggestions.values() if each.source == Source.POPULAR],
    }


def template(name: str) -> Any:
    """One of this app's templates. They are in Django's language, even in a shop whose pages are Jinja."""
    hosts = (engine for engine in engines.all() if isinstance(engine, DjangoTemplates))
    return (next(hosts, None) or _own_engine()).get_template(f"recommendations/{name}")


@cache
def _own_engine() -> DjangoTemplates:
    return DjangoTemplates({"NAME": "recommendations", "DIRS": [], "APP_DIRS": True, "OPTIONS": {}})
