"""Count the rules that have several items in their antecedent. `longer_selection.py` judges them.

Among the baskets that hold a lead, the itemset {b, c} has the count of {lead, b, c}. So the Apriori search
finds a lead's longer rules there, among the partners that were kept for it.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import Budget
from mining.ranking.arrays import Flags, Floats, Ints, Longs
from mining.ranking.chance import places_among
from mining.ranking.pairs import LeadGroup, Pairs
from mining.ranking.rules import RuleTable
from mining.search.driver import search
from mining.search.lattice import link
from mining.search.ranked import RankedBaskets, rank_baskets
from mining.search.tails import count_tails
from mining.search.tree import Nodes, PrefixTree

GAIN_SMOOTHING = 5.0  # orders that are added to the antecedent's, so that a gain on few orders counts less


@dataclass(frozen=True, eq=False)
class LongerRules:
    """A group's longer rules, in order of lead. An item is given by its row in the group's `Pairs`."""

    others: Ints  # rules x width: the antecedent without the lead, padded with -1
    consequent: Ints
    count: Ints
    antecedent_count: Ints

    def __len__(self) -> int:
        return len(self.count)

    @property
    def antecedent_sizes(self) -> Longs:
        return np.asarray((self.others >= 0).sum(axis=1) + 1)

    def take(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def table(self, group: LeadGroup, pairs: Pairs) -> RuleTable:
        """The same rules with item codes. Their scores are still 0."""
        other_codes = np.append(pairs.partner, np.int32(-1))[self.others]  # so that padding stays -1
        leads = group.leads[pairs.lead_number[self.consequent]]
        scores = np.zeros(len(self), np.float32)
        return RuleTable(
            antecedent=np.column_stack([leads, np.sort(other_codes, axis=1)[:, ::-1]]),
            consequent=pairs.partner[self.consequent],
            later=np.zeros(len(self), bool),
            count=self.count,
            antecedent_count=self.antecedent_count,
            score=scores,
            cart_score=scores,
        )


def find_longer_rules(
    group: LeadGroup, pairs: Pairs, projected: Baskets, thresholds: Longs, max_length: int, budget: Budget
) -> LongerRules:
    """Every frequent longer rule that is filed under one of the group's leads.

    `projected` is `group.project(pairs)`. `thresholds` has, for each pair, the count that its partner needs.
    """
    ranked = rank_baskets(projected, thresholds, thresholds <= len(projected), budget)
    frequent = search(ranked, max_length - 1, budget)
    tree, lattice = link(frequent, ranked, budget)

    # Each member of each itemset gives one rule: the member is the consequent, and the rest the antecedent.
    itemsets = np.repeat(np.arange(len(tree), dtype=np.uint32), tree.lengths)
    consequents, antecedents = tree.codes[lattice.members], lattice.without
    is_frequent = itemsets < len(frequent)  # `link` adds the infrequent subsets after the frequent itemsets
    is_longer = antecedents > 0  # node 0 is the empty set, which leaves only the lead in the antecedent

    # A rule is filed under the highest code in its antecedent. If that is not the lead, it is found there.
    is_above_lead = pairs.partner > group.leads[pairs.lead_number]
    members_above_lead = np.bincount(itemsets, is_above_lead[consequents], len(tree))
    is_filed_here = members_above_lead[antecedents] == 0

    kept = np.flatnonzero(is_frequent & is_longer & is_filed_here)
    kept = kept[pairs.lead_number[consequents[kept]].argsort(kind="stable")]
    return LongerRules(
        others=_members(tree, antecedents[kept]),
        consequent=consequents[kept],
        count=tree.counts[itemsets[kept]].astype(np.int32),
        antecedent_count=tree.counts[antecedents[kept]].astype(np.int32),
    )


def _members(tree: PrefixTree, itemsets: Nodes) -> Ints:
    """A row for each itemset, padded with -1."""
    sizes = tree.lengths[itemsets]
    members = np.full((len(itemsets), sizes.max(initial=0)), -1, np.int32)
    members[np.arange(members.shape[1]) < sizes[:, None]] = tree.spell(itemsets, tree.codes, threads=1)[1]
    return members


def places_by_count(pairs: Pairs) -> NDArray[np.intp]:
    """Each pair's place among its lead's, from 0 for the commonest."""
    commonest_first = np.lexsort((-pairs.count, pairs.lead_number))
    return places_among(pairs.lead_number)[commonest_first.argsort()]


def sub_rule_confidence(rules: RuleTable, orders: Baskets, budget: Budget) -> Floats:
    """For each rule, the highest confidence among the rules that have one antecedent item fewer."""
    if not len(rules):
        return np.empty(0)
    item_count = len(orders.items)
    is_in_a_rule: Flags = np.isin(np.arange(item_count), np.append(rules.antecedent, rules.consequent))
    ranked = rank_baskets(orders, np.ones(item_count, np.int64), is_in_a_rule, budget)
    padding = item_count  # higher than any rank, so that it sorts last
    rank_of = np.full(item_count + 1, padding, np.int32)  # the last place is for the antecedents' -1
    rank_of[ranked.codes] = np.arange(len(ranked.codes))

    # There is one sub-rule for each item of each antecedent, which is the item that it drops.
    rule, dropped = np.nonzero(rules.antecedent >= 0)
    sub_rules = np.arange(len(rule))
    itemsets, antecedents = rank_of[rules.antecedent][rule], rank_of[rules.antecedent][rule]
    itemsets[sub_rules, dropped] = rank_of[rules.consequent][rule]
    antecedents[sub_rules, dropped] = padding
    counts = _count_itemsets(ranked, np.concatenate([itemsets, antecedents]), padding, budget)

    highest = np.zeros(len(rules))
    np.maximum.at(highest, rule, counts[: len(rule)] / counts[len(rule) :])
    return highest


def _count_itemsets(
    ranked: RankedBaskets, itemsets: Ints, padding: int, budget: Budget
) -> NDArray[np.uint32]:
    """How many baskets hold each row of ranks."""
    itemsets = np.sort(itemsets, axis=1)
    sizes = (itemsets < padding).sum(axis=1)
    counts: NDArray[np.uint32] = ranked.counts[itemsets[:, 0]].astype(np.uint32) * (sizes == 1)
    starts, members = np.append(0, sizes.cumsum()), itemsets[itemsets < padding]
    count_tails(ranked, np.flatnonzero(sizes > 1), starts, members, counts, budget)
    return counts


def with_gain_scores(rules: RuleTable, sub_rule_confidences: Floats) -> RuleTable:
    """Score each rule by its gain in confidence, since its sub-rules fire in the same cart and add the rest.

    `rules.score` comes in as that of the pair of the lead and the consequent.
    """
    extra_orders = np.maximum(rules.count - sub_rule_confidences * rules.antecedent_count, 0)
    gain = extra_orders / (rules.antecedent_count + GAIN_SMOOTHING)
    cart_score = gain + 32 * gain**4  # a small gain nudges the order, and a third or more decides it
    # A longer rule never fires on a product's page. This score only lets it be shown as a suggestion's reason
    # in place of the pair.
    score = np.where(gain > 0, rules.score, 0) + gain
    return replace(rules, score=score.astype(np.float32), cart_score=cart_score.astype(np.float32))
