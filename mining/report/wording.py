"""Rules and figures in a merchant's words, as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from mining.charts import percent_places
from mining.display import label
from mining.ranking.recommender import Recommender, Suggestion
from mining.ranking.sources import Source
from mining.ranking.terms import Term
from mining.rules import Rule


def percent(share: float) -> str:
    return f"{share:.{percent_places(share) if share else 0}%}"


def times(lift: float) -> str:
    return f"{lift:,.{int(lift < 10)}f}×"


def sentence(rule: Rule, names: Mapping[Any, str]) -> str:
    given, then = (
        " and ".join(sorted(label(item, names) for item in side))
        for side in (rule.antecedent, rule.consequent)
    )
    return (
        f"{percent(rule.confidence)} of the orders with {given} also hold {then}: "
        f"{rule.count:,} orders, and {times(rule.lift)} the usual rate."
    )


def term(word_or_category: Term) -> str:
    kind, name = word_or_category
    return {"word": f"“{name}”", "category": f"category {name}", "item": "this"}[kind]


def inferred_reasons(
    shop: Recommender, cart: Sequence[Any], suggestions: Sequence[Suggestion], names: Mapping[Any, str]
) -> dict[Any, str]:
    """For each inferred suggestion, what it rests on most."""
    book = shop.book
    inferred = {each.item for each in suggestions if each.source == Source.INFERRED}
    ranked, reasons = book.rank([code for code, item in enumerate(book.items) if item in cart]), {}
    for place, code in enumerate(ranked.items.tolist()):
        if book.items[code] not in inferred or not (ground := ranked.ground(place)):
            continue
        if rule := ground.word_rule:
            then = "another of that kind" if rule.consequent == rule.antecedent else term(rule.consequent)
            reason = f"at least {rule.count:,} buyers of {term(rule.antecedent)} also bought {then}"
        elif len(cart) > 1 and ground.like is not None:
            reason = f"related by name or category to {label(book.items[ground.like], names)}"
        else:
            reason = "related by name or category"
        reasons[book.items[code]] = reason
    return reasons
