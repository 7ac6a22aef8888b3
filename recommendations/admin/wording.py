"""Numbers, products and rules in a merchandiser's words."""

import math
from collections.abc import Iterable
from typing import Any

from django.utils.formats import number_format
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.host import catalogue, categories
from recommendations.host.settings import config
from recommendations.store import RuleRecord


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

    def sentence(self, rule: RuleRecord, list_url: str = "") -> str:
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


def labelled(stored: Iterable[Any]) -> list[Any]:
    """The decisions, each with the `names` of its products or categories, and able to print them."""
    listed = list(stored)
    products = Names.in_rules(each for each in listed if not each.is_about_categories)
    groups = CategoryNames.in_rules(each for each in listed if each.is_about_categories)
    for decision in listed:
        decision.names = groups if decision.is_about_categories else products
        decision.label = f"{decision.get_kind_display()}: {decision.names.arrow(decision)}"
    return listed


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
