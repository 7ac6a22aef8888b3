"""Which of a lead's frequent rules are kept: all of them, or its best real ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel
from mining.metrics import Metrics
from mining.ranking import longer
from mining.ranking.chance import chances_by_size, places_among
from mining.ranking.criteria import LEAST_BUYERS, MOST_LATER, MOST_PAIRS, Criteria, room
from mining.ranking.longer import Longer
from mining.ranking.pairs import Batch, Pairs
from mining.ranking.purchases import Floats, Ints, Longs
from mining.ranking.rules import RuleTable
from mining.significance import p_values

LEAST_SIGMAS = 1.5  # above chance, for a pair to be worth an exact test
LEAST_EXCESS = 0.1  # about the odds above chance; in a large shop, a trifle would be significant
SHORTLIST = 2  # times the room

Merit = Callable[[Batch], Floats]  # by pair


@dataclass(frozen=True)
class AllFrequent:
    """Keeps every frequent rule, as a fixed support asks."""

    criteria: Criteria

    def pairs(self, batch: Batch, merit: Merit) -> Pairs:
        """In order of lead."""
        return batch.pairs

    def shortlist(
        self, rules: Longer, batch: Batch, pairs: Pairs, projected: Baskets
    ) -> tuple[Longer, Floats]:
        """The longer rules that are worth counting the sub-rules of, and their p-values."""
        rules = rules.take(self.criteria.passes(rules.table(batch, pairs), batch.purchases))
        return rules, np.zeros(len(rules.count))

    def longer(self, rules: RuleTable, p_value: Floats, usual: Floats, counts: Longs) -> RuleTable:
        """Those of the shortlist that stay, given their sub-rules' confidence and each item's count."""
        return rules


@dataclass(frozen=True, eq=False)
class BestReal:
    """Keeps the best of the rules that neither popularity nor the size of baskets explains."""

    chances: Floats  # this and the next: from `chances_by_size`
    chance_rows: NDArray[np.intp]
    totals: Floats  # by size: the chances of all items together
    error_shares: Floats  # by item
    cutoff: float = np.inf  # for the p-values that `test` gives

    @classmethod
    def of(cls, baskets: Baskets, counts: Longs) -> Self:
        chances, rows = chances_by_size(baskets, counts)
        # Every item counts as tested with every lead. More of the error allowed goes to those that sell.
        shares = np.sqrt(counts) * (counts >= LEAST_BUYERS)
        return cls(chances, rows, np.bincount(rows) @ chances, shares / (shares.sum() or 1))

    def pairs(self, batch: Batch, merit: Merit) -> Pairs:
        pairs, weighted = self.test(batch, merit)
        pairs = pairs.take(weighted <= self.cutoff)
        return pairs.take(places_among(pairs.owner) < _rooms(batch)[pairs.owner])

    def shortlist(
        self, rules: Longer, batch: Batch, pairs: Pairs, projected: Baskets
    ) -> tuple[Longer, Floats]:
        return rules.shortlist(batch, pairs, projected)

    def longer(self, rules: RuleTable, p_value: Floats, usual: Floats, counts: Longs) -> RuleTable:
        return rules.take(longer.best_real(rules, p_value, usual, counts))

    def test(self, batch: Batch, merit: Merit) -> tuple[Pairs, Floats]:
        """Each lead's most promising pairs, best first, and their p-values over their shares of its error."""
        pairs, counts, total = batch.pairs, batch.purchases.counts, batch.purchases.total
        ends = np.append(0, (SHORTLIST * _rooms(batch)).cumsum())
        rows, expected = np.full(ends[-1], -1, np.int64), np.zeros(ends[-1])
        evidence = pairs.firsts(len(batch.leads)), pairs.partner, pairs.buyers, merit(batch)
        # A lead cannot be its own partner, so its chance falls to the other items.
        crowding = self.totals / np.maximum(self.totals - self.chances[self.chance_rows[batch.leads]], 1e-9)
        _shortlist(*evidence, batch.sizes, crowding, self.chances, self.chance_rows, ends, rows, expected)
        pairs, expected = pairs.take(rows[rows >= 0]), expected[rows >= 0]

        # Fisher's test twice: on the plain counts, and on buyers in a shop of the size that gives `expected`.
        sold, buyers = counts[pairs.partner], np.rint(batch.sizes.sum(axis=1))[pairs.owner]
        plain = Metrics(pairs.count, counts[batch.leads][pairs.owner], sold, total)
        sized = Metrics(pairs.buyers, buyers, sold, buyers * sold / expected)
        # With small counts the exact test errs far less than it may. The mid-p-value mends that.
        mid_p = (p_values(sized) + p_values(replace(sized, count=pairs.buyers + 1))) / 2
        p_value = np.where(plain.lift > 1, np.maximum(p_values(plain), mid_p), np.inf)
        return pairs, p_value / self.error_shares[pairs.partner]


def _rooms(batch: Batch) -> Longs:
    return room(batch.purchases.counts[batch.leads], MOST_LATER if batch.purchases.later else MOST_PAIRS)


@kernel
def _shortlist(
    firsts: Longs,
    partners: Ints,
    buyers: Ints,
    merit: Floats,
    sizes: Floats,
    crowding: Floats,
    chances: Floats,
    chance_rows: NDArray[np.intp],
    ends: Longs,
    rows: Longs,
    expected: Floats,
) -> None:
    """Fill `rows[ends[n]:ends[n + 1]]` with the best pairs of lead `n` that stand out from chance."""
    for lead in range(len(sizes)):
        start, end, size, total = ends[lead], ends[lead + 1], ends[lead], 0.0
        for column in range(sizes.shape[1]):
            total += sizes[lead, column]
        for row in range(firsts[lead], firsts[lead + 1]):
            if buyers[row] < LEAST_BUYERS or (size == end and merit[row] < merit[rows[end - 1]]):
                continue
            mean, chance = 0.0, chances[chance_rows[partners[row]]]
            for column in range(sizes.shape[1]):
                mean += sizes[lead, column] * min(crowding[lead, column] * chance[column], 1.0)
            variance = mean * max(1 - mean / total, 0.0)
            if buyers[row] <= mean + max(LEAST_SIGMAS * np.sqrt(variance), LEAST_EXCESS * variance):
                continue
            place = size
            while place > start and (merit[rows[place - 1]], partners[row]) < (
                merit[row],
                partners[rows[place - 1]],
            ):
                if place < end:
                    rows[place], expected[place] = rows[place - 1], expected[place - 1]
                place -= 1
            if place < end:
                rows[place], expected[place] = row, mean
            size = min(size + 1, end)
