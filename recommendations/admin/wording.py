"""Numbers, products and rules in a merchandiser's words."""

import math
from collections.abc import Iterable
from typing import Any

from django.utils.formats import number_format
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.decisions.boosts import MARGIN_STEPS
from recommendations.decisions.index import Term, term
from recommendations.host import catalogue, categories, channels
from recommendations.host.settings import config
from recommendations.models import Rule
from recommendations.models.decision_kinds import Effect, Kind, Side


def number(value: Any, places: int = 0) -> str:
    """Rounded, with the reader's separators."""
    return number_format(f"{value:.{places}f}", places, use_l10n=True, force_grouping=True)


def percent(share: float, places: int = 0) -> str:
    """With more places where it would otherwise read as none or all, and is not."""
    while 0 < share < 1 and places < 6 and round(share * 100, places) in (0, 100):
        places += 1
    return _("%(number)s%%") % {"number": number(share * 100, places)}


def rate(part: int, whole: int) -> str:
    return percent(part / whole, 1) if whole else "–"


def times(ratio: float | None) -> str:
    """None is infinite, as conviction is stored."""
    return "∞" if ratio is None or math.isinf(ratio) else f"{number(ratio, 1 if ratio < 100 else 0)}×"


def money(amount: Any, places: int = 2) -> str:
    currency = config().currency
    return f"{currency}{chr(0xA0) if currency[-1:].isalpha() else ''}{number(amount, places)}"


def counted(text: Any, count: int) -> str:
    return str(text % {"count": number(count)})


def rule_count(count: int) -> str:
    return counted(ngettext("%(count)s rule", "%(count)s rules", count), count)


class Names(dict[str, str]):
    """Products' names by key, fetched in one query."""

    def __missing__(self, key: str) -> str:
        return _("Deleted product (%(key)s)") % {"key": key}

    @classmethod
    def of(cls, keys: Iterable[str]) -> "Names":
        return cls({key: str(product) for key, product in catalogue.products(keys).items()})

    @classmethod
    def in_rules(cls, rules: Iterable[Any]) -> "Names":
        return cls.of(key for rule in rules for key in (*rule.antecedent, rule.consequent))

    def joined(self, keys: Iterable[str]) -> str:
        return " + ".join(self[key] for key in keys)

    def arrow(self, rule: Any) -> str:
        suggested = self[rule.consequent]
        return f"{self.joined(rule.antecedent)} → {suggested}" if rule.antecedent else suggested

    def sentence(self, rule: Rule, list_url: str = "") -> str:
        """Given the address of the list of rules, each product leads to its own."""
        given, suggested = (
            self._linked(keys, list_url) if list_url else self.joined(keys)
            for keys in (rule.antecedent, [rule.consequent])
        )
        return sentence(given, suggested, rule.confidence, rule.lift, rule.count, rule.later)

    def _linked(self, keys: Iterable[str], list_url: str) -> str:
        links = ((list_url, urlencode({"product": key}), self[key]) for key in keys)
        return format_html_join(" + ", '<a class="ab-product" href="{}?{}">{}</a>', links)


class CategoryNames(Names):
    def __missing__(self, key: str) -> str:
        return _("Deleted category (%(key)s)") % {"key": key}

    @classmethod
    def of(cls, keys: Iterable[str]) -> "CategoryNames":
        wanted = set(keys)
        return cls(categories.names(wanted) if wanted else {})

    @classmethod
    def all(cls) -> "CategoryNames":
        return cls(categories.names())


class ChannelNames(Names):
    def __missing__(self, key: str) -> str:
        return key

    @classmethod
    def all(cls) -> "ChannelNames":
        return cls(channels.names())


def labelled(stored: Iterable[Any]) -> list[Any]:
    """The decisions, each able to print itself in words. Their names are read together."""
    listed = list(stored)
    keys = [
        (side, key)
        for each in listed
        for side, side_keys in ((each.given_side, each.antecedent), (each.target_side, [each.consequent]))
        for key in side_keys
    ]
    products = Names.of(key for side, key in keys if side is Side.PRODUCT)
    groups = CategoryNames.of(
        term(key)[1] if side is Side.TERM else key for side, key in keys if side in (Side.CATEGORY, Side.TERM)
    )
    channel_names = ChannelNames.all() if any(each.channel for each in listed) else ChannelNames()

    def name(side: Side, key: str) -> str:
        if side is Side.TERM:
            return term_name(term(key), groups)
        return _("New products") if side is Side.NEW else (products if side is Side.PRODUCT else groups)[key]

    for each in listed:
        if each.kind == Kind.MARGIN:
            each.about = str(MARGIN_STEPS.get(each.factor, number(each.factor, 2)))
        else:
            given = " + ".join(name(each.given_side, key) for key in each.antecedent)
            each.about = f"{given}{' → ' if given else ''}{name(each.target_side, each.consequent)}"
            each.about += f", {factor(each.factor)}" if each.effect is Effect.BOOST else ""
        each.about += f" ({channel_names[each.channel]})" if each.channel else ""
        each.label = f"{each.kind_label}: {each.about}"
    return listed


def factor(value: float) -> str:
    """With no more places than it needs: 2×, 1.5×, 0.25×."""
    return (
        f"{number(value, next(places for places in (0, 1, 2) if round(value, places) == round(value, 2)))}×"
    )


def term_name(word_or_category: Term, names: CategoryNames) -> str:
    kind, name = word_or_category
    return names[name] if kind == "category" else _("“%(word)s”") % {"word": name}


def sentence(
    given: str, suggested: str, confidence: float, lift: float, count: int, later: bool = False
) -> str:
    """As markup: the names are escaped unless they are marked safe."""
    if later:
        text = ngettext(
            "{share} of customers who bought {given} went on to buy {suggested}, {lift} the usual rate; "
            "{count} customer",
            "{share} of customers who bought {given} went on to buy {suggested}, {lift} the usual rate; "
            "{count} customers",
            count,
        )
    else:
        text = ngettext(
            "{share} of orders with {given} also had {suggested}, {lift} the usual rate; {count} order",
            "{share} of orders with {given} also had {suggested}, {lift} the usual rate; {count} orders",
            count,
        )
    figures = {"share": percent(confidence), "lift": times(lift), "count": number(count)}
    return format_html(text, given=given, suggested=suggested, **figures)
