"""What came with each purchase: the rest of its order, or the customer's later orders."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel
from mining.gather import gather
from mining.ranking.sums import by_item

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

CLOSENESS = np.append(1, np.arange(1, 200) ** -0.7)  # of a purchase so many orders later


class Visits(NamedTuple):
    """Purchases of some leads. Lead `n` has the visits `firsts[n]:firsts[n + 1]`, each buyer's together."""

    firsts: Longs
    starts: Longs  # visit `v` came with, or was followed by, the items `codes[starts[v]:starts[v + 1]]`
    codes: Ints
    closeness: Floats  # by line; empty within orders, where it is always 1
    buyers: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class Purchases:
    """The evidence for one kind of rule, which is counted in orders or, if `later`, in customers."""

    later: bool
    total: int  # orders or customers
    counts: Longs  # by item
    work: Floats  # by item: about the lines that its visits hold
    starts: Longs  # this and the next two are by order
    buyers: Ints
    weights: NDArray[np.float32]
    codes: Ints
    is_first: Flags  # by line: whether it is the customer's first of that item. Empty unless `later`
    buyer_ends: Longs  # by buyer: the order after their last. Empty unless `later`

    @classmethod
    def within_orders(cls, baskets: Baskets, buyers: Ints, weights: NDArray[np.float32]) -> Self:
        total, counts, work = count_in(baskets)
        unused = np.empty(0, bool), np.empty(0, np.int64)
        return cls(False, total, counts, work, baskets.starts, buyers, weights, baskets.codes, *unused)

    @property
    def orders(self) -> Baskets:
        return Baskets(self.starts, self.codes, range(len(self.counts)))

    def holders(self, leads: Ints) -> Ints:
        """The orders in which each of the leads was bought, lead after lead."""
        counts = self.counts[leads]
        holders = np.empty(counts.sum() + 1, np.int32)
        cursors = np.full(len(self.counts), len(holders) - 1, np.uint32)
        cursors[leads] = counts.cumsum() - counts
        by_buyer = self.buyers.argsort(kind="stable")
        _list_holders(self.starts, self.codes, self.is_first, by_buyer, cursors, holders)
        return holders[:-1]

    def visits(self, leads: Ints, holders: Ints) -> Visits:
        """A copy, since it is read several times and the orders lie far apart."""
        firsts, buyers = np.append(0, self.counts[leads].cumsum()), self.buyers[holders]
        if self.later:
            lines = self._after(holders, self.buyer_ends[buyers])
        else:
            lines = *gather(self.starts, self.codes, holders), np.empty(0)
        return Visits(firsts, *lines, buyers, self.weights[holders].astype(np.float64))

    def _after(self, holders: Ints, ends: Longs) -> tuple[Longs, Ints, Floats]:
        room = (self.starts[ends] - self.starts[holders + 1]).sum()
        starts, codes, closeness = (
            np.zeros(len(holders) + 1, np.int64),
            np.empty(room, np.int32),
            np.zeros(room),
        )
        places = np.full(len(self.counts), -1, np.int64)
        _merge_later_orders(self.starts, self.codes, holders, ends, places, starts, codes, closeness)
        return starts, codes[: starts[-1]], closeness[: starts[-1]]


def count_in(baskets: Baskets) -> tuple[int, Longs, Floats]:
    """The `total`, `counts` and `work` of purchases whose rules are counted in these baskets."""
    return len(baskets), baskets.item_counts(), by_item(baskets, np.diff(baskets.starts)).astype(np.float64)


@kernel
def _list_holders(
    starts: Longs, codes: Ints, is_first: Flags, orders: Longs, cursors: NDArray[np.uint32], holders: Ints
) -> None:
    """Other items' cursors stay on the last place, a spare one. That is quicker than asking for each line."""
    for order in orders:
        for line in range(np.uint64(starts[order]), np.uint64(starts[order + 1])):
            if not len(is_first) or is_first[line]:
                code = np.uint32(codes[line])
                place = cursors[code]
                holders[place], cursors[code] = order, place + (place != len(holders) - 1)


@kernel
def _merge_later_orders(
    starts: Longs,
    codes: Ints,
    holders: Ints,
    ends: Longs,
    places: Longs,
    new_starts: Longs,
    new_codes: Ints,
    closeness: Floats,
) -> None:
    """A visit holds each item once, with the closeness of its purchases added up."""
    size = 0
    for visit, holder in enumerate(holders):
        for order in range(holder + 1, ends[visit]):
            for code in codes[starts[order] : starts[order + 1]]:
                if places[code] < new_starts[visit]:
                    places[code], new_codes[size] = size, code
                    size += 1
                closeness[places[code]] += CLOSENESS[min(order - holder, len(CLOSENESS) - 1)]
        new_starts[visit + 1] = size
