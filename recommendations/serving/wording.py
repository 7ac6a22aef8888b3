"""The headings and reasons that shoppers read. None of them holds a sales figure."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from mining.ranking.sources import Source
from recommendations.serving.candidates import Candidate, Entry
from recommendations.serving.page import Filled

# By the name of each group, which is also its CSS class, in the order in which the groups are shown.
HEADINGS = {
    "picks": _("Our picks"),
    "related": _("Customers also bought"),
    "personal": _("Picked for you"),
    "reorders": _("Buy it again"),
    "inferred": _("You may also like"),
    "similar": _("Similar products"),
    "viewed": _("Recently viewed"),
    "trending": _("Trending now"),
    "new": _("New arrivals"),
    "bestsellers": _("Popular in the shop"),
}
GROUP_OF_SOURCE = {
    Source.PINNED: "picks",
    Source.RULE: "related",
    Source.REORDER: "reorders",
    Source.INFERRED: "inferred",
    Source.SIMILAR: "similar",
    Source.VIEWED: "viewed",
    Source.TRENDING: "trending",
    Source.NEW: "new",
    Source.POPULAR: "bestsellers",
}
# The reason for each source, where it names no product.
PLAIN_REASONS = {
    Source.PINNED: gettext_noop("Our pick"),
    Source.RULE: gettext_noop("Customers also bought this"),
    Source.REORDER: gettext_noop("You have ordered this before"),
    Source.INFERRED: gettext_noop("You may also like this"),
    Source.SIMILAR: gettext_noop("A similar product"),
    Source.VIEWED: gettext_noop("You viewed this"),
    Source.TRENDING: gettext_noop("Trending now"),
    Source.NEW: gettext_noop("New in the shop"),
    Source.POPULAR: gettext_noop("Popular in the shop"),
}


class HeadedGroup(NamedTuple):
    name: str
    heading: str
    entries: list[Entry]


def groups_of(filled: Filled) -> list[HeadedGroup]:
    """A shelf as it is shown: under its own heading if it has one, or else grouped by source."""
    if filled.shelf.heading and filled.entries:
        return [HeadedGroup("related", str(filled.shelf.heading), filled.entries)]
    return groups(filled.entries)


def groups(entries: Sequence[Entry]) -> list[HeadedGroup]:
    """A list by source, each part under a heading that is true of all beneath it."""
    names = ["personal" if each.candidate.is_personal else GROUP_OF_SOURCE[each.source] for each in entries]
    if "inferred" in names:  # that heading is true of bestsellers too, and a short list needs no third one
        names = ["inferred" if name == "bestsellers" else name for name in names]
    members: dict[str, list[Entry]] = {}
    for name, entry in zip(names, entries, strict=True):
        members.setdefault(name, []).append(entry)
    return [
        HeadedGroup(name, _heading(name, members[name]), members[name])
        for name in HEADINGS
        if name in members
    ]


def _heading(name: str, entries: Sequence[Entry]) -> str:
    if name == "bestsellers" and not all(each.candidate.is_bestseller for each in entries):
        return gettext("More from the shop")
    return str(HEADINGS[name])


def needs_reasons(entries: Sequence[Entry], in_cart: bool) -> bool:
    """Elsewhere the reasons would only repeat the heading."""
    return any(
        each.is_personal or each.later or (in_cart and each.source == Source.RULE)
        for each in (entry.candidate for entry in entries)
    )


def reason(candidate: Candidate, products: Sequence[Any], in_cart: bool) -> str:
    """`products` are those of the candidate's antecedent; none if they may not be named."""
    if products and (sentence := _naming(candidate, in_cart)):
        return sentence % {"products": " + ".join(map(str, products))}
    if candidate.from_viewed:
        return gettext("Goes with something you viewed")
    if candidate.from_history:
        return gettext("Goes with something you bought")
    if candidate.source == Source.POPULAR and not candidate.is_bestseller:
        return gettext("Also in the shop")
    return gettext(PLAIN_REASONS[candidate.source])


def _naming(candidate: Candidate, in_cart: bool) -> str | None:
    """The reason that names the antecedent, if this kind of candidate has one."""
    if candidate.from_viewed:
        return gettext("Because you viewed %(products)s")
    if candidate.from_history:
        return gettext("Because you bought %(products)s")
    if candidate.later:
        return gettext("Customers who bought %(products)s went on to buy this")
    if in_cart and candidate.source in (Source.RULE, Source.INFERRED):
        return gettext("Because you have %(products)s")
    if candidate.source == Source.RULE:
        return gettext("Often bought with %(products)s")
    if candidate.source == Source.SIMILAR:
        return gettext("Similar to %(products)s")
    return None
