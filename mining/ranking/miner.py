"""The rules of some leads: the Apriori search counts, selection keeps the best, and scoring weighs them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import MAX_ITEMSETS, MAX_MEMORY_MB, Budget
from mining.compiled import Result
from mining.errors import BudgetExceededError
from mining.ranking import longer, strength
from mining.ranking.criteria import Criteria, too_many
from mining.ranking.options import Options
from mining.ranking.pairs import Batch
from mining.ranking.purchases import Floats, Ints, Purchases
from mining.ranking.rules import RuleTable
from mining.ranking.sales import Sales
from mining.ranking.selection import AllFrequent, BestReal
from mining.significance import discovery_cutoff

BATCH_WORK = 1_000_000  # in order lines read, so that a batch's arrays stay near the processor
VISIT_WORK, LEAD_WORK = 10, 200
SAMPLE = 400  # leads

Progress = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of the whole shop for one kind of rule."""

    purchases: Purchases
    best_real: BestReal | None = None


class Miner:
    """A lead's rules are the same whichever other leads are mined with it."""

    def __init__(self, evidence: Evidence, sales: Sales, criteria: Criteria, options: Options) -> None:
        self.purchases, self.selector = evidence.purchases, evidence.best_real or AllFrequent(criteria)
        self.sales, self.criteria, self.options = sales, criteria, options
        self.page, self.cart = strength.PAGE.under(options), strength.CART.under(options)
        self.appeal, self.floor = self.page.appeal(sales), criteria.lowest_count
        counts = self.purchases.counts
        self.work = np.where(counts >= self.floor, self.purchases.work + VISIT_WORK * counts + LEAD_WORK, 0)

    @classmethod
    def calibrate(
        cls, purchases: Purchases, counted_in: Baskets, sales: Sales, criteria: Criteria, options: Options
    ) -> Evidence:
        """Find the whole shop's Benjamini-Hochberg cutoff, from a sample of leads."""
        miner = cls(Evidence(purchases), sales, criteria, options)
        max_fdr, leads = criteria.max_fdr, np.flatnonzero(miner.work).astype(np.int32)
        if max_fdr is None or not len(leads):
            return Evidence(purchases)
        selector, step = BestReal.of(counted_in, purchases.counts), -(-len(leads) // SAMPLE)
        sample = leads[step // 2 :: step]
        tested = miner._in_batches(sample, lambda batch: selector.test(batch, miner._merit)[1])
        cutoff = discovery_cutoff(np.concatenate(tested), max_fdr / len(sample))
        return Evidence(purchases, replace(selector, cutoff=max(cutoff, max_fdr / len(leads))))

    def mine(self, leads: Ints, report: Progress = lambda work: None) -> list[RuleTable]:
        """`report` hears the `work` of each batch that is done, in any thread."""
        leads, sizes = leads[self.work[leads] > 0], []
        if not len(leads):
            return []

        def mine_batch(batch: Batch) -> tuple[RuleTable, RuleTable, Floats]:
            short, long, p_value = self._mine_batch(batch)
            sizes.append(len(short) + len(long))
            if sum(sizes) > self.criteria.most_rules:
                too_many(self.options)
            report(self.work[batch.leads].sum())
            return short, long, p_value

        short, long, p_values = zip(*self._in_batches(leads, mine_batch), strict=True)
        rules = RuleTable.join(long)
        usual = longer.sub_rule_confidence(
            rules, self.purchases.orders, Budget.unlimited(self.options.threads)
        )
        rules = longer.scored(rules, usual)
        rules = self.selector.longer(rules, np.concatenate(p_values), usual, self.purchases.counts)
        return [*short, rules.take(self.criteria.passes(rules, self.purchases))]

    def _in_batches(self, leads: Ints, work: Callable[[Batch], Result]) -> list[Result]:
        purchases = self.purchases
        holders, visits = purchases.holders(leads), np.append(0, purchases.counts[leads].cumsum())

        def in_batch(bounds: tuple[int, int]) -> Result:
            start, end = bounds
            return work(Batch(purchases, leads[start:end], holders[visits[start] : visits[end]], self.floor))

        return Budget.unlimited(self.options.threads).run(in_batch, pieces(self.work[leads], BATCH_WORK))

    def _mine_batch(self, batch: Batch) -> tuple[RuleTable, RuleTable, Floats]:
        """The rules with one antecedent item, a shortlist of longer ones, and the p-values of those."""
        criteria, sales, later = self.criteria, self.sales, self.purchases.later
        pairs = self.selector.pairs(batch, self._merit)
        leads = batch.leads[pairs.owner]
        projected = None if later else batch.project(pairs)
        directness = 1 if projected is None else batch.directness(pairs, projected, sales.support)
        evidence = batch, pairs, sales, sales.rule_trend(leads, pairs.partner), directness
        counts = pairs.count, self.purchases.counts[leads].astype(np.int32)
        scores = self.page.strength(*evidence), self.cart.strength(*evidence)
        short = RuleTable(leads[:, None], pairs.partner, np.full(len(pairs), later), *counts, *scores)
        thresholds = np.minimum(criteria.thresholds[leads], criteria.thresholds[pairs.partner])
        kept = short.take((pairs.count >= thresholds) & criteria.passes(short, self.purchases))
        if projected is None or criteria.max_length == 2:
            return kept, RuleTable.join([]), np.empty(0)

        thresholds[longer.places_by_count(pairs) >= criteria.most_partners] = len(projected) + 1
        budget = Budget(MAX_ITEMSETS, MAX_MEMORY_MB, None, 1)
        try:
            rules = longer.Longer.find(batch, pairs, projected, thresholds, criteria.max_length, budget)
        except BudgetExceededError:
            too_many(self.options)
        rules, p_value = self.selector.shortlist(rules, batch, pairs, projected)
        return kept, replace(rules.table(batch, pairs), score=short.score[rules.consequent]), p_value

    def _merit(self, batch: Batch) -> Floats:
        pairs, rank_by = batch.pairs, self.options.rank_by
        if rank_by == "blend":
            return self.page.merit(pairs, self.appeal)
        return np.asarray(pairs.count / self.purchases.counts[pairs.partner] ** float(rank_by == "lift"))


def pieces(work: NDArray[Any], size: float) -> list[tuple[int, int]]:
    """Ranges of about equal work, none empty, and as few as keep each near `size` or under."""
    count = int(np.ceil(work.sum() / size))
    cuts = (work.cumsum() - work / 2).searchsorted(np.arange(1, count) * work.sum() / max(count, 1))
    return [(start, end) for start, end in pairwise([0, *cuts.tolist(), len(work)]) if end > start]
