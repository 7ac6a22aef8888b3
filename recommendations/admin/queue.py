"""Under approve-first: the rules that would be on a product's page once approved, bestsellers first."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import Any

from django.contrib.admin import AdminSite
from django.http import HttpRequest

from mining.ranking.sources import Source
from recommendations import store
from recommendations.admin import actions, storefront
from recommendations.admin.base import Context
from recommendations.admin.reasons import Reasons
from recommendations.admin.wording import number, percent
from recommendations.decisions.index import DecisionBook
from recommendations.host.settings import config
from recommendations.serving.candidates import Entry

PRODUCTS = 10  # on one page
READ_AT_ONCE = 50


def context(site: AdminSite, request: HttpRequest) -> Context:
    """The buttons lead back to the first product that was waiting, so that the pages before it, which are
    done, need not be composed again until the end."""
    always = {"approve_first": config().approve_first}
    if not (live := store.live()) or not (on_sale := storefront.on_sale(request, live)).has_rules.any():
        return always
    orders = dict(compress(zip(on_sale.keys, on_sale.orders.tolist(), strict=True), on_sale.has_rules))
    keys, first = list(orders), request.GET.get("from", "")
    start = keys.index(first) if first in orders else 0
    done, waiting = set(keys[:start]), {}
    for key, entries in _unapproved(request, keys[start:] + keys[:start]):
        done.add(key)
        if entries:
            waiting[key] = entries
        if len(waiting) == PRODUCTS:
            break
    done -= waiting.keys()
    reasons = Reasons(waiting, chain.from_iterable(waiting.values()))
    return always | {
        "done": number(len(done)),
        "total": number(len(keys)),
        "sales": percent(sum(orders[key] for key in done) / max(sum(orders.values()), 1)),
        "progress": f"{len(done) / len(keys):.3f}",
        "products": [
            {"key": key, "name": reasons.names[key], "rows": [reasons.line([key], each) for each in entries]}
            for key, entries in waiting.items()
        ],
        "first": min(waiting, key=keys.index, default=""),
        "ticked": actions.still_ticked(request),
    }


def _unapproved(request: HttpRequest, keys: Sequence[str]) -> Iterator[tuple[str, list[Entry]]]:
    options: dict[str, Any] = {"with_unapproved": True, "sources": [Source.RULE, Source.PINNED]}
    book = DecisionBook()
    for start in range(0, len(keys), READ_AT_ONCE):
        some = keys[start : start + READ_AT_ONCE]
        book.read(some)
        for key, page in zip(
            some, storefront.pages(request, [[key] for key in some], **options), strict=True
        ):
            rules = [entry for shelf in page for entry in shelf.entries if entry.source == Source.RULE]
            yield key, [entry for entry in rules if not book.active().is_approved([key], entry.key)]
