"""Each customer's orders in turn: the evidence for "went on to buy"."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets, count_codes
from mining.compiled import kernel
from mining.ranking.purchases import Flags, Floats, Ints, Longs, Purchases, count_in

MOST_PRODUCTS = 1000  # an account that bought more is a trader's or a till's, and would cost their square


class Customers(NamedTuple):
    purchases: Purchases  # with only a customer's first and last purchase of each item
    bought: Baskets  # all that each customer bought

    @classmethod
    def of(cls, baskets: Baskets, weights: NDArray[np.float32]) -> Self:
        customers = np.empty(0, np.int32) if baskets.customers is None else baskets.customers
        orders = customers.argsort(kind="stable")[np.count_nonzero(customers < 0) :]
        bounds = np.flatnonzero(np.diff(customers[orders], prepend=-1, append=-1))
        room = (baskets.starts[orders + 1] - baskets.starts[orders]).sum()
        codes, is_first = np.empty(room, np.int32), np.empty(room, bool)
        sizes, products = np.zeros(len(orders), np.int64), np.zeros(max(len(bounds) - 1, 0), np.int64)
        seen = np.full((2, len(baskets.items)), -1, np.int64)
        size = _keep_first_and_last(
            baskets.starts, baskets.codes, orders, bounds, seen, codes, is_first, sizes, products
        )
        codes, is_first, starts = codes[:size], is_first[:size], np.append(0, sizes.cumsum())
        buyers = np.repeat(np.arange(len(products), dtype=np.int32), np.diff(bounds))
        bought = Baskets(np.append(0, products[products > 0].cumsum()), codes[is_first], baskets.items)
        purchases = Purchases(
            True, *count_in(bought), starts, buyers, weights[orders], codes, is_first, bounds[1:]
        )
        return cls(purchases, bought)

    def repurchase(self) -> Floats:
        """Of each item's buyers who came back, the share who bought it again; with few, the shop's share."""
        kept, items = self.purchases, len(self.bought.items)
        came_back = kept.starts[kept.buyer_ends][kept.buyers] > kept.starts[1:]
        first_of_several = np.repeat(came_back, np.diff(kept.starts)) & kept.is_first
        chances = count_codes(kept.codes[first_of_several], items)
        again = count_codes(kept.codes[~kept.is_first], items)
        return np.asarray((again + 2 * (again.sum() + 1) / (chances.sum() + 1)) / (chances + 2))


@kernel
def _keep_first_and_last(
    starts: Longs,
    codes: Ints,
    orders: Longs,
    bounds: Longs,
    seen: Longs,
    kept: Ints,
    is_first: Flags,
    sizes: Longs,
    products: Longs,
) -> int:
    """Customer `c` placed `orders[bounds[c]:bounds[c + 1]]`. `seen` has each item's first and last place."""
    size = 0
    for customer in range(len(products)):
        distinct = 0
        for place in range(bounds[customer], bounds[customer + 1]):
            for code in codes[starts[orders[place]] : starts[orders[place] + 1]]:
                if seen[0, code] < bounds[customer]:
                    seen[0, code] = place
                    distinct += 1
                seen[1, code] = place
        if distinct > MOST_PRODUCTS:
            continue
        products[customer] = distinct
        for place in range(bounds[customer], bounds[customer + 1]):
            for code in codes[starts[orders[place]] : starts[orders[place] + 1]]:
                if place == seen[0, code] or place == seen[1, code]:
                    kept[size], is_first[size] = code, place == seen[0, code]
                    size += 1
                    sizes[place] += 1
    return size
