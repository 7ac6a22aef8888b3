"""Which items the rules and the inferred partners of a shopper's products speak for, and how strongly."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.ranking.history import RECENCY
from mining.ranking.inference import NO_PARTNERS, partners
from mining.ranking.partner_signals import Product
from mining.ranking.rules import RuleTable
from mining.ranking.summary import Items, Summary


class Votes(NamedTuple):
    """Points for items. An item may get several votes."""

    items: NDArray[Any]
    points: NDArray[Any]
    # The row of a rule, or the place of a product; -1 where a bestseller is voted for.
    voters: NDArray[np.intp]

    def of(self, chosen: NDArray[np.bool_]) -> "Votes":
        return Votes(self.items[chosen], self.points[chosen], self.voters[chosen])


NO_VOTES = Votes(np.empty(0, np.intp), np.empty(0), np.empty(0, np.intp))


def all_but(summary: Summary, items: Items) -> NDArray[np.bool_]:
    """A flag for each item code. One more flag, which is false, answers for the -1 that pads antecedents."""
    allowed = np.ones(summary.item_count + 1, bool)
    allowed[items] = allowed[-1] = False
    return allowed


def distinct(codes: NDArray[Any], count: int) -> Items:
    """As `np.unique`, and several times quicker for a lookup's few codes below `count`."""
    seen = np.zeros(count, bool)
    seen[codes] = True
    return seen.nonzero()[0]


def cart_votes(summary: Summary, rules: RuleTable, cart: Items, outside_cart: NDArray[np.bool_]) -> Votes:
    """The votes of the rules whose antecedent is in the cart, and whose consequent is not."""
    fires = outside_cart[rules.consequent]
    for column in rules.antecedent.T:
        fires &= ~outside_cart[column]
    rows = fires.nonzero()[0]
    if summary.rank_by != "blend":
        points = getattr(summary.measures(rules.take(rows)), summary.rank_by)
    elif len(cart) > 1:
        points = rules.cart_score[rows].astype(np.float64)
        if rules.antecedent.shape[1] > 1:  # a large cart fires many longer rules that say the same
            points[rules.antecedent[rows, 1] >= 0] /= len(cart)
    else:
        points = rules.score[rows].astype(np.float64)
    return Votes(rules.consequent[rows], points, rows)


def recent_votes(rules: RuleTable, recent: Items, outside_cart: NDArray[np.bool_]) -> Votes:
    """The votes of the pair rules of bought or viewed products. The first of `recent` counts most."""
    recency = np.zeros(len(outside_cart))
    recency[recent] = RECENCY[: len(recent)] * outside_cart[recent]
    recency = recency[rules.leads]
    if rules.antecedent.shape[1] > 1:
        recency *= rules.antecedent[:, 1] < 0
    rows = recency.nonzero()[0]
    return Votes(rules.consequent[rows], rules.score[rows] * recency[rows], rows)


def partner_votes(
    summary: Summary, products: Sequence[Product], weights: Sequence[float], channel: str | None
) -> Votes:
    """Each product divides its weight among its likely partners. One of no weight is not asked."""
    if not summary.is_described or not any(weights):
        return NO_VOTES
    found = [
        partners(summary, product, channel) if weight else NO_PARTNERS
        for product, weight in zip(products, weights, strict=True)
    ]
    items, chances, is_inferred = map(np.concatenate, zip(NO_PARTNERS, *found, strict=True))
    voters = np.arange(len(found)).repeat([len(each.items) for each in found])
    return Votes(items, chances * np.array(weights)[voters], np.where(is_inferred, voters, -1))


def strongest(size: int, slots: Items, voters: Items, strength: NDArray[Any]) -> Items:
    """For each of `size` slots, the voter of its strongest vote; -1 if it has none."""
    if not len(slots):
        return np.full(size, -1)
    most, place = np.full(size, -np.inf, strength.dtype), np.full(size, -1)
    np.maximum.at(most, slots, strength)
    tops = (strength == most[slots]).nonzero()[0]
    np.maximum.at(place, slots[tops], tops)  # of equals, the last
    found: Items = np.concatenate([voters, [-1]])[place]
    return found
