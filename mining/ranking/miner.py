"""Mine the rules of some leads: count them with the Apriori search, select the best, and score those."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import MAX_ITEMSETS, MAX_MEMORY_MB, Budget
from mining.compiled import Result
from mining.errors import BudgetExceededError
from mining.ranking.arrays import Floats, Ints, Longs
from mining.ranking.criteria import Criteria, too_many
from mining.ranking.directness import directness
from mining.ranking.longer import (
    LongerRules,
    find_longer_rules,
    places_by_count,
    sub_rule_confidence,
    with_gain_scores,
)
from mining.ranking.options import Options
from mining.ranking.pairs import LeadGroup, Pairs
from mining.ranking.rules import RuleTable
from mining.ranking.sales import Sales
from mining.ranking.selection import AllFrequent, BestReal
from mining.ranking.strength import CART, PAGE
from mining.ranking.transactions import Transactions
from mining.significance import discovery_cutoff

# Work is measured in order lines read.
WORK_A_GROUP = 1_000_000  # few enough that a group's arrays stay in the processor's cache
WORK_A_BASKET, WORK_A_LEAD = 10, 200  # what each costs beyond its lines
SAMPLED_LEADS = 400  # from which the shop's cutoff for p-values is estimated

Progress = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of the whole shop for one kind of rule."""

    transactions: Transactions
    best_real: BestReal | None = None  # None keeps every frequent rule


class GroupRules(NamedTuple):
    pairs: RuleTable  # the rules with one antecedent item, which are final
    longer: RuleTable  # a shortlist, still to be compared with their sub-rules
    longer_p_values: Floats


class Miner:
    """A lead's rules are the same whichever other leads are mined with it."""

    def __init__(self, evidence: Evidence, sales: Sales, criteria: Criteria, options: Options) -> None:
        self.transactions = transactions = evidence.transactions
        self.selector = evidence.best_real or AllFrequent(criteria)
        self.sales, self.criteria, self.options = sales, criteria, options
        self.page, self.cart = PAGE.with_options(options), CART.with_options(options)
        self.partner_factors, self.min_count = self.page.partner_factors(sales), criteria.lowest_count
        work = transactions.lines_to_read + WORK_A_BASKET * transactions.counts + WORK_A_LEAD
        self.work = np.where(transactions.counts >= self.min_count, work, 0)  # by item; 0 if it is too rare

    @classmethod
    def calibrate(
        cls, transactions: Transactions, baskets: Baskets, sales: Sales, criteria: Criteria, options: Options
    ) -> Evidence:
        """Estimate the whole shop's Benjamini-Hochberg cutoff from an even sample of its leads.

        `baskets` are what the rules are counted in: the orders, or all that each customer bought.
        """
        miner = cls(Evidence(transactions), sales, criteria, options)
        max_fdr, leads = criteria.max_fdr, np.flatnonzero(miner.work).astype(np.int32)
        if max_fdr is None or not len(leads):
            return Evidence(transactions)
        selector, stride = BestReal.of(baskets, transactions.counts), -(-len(leads) // SAMPLED_LEADS)
        sample = leads[stride // 2 :: stride]
        p_values = miner._for_each_group(sample, lambda group: selector.test(group, miner._rough_scores)[1])
        cutoff = discovery_cutoff(np.concatenate(p_values), max_fdr / len(sample))
        # The sample may hold no real pair although the shop does. Bonferroni's cutoff is safe in any case.
        return Evidence(transactions, replace(selector, cutoff=max(cutoff, max_fdr / len(leads))))

    def mine(self, leads: Ints, report: Progress = lambda work: None) -> list[RuleTable]:
        """`report` is called, from any thread, with the `work` of each group of leads that is done."""
        leads = leads[self.work[leads] > 0]
        if not len(leads):
            return []
        rule_counts = []

        def mine_group(group: LeadGroup) -> GroupRules:
            rules = self._mine_group(group)
            rule_counts.append(len(rules.pairs) + len(rules.longer))
            if sum(rule_counts) > self.criteria.most_rules:
                too_many(self.options)
            report(self.work[group.leads].sum())
            return rules

        pairs, longer, p_values = zip(*self._for_each_group(leads, mine_group), strict=True)
        return [*pairs, self._finish_longer(RuleTable.join(longer), np.concatenate(p_values))]

    def _for_each_group(self, leads: Ints, work: Callable[[LeadGroup], Result]) -> list[Result]:
        """Divide the leads into groups, and work on those in threads."""
        orders = self.transactions.orders_with(leads)
        first_orders = np.append(0, self.transactions.counts[leads].cumsum())

        def work_on(bounds: tuple[int, int]) -> Result:
            start, end = bounds
            own_orders = orders[first_orders[start] : first_orders[end]]
            return work(LeadGroup(self.transactions, leads[start:end], own_orders, self.min_count))

        return Budget.unlimited(self.options.threads).run(work_on, pieces(self.work[leads], WORK_A_GROUP))

    def _mine_group(self, group: LeadGroup) -> GroupRules:
        criteria = self.criteria
        pairs = self.selector.pairs(group, self._rough_scores)
        projected = None if self.transactions.later else group.project(pairs)
        rules = self._pair_rules(group, pairs, projected)
        thresholds = np.minimum(criteria.thresholds[rules.leads], criteria.thresholds[pairs.partner])
        kept = rules.take((pairs.count >= thresholds) & criteria.passes(rules, self.transactions))
        if projected is None or criteria.max_length == 2:
            return GroupRules(kept, RuleTable.join([]), np.empty(0))

        frequent = self._frequent_longer(group, pairs, projected, thresholds)
        longer, p_values = self.selector.shortlist(frequent, group, pairs, projected)
        return GroupRules(
            kept, replace(longer.table(group, pairs), score=rules.score[longer.consequent]), p_values
        )

    def _pair_rules(self, group: LeadGroup, pairs: Pairs, projected: Baskets | None) -> RuleTable:
        """A scored rule for each pair, from its lead to its partner."""
        leads = group.leads[pairs.lead_number]
        trend = self.sales.rule_trend(leads, pairs.partner)
        direct = 1 if projected is None else directness(group, pairs, projected, self.sales.support)
        return RuleTable(
            antecedent=leads[:, None],
            consequent=pairs.partner,
            later=np.full(len(pairs), self.transactions.later),
            count=pairs.count,
            antecedent_count=self.transactions.counts[leads].astype(np.int32),
            score=self.page.scores(group, pairs, self.sales, trend, direct),
            cart_score=self.cart.scores(group, pairs, self.sales, trend, direct),
        )

    def _frequent_longer(
        self, group: LeadGroup, pairs: Pairs, projected: Baskets, thresholds: Longs
    ) -> LongerRules:
        # Only a lead's commonest partners take part. The others get a threshold that nothing can reach.
        takes_part = places_by_count(pairs) < self.criteria.most_partners
        thresholds = np.where(takes_part, thresholds, len(projected) + 1)
        budget = Budget(MAX_ITEMSETS, MAX_MEMORY_MB, None, 1)
        try:
            return find_longer_rules(group, pairs, projected, thresholds, self.criteria.max_length, budget)
        except BudgetExceededError:
            too_many(self.options)

    def _finish_longer(self, rules: RuleTable, p_values: Floats) -> RuleTable:
        """Compare all the groups' shortlists with their sub-rules together, to read the orders once."""
        transactions, budget = self.transactions, Budget.unlimited(self.options.threads)
        sub_rule_confidences = sub_rule_confidence(rules, transactions.orders, budget)
        rules = with_gain_scores(rules, sub_rule_confidences)
        rules = self.selector.longer(rules, p_values, sub_rule_confidences, transactions.counts)
        return rules.take(self.criteria.passes(rules, transactions))

    def _rough_scores(self, group: LeadGroup) -> Floats:
        """For each of the group's pairs, a number that orders it among its lead's as `rank_by` asks."""
        pairs = group.pairs
        if self.options.rank_by == "blend":
            return self.page.rough_scores(pairs, self.partner_factors)
        if self.options.rank_by == "lift":
            return np.asarray(pairs.count / self.transactions.counts[pairs.partner])
        return pairs.count.astype(np.float64)


def pieces(work: NDArray[Any], size: float) -> list[tuple[int, int]]:
    """Ranges of about equal work, none empty, and as few as keep each near `size` or under."""
    count = int(np.ceil(work.sum() / size))
    cuts = (work.cumsum() - work / 2).searchsorted(np.arange(1, count) * work.sum() / max(count, 1))
    return [(start, end) for start, end in pairwise([0, *cuts.tolist(), len(work)]) if end > start]
