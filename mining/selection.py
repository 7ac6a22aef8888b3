"""Which splits of the frequent itemsets are kept as rules. They pass through in batches, never all held."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mining.budget import FEWER_RULES, Budget, exceeded
from mining.compiled import Result
from mining.metrics import Metrics
from mining.search.driver import LONGEST
from mining.search.lattice import ANTECEDENT, CONSEQUENT, WHOLE, link, mark_improving, move_one_member
from mining.search.ranked import RankedBaskets
from mining.search.tree import Nodes, PrefixTree
from mining.significance import Floats, discovery_cutoff, multiplicities, p_values

BATCH = 1 << 14
NO_RULES: Nodes = np.empty((0, 3), np.uint32)


@dataclass(frozen=True, eq=False)
class Side:
    """Masks by item code: what one side of a rule must hold, and what it may."""

    required: NDArray[np.bool_]
    allowed: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class RuleConditions:
    min_confidence: float
    min_lift: float
    max_length: int
    max_consequent_length: int
    antecedent: Side
    consequent: Side
    drop_redundant: bool
    max_fdr: float | None
    top_k: int | None
    top_by: str
    max_rules: int


class Selection:
    """A rule is a row of three nodes of `tree`: its whole itemset, its antecedent and its consequent."""

    def __init__(
        self, found: PrefixTree, ranked: RankedBaskets, filters: RuleConditions, budget: Budget
    ) -> None:
        self.filters, self.budget, self.frequent = filters, budget, len(found)
        self.tree, self.lattice = link(found, ranked, budget)
        sides = {ANTECEDENT: filters.antecedent, CONSEQUENT: filters.consequent}
        self.fitting = {
            column: self._fitting(side)
            for column, side in sides.items()
            if side.required.any() or not side.allowed.all()
        }
        self._lock = threading.Lock()
        self._kept = 0

    def rules(self) -> Nodes:
        significant = self._significance_filter()
        if self.filters.top_k is None:
            batches = self._each_batch(lambda rules: self._charged(significant(rules)))
            rules = np.empty((sum(map(len, batches)), 3), np.uint32, order="F")
            return np.concatenate([NO_RULES, *batches], out=rules)
        self.budget.reserve(8 * len(self.tree))
        best = _BestOfEachAntecedent(self.filters.top_k, self._scores, self.tree.counts, self._charge)
        self._each_batch(lambda rules: best.offer(significant(rules)))
        return best.cut()

    def _each_batch(self, handle: Callable[[Nodes], Result]) -> list[Result]:
        def split_itemsets(first: int) -> list[Result]:
            wholes = np.zeros((min(BATCH, self.frequent - first), 4), np.uint32)
            wholes[:, WHOLE] = wholes[:, ANTECEDENT] = np.arange(first, first + len(wholes))
            return [handle(self._filtered(rules)) for rules in self._splits(wholes, 1)]

        tasks = self.budget.run(split_itemsets, range(1, self.frequent, BATCH))
        return [result for results in tasks for result in results]

    def _splits(self, shorter: Nodes, consequent_length: int) -> Iterator[Nodes]:
        """The confident rules that descend from these, by moving members to the consequent."""
        self.budget.check()
        rules = np.empty((self.tree.lengths[shorter[:, ANTECEDENT]].sum(dtype=np.int64), 4), np.uint32)
        rules = rules[: move_one_member(self.lattice, shorter, self.filters.min_confidence, rules)]
        yield rules
        if consequent_length < self.filters.max_consequent_length:
            for first in range(0, len(rules), BATCH):
                yield from self._splits(rules[first : first + BATCH], consequent_length + 1)

    def _filtered(self, rules: Nodes) -> Nodes:
        for column, fits in self.fitting.items():
            rules = rules.compress(fits[rules[:, column]], axis=0)
        if self.filters.min_lift:
            rules = rules.compress(self._metrics(rules).lift >= self.filters.min_lift, axis=0)
        if self.filters.drop_redundant:
            improving = np.empty(len(rules), bool)
            mark_improving(self.lattice, rules, np.empty((LONGEST**2, 4), np.uint32), improving)
            rules = rules.compress(improving, axis=0)
        return rules[:, :3].copy("F")  # results are read by column

    def _fitting(self, side: Side) -> NDArray[np.bool_]:
        """By node: may it stand on this side?"""

        def held(items: NDArray[np.bool_]) -> NDArray[np.uint8]:
            among = items[self.tree.codes].astype(np.uint8)[self.lattice.members]
            return np.append(np.uint8(0), np.add.reduceat(among, self.lattice.starts[1:-1], dtype=np.uint8))

        fits: NDArray[np.bool_] = (held(side.required) == side.required.sum()) & (held(~side.allowed) == 0)
        return fits

    def _significance_filter(self) -> Callable[[Nodes], Nodes]:
        """The cutoff depends on all the p-values, so finding it takes a pass of its own."""
        filters, max_fdr = self.filters, self.filters.max_fdr
        if max_fdr is None:
            return lambda rules: rules
        longest, only_pairs = int(self.tree.lengths.max()), filters.max_length == 2
        factors = multiplicities(
            len(filters.antecedent.allowed), longest, filters.max_consequent_length, only_pairs
        )

        def weighted(rules: Nodes) -> Floats:
            return p_values(self._metrics(rules)) * factors[self.tree.lengths[rules[:, WHOLE]]]

        def held(rules: Nodes) -> Floats:
            self.budget.reserve(24 * len(rules))  # a float, its copy in the whole, and its sorted copy
            return weighted(rules)

        everything = np.concatenate([np.empty(0), *self._each_batch(held)])
        cutoff = discovery_cutoff(everything, max_fdr)
        self.budget.reserve(-24 * len(everything))
        return lambda rules: rules.compress(weighted(rules) <= cutoff, axis=0)

    def _metrics(self, rules: Nodes) -> Metrics:
        counts = self.tree.counts
        return Metrics(
            counts[rules[:, WHOLE]], counts[rules[:, ANTECEDENT]], counts[rules[:, CONSEQUENT]], counts[0]
        )

    def _scores(self, rules: Nodes) -> Floats:
        return np.asarray(getattr(self._metrics(rules), self.filters.top_by), np.float64)

    def _charged(self, rules: Nodes) -> Nodes:
        self._charge(len(rules))
        return rules

    def _charge(self, rule_count: int) -> None:
        with self._lock:
            self._kept += rule_count
        if self._kept > self.filters.max_rules:
            exceeded("max_rules", self.filters.max_rules, FEWER_RULES)
        self.budget.reserve(24 * rule_count)  # three nodes, and their copy in the result


class _BestOfEachAntecedent:
    """Holds about twice the final rules at most. Ties go to the higher count, then the earlier consequent."""

    def __init__(
        self, k: int, scores: Callable[[Nodes], Floats], counts: Nodes, charge: Callable[[int], None]
    ) -> None:
        self.k, self.scores, self.counts, self.charge = k, scores, counts, charge
        self.best = NO_RULES
        self.offered: list[Nodes] = []
        self.offered_count = 0
        self.kth_score = np.full(len(counts), -np.inf)  # by antecedent: a lower score cannot get in
        self.lock = threading.Lock()

    def offer(self, rules: Nodes) -> None:
        scores = self.scores(rules)
        with self.lock:
            self.offered.append(rules.compress(scores >= self.kth_score[rules[:, ANTECEDENT]], axis=0))
            self.offered_count += len(self.offered[-1])
            if self.offered_count > len(self.best) + 16 * BATCH:
                self.cut()

    def cut(self) -> Nodes:
        rules = np.concatenate([self.best, *self.offered])
        scores = self.scores(rules)
        ties = (~self.counts[rules[:, WHOLE]]).astype(np.uint64) << np.uint64(32) | rules[:, CONSEQUENT]
        order = np.lexsort((ties, -scores, rules[:, ANTECEDENT]))
        antecedents, positions = rules[order, ANTECEDENT], np.arange(len(rules))
        opens = np.diff(antecedents, prepend=0) != 0
        places = positions - np.maximum.accumulate(positions * opens) + 1
        self.kth_score[antecedents[places == self.k]] = scores[order[places == self.k]]
        self.charge(int(np.count_nonzero(places <= self.k)) - len(self.best))
        self.best, self.offered, self.offered_count = rules.take(order[places <= self.k], axis=0), [], 0
        return self.best
