"""The headings and reasons that shoppers read. None of them holds a sales figure."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from recommendations.serving.records import Basis, Entry, Source, Why


class Group(NamedTuple):
    name: str
    heading: str
    entries: list[Entry]


def groups(entries: Sequence[Entry]) -> list[Group]:
    """A list by source, each part under a heading that is true of all beneath it."""
    unsold = any(each.why.basis == Basis.UNSOLD for each in entries)
    headings = {
        (Source.PINNED, False): ("picks", _("Our picks")),
        (Source.RULE, False): ("related", _("Customers also bought")),
        (Source.RULE, True): ("personal", _("Picked for you")),
        (Source.REORDER, False): ("reorders", _("Buy it again")),
        (Source.POPULAR, False): (
            "bestsellers",
            _("More from the shop") if unsold else _("Popular in the shop"),
        ),
    }
    return [
        Group(name, heading, members)
        for kind, (name, heading) in headings.items()
        if (members := [each for each in entries if (each.why.source, each.why.from_history) == kind])
    ]


def for_you_group(entries: Sequence[Entry]) -> list[Group]:
    """One shelf: its fillers too are chosen and ordered for the customer."""
    return [Group("related", _("Picked for you"), list(entries))]


def needs_reasons(entries: Sequence[Entry], in_cart: bool) -> bool:
    """Elsewhere they would only repeat the heading."""
    return any(
        why.from_history or why.basis == Basis.LATER or (in_cart and why.basis == Basis.RULE)
        for why in (each.why for each in entries)
    )


def reason(why: Why, products: Sequence[Any], in_cart: bool) -> str:
    """`products` are those of the rule's antecedent; none if they may not be named."""
    sentence = _sentence(why.basis, why.from_history, bool(products), in_cart, get_language())
    return sentence % {"products": " + ".join(map(str, products))}


@lru_cache(maxsize=1_000)
def _sentence(basis: Basis, from_history: bool, named: bool, in_cart: bool, language: str | None) -> str:
    match basis:
        case Basis.RULE | Basis.LATER if from_history:
            return _("Because you bought %(products)s") if named else _("Goes with something you bought")
        case Basis.LATER if named:
            return _("Customers who bought %(products)s went on to buy this")
        case Basis.RULE if named:
            return _("Because you have %(products)s") if in_cart else _("Often bought with %(products)s")
    return {
        Basis.PIN: _("Our pick"),
        Basis.REORDER: _("You have ordered this before"),
        Basis.CATEGORY_RULE: _("Popular in a related category"),
        Basis.SAME_CATEGORY: _("Popular in this category"),
        Basis.BESTSELLER: _("Popular in the shop"),
        Basis.UNSOLD: _("Also in the shop"),
    }.get(basis, _("Customers also bought this"))
