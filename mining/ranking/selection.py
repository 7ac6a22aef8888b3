"""Which of a lead's frequent rules are kept: all of them, or its best real ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel, step
from mining.metrics import Metrics
from mining.ranking import longer_selection
from mining.ranking.arrays import Floats, Ints, Longs
from mining.ranking.chance import chances_by_size, places_among
from mining.ranking.criteria import MOST_LATER, MOST_PAIRS, Criteria, rule_limits
from mining.ranking.demand import LEAST_BUYERS
from mining.ranking.longer import LongerRules
from mining.ranking.pairs import LeadGroup, Pairs
from mining.ranking.rules import RuleTable
from mining.significance import p_values

LEAST_Z_SCORE = 1.5  # standard deviations above chance, for a pair to be worth an exact test
LEAST_EXCESS = 0.1  # about how far its odds must exceed chance, since in a large shop a trifle is significant
TESTED_PER_KEPT = 2  # a lead has this many pairs tested for each that it may keep

RoughScores = Callable[[LeadGroup], Floats]  # for each of the group's pairs; they order one lead's


@dataclass(frozen=True)
class AllFrequent:
    """Keeps every frequent rule, as a fixed support asks."""

    criteria: Criteria

    def pairs(self, group: LeadGroup, rough_scores: RoughScores) -> Pairs:
        """The pairs that become rules, in order of lead."""
        return group.pairs

    def shortlist(
        self, rules: LongerRules, group: LeadGroup, pairs: Pairs, projected: Baskets
    ) -> tuple[LongerRules, Floats]:
        """The longer rules whose sub-rules are worth counting, and their p-values."""
        rules = rules.take(self.criteria.passes(rules.table(group, pairs), group.transactions))
        return rules, np.zeros(len(rules))

    def longer(
        self, rules: RuleTable, p_value: Floats, sub_rule_confidences: Floats, counts: Longs
    ) -> RuleTable:
        """The rules of the shortlist that stay. `counts` is by item."""
        return rules


@dataclass(frozen=True, eq=False)
class BestReal:
    """Keeps the best of the rules that neither popularity nor the size of baskets explains."""

    chances: Floats  # a row has, for each of `SIZES`, the chance that such a basket holds a given item
    chance_rows: NDArray[np.intp]  # by item: its row of `chances`
    chance_totals: Floats  # by size: the sum of all items' chances
    error_shares: Floats  # by item: its share of the error that a lead is allowed, as a weight on p-values
    cutoff: float = np.inf  # the highest weighted p-value of a real pair

    @classmethod
    def of(cls, baskets: Baskets, counts: Longs) -> Self:
        chances, rows = chances_by_size(baskets, counts)
        # Every item counts as tested with every lead. Those that sell more get more of the error allowed.
        shares = np.sqrt(counts) * (counts >= LEAST_BUYERS)
        return cls(chances, rows, np.bincount(rows) @ chances, shares / (shares.sum() or 1))

    def pairs(self, group: LeadGroup, rough_scores: RoughScores) -> Pairs:
        pairs, weighted_p_values = self.test(group, rough_scores)
        pairs = pairs.take(weighted_p_values <= self.cutoff)
        return pairs.take(places_among(pairs.lead_number) < _pair_limits(group)[pairs.lead_number])

    def shortlist(
        self, rules: LongerRules, group: LeadGroup, pairs: Pairs, projected: Baskets
    ) -> tuple[LongerRules, Floats]:
        return longer_selection.shortlist(rules, group, pairs, projected)

    def longer(
        self, rules: RuleTable, p_value: Floats, sub_rule_confidences: Floats, counts: Longs
    ) -> RuleTable:
        return rules.take(longer_selection.best_real(rules, p_value, sub_rule_confidences, counts))

    def test(self, group: LeadGroup, rough_scores: RoughScores) -> tuple[Pairs, Floats]:
        """Each lead's most promising pairs, best first, and their weighted p-values.

        A pair must pass Fisher's exact test twice: in its plain counts, and in buyers, against the number
        that the sizes of their baskets would give.
        """
        pairs, expected_buyers = self._most_promising(group, rough_scores(group))
        partner_counts = group.transactions.counts[pairs.partner]
        lead_counts = group.lead_counts[pairs.lead_number]
        in_counts = Metrics(pairs.count, lead_counts, partner_counts, group.transactions.total)

        # In a shop of this many buyers, independence would give exactly the expected number.
        lead_buyers = np.rint(group.buyers_by_size.sum(axis=1))[pairs.lead_number]
        shop_size = lead_buyers * partner_counts / expected_buyers
        in_buyers = Metrics(pairs.buyers, lead_buyers, partner_counts, shop_size)
        # With small counts the exact test is stricter than it need be. The mid-p-value makes up for that.
        mid_p_value = (p_values(in_buyers) + p_values(replace(in_buyers, count=pairs.buyers + 1))) / 2

        p_value = np.where(in_counts.lift > 1, np.maximum(p_values(in_counts), mid_p_value), np.inf)
        return pairs, p_value / self.error_shares[pairs.partner]

    def _most_promising(self, group: LeadGroup, rough_scores: Floats) -> tuple[Pairs, Floats]:
        """The pairs that are worth testing, and the number of buyers that chance would give each."""
        # A lead cannot be its own partner, so its chance of being in a basket falls to the other items.
        without_lead = self.chance_totals - self.chances[self.chance_rows[group.leads]]
        chance_factors = self.chance_totals / np.maximum(without_lead, 1e-9)
        bounds = np.append(0, (TESTED_PER_KEPT * _pair_limits(group)).cumsum())
        rows, expected_buyers = np.full(bounds[-1], -1, np.int64), np.zeros(bounds[-1])
        pairs = group.pairs
        _choose_pairs(
            pairs.firsts(len(group.leads)),
            pairs.partner,
            pairs.buyers,
            rough_scores,
            group.buyers_by_size,
            chance_factors,
            self.chances,
            self.chance_rows,
            bounds,
            rows,
            expected_buyers,
        )
        return pairs.take(rows[rows >= 0]), expected_buyers[rows >= 0]


def _pair_limits(group: LeadGroup) -> Longs:
    return rule_limits(group.lead_counts, MOST_LATER if group.transactions.later else MOST_PAIRS)


@kernel
def _choose_pairs(
    firsts: Longs,
    partners: Ints,
    buyers: Ints,
    scores: Floats,
    buyers_by_size: Floats,
    chance_factors: Floats,
    chances: Floats,
    chance_rows: NDArray[np.intp],
    bounds: Longs,
    rows: Longs,
    expected_buyers: Floats,
) -> None:
    """Fill `rows[bounds[n]:bounds[n + 1]]` with the best pairs of lead `n` that stand out from chance."""
    for lead in range(len(buyers_by_size)):
        start, end = bounds[lead], bounds[lead + 1]
        filled, lead_buyers = start, 0.0
        for of_size in buyers_by_size[lead]:
            lead_buyers += of_size
        for row in range(firsts[lead], firsts[lead + 1]):
            if buyers[row] < LEAST_BUYERS or (filled == end and scores[row] < scores[rows[end - 1]]):
                continue
            expected, chance = 0.0, chances[chance_rows[partners[row]]]
            for size in range(buyers_by_size.shape[1]):
                expected += buyers_by_size[lead, size] * min(chance_factors[lead, size] * chance[size], 1.0)
            if not _stands_out(buyers[row], expected, lead_buyers):
                continue

            # Insert it in order. Worse pairs move down, and the last one drops out if the list is full.
            place = filled
            while place > start and _is_better(row, rows[place - 1], scores, partners):
                if place < end:
                    rows[place], expected_buyers[place] = rows[place - 1], expected_buyers[place - 1]
                place -= 1
            if place < end:
                rows[place], expected_buyers[place] = row, expected
            filled = min(filled + 1, end)


@step
def _stands_out(buyers: int, expected: float, lead_buyers: float) -> bool:
    variance = expected * max(1 - expected / lead_buyers, 0.0)
    return bool(buyers > expected + max(LEAST_Z_SCORE * np.sqrt(variance), LEAST_EXCESS * variance))


@step
def _is_better(row: int, other: int, scores: Floats, partners: Ints) -> bool:
    """Of two pairs with equal scores, the one whose partner has the lower code is better."""
    return bool(
        scores[row] > scores[other] or (scores[row] == scores[other] and partners[row] < partners[other])
    )
