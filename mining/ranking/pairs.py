"""The frequent pairs of some leads, from the Apriori search, and the evidence for each."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import Budget
from mining.compiled import kernel, step
from mining.ranking.chance import SIZES
from mining.ranking.purchases import Floats, Ints, Longs, Purchases, Visits
from mining.search.conditional import frequent_items

DIRECTNESS_ROUNDS = 2
CLAIM_SMOOTHING = 10.0
TALLY = np.dtype((np.record, [("voice", np.int32), ("buyers", np.int32), ("weight", np.float64)]))


@dataclass(frozen=True, eq=False)
class Pairs:
    """A batch's pairs, in order of lead. The lead of a pair is number `owner` of the batch."""

    owner: Ints
    partner: Ints
    count: Ints
    buyers: Ints
    weight: Floats

    def __len__(self) -> int:
        return len(self.owner)

    def take(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def firsts(self, lead_count: int) -> Longs:
        return self.owner.searchsorted(np.arange(lead_count + 1, dtype=np.int32))


class Batch:
    """A few leads, with their frequent pairs counted and weighed in their own baskets."""

    def __init__(self, purchases: Purchases, leads: Ints, holders: Ints, min_count: int) -> None:
        self.purchases, self.leads = purchases, leads
        self.visits = visits = purchases.visits(leads, holders)
        baskets = Baskets(visits.starts, visits.codes, range(len(purchases.counts)))
        owner, partner, count = frequent_items(baskets, visits.firsts, min_count, Budget.unlimited(threads=1))
        pairs = Pairs(owner, partner, count, np.empty_like(count), np.empty(len(count)))
        self.pairs = pairs = pairs.take(partner != leads[owner])
        # For each lead: its buyers, by how many other items they bought with it.
        self.sizes = np.zeros((len(leads), len(SIZES)))
        tally, firsts = np.zeros(len(purchases.counts), TALLY), pairs.firsts(len(leads))
        _weigh(visits, purchases.later, tally, firsts, pairs.partner, pairs.buyers, pairs.weight, self.sizes)

    @cached_property
    def lead_weights(self) -> Floats:
        return np.add.reduceat(self.visits.weights, self.visits.firsts[:-1])

    def project(self, pairs: Pairs) -> Baskets:
        """A basket for each visit, whose items are the rows of the `pairs` that it holds."""
        visits = self.visits
        starts, rows = np.zeros_like(visits.starts), np.empty(len(visits.codes) + 1, np.int32)
        row_of = np.full(len(self.purchases.counts), -1, np.int32)
        _project(visits, pairs.firsts(len(self.leads)), pairs.partner, row_of, starts, rows)
        return Baskets(starts, rows[: starts[-1]], range(len(pairs)))

    def directness(self, pairs: Pairs, projected: Baskets, support: Floats) -> Floats:
        """The part of each pair's weight that chance and the other items in those baskets do not explain.

        These are expectation-maximisation steps of a regression of the lead on its partners.
        """
        sold = support[pairs.partner] * (self.lead_weights / support[self.leads])[pairs.owner]
        claim_a_credit = pairs.count / (pairs.count + 2) / (sold + CLAIM_SMOOTHING)
        credits = pairs.weight
        for _ in range(DIRECTNESS_ROUNDS):
            claims, credits = credits * claim_a_credit, np.zeros(len(credits))
            _share_credit(
                self.visits, projected.starts, projected.codes, support[self.leads], claims, credits
            )
        return credits / np.maximum(pairs.weight, 1e-9)


@kernel
def _weigh(
    visits: Visits,
    later: bool,
    tally: NDArray[Any],
    firsts: Longs,
    partners: Ints,
    buyers: Ints,
    weights: Floats,
    sizes: Floats,
) -> None:
    """A voice is one buyer of one lead. Voices are numbered as met, and an item counts each once."""
    voice = 0
    for lead in range(len(firsts) - 1):
        own, first_voice, met = partners[firsts[lead] : firsts[lead + 1]], voice + 1, 0
        for partner in own:
            tally[partner].buyers, tally[partner].weight = 0, 0.0
        for visit in range(visits.firsts[lead], visits.firsts[lead + 1] if len(own) else 0):
            if voice < first_voice or visits.buyers[visit] != visits.buyers[visit - 1]:
                voice, met = voice + 1, 0 if later else -1  # an order holds the lead itself
            for line in range(np.uint64(visits.starts[visit]), np.uint64(visits.starts[visit + 1])):
                item, weight = tally[np.uint32(visits.codes[line])], visits.weights[visit]
                if later:
                    weight *= visits.closeness[line]
                new = item.voice != voice
                item.voice, item.buyers, item.weight = voice, item.buyers + new, item.weight + weight
                met += new
            if visit + 1 == visits.firsts[lead + 1] or visits.buyers[visit] != visits.buyers[visit + 1]:
                _add_size(sizes[lead], met)
        for place, partner in enumerate(own):
            buyers[firsts[lead] + place], weights[firsts[lead] + place] = (
                tally[partner].buyers,
                tally[partner].weight,
            )


@step
def _add_size(sizes: Floats, size: int) -> None:
    """Shared between the two nearest of `SIZES`, so that the mean stays true."""
    above = 1
    while SIZES[above] < size and above < len(SIZES) - 1:
        above += 1
    part = min((size - SIZES[above - 1]) / (SIZES[above] - SIZES[above - 1]), 1.0)
    sizes[above - 1] += 1 - part
    sizes[above] += part


@kernel
def _project(visits: Visits, firsts: Longs, partners: Ints, row_of: Ints, starts: Longs, rows: Ints) -> None:
    size = np.uint64(0)
    for lead in range(len(firsts) - 1):
        for row in range(firsts[lead], firsts[lead + 1]):
            row_of[partners[row]] = row
        for visit in range(visits.firsts[lead], visits.firsts[lead + 1]):
            if firsts[lead] < firsts[lead + 1]:
                for code in visits.codes[visits.starts[visit] : visits.starts[visit + 1]]:
                    found = rows[size] = row_of[np.uint32(code)]
                    size += np.uint64(found >= 0)
            starts[visit + 1] = size
        for row in range(firsts[lead], firsts[lead + 1]):
            row_of[partners[row]] = -1


@kernel
def _share_credit(
    visits: Visits, starts: Longs, rows: Ints, chance: Floats, claims: Floats, credits: Floats
) -> None:
    """Divide each sale of a lead between chance and the partners present, in proportion to their claims."""
    for lead in range(len(chance)):
        for visit in range(visits.firsts[lead], visits.firsts[lead + 1]):
            present, claimed = rows[starts[visit] : starts[visit + 1]], chance[lead]
            for row in present:
                claimed += claims[np.uint32(row)]
            share = visits.weights[visit] / claimed
            for row in present:
                credits[np.uint32(row)] += share * claims[np.uint32(row)]
