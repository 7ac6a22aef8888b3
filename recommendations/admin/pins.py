"""Whether shoppers see a pin now, found by composing a page that it is for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from mining.ranking.sources import Source
from recommendations.admin import storefront
from recommendations.host import availability, catalogue, categories
from recommendations.host.staff import as_shopper
from recommendations.models import Decision
from recommendations.serving.candidates import Cause
from recommendations.serving.page import Filled


class Sighting(NamedTuple):
    given: tuple[str, ...]  # the products whose page or cart was looked at
    absence: Any  # why the pin is not there; None if it is


def sightings(request: HttpRequest, pins: Sequence[Decision]) -> dict[Decision, Sighting]:
    """A sold-out product still has a page, and its pins are shown there."""
    given = {pin: _example(request, pin) if pin.is_about_categories else pin.antecedent for pin in pins}
    existing = catalogue.products(key for pin in pins for key in (*given[pin], pin.consequent))
    pages: dict[tuple[str, tuple[str, ...]], list[Filled]] = {}
    for channel in {pin.channel for pin in pins}:
        carts = list({cart for pin, cart in given.items() if pin.channel == channel})
        composed = storefront.pages(request, carts, explain=True, channel=channel or None)
        pages |= {(channel, cart): page for cart, page in zip(carts, composed, strict=True)}
    found = {}
    for pin, cart in given.items():
        if not cart:
            found[pin] = Sighting(cart, _("Nothing in the category is on sale"))
        elif not existing.keys() >= {*cart, pin.consequent}:
            found[pin] = Sighting(cart, Cause.DELETED.label)
        else:
            found[pin] = Sighting(cart, _absence(pin, pages[pin.channel, cart]))
    return found


def _example(request: HttpRequest, pin: Decision) -> tuple[str, ...]:
    """One product of the pin's category, other than the pinned one."""
    if not categories.names(pin.antecedent):  # it was deleted, or CATEGORY_FIELD has changed
        return ()
    products = availability.allowed(as_shopper(request), pin.channel or None)
    within = products.filter(categories.within(pin.antecedent)).exclude(pk=pin.consequent)
    return tuple(map(str, within.order_by("pk").values_list("pk", flat=True)[:1]))


def _absence(pin: Decision, page: Sequence[Filled]) -> Any:
    for filled in page:
        for entry in filled.entries:
            if entry.key == pin.consequent and entry.candidate.pin:
                return None
            if entry.key == pin.consequent and filled.shelf.is_bundle:
                return _("In the bundle instead")
    with_pins = [filled for filled in page if Source.PINNED in filled.shelf.sources]
    if not with_pins:
        return _("Product pages have no shelf for pins")
    causes = (
        each.cause for filled in with_pins for each in filled.left_out if each.entry.key == pin.consequent
    )
    return next(causes, Cause.PIN_TOO_FAR).label
