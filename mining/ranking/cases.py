"""Questions with known answers: hide one item of a newer order, and give the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.ranking.history import MOST_ORDERS, History

OLDER_SHARE = 0.8
LIMIT = 10
SALES_SMOOTHING = 20
PAIRS_AN_ORDER = 5
SMALL_ORDER = 10  # products


class Case(NamedTuple):
    order: int
    given: list[int]
    hidden: int


def case_weights(cases: Sequence[Case], sales: NDArray[Any]) -> NDArray[np.float64]:
    """A case weighs less the more its hidden item sells, since that is easy to predict (Steck, 2011)."""
    return np.asarray((sales[[case.hidden for case in cases]] + SALES_SMOOTHING) ** -0.5)


@dataclass(frozen=True, eq=False)
class Holdout:
    """Orders to learn from, and cases drawn from the others. All share the item codes of `baskets`."""

    baskets: Baskets
    held_out: NDArray[np.bool_]
    most_cases: int
    seed: int = 0

    @classmethod
    def of(cls, baskets: Baskets, most_cases: int, seed: int = 0) -> Self:
        """Holds out the newest fifth; or, with customers and no times, returning customers' last orders."""
        held_out = np.arange(len(baskets)) >= int(len(baskets) * OLDER_SHARE)
        if baskets.times is None and baskets.customers is not None:
            _, from_end, orders = np.unique(baskets.customers[::-1], return_index=True, return_counts=True)
            last = len(baskets) - 1 - from_end[orders > 1]
            if len(last := last[baskets.customers[last] >= 0]):
                held_out = np.isin(np.arange(len(baskets)), last)
        return cls(baskets, held_out, most_cases, seed)

    @cached_property
    def older(self) -> Baskets:
        return self.baskets.select(~self.held_out)

    @cached_property
    def cases(self) -> dict[str, list[Case]]:
        """A page gives one other item of the order, a cart all of them, and "for you" none."""
        sizes = np.diff(self.baskets.starts)
        carts = list(self._draw(sizes > 1))
        for_you = self._draw((sizes > 0) & (self._earlier_orders > 0))
        return {
            "page": [case._replace(given=case.given[:1]) for case in carts],
            "cart": carts,
            "for you": [case._replace(given=[]) for case in for_you],
        }

    def pairs(self, may_be_given: NDArray[np.bool_], limit: int) -> list[tuple[int, int]]:
        """Distinct pairs of a given and a hidden item. No order gives a second before each has given one.

        Only small orders are used, since two products of a large one have little to do with each other.
        """
        random, sizes = np.random.default_rng(abs(self.seed)), np.diff(self.baskets.starts)
        orders, by_order = np.flatnonzero(self.held_out & (sizes > 1) & (sizes <= SMALL_ORDER)), []
        for order in random.permutation(orders)[: 3 * limit].tolist():
            items = random.permutation(self._items(order))
            places = np.flatnonzero(may_be_given[items])[:PAIRS_AN_ORDER]
            by_order.append(zip(items[places].tolist(), items[places - 1].tolist(), strict=True))
        return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*by_order)))))[:limit]

    def history(self, order: int, code_of: NDArray[np.intp] | None = None) -> History | None:
        """The same customer's earlier orders, held out or not; None for a guest or a first order.

        `code_of` translates the item codes into those of a recommender.
        """
        baskets, count = self.baskets, min(self._earlier_orders[order], MOST_ORDERS)
        if not count:
            return None
        by_customer, places = self._by_customer
        earlier = by_customer[places[order] - count : places[order]]
        lines = map(self._items, earlier)
        orders = [(codes if code_of is None else code_of[codes]).tolist() for codes in lines]
        if baskets.times is None:
            return History.of(orders)
        return History.of(orders, baskets.times[earlier].tolist(), baskets.times[order])

    def _items(self, order: int) -> NDArray[np.int32]:
        return self.baskets.codes[self.baskets.starts[order] : self.baskets.starts[order + 1]]

    def _draw(self, eligible: NDArray[np.bool_]) -> Iterator[Case]:
        """A case from each of a random sample of the eligible held-out orders."""
        random = np.random.default_rng(abs(self.seed))
        orders = random.permutation(np.flatnonzero(eligible & self.held_out))[: self.most_cases]
        for order in np.sort(orders).tolist():
            hidden, *given = random.permutation(self._items(order)).tolist()
            yield Case(order, given, hidden)

    @cached_property
    def _by_customer(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The orders, each customer's together, and each order's place among them."""
        assert self.baskets.customers is not None
        orders = self.baskets.customers.argsort(kind="stable")
        return orders, orders.argsort()

    @cached_property
    def _earlier_orders(self) -> NDArray[np.intp]:
        """By order: how many its customer had placed before it."""
        customers = self.baskets.customers
        if customers is None:
            return np.zeros(len(self.baskets), np.intp)
        orders, places = self._by_customer
        return np.asarray((places - customers[orders].searchsorted(customers)) * (customers >= 0))
