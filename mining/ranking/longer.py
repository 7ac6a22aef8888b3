"""Rules with several items in the antecedent.

In a lead's own baskets, the itemset {b, c} has the count of {lead, b, c}. So the Apriori search finds a
lead's longer rules there, among the partners that were kept for it.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import Budget
from mining.compiled import kernel
from mining.metrics import Metrics
from mining.ranking.chance import places_among
from mining.ranking.criteria import LEAST_BUYERS, MOST_LONGER, PARTNERS, room
from mining.ranking.pairs import Batch, Pairs
from mining.ranking.purchases import Floats, Ints, Longs, Visits
from mining.ranking.rules import RuleTable
from mining.search.driver import search
from mining.search.lattice import link
from mining.search.ranked import rank_baskets
from mining.search.tails import count_tails
from mining.significance import p_values

LEAST_SIGMAS = 2.0
ERROR = 0.02  # the chance allowed that a lead has a false one of a length
SHORTLIST = 40
GAIN_SMOOTHING = 5.0
MANY = 10**7  # baskets, among which Fisher's test is the binomial one


@dataclass(frozen=True, eq=False)
class Longer:
    """Rules of a batch, in order of lead. Their items are rows of the batch's pairs."""

    others: Ints  # the antecedent less the lead, padded with -1
    consequent: Ints
    count: Ints
    antecedent_count: Ints

    @classmethod
    def find(
        cls, batch: Batch, pairs: Pairs, projected: Baskets, thresholds: Longs, length: int, budget: Budget
    ) -> Self:
        """Every frequent rule that is filed under one of the batch's leads. `thresholds` is by pair."""
        ranked = rank_baskets(projected, thresholds, thresholds <= len(projected), budget)
        found = search(ranked, length - 1, budget)
        tree, lattice = link(found, ranked, budget)
        rows = tree.codes[lattice.members]
        nodes = np.repeat(np.arange(len(tree), dtype=np.uint32), tree.lengths)
        above_lead = np.bincount(nodes, (pairs.partner > batch.leads[pairs.owner])[rows], len(tree))
        at = np.flatnonzero((nodes < len(found)) & (lattice.without > 0) & (above_lead[lattice.without] == 0))
        at = at[pairs.owner[rows[at]].argsort(kind="stable")]
        antecedents = lattice.without[at]
        sizes = tree.lengths[antecedents]
        others = np.full((len(at), sizes.max(initial=0)), -1, np.int32)
        others[np.arange(others.shape[1]) < sizes[:, None]] = tree.spell(antecedents, tree.codes, 1)[1]
        return cls(others, rows[at], *tree.counts[[nodes[at], antecedents]].astype(np.int32))

    def take(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def table(self, batch: Batch, pairs: Pairs) -> RuleTable:
        """With item codes, and no scores yet."""
        others = np.sort(np.append(pairs.partner, np.int32(-1))[self.others], axis=1)[:, ::-1]
        antecedent = np.column_stack([batch.leads[pairs.owner[self.consequent]], others])
        scores = np.zeros(len(others), np.float32)
        consequent, later = pairs.partner[self.consequent], np.zeros(len(others), bool)
        return RuleTable(antecedent, consequent, later, self.count, self.antecedent_count, scores, scores)

    def shortlist(self, batch: Batch, pairs: Pairs, projected: Baskets) -> tuple[Self, Floats]:
        """Those that beat the lead's own rule, given the larger orders that they rest on; and p-values."""
        owner = pairs.owner[self.consequent]
        usual = (pairs.count / batch.purchases.counts[batch.leads][pairs.owner])[self.consequent]
        excess = self.count - self.antecedent_count * usual
        sigmas = excess / np.sqrt(self.antecedent_count * usual * (1 - usual) + 1e-9)
        best = np.flatnonzero(sigmas >= LEAST_SIGMAS)
        # A sort by one number leaves few for the slow sort that settles ties.
        rough = np.sort(place := owner[best] + 1 / sigmas[best])
        last = rough.searchsorted(np.arange(len(batch.leads))) + SHORTLIST - 1
        best = best[place <= rough.take(last[owner[best]], mode="clip")]
        best = best[np.lexsort((*self.others[best].T, self.consequent[best], -sigmas[best], owner[best]))]
        best = best[places_among(owner[best]) < SHORTLIST]
        rules, owner, usual = self.take(best), owner[best], usual[best]

        bits = np.uint64(1) << np.minimum(places_by_count(pairs), PARTNERS).astype(np.uint64)
        given = np.append(bits, np.uint64(0))[rules.others].sum(axis=1, dtype=np.uint64)
        held, found = np.zeros(len(projected), np.uint64), np.zeros((len(best), 3))
        _count_buyers(
            batch.visits,
            projected.starts,
            projected.codes,
            bits,
            held,
            owner,
            given,
            bits[rules.consequent],
            found,
        )
        both, buyers, lines = found.T
        lead_lines = np.diff(batch.visits.starts[batch.visits.firsts])
        further = np.maximum(lines / rules.antecedent_count - (rules.others >= 0).sum(axis=1) - 1, 0)
        growth = np.maximum(further / (lead_lines / np.diff(batch.visits.firsts) - 1)[owner], 1)
        chance = 1 - (1 - usual) ** (growth * rules.antecedent_count / buyers)
        p_value = np.where(both >= LEAST_BUYERS, _binomial_tails(both, buyers, chance), np.inf)
        passes = _significant(p_value, (rules.others >= 0).sum(axis=1) + 1)
        return rules.take(passes), p_value[passes]


def places_by_count(pairs: Pairs) -> NDArray[np.intp]:
    """Each pair's place among its lead's, from 0 for the commonest."""
    return places_among(pairs.owner)[np.lexsort((-pairs.count, pairs.owner)).argsort()]


def sub_rule_confidence(rules: RuleTable, baskets: Baskets, budget: Budget) -> Floats:
    """For each rule, the highest confidence among those with one antecedent item fewer."""
    if not len(rules):
        return np.empty(0)
    row, column = np.nonzero(rules.antecedent >= 0)
    item_count = len(baskets.items)
    in_a_rule = np.isin(np.arange(item_count), np.append(rules.antecedent, rules.consequent))
    ranked = rank_baskets(baskets, np.ones(item_count, np.int64), in_a_rule, budget)
    rank_of = np.full(item_count + 1, item_count, np.int32)  # the padding sorts last
    rank_of[ranked.codes] = np.arange(len(ranked.codes))
    itemsets = np.repeat(rank_of[rules.antecedent][row][None], 2, axis=0)
    itemsets[0, np.arange(len(row)), column] = rank_of[rules.consequent][row]
    itemsets[1, np.arange(len(row)), column] = item_count
    itemsets = np.sort(itemsets.reshape(-1, itemsets.shape[2]), axis=1)
    sizes = (itemsets < item_count).sum(axis=1)
    counts = ranked.counts[itemsets[:, 0]].astype(np.uint32) * (sizes == 1)
    members = itemsets[itemsets < item_count]
    count_tails(ranked, np.flatnonzero(sizes > 1), np.append(0, sizes.cumsum()), members, counts, budget)
    best = np.zeros(len(rules))
    np.maximum.at(best, row, counts[: len(row)] / counts[len(row) :])
    return best


def best_real(rules: RuleTable, p_value: Floats, usual: Floats, counts: Longs) -> NDArray[np.intp]:
    """The rows of each lead's best rules that are more confident than their sub-rules, beyond chance."""
    p_value = np.maximum(p_value, _binomial_tails(rules.count, rules.antecedent_count, usual))
    real = np.flatnonzero(_significant(p_value, rules.sizes))
    real = real[np.lexsort((p_value[real], rules.leads[real]))]
    return real[places_among(rules.leads[real]) < room(counts[rules.leads[real]], MOST_LONGER)]


def scored(rules: RuleTable, usual: Floats) -> RuleTable:
    """A rule adds only its gain over its sub-rules. A small gain is a nudge; a third or more is decisive."""
    smoothed = rules.antecedent_count + GAIN_SMOOTHING
    gain = np.maximum(rules.count - usual * rules.antecedent_count, 0) / smoothed
    # Its page score only decides whether it, or a sub-rule, is given as the reason.
    score = np.where(gain > 0, rules.score, 0) + gain
    return replace(rules, score=score.astype(np.float32), cart_score=(gain + 32 * gain**4).astype(np.float32))


def _significant(p_value: Floats, antecedent_sizes: NDArray[Any]) -> NDArray[np.bool_]:
    """Bonferroni's bound, over all the rules of that length that a lead's partners could form."""
    return np.asarray(p_value * float(PARTNERS) ** antecedent_sizes <= ERROR)


def _binomial_tails(hits: NDArray[Any], tries: NDArray[Any], chance: Floats) -> Floats:
    holding: NDArray[Any] = np.minimum(chance, 1) * MANY
    return p_values(Metrics(hits, tries, holding, MANY))


@kernel
def _count_buyers(
    visits: Visits,
    starts: Longs,
    rows: Ints,
    bits: NDArray[np.uint64],
    held: NDArray[np.uint64],
    owners: Ints,
    given: NDArray[np.uint64],
    suggested: NDArray[np.uint64],
    found: Floats,
) -> None:
    """For each rule: the buyers of all its items, those of its antecedent, and the lines of their orders."""
    for visit in range(len(held)):
        for row in rows[starts[visit] : starts[visit + 1]]:
            held[visit] |= bits[row]
    for rule in range(len(owners)):
        last_of_all = last_of_given = -1
        for visit in range(visits.firsts[owners[rule]], visits.firsts[owners[rule] + 1]):
            if held[visit] & given[rule] == given[rule]:
                buyer = visits.buyers[visit]
                found[rule, 1] += buyer != last_of_given
                found[rule, 2] += visits.starts[visit + 1] - visits.starts[visit]
                last_of_given = buyer
                if held[visit] & suggested[rule]:
                    found[rule, 0] += buyer != last_of_all
                    last_of_all = buyer
