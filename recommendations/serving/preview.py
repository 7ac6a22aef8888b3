"""What a shopper would see on a page, why, and what was left out on the way."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest

from mining.ranking.sources import Source
from recommendations.host import catalogue
from recommendations.host.settings import config
from recommendations.serving.candidates import Cause, LeftOut
from recommendations.serving.lookups import look_up
from recommendations.serving.page import Filled
from recommendations.serving.shelves import Shelf, shelves_of

MOST_LEFT_OUT = 30  # for each shelf


def preview(
    page: str,
    products: Any = (),
    request: HttpRequest | None = None,
    *,
    customer: Any = None,
    viewed: Any = (),
    channel: Any = None,
    limit: int | None = None,
) -> list[Filled]:
    """The shelves that `{% shelves %}` renders for this page of PAGES, in order, empty ones included."""

    def filled(shelves: Sequence[Shelf], **more: Any) -> list[Filled]:
        asked = {"request": request, "viewed": viewed, "channel": channel, "explain": True, "for_staff": True}
        return look_up([products], shelves, [customer], **asked, **more)[0].shelves

    shelves = [shelf.narrowed(limit) for shelf in shelves_of(page)]
    shown = filled(shelves)
    if config().approve_first:
        of_rules = [
            shelf._replace(sources=shelf.sources & {Source.RULE, Source.SIMILAR}) for shelf in shelves
        ]
        shown = _with_unapproved(shown, filled(of_rules, with_unapproved=True))
    shown = _each_once(shown)
    existing = catalogue.products(each.entry.key for shelf in shown for each in shelf.left_out)
    return [
        shelf._replace(
            left_out=[_with_product(each, existing.get(each.entry.key)) for each in shelf.left_out]
        )
        for shelf in shown
    ]


def _with_unapproved(shown: list[Filled], unchecked: list[Filled]) -> list[Filled]:
    """Add to what each shelf leaves out the rules that would be on it if they were approved."""
    result = []
    for shelf, other in zip(shown, unchecked, strict=True):
        waiting = [*(LeftOut(entry, Cause.UNAPPROVED) for entry in other.entries), *other.left_out]
        new = [each for each in waiting if each.entry.source == Source.RULE]
        result.append(shelf._replace(left_out=[*shelf.left_out, *new]))
    return result


def _each_once(shelves: list[Filled]) -> list[Filled]:
    """A product that is on the page was not left out, unless a pin was meant to put it somewhere else."""
    seen = {entry.key for shelf in shelves for entry in shelf.entries}
    result = []
    for shelf in shelves:
        new = [each for each in shelf.left_out if each.entry.key not in seen or each.entry.candidate.pin]
        seen.update(each.entry.key for each in new)
        result.append(shelf._replace(left_out=new[:MOST_LEFT_OUT]))
    return result


def _with_product(left_out: LeftOut, product: Any) -> LeftOut:
    """The live query does not find a product that is not on sale, but Preview has to name it."""
    if product is None:
        return LeftOut(left_out.entry, Cause.DELETED)
    return left_out._replace(entry=left_out.entry._replace(product=product))
