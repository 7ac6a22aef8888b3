"""What a customer has bought, in the terms of the live run."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from mining.ranking.history import History
from recommendations.host.history import Order, ever_bought, may_have_older, recent_orders
from recommendations.serving.run import LiveRun


class Purchases(NamedTuple):
    """A guest's are empty."""

    history: History | None = None  # the recent orders, without the products that the run does not know
    times: Mapping[str, int] = {}  # how many of the recent orders hold each product, the latest first
    older: Collection[str] = frozenset()  # the products that only older orders hold

    def includes(self, key: str) -> bool:
        return key in self.times or key in self.older


NO_PURCHASES = Purchases()


def read_purchases(customers: Sequence[Any], run: LiveRun) -> list[Purchases]:
    """For each customer, or None for a guest. One query, and another if someone has very many orders."""
    places = [place for place, customer in enumerate(customers) if customer is not None]
    purchases = [NO_PURCHASES] * len(customers)
    if not places:
        return purchases
    recent = dict(zip(places, recent_orders([customers[place] for place in places]), strict=True))
    regulars = [place for place in places if may_have_older(recent[place])]
    ever = dict(zip(regulars, ever_bought([customers[place] for place in regulars]), strict=True))
    for place in places:
        purchases[place] = _purchases(recent[place], ever.get(place, set()), run)
    return purchases


def _purchases(orders: Sequence[Order], ever: set[str], run: LiveRun) -> Purchases:
    times = Counter(key for order in reversed(orders) for key in dict.fromkeys(order.products))
    baskets = [run.codes_of(order.products) for order in orders]
    history = History.of(baskets, [order.time for order in orders], time.time()) if any(baskets) else None
    return Purchases(history, times, ever - times.keys())
