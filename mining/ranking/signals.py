"""A known customer's candidates, and the signals that speak for each. `Weights` lists the signals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.ranking.arrays import Floats
from mining.ranking.history import LEAST_REPURCHASE, MOST_ORDERS, RECENCY, History
from mining.ranking.partner_signals import Product
from mining.ranking.ranked import Ranked
from mining.ranking.rules import RuleTable
from mining.ranking.shopper import Shopper
from mining.ranking.sources import Source
from mining.ranking.summary import Items, Summary
from mining.ranking.votes import Votes, all_but, cart_votes, distinct, partner_votes, recent_votes, strongest
from mining.ranking.weights import Weights
from mining.spans import spans
from mining.text.likeness import highest

Signals = dict[str, Any]  # for some of the `Weights`, an array by candidate

BESTSELLERS = 30
FOLLOWERS = 100  # the best by smoothing
FAVOURITE_CATEGORIES, FROM_A_FAVOURITE = 10, 20
ENOUGH_RULES = 20  # for a product with as many, inferring partners would add only time
LEAST_SHARE = 1e-4  # added to shares of the orders, so that a product that never sold has a logarithm
VIEWED_WEIGHT = 4  # beside a purchase: a view shows what the customer is still looking for
FAINT_SMOOTHING = 0.001  # a score of `Smoothing` that says little
FADING = 0.9 ** np.arange(MOST_ORDERS)  # the weight of the last order, the one before, and so on
HALF_LIFE_DAYS = 30

INFERRED, POPULAR, RULE, REORDER = range(4)  # numbers are quicker to work with
SOURCES = np.array([Source.INFERRED, Source.POPULAR, Source.RULE, Source.REORDER], object)


def owned(summary: Summary, history: History) -> Items:
    """What the customer has bought once, and others do not buy again."""
    items, times = np.unique(history.codes, return_counts=True)
    return items.compress(_is_owned(times, summary.repurchase[items]))


def _is_owned(times: NDArray[Any], repurchase: NDArray[np.float32]) -> Any:
    return (times == 1) & (repurchase < LEAST_REPURCHASE)


def personal_candidates(summary: Summary, rules: RuleTable, shopper: Shopper) -> tuple[Ranked, Floats]:
    """The candidates, not yet scored or ordered, and their signals: a row for each of the `Weights`."""
    return _Customer(summary, rules, shopper).candidates()


class _Customer:
    """Gathers candidates from every source, and then measures each of them by every signal."""

    def __init__(self, summary: Summary, rules: RuleTable, shopper: Shopper) -> None:
        assert shopper.history is not None
        self.summary, self.rules, self.shopper, self.history = summary, rules, shopper, shopper.history
        self.outside_cart = all_but(summary, shopper.cart)
        self.cart_rules = cart_votes(summary, rules, shopper.cart, self.outside_cart)
        self.recent_rules = recent_votes(rules, shopper.recent, self.outside_cart)
        self.rule_counts = np.bincount(rules.leads, minlength=summary.item_count)
        self.cart_partners = self._partners(shopper.cart_products, np.ones(len(shopper.cart_products)))
        browsed = () if shopper.cart_products else shopper.viewed
        interest = [VIEWED_WEIGHT if code in browsed else 1 for code in shopper.recent_products]
        self.recent_partners = self._partners(shopper.recent_products, RECENCY[: len(interest)] * interest)
        self.tastes = _tastes(summary, shopper.recent)
        self.followers = _followers(summary, shopper.history)
        self.bestsellers = summary.bestsellers_in(shopper.channel)[:BESTSELLERS]

        votes = self.cart_rules, self.recent_rules, self.cart_partners, self.recent_partners
        found = [*(each.items for each in votes), self.history.codes, self._favourites(), self.bestsellers]
        if len(self.followers):
            found.append(highest(self.followers, FOLLOWERS))
        self.items = distinct(np.concatenate(found), summary.item_count)
        self.slot_of = np.empty(summary.item_count, np.intp)  # a candidate's place in `items`
        self.slot_of[self.items] = np.arange(len(self.items))
        self.popularity = summary.popularity_in(shopper.channel)[self.items] + LEAST_SHARE
        self.times_bought = self._total(self.history.codes)

    def candidates(self) -> tuple[Ranked, Floats]:
        by_rules = self._rule_signals()
        signals = by_rules | self._inferred_signals() | self._shop_signals()
        signals |= self._reorder_signals(by_rules["page_rules"] + by_rules["cart_rules"])
        values = np.array([signals[name] for name in Weights._fields])

        allowed = self.outside_cart[self.items]
        allowed &= ~_is_owned(self.times_bought, self.summary.repurchase[self.items])
        if len(self.shopper.viewed):
            allowed &= ~np.isin(self.items, self.shopper.viewed) | (self.times_bought > 0)
        keep = allowed.nonzero()[0]
        return self._explained(keep), values.take(keep, axis=1)

    def _partners(self, products: list[Product], weights: Floats) -> Votes:
        wanted = [
            0.0 if isinstance(product, int) and self.rule_counts[product] >= ENOUGH_RULES else weight
            for product, weight in zip(products, weights.tolist(), strict=True)
        ]
        return partner_votes(self.summary, products, wanted, self.shopper.channel)

    def _favourites(self) -> Items:
        """The bestsellers of the customer's favourite categories."""
        if not len(self.tastes):
            return np.empty(0, np.intp)
        best = (-self.tastes).argsort(kind="stable")[:FAVOURITE_CATEGORIES]
        return self.summary.bestsellers_with(best[self.tastes[best] > 0], FROM_A_FAVOURITE)

    def _total(self, items: NDArray[Any], points: Any = None) -> Floats:
        """Add up the points of each candidate; without points, count how often it is among `items`."""
        return np.bincount(self.slot_of[items], points, len(self.items))  # type: ignore[return-value]

    def _rule_signals(self) -> Signals:
        cart, recent = self.cart_rules, self.recent_rules
        points, is_later = self._total(cart.items, cart.points), self.rules.later[recent.voters]
        bought_next = self._total(recent.items, recent.points * is_later)
        bought_with = self._total(recent.items, recent.points * ~is_later)
        over_popularity = np.log1p(points / self.popularity)
        return {
            "page_rules": over_popularity * (len(self.shopper.cart) == 1),
            "cart_rules": over_popularity * (len(self.shopper.cart) > 1),
            "near_the_best_rule": np.sqrt(points / (points.max() or 1)),
            "went_on_to_buy": np.log1p(bought_next / self.popularity),
            "often_comes_next": np.sqrt(bought_next),
            "goes_with_purchases": np.log1p(bought_with / self.popularity),
        }

    def _inferred_signals(self) -> Signals:
        def over_popularity(votes: Votes) -> Floats:
            if not len(votes.items):
                return np.zeros(len(self.items))
            return np.log1p(self._total(votes.items, votes.points) / self.popularity)

        follows = self.followers[self.items] if len(self.followers) else np.zeros(len(self.items))
        return {
            "tends_to_follow": np.log1p(follows / FAINT_SMOOTHING),
            "near_the_best_follower": follows / (follows.max() or 1),
            "partner_of_the_cart": over_popularity(self.cart_partners),
            "partner_of_purchases": over_popularity(self.recent_partners),
            "same_categories": _familiarity(self.summary, self.tastes, self.items),
        }

    def _shop_signals(self) -> Signals:
        summary, orders = self.summary, self.summary.order_counts[self.items]
        usual_share = orders / max(summary.order_count, 1) + LEAST_SHARE
        buyers_an_order = (summary.customer_counts[self.items] + 5) / (orders + 5)
        return {
            "popularity": np.log(self.popularity),
            "trend": np.log(self.popularity / usual_share),
            "many_buyers": np.log(buyers_an_order) * bool(summary.customer_count),
        }

    def _reorder_signals(self, rule_signal: Floats) -> Signals:
        """These are all 0 for a product that the customer has not bought."""
        codes, orders_ago, cart_size = self.history.codes, self.history.orders_ago, len(self.shopper.cart)
        bought = self.times_bought > 0
        order_sizes = np.maximum(np.bincount(orders_ago), 1)
        order_weights = FADING[: len(order_sizes)] / np.sqrt(order_sizes)
        own_share = self._total(codes, order_weights[orders_ago]) / (order_weights @ order_sizes + 2)

        in_cart = ~self.outside_cart[codes]
        overlap_with_cart = np.square(np.bincount(orders_ago, in_cart)) / (order_sizes * max(cart_size, 1))
        rebought_of_cart = (len(set(codes[in_cart].tolist())) + 0.3) / (cart_size + 1)
        rebought_of_lines = (len(codes) - np.count_nonzero(bought) + 1) / (len(codes) + 10)
        return {
            "bought_before": bought,
            "bought_often": np.log(np.maximum(self.times_bought, 1)),
            "share_of_own_orders": np.log1p(10 * own_share / self.popularity),
            "bought_lately": np.sqrt(self._total(codes, np.exp2(self.history.days_ago / -HALF_LIFE_DAYS))),
            "bought_with_these": np.sqrt(self._total(codes, overlap_with_cart[orders_ago])),
            "rule_agrees": bought * rule_signal,
            "others_rebuy": bought * np.log(self.summary.repurchase[self.items] + 0.02),
            "customer_rebuys": bought * rebought_of_lines,
            "cart_is_rebought": bought * rebought_of_cart,
        }

    def _explained(self, keep: Items) -> Ranked:
        """The kept candidates with their sources. Each reason here overrides those before it."""
        size, shopper = len(self.items), self.shopper
        rows, origins = np.full(size, -1), np.full(size, -1)
        for votes, first_place in (self.recent_partners, len(shopper.cart_products)), (self.cart_partners, 0):
            best = strongest(
                size, self.slot_of[votes.items], votes.voters, votes.points * (votes.voters >= 0)
            )
            origins[best >= 0] = best[best >= 0] + first_place
        recent, cart = self.recent_rules, self.cart_rules
        for votes, strength in (recent, recent.points), (cart, self.rules.score[cart.voters]):
            slots = self.slot_of[votes.items]
            rows[slots] = strongest(size, slots, votes.voters, strength)[slots]

        # A partner that was not inferred is a bestseller. What is left came of the customer's tastes.
        is_popular = np.zeros(size, bool)
        for bestsellers in self.bestsellers, self.cart_partners.items, self.recent_partners.items:
            is_popular[self.slot_of[bestsellers]] = True
        is_reorder, rows, origins = self.times_bought[keep] > 0, rows[keep], origins[keep]
        kinds = np.where(rows >= 0, RULE, np.where(is_popular[keep] & (origins < 0), POPULAR, INFERRED))
        kinds[is_reorder], rows[is_reorder] = REORDER, -1
        origins[kinds != INFERRED] = -1
        products = [*shopper.cart_products, *shopper.recent_products]
        return Ranked(
            self.items[keep], np.zeros(len(keep)), SOURCES[kinds], rows, origins, products, self.summary
        )


def _followers(summary: Summary, history: History) -> NDArray[np.float32]:
    """By item: how much it tends to follow the customer's purchases. Empty if the shop has no smoothing."""
    if summary.smoothing is None:
        return np.empty(0, np.float32)
    scores = np.zeros(summary.item_count, np.float32)
    scores[summary.smoothing.items] = summary.smoothing.scores(np.array(history.leads))
    scores[history.codes] = 0
    return scores


def _tastes(summary: Summary, recent: Items) -> Floats:
    """By category: how many times more of it the customer buys than others do."""
    if not len(summary.category_codes):
        return np.empty(0)
    places, owners = spans(summary.category_starts, recent)
    own_share = np.bincount(summary.category_codes[places], RECENCY[owners], len(summary.categories))
    own_share = own_share / RECENCY[: len(recent)].sum()
    return np.asarray(own_share * summary.order_count / np.maximum(summary.category_counts, 1))


def _familiarity(summary: Summary, tastes: Floats, items: Items) -> Floats:
    """By item: how much its categories are to the customer's taste."""
    if not len(tastes):
        return np.zeros(len(items))
    places, owners = spans(summary.category_starts, items)
    return np.square(np.log1p(np.bincount(owners, tastes[summary.category_codes[places]], len(items)))) / 5
