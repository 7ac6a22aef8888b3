"""A known customer's candidates, and what speaks for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.ranking.history import MOST_ORDERS, History
from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from mining.ranking.votes import (
    NOTHING,
    Items,
    Reason,
    Votes,
    all_but,
    cart_votes,
    category_votes,
    distinct,
    strongest,
)
from mining.ranking.weights import Weights
from mining.spans import spans

Floats = NDArray[np.float64]

FILLERS = 30
FAVOURITE_CATEGORIES, FROM_A_FAVOURITE = 10, 20
LEAST_REPURCHASE = 0.04  # below it, a product is one that customers buy once
LEAST_SHARE = 1e-4  # added to shares of the orders, so that a product that never sold has a logarithm
RECENCY = 1 / np.arange(1, MOST_ORDERS + 1)  # of the product bought last, the one before, and so on
FADING = 0.9 ** np.arange(MOST_ORDERS)  # of the last order, the one before, and so on
HALF_LIFE_DAYS = 30


class Candidates(NamedTuple):
    """In order of code. `reasons` and `rows` are as in `Ranked`."""

    items: Items
    reasons: Items
    rows: Items
    values: Floats  # a row for each of the `Weights`


def owned(summary: Summary, history: History) -> Items:
    """What the customer has bought once, and others do not buy again."""
    items, times = np.unique(history.codes, return_counts=True)
    return items.compress(_is_owned(times, summary.repurchase[items]))


def _is_owned(times: NDArray[Any], repurchase: NDArray[np.float32]) -> Any:
    return (times == 1) & (repurchase < LEAST_REPURCHASE)


def signals(
    summary: Summary, rules: RuleTable, cart: Sequence[int], history: History, categories: Sequence[int] = ()
) -> Candidates:
    given, recent = np.array(cart, np.intp), np.array(history.leads, np.intp)
    free = all_but(summary, given)
    from_cart, from_history = cart_votes(summary, rules, given, free), _history_votes(rules, recent, free)
    related = category_votes(summary, given, categories, free, own=not len(from_cart.rows))
    tastes, familiar = _tastes(summary, recent)
    found = [from_cart.items, from_history.items, history.codes, related.items, familiar]
    items = distinct(np.concatenate([*found, summary.bestsellers[:FILLERS]]), len(free))
    slot_of = np.empty(len(free), np.intp)
    slot_of[items] = np.arange(len(items))
    cart_slots, history_slots, own_slots = (slot_of[each] for each in found[:3])

    def total(slots: Items, points: Any = None) -> Floats:
        return np.bincount(slots, points, len(items))  # type: ignore[return-value]

    repurchase = summary.repurchase[items]
    popularity, sold = summary.popularity[items] + LEAST_SHARE, summary.order_counts[items]
    points, later = total(cart_slots, from_cart.points), rules.later[from_history.rows]
    ruled, next_points = np.log1p(points / popularity), total(history_slots, from_history.points * later)
    times, ago = total(own_slots), history.orders_ago
    before, sizes = times > 0, np.maximum(np.bincount(ago), 1)
    order_weights = FADING[: len(sizes)] / np.sqrt(sizes)
    own_share = total(own_slots, order_weights[ago]) / (order_weights @ sizes + 2)
    in_cart = ~free[history.codes]
    likeness = np.square(np.bincount(ago, in_cart)) / (
        sizes * max(len(given), 1)
    )  # of each order to the cart
    measured: dict[str, Any] = {
        "page_rules": ruled * (len(given) == 1),
        "cart_rules": ruled * (len(given) > 1),
        "near_the_best_rule": np.sqrt(points / (points.max() or 1)),
        "went_on_to_buy": np.log1p(next_points / popularity),
        "often_comes_next": np.sqrt(next_points),
        "goes_with_purchases": np.log1p(total(history_slots, from_history.points * ~later) / popularity),
        "same_categories": _familiarity(summary, tastes, items),
        "popularity": np.log(popularity),
        "trend": np.log(popularity / (sold / max(summary.order_count, 1) + LEAST_SHARE)),
        "many_buyers": np.log((summary.customer_counts[items] + 5) / (sold + 5))
        * bool(summary.customer_count),
        "bought_before": before,
        "bought_often": np.log(np.maximum(times, 1)),
        "share_of_own_orders": np.log1p(10 * own_share / popularity),
        "bought_lately": np.sqrt(total(own_slots, np.exp2(history.days_ago / -HALF_LIFE_DAYS))),
        "bought_with_these": np.sqrt(total(own_slots, likeness[ago])),
        "rule_agrees": before * ruled,
        "others_rebuy": before * np.log(repurchase + 0.02),
        "customer_rebuys": before * ((len(ago) - np.count_nonzero(before) + 1) / (len(ago) + 10)),
        "cart_is_rebought": before * ((len(set(history.codes[in_cart].tolist())) + 0.3) / (len(given) + 1)),
    }
    values = np.array([measured[name] for name in Weights._fields])

    # Each reason overrides those before it, and a rule that the cart fires any that the history does.
    reasons, rows = np.full(len(items), Reason.BESTSELLER.value), np.full(len(items), -1)
    related_slots = slot_of[related.items]
    reasons[related_slots], rows[related_slots] = Reason.CATEGORY.value, related.rows
    for slots, votes, strength in (
        (history_slots, from_history, from_history.points),
        (cart_slots, from_cart, rules.score[from_cart.rows]),
    ):
        reasons[slots] = Reason.RULE.value
        rows[slots] = strongest(len(items), slots, votes.rows, strength)[slots]
    reasons[own_slots], rows[own_slots] = Reason.REORDER.value, -1

    keep = (free[items] & ~_is_owned(times, repurchase)).nonzero()[0]
    return Candidates(items[keep], reasons[keep], rows[keep], values.take(keep, axis=1))


def _history_votes(rules: RuleTable, recent: Items, free: NDArray[np.bool_]) -> Votes:
    """The pair rules of the recent products that are not in the cart. The latest count most."""
    recency = np.zeros(len(free))
    recency[recent] = RECENCY[: len(recent)] * free[recent]
    recency = recency[rules.leads]
    if rules.antecedent.shape[1] > 1:
        recency *= rules.antecedent[:, 1] < 0
    rows = recency.nonzero()[0]
    return Votes(rules.consequent[rows], rules.score[rows] * recency[rows], rows)


def _tastes(summary: Summary, recent: Items) -> tuple[Floats, Items]:
    """How much more of each category the customer buys than others do; and bestsellers of the favourites."""
    if not len(summary.category_codes):
        return np.empty(0), NOTHING
    places, owner = spans(summary.category_starts, recent)
    share = np.bincount(summary.category_codes[places], RECENCY[owner], len(summary.categories))
    tastes = (
        share
        / np.maximum(summary.category_counts, 1)
        * (summary.category_order_count / RECENCY[: len(recent)].sum())
    )
    best = (-tastes).argsort(kind="stable")[:FAVOURITE_CATEGORIES]
    starts, members = summary.category_members
    return tastes, members[spans(starts, best[tastes[best] > 0], FROM_A_FAVOURITE)[0]]


def _familiarity(summary: Summary, tastes: Floats, items: Items) -> Floats:
    if not len(tastes):
        return np.zeros(len(items))
    places, owner = spans(summary.category_starts, items)
    return np.square(np.log1p(np.bincount(owner, tastes[summary.category_codes[places]], len(items)))) / 5
