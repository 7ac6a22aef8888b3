"""Each customer's orders in turn, in which "went on to buy" and repeat purchases are counted."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets, count_codes
from mining.compiled import kernel
from mining.ranking.arrays import Flags, Floats, Ints, Longs
from mining.ranking.transactions import Transactions, lines_to_read

# An account that bought more different products is a trader's or a till's, and is left out. The work that a
# customer causes grows with the square of this number.
MOST_PRODUCTS = 1000
REPURCHASE_SMOOTHING = 2  # buyers, who are taken to buy an item again as often as the shop's do


class Customers(NamedTuple):
    transactions: Transactions  # their orders, with only each customer's first and last purchase of an item
    bought: Baskets  # one basket for each customer, with all that they bought

    @classmethod
    def of(cls, baskets: Baskets, weights: NDArray[np.float32]) -> Self:
        orders, bounds = _orders_by_customer(baskets)
        most_lines = (baskets.starts[orders + 1] - baskets.starts[orders]).sum()
        codes, is_first = np.empty(most_lines, np.int32), np.empty(most_lines, bool)
        sizes, product_counts = np.zeros(len(orders), np.int64), np.zeros(max(len(bounds) - 1, 0), np.int64)
        seen = np.full((2, len(baskets.items)), -1, np.int64)
        line_count = _keep_first_and_last(
            baskets.starts, baskets.codes, orders, bounds, seen, codes, is_first, sizes, product_counts
        )
        codes, is_first = codes[:line_count], is_first[:line_count]

        bought_starts = np.append(0, product_counts[product_counts > 0].cumsum())
        bought = Baskets(bought_starts, codes[is_first], baskets.items)
        transactions = Transactions(
            later=True,
            total=len(bought),
            counts=bought.item_counts(),
            lines_to_read=lines_to_read(bought),
            starts=np.append(0, sizes.cumsum()),
            codes=codes,
            buyers=np.repeat(np.arange(len(product_counts), dtype=np.int32), np.diff(bounds)),
            weights=weights[orders],
            is_first=is_first,
            buyer_ends=bounds[1:],
        )
        return cls(transactions, bought)

    def repurchase(self) -> Floats:
        """By item: of its buyers who ordered again, the share who bought it again."""
        kept, item_count = self.transactions, len(self.bought.items)
        is_followed = kept.starts[kept.buyer_ends][kept.buyers] > kept.starts[1:]  # by order
        is_first_and_followed = np.repeat(is_followed, np.diff(kept.starts)) & kept.is_first  # by line
        returned = count_codes(kept.codes[is_first_and_followed], item_count)
        bought_again = count_codes(kept.codes[~kept.is_first], item_count)
        prior = REPURCHASE_SMOOTHING * (bought_again.sum() + 1) / (returned.sum() + 1)
        return np.asarray((bought_again + prior) / (returned + REPURCHASE_SMOOTHING))


def _orders_by_customer(baskets: Baskets) -> tuple[Longs, Longs]:
    """Customer `c` placed `orders[bounds[c]:bounds[c + 1]]`, oldest first. Guests are left out."""
    customers = np.empty(0, np.int32) if baskets.customers is None else baskets.customers
    orders = customers.argsort(kind="stable")[np.count_nonzero(customers < 0) :]
    return orders, np.flatnonzero(np.diff(customers[orders], prepend=-1, append=-1))


@kernel
def _keep_first_and_last(
    starts: Longs,
    codes: Ints,
    orders: Longs,
    bounds: Longs,
    seen: Longs,
    kept_codes: Ints,
    is_first: Flags,
    kept_sizes: Longs,
    product_counts: Longs,
) -> int:
    """Copy the lines in which a customer first or last bought an item, and return how many there are.

    The two rows of `seen` have, for each item, its first and last place among the current customer's orders.
    """
    first_place, last_place, line_count = seen[0], seen[1], 0
    for customer in range(len(product_counts)):
        products = 0
        for place in range(bounds[customer], bounds[customer + 1]):
            for code in codes[starts[orders[place]] : starts[orders[place] + 1]]:
                if first_place[code] < bounds[customer]:  # then it is still an earlier customer's
                    first_place[code] = place
                    products += 1
                last_place[code] = place
        if products > MOST_PRODUCTS:
            continue
        product_counts[customer] = products
        for place in range(bounds[customer], bounds[customer + 1]):
            for code in codes[starts[orders[place]] : starts[orders[place] + 1]]:
                if place == first_place[code] or place == last_place[code]:
                    kept_codes[line_count], is_first[line_count] = code, place == first_place[code]
                    line_count += 1
                    kept_sizes[place] += 1
    return line_count
