"""The frequent pairs of a few leads, from the Apriori search, with the buyers and the weight behind each."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import Budget
from mining.compiled import kernel, step
from mining.ranking.arrays import Floats, Ints, Longs
from mining.ranking.chance import SIZES
from mining.ranking.transactions import ConditionalBaskets, Transactions
from mining.search.conditional import frequent_items

# An item's running totals for the current lead. They share a record so that one cache line holds them.
TALLY = np.dtype((np.record, [("last_buyer", np.int32), ("buyers", np.int32), ("weight", np.float64)]))


@dataclass(frozen=True, eq=False)
class Pairs:
    """A row for each pair of a lead and a partner, in order of lead."""

    lead_number: Ints  # the lead's place in its `LeadGroup`, which is not its item code
    partner: Ints  # an item code
    count: Ints
    buyers: Ints
    weight: Floats  # of the baskets that hold both

    def __len__(self) -> int:
        return len(self.lead_number)

    def take(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def firsts(self, lead_count: int) -> Longs:
        """Lead number `n` has the rows `firsts[n]:firsts[n + 1]`."""
        return self.lead_number.searchsorted(np.arange(lead_count + 1, dtype=np.int32))


class LeadGroup:
    """A few leads that are mined together, with their conditional baskets and their frequent pairs."""

    def __init__(self, transactions: Transactions, leads: Ints, orders: Ints, min_count: int) -> None:
        """`orders` are those of `transactions.orders_with(leads)`."""
        self.transactions, self.leads = transactions, leads
        self.baskets = transactions.conditional_baskets(leads, orders)
        self.pairs = self._frequent_pairs(min_count)
        # Leads x `SIZES`: how many of a lead's buyers bought about that many other products with it.
        self.buyers_by_size = np.zeros((len(leads), len(SIZES)))
        _count_buyers_and_weights(
            self.baskets,
            transactions.later,
            self.pairs.firsts(len(leads)),
            self.pairs.partner,
            np.zeros(len(transactions.counts), TALLY),
            self.pairs.buyers,
            self.pairs.weight,
            self.buyers_by_size,
        )

    @cached_property
    def lead_counts(self) -> Longs:
        return self.transactions.counts[self.leads]

    @cached_property
    def lead_weights(self) -> Floats:
        return np.add.reduceat(self.baskets.weights, self.baskets.firsts[:-1])

    def project(self, pairs: Pairs) -> Baskets:
        """The conditional baskets with only these pairs' partners in them, each coded by its row there."""
        starts, rows = np.zeros_like(self.baskets.starts), np.empty(len(self.baskets.codes) + 1, np.int32)
        row_of_item = np.full(len(self.transactions.counts), -1, np.int32)
        _project(self.baskets, pairs.firsts(len(self.leads)), pairs.partner, row_of_item, starts, rows)
        return Baskets(starts, rows[: starts[-1]], range(len(pairs)))

    def _frequent_pairs(self, min_count: int) -> Pairs:
        """With their counts. Their buyers and weights are still to be filled in."""
        own = Baskets(self.baskets.starts, self.baskets.codes, range(len(self.transactions.counts)))
        numbers, partners, counts = frequent_items(own, self.baskets.firsts, min_count, Budget.unlimited(1))
        pairs = Pairs(numbers, partners, counts, np.empty_like(counts), np.empty(len(counts)))
        return pairs.take(partners != self.leads[numbers])


@kernel
def _count_buyers_and_weights(
    baskets: ConditionalBaskets,
    later: bool,
    firsts: Longs,
    partners: Ints,
    tally: NDArray[Any],
    buyers: Ints,
    weights: Floats,
    buyers_by_size: Floats,
) -> None:
    """Fill in the last three arrays.

    Buyers get a new serial number as they are met, for each lead anew. An item notes the last one that it
    counted, and so counts each buyer once.
    """
    buyer = 0
    for lead in range(len(firsts) - 1):
        own_partners = partners[firsts[lead] : firsts[lead + 1]]
        if not len(own_partners):
            continue
        for partner in own_partners:
            tally[partner].buyers, tally[partner].weight = 0, 0.0

        first, end, other_products = baskets.firsts[lead], baskets.firsts[lead + 1], 0
        for basket in range(first, end):
            if basket == first or baskets.buyers[basket] != baskets.buyers[basket - 1]:
                buyer += 1
                other_products = 0 if later else -1  # an order holds the lead itself, which must not count
            for line in range(np.uint64(baskets.starts[basket]), np.uint64(baskets.starts[basket + 1])):
                item, weight = tally[np.uint32(baskets.codes[line])], baskets.weights[basket]
                if later:
                    weight *= baskets.closeness[line]
                is_new = item.last_buyer != buyer
                item.last_buyer, item.buyers, item.weight = buyer, item.buyers + is_new, item.weight + weight
                other_products += is_new
            if basket + 1 == end or baskets.buyers[basket] != baskets.buyers[basket + 1]:
                _add_buyer(buyers_by_size[lead], other_products)

        for place, partner in enumerate(own_partners):
            buyers[firsts[lead] + place] = tally[partner].buyers
            weights[firsts[lead] + place] = tally[partner].weight


@step
def _add_buyer(buyers_by_size: Floats, size: int) -> None:
    """The buyer is shared between the two nearest of `SIZES`, so that the mean size stays true."""
    above = 1
    while SIZES[above] < size and above < len(SIZES) - 1:
        above += 1
    part = min((size - SIZES[above - 1]) / (SIZES[above] - SIZES[above - 1]), 1.0)
    buyers_by_size[above - 1] += 1 - part
    buyers_by_size[above] += part


@kernel
def _project(
    baskets: ConditionalBaskets, firsts: Longs, partners: Ints, row_of_item: Ints, starts: Longs, rows: Ints
) -> None:
    size = np.uint64(0)
    for lead in range(len(firsts) - 1):
        for row in range(firsts[lead], firsts[lead + 1]):
            row_of_item[partners[row]] = row
        for basket in range(baskets.firsts[lead], baskets.firsts[lead + 1]):
            if firsts[lead] < firsts[lead + 1]:
                for code in baskets.codes[baskets.starts[basket] : baskets.starts[basket + 1]]:
                    # Always write, and advance only past a partner. That is quicker than a branch.
                    found = rows[size] = row_of_item[np.uint32(code)]
                    size += np.uint64(found >= 0)
            starts[basket + 1] = size
        for row in range(firsts[lead], firsts[lead + 1]):
            row_of_item[partners[row]] = -1
