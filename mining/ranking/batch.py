"""Find the rules of a few leads, and measure all that their scores rest on."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.compiled import Result, run_threads
from mining.metrics import Metrics
from mining.ranking import neighbours as kernels
from mining.ranking.blend import Evidence
from mining.ranking.rulebook import RuleTable
from mining.ranking.share import Share, room_for

CLAIM_DOUBT = 10.0
ABSENCE_DOUBT = 3.0


def study(
    share: Share, work: Callable[["Batch"], Result], wanted: NDArray[np.bool_] | None = None
) -> list[Result]:
    """`work` for each batch of the share's leads, or of those `wanted`. There is at least one batch."""
    counts = share.item_counts[share.first_lead :][: len(share.lines)]
    visits = np.append(0, np.cumsum(counts))
    holders = np.empty(visits[-1], np.int32)
    kernels.list_holders(share.starts, share.codes, share.first_lead, visits[:-1].copy(), holders)

    def study_batch(bounds: tuple[int, int]) -> Result:
        low, high = bounds
        leads, own = (
            np.arange(low, high, dtype=np.int32) + share.first_lead,
            holders[visits[low] : visits[high]],
        )
        if wanted is not None:
            leads, own = leads[wanted[leads]], own[np.repeat(wanted[leads], counts[low:high])]
        return work(Batch(share, leads, own))

    batches = [(low, high) for low, high in share.cut() if high > low] or [(0, 0)]
    return run_threads(study_batch, batches, share.recipe.threads)


class Batch:
    """A few leads, their neighbours, and their baskets cut down to those. `neighbours` has the layout."""

    def __init__(self, share: Share, leads: NDArray[np.int32], holders: NDArray[np.int32]) -> None:
        self.share, self.leads, self.holders = share, leads, holders
        self.visits = np.append(0, np.cumsum(share.item_counts[leads]))
        self.visit_weights, sources = share.weights[holders], share.starts[holders]
        ends = np.append(0, np.cumsum(share.starts[holders + 1] - sources))
        codes = np.empty(ends[-1], np.int32)
        kernels.copy_visits(share.codes, sources, ends, codes)
        if share.recipe.exact:
            self.exact_rules = share.exact_rules_of(*((leads[0], leads[-1] + 1) if len(leads) else (0, 0)))
            self.firsts, self.neighbours = self._exact_neighbours()
        else:
            self.firsts, self.neighbours = self._strongest_neighbours(ends, codes)
        self.owner = np.repeat(np.arange(len(leads)), np.diff(self.firsts))

        self.layout = self.visits, self.firsts, ends, codes
        self.top_sellers_met = np.zeros(len(leads), np.int64)
        slot_of = np.full(len(share.item_counts), -1, np.int32)
        kernels.find_slots(*self.layout, self.neighbours, slot_of, self.top_sellers_met)
        self.count = self._sums(np.ones(len(holders))).astype(np.int32)
        self.weight = self._sums(self.visit_weights)

    def pair_weights(self, basket_weights: NDArray[np.float64]) -> NDArray[np.float64]:
        return self._sums(basket_weights[self.holders])

    def evidence(self) -> tuple[Evidence, NDArray[np.intp]]:
        """The rules in book order, and for each the row of its consequent among the neighbours."""
        share, recipe = self.share, self.share.recipe
        rules, pair, rule_weight, antecedent_weight = self._exact() if recipe.exact else self._found()
        counts = rules.count, rules.antecedent_count, share.item_counts[rules.consequent]
        metrics = Metrics(*counts, share.basket_count)
        rows = rules.book_order()
        if recipe.min_confidence or recipe.min_lift:
            rows = rows[
                ((metrics.confidence >= recipe.min_confidence) & (metrics.lift >= recipe.min_lift))[rows]
            ]
        rules, pair = rules.take(rows), pair[rows]
        measures = (
            rule_weight[rows],
            antecedent_weight[rows],
            self._directness()[pair],
            self._presence()[self.owner[pair]],
            share.sales.rule_trend(rules.leads, rules.consequent),
        )
        columns = rules.antecedent, rules.consequent, rules.count, rules.antecedent_count
        return Evidence(*columns, *(measure.astype(np.float32) for measure in measures)), pair

    def _sums(self, visit_weights: NDArray[np.float64]) -> NDArray[np.float64]:
        sums = np.zeros(len(self.neighbours))
        kernels.add_weights(*self.layout, visit_weights, sums)
        return sums

    def _strongest_neighbours(
        self, ends: NDArray[np.int64], codes: NDArray[np.int32]
    ) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        share, blended = self.share, self.share.recipe.rank_by == "blend"
        room = room_for(share.item_counts[self.leads])
        firsts, neighbours = np.zeros(len(self.leads) + 1, np.int64), np.empty(room.sum() + 1, np.int32)
        weights = self.visit_weights if blended else np.ones(len(self.holders))
        visited = ends, codes, weights, self.leads, self.visits
        counts = share.item_counts, share.basket_count, share.recipe.tuning.min_count
        size = len(share.item_counts) + 1
        scratch = np.zeros(size, np.int32), np.zeros(size), np.zeros(size, np.int32), np.zeros(size)
        kernels.choose_neighbours(
            *visited, *counts, share.appeal, 2.0 * blended, room, firsts, neighbours, scratch
        )
        return firsts, neighbours[: firsts[-1]]

    def _exact_neighbours(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        rules = self.exact_rules
        self.opens_pair = (np.diff(rules.leads, prepend=-1) != 0) | (
            np.diff(rules.consequent, prepend=-1) != 0
        )
        firsts = np.append(np.searchsorted(rules.leads[self.opens_pair], self.leads), self.opens_pair.sum())
        return firsts, rules.consequent[self.opens_pair]

    def _exact(self) -> tuple[RuleTable, NDArray[Any], NDArray[Any], NDArray[Any]]:
        """The given rules. A longer one's baskets are taken to weigh as those of its pair do."""
        rules, pair = self.exact_rules, np.cumsum(self.opens_pair) - 1
        lead_mean = self.share.sales.weight[rules.leads] / self.share.item_counts[rules.leads]
        return rules, pair, rules.count * (self.weight / self.count)[pair], rules.antecedent_count * lead_mean

    def _found(self) -> tuple[RuleTable, NDArray[Any], NDArray[Any], NDArray[Any]]:
        """A rule for each neighbour, and the longer rules."""
        share, length = self.share, self.share.recipe.max_length
        found = np.empty((len(self.leads) * kernels.LONGER_RULES, 7))
        total = 0
        if length > 2:
            min_count = max(share.recipe.tuning.min_count, kernels.LONGER_COUNT)
            seeds = kernels.THREE_ITEM_SEEDS if length > 3 else 0
            weights = self.visit_weights
            total = kernels.find_longer_rules(
                self.leads,
                *self.layout,
                weights,
                self.neighbours,
                min_count,
                seeds,
                found,
                kernels.longer_scratch(),
            )
        seed, partner, consequent = found[:total, :3].T.astype(np.intp)
        count, longer_weight, held, held_weight = found[:total, 3:].T
        pairs, leads = len(self.neighbours), self.leads[self.owner]
        pair = np.append(np.arange(pairs), consequent)
        others = np.where(seed >= 0, self.neighbours[seed], -1), self.neighbours[partner]
        antecedent = np.full((len(pair), 3), -1, np.int32)
        antecedent[:, 0] = leads[pair]
        antecedent[pairs:, 1], antecedent[pairs:, 2] = np.maximum(*others), np.minimum(*others)
        rules = RuleTable(
            antecedent[:, : length - 1],
            self.neighbours[pair],
            np.append(self.count, count).astype(np.int32),
            np.append(share.item_counts[leads], held).astype(np.int32),
        )
        return (
            rules,
            pair,
            np.append(self.weight, longer_weight),
            np.append(share.sales.weight[leads], held_weight),
        )

    def _directness(self) -> NDArray[np.float64]:
        """The part of each pair's weight that chance and the other items in those baskets do not explain.

        These are expectation-maximisation steps of a regression of the lead on its neighbours.
        """
        sales, weights = self.share.sales, self.visit_weights
        claim_a_credit = self.count / (self.count + 2) / (sales.weight[self.neighbours] + CLAIM_DOUBT)
        credits = self.weight
        for _ in range(kernels.DIRECTNESS_ROUNDS):
            claims, credits = credits * claim_a_credit, np.zeros(len(credits))
            kernels.share_credit(*self.layout, weights, sales.support[self.leads], claims, credits)
        return credits / self.weight

    def _presence(self) -> NDArray[np.float64]:
        """For each lead: how often the top sellers that it has no rule for came with it, against chance."""
        counts, top = self.share.item_counts, self.neighbours < kernels.TOP_SELLERS
        own = np.where(self.leads < kernels.TOP_SELLERS, counts[self.leads], 0)

        def without_rule(everything: Any, by_neighbour: NDArray[Any]) -> Any:
            return everything - own - np.bincount(self.owner[top], by_neighbour[top], len(self.leads))

        met = without_rule(self.top_sellers_met, self.count)
        sold = without_rule(counts[: kernels.TOP_SELLERS].sum(), counts[self.neighbours])
        expected = sold * counts[self.leads] / max(self.share.basket_count, 1)
        return np.asarray(np.minimum((met + ABSENCE_DOUBT) / (expected + ABSENCE_DOUBT), 1))
