"""What a customer has bought, in the terms of the live run."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from mining.ranking.history import History
from recommendations.host.history import Order, ever_bought, may_have_older, recent_orders
from recommendations.serving.candidates import Candidate
from recommendations.serving.run import LiveRun

ASKED_AT_ONCE = 60  # candidates; most lists need no more
FEW_LINES = 10_000  # a database reads so many in a few milliseconds


class OlderOrders:
    """Which products a customer has ever bought, for one who has more orders than `recent_orders` reads."""

    def __init__(self, run: LiveRun, customer: Any, bought: set[str] | None = None) -> None:
        """`bought` is all of those products, if they have been read already."""
        self._run, self._customer, self._bought = run, customer, bought or set()
        self._has_all = bought is not None
        self._asked: set[str] = set()

    def among(self, keys: set[str]) -> set[str]:
        """Those of the products that the customer has bought. All calls together take at most two queries.

        Asked about certain products, a database may read everyone's lines of them. So the first query names
        them only if they have few lines. Any other reads all of the customer's own lines.
        """
        if not self._has_all and not keys <= self._asked:
            lines = self._run.summary.order_counts[self._run.codes_of(keys)].sum()
            self._has_all, self._asked = bool(self._asked or lines > FEW_LINES), keys
            [self._bought] = ever_bought([self._customer], None if self._has_all else keys)
        return self._bought & keys


class Purchases(NamedTuple):
    """A guest's are empty."""

    history: History | None = None  # the recent orders, without the products that the run does not know
    times: Mapping[str, int] = {}  # how many of the recent orders hold each product, the latest first
    older: OlderOrders | None = None  # None if the recent orders are all that there are

    def without_older(
        self, candidates: Iterable[Candidate], only: Callable[[str], bool] = lambda key: True
    ) -> Iterator[Candidate]:
        """Leave out the products that just the older orders hold, provided that their key meets `only`."""
        remaining = iter(candidates)
        while self.older and (some := list(islice(remaining, ASKED_AT_ONCE))):
            bought = self.older.among({each.key for each in some if only(each.key)} - self.times.keys())
            yield from (each for each in some if each.key not in bought)
        yield from remaining

    def never_bought(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        return self.without_older(each for each in candidates if each.key not in self.times)


NO_PURCHASES = Purchases()


def read_purchases(customers: Sequence[Any], run: LiveRun) -> list[Purchases]:
    """For each customer, or None for a guest. Their recent orders take one query."""
    places = [place for place, customer in enumerate(customers) if customer is not None]
    purchases = [NO_PURCHASES] * len(customers)
    if not places:
        return purchases
    recent = dict(zip(places, recent_orders([customers[place] for place in places]), strict=True))
    regulars = {place: customers[place] for place in places if may_have_older(recent[place])}
    older = dict(zip(regulars, _older_orders(list(regulars.values()), run), strict=True))
    for place in places:
        purchases[place] = _purchases(recent[place], older.get(place), run)
    return purchases


def _older_orders(customers: Sequence[Any], run: LiveRun) -> list[OlderOrders]:
    """Those of several customers are read at once, or each would take a query of its own."""
    if len(customers) == 1:
        return [OlderOrders(run, customers[0])]
    return [OlderOrders(run, *each) for each in zip(customers, ever_bought(customers), strict=True)]


def _purchases(orders: Sequence[Order], older: OlderOrders | None, run: LiveRun) -> Purchases:
    times = Counter(key for order in reversed(orders) for key in dict.fromkeys(order.products))
    baskets = [run.codes_of(order.products) for order in orders]
    history = History.of(baskets, [order.time for order in orders], time.time()) if any(baskets) else None
    return Purchases(history, times, older)
