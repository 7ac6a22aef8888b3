"""The orders in which one kind of rule is counted, and the part of them that concerns a few leads.

There are two kinds of rule. For "bought together", what comes with a product is the rest of its order. For
"went on to buy", it is all that the same customer ordered afterwards.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel
from mining.gather import gather
from mining.ranking.arrays import Flags, Floats, Ints, Longs
from mining.ranking.sums import by_item

CLOSENESS = np.append(1, np.arange(1, 200) ** -0.7)  # the weight of a purchase that came so many orders later


class ConditionalBaskets(NamedTuple):
    """One basket for each time that one of some leads was bought, holding what came with it.

    Lead number `n` has the baskets `firsts[n]:firsts[n + 1]`, among which each buyer's are together.
    """

    firsts: Longs
    starts: Longs  # basket `b` holds the items `codes[starts[b]:starts[b + 1]]`
    codes: Ints
    closeness: Floats  # by line of `codes`; empty for "bought together", where it would always be 1
    buyers: Ints  # by basket
    weights: Floats  # by basket


@dataclass(frozen=True, eq=False)
class Transactions:
    """Rules are counted in orders or, if `later`, in customers. The last two fields are only for `later`."""

    later: bool
    total: int  # the number of orders, or of customers
    counts: Longs  # by item: the orders, or the customers, that have it
    lines_to_read: Floats  # by item: about how many lines its conditional baskets hold
    starts: Longs  # order `n` holds the items `codes[starts[n]:starts[n + 1]]`
    codes: Ints
    buyers: Ints  # by order
    weights: NDArray[np.float32]  # by order
    is_first: Flags  # by line of `codes`: whether the customer buys that item for the first time
    buyer_ends: Longs  # by customer, whose orders are together here: the number of the order after their last

    @classmethod
    def within_orders(cls, baskets: Baskets, buyers: Ints, weights: NDArray[np.float32]) -> Self:
        return cls(
            later=False,
            total=len(baskets),
            counts=baskets.item_counts(),
            lines_to_read=lines_to_read(baskets),
            starts=baskets.starts,
            codes=baskets.codes,
            buyers=buyers,
            weights=weights,
            is_first=np.empty(0, bool),
            buyer_ends=np.empty(0, np.int64),
        )

    @property
    def orders(self) -> Baskets:
        return Baskets(self.starts, self.codes, range(len(self.counts)))

    def orders_with(self, leads: Ints) -> Ints:
        """The numbers of the orders in which each lead was bought: lead after lead, buyer after buyer."""
        counts = self.counts[leads]
        found = np.empty(counts.sum() + 1, np.int32)
        cursors = np.full(len(self.counts), len(found) - 1, np.uint32)
        cursors[leads] = counts.cumsum() - counts
        by_buyer = self.buyers.argsort(kind="stable")
        _list_orders(self.starts, self.codes, self.is_first, by_buyer, cursors, found)
        return found[:-1]

    def conditional_baskets(self, leads: Ints, orders: Ints) -> ConditionalBaskets:
        """`orders` are those of `orders_with(leads)`. They are copied, since they are read several times."""
        firsts, buyers = np.append(0, self.counts[leads].cumsum()), self.buyers[orders]
        if self.later:
            starts, codes, closeness = self._bought_after(orders, self.buyer_ends[buyers])
        else:
            (starts, codes), closeness = gather(self.starts, self.codes, orders), np.empty(0)
        weights = self.weights[orders].astype(np.float64)
        return ConditionalBaskets(firsts, starts, codes, closeness, buyers, weights)

    def _bought_after(self, orders: Ints, ends: Longs) -> tuple[Longs, Ints, Floats]:
        """For each order, one basket of what its customer bought from the next order until `ends`."""
        most_lines = (self.starts[ends] - self.starts[orders + 1]).sum()
        starts = np.zeros(len(orders) + 1, np.int64)
        codes, closeness = np.empty(most_lines, np.int32), np.zeros(most_lines)
        line_of_item = np.full(len(self.counts), -1, np.int64)
        _merge_later_orders(self.starts, self.codes, orders, ends, line_of_item, starts, codes, closeness)
        return starts, codes[: starts[-1]], closeness[: starts[-1]]


def lines_to_read(baskets: Baskets) -> Floats:
    """For each item, the total size of the baskets that hold it."""
    return by_item(baskets, np.diff(baskets.starts)).astype(np.float64)


@kernel
def _list_orders(
    starts: Longs, codes: Ints, is_first: Flags, orders: Longs, cursors: NDArray[np.uint32], found: Ints
) -> None:
    """Write each order at the cursor of each of its items, and advance that cursor.

    The cursor of an item that is not a lead stays on the last place of `found`, which is a spare one. Writing
    there is quicker than asking, for every line, whether its item is a lead.
    """
    for order in orders:
        for line in range(np.uint64(starts[order]), np.uint64(starts[order + 1])):
            if not len(is_first) or is_first[line]:
                code = np.uint32(codes[line])
                place = cursors[code]
                found[place], cursors[code] = order, place + (place != len(found) - 1)


@kernel
def _merge_later_orders(
    starts: Longs,
    codes: Ints,
    orders: Ints,
    ends: Longs,
    line_of_item: Longs,
    new_starts: Longs,
    new_codes: Ints,
    closeness: Floats,
) -> None:
    """A new basket holds each item once, with the closeness of all its purchases added up."""
    size = 0
    for basket, order in enumerate(orders):
        for later_order in range(order + 1, ends[basket]):
            for code in codes[starts[later_order] : starts[later_order + 1]]:
                if line_of_item[code] < new_starts[basket]:  # then it is not in this basket yet
                    line_of_item[code], new_codes[size] = size, code
                    size += 1
                closeness[line_of_item[code]] += CLOSENESS[min(later_order - order, len(CLOSENESS) - 1)]
        new_starts[basket + 1] = size
