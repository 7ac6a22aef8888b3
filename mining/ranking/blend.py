"""Turn the evidence for rules into their scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.compiled import kernel
from mining.ranking.neighbours import LONGER_DOUBT
from mining.ranking.recipe import Blend, Tuning
from mining.ranking.rulebook import RuleTable
from mining.ranking.sales import LEAST_TREND, Sales
from mining.ranking.scoring import Scorer

Singles = NDArray[np.float32]

BESTSELLERS, POPULAR_NOW = 150, 100


@dataclass(frozen=True, eq=False)
class Evidence(RuleTable):
    weight: Singles  # the weighted count
    antecedent_weight: Singles
    directness: Singles
    presence: Singles  # beside the lead, of the top sellers that it has no rule for
    trend: Singles

    @cached_property
    def confidence(self) -> Singles:
        """On the weighted baskets."""
        return self.weight / self.antecedent_weight

    @cached_property
    def trust(self) -> Singles:
        """The part of a longer rule's gain in confidence that is believed."""
        return self.antecedent_weight / (self.antecedent_weight + np.float32(LONGER_DOUBT))

    def strength(self, blend: Blend, sales: Sales) -> Singles:
        count = self.count.astype(np.float32)
        confidence = self.weight / (self.antecedent_weight + blend.antecedent_doubt)
        lift = confidence / sales.support.astype(np.float32)[self.consequent]
        logarithm = np.log(confidence * count / (count + blend.count_doubt))
        logarithm += blend.lift_exponent * np.log(lift)
        logarithm += blend.trend_exponent * np.log(self.trend)
        logarithm += blend.directness_exponent * np.log(self.directness)
        return np.asarray(np.exp(blend.power * logarithm), np.float32)

    def page_scores(self, blend: Blend, sales: Sales, scorer: Scorer) -> Singles:
        """Strengths, raised so that the page ranks as if the bestsellers' scores were times `presence`.

        The bestsellers' scores are the same on every page, so it is the rules that have to move:
        in proportion while they lie among the bestsellers, and by a constant once above them all.
        """
        strength = self.strength(blend, sales)
        headroom = np.full(len(sales.support), scorer.score.max(initial=0), np.float32)
        headroom[scorer.bestsellers] -= scorer.score
        presence = self.presence**blend.power
        above_all = strength + (1 - presence) * headroom[self.consequent]
        return np.asarray(np.minimum(strength / presence, above_all), np.float32)


def bestseller_scorer(tuning: Tuning, sales: Sales, item_counts: NDArray[np.int64]) -> Scorer:
    """For the items that sold most, and for those most popular beside others now."""

    def scores(blend: Blend) -> NDArray[np.float64]:
        confidence = sales.weight / (sales.total + blend.antecedent_doubt)
        popularity = confidence * np.maximum(sales.trend, LEAST_TREND) ** blend.trend_exponent
        return np.asarray((blend.bestseller_weight * popularity) ** blend.power)

    on_page, best = scores(tuning.page), np.arange(np.count_nonzero(item_counts))
    if len(best) > BESTSELLERS:
        best = np.union1d(best[:BESTSELLERS], np.argpartition(-on_page[best], POPULAR_NOW)[:POPULAR_NOW])
    return Scorer(best, on_page[best], scores(tuning.cart)[best])


def longer_scores(gain: NDArray[np.floating[Any]], blend: Blend) -> NDArray[np.float64]:
    """Cart scores for believed gains. A small gain is a nudge; one of a third or more is decisive."""
    wide = gain.astype(np.float64)
    return np.asarray(blend.longer_weight * (wide + 2 * np.square(np.square(2 * wide))))


def gains(rules: RuleTable, confidence: Singles, item_count: int) -> Singles:
    """How far each rule's weighted confidence passes that of its best sub-rule in the table.

    It is 0 unless the plain confidence, which is what a merchant reads, passes theirs too.
    """
    gain = np.zeros(len(rules), np.float32)
    shelves, plain = rules.shelf_starts(item_count), rules.count / rules.antecedent_count
    antecedent = np.ascontiguousarray(rules.antecedent)
    _gains(antecedent, rules.sizes, rules.consequent, shelves, plain, confidence, gain)
    return gain


@kernel
def _gains(
    antecedent: NDArray[np.int32],
    sizes: NDArray[np.int32],
    consequent: NDArray[np.int32],
    shelves: NDArray[np.intp],
    plain: NDArray[np.float64],
    weighted: Singles,
    gain: Singles,
) -> None:
    for rule in range(len(sizes)):
        if sizes[rule] == 1:
            continue
        best_plain = best_weighted = 0.0
        for column in range(sizes[rule]):
            lead = antecedent[rule, column]
            row, end = shelves[lead], shelves[lead + 1]
            high = end
            while row < high:
                middle = (row + high) // 2
                row, high = (middle + 1, high) if consequent[middle] < consequent[rule] else (row, middle)
            while row < end and consequent[row] == consequent[rule] and sizes[row] < sizes[rule]:
                shared = 0  # both antecedents fall, so one pass matches them
                for place in range(column, sizes[rule]):
                    shared += antecedent[row, shared] == antecedent[rule, place]
                if shared == sizes[row]:
                    best_plain, best_weighted = max(best_plain, plain[row]), max(best_weighted, weighted[row])
                row += 1
        if plain[rule] > best_plain:
            gain[rule] = max(weighted[rule] - best_weighted, 0.0)
