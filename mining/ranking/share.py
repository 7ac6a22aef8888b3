"""A run of leads, with all that a worker needs to find their rules."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.ranking.archive import Archived
from mining.ranking.options import Options
from mining.ranking.recipe import Recipe, Tuning
from mining.ranking.rulebook import RuleTable
from mining.ranking.sales import LEAST_TREND, Sales

MOST_NEIGHBOURS = 60
BATCH_WORK = 1_000_000  # some milliseconds: arrays stay small, and Ctrl-C is heard
VISIT_WORK, NEIGHBOUR_WORK = 8, 30  # in order lines read


def room_for(item_counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many pair rules each lead may have: every rule costs a database row."""
    return np.array(np.minimum(10 + 3 * np.sqrt(item_counts), MOST_NEIGHBOURS), np.int64)


@dataclass(frozen=True, eq=False)
class Share(Archived):
    """The work of finding the rules of the leads `first_lead` to `first_lead + len(lines) - 1`."""

    recipe: Recipe
    first_lead: int
    lines: NDArray[np.int64]  # for each lead, the lines in the baskets that hold it
    starts: NDArray[np.int64]
    codes: NDArray[np.int32]
    weights: NDArray[np.float64]
    basket_count: int  # of the whole shop, like the next two
    item_counts: NDArray[np.int64]
    sales: Sales
    exact_rules: RuleTable  # with a fixed support, the rules; they need only be measured

    @classmethod
    def whole(cls, baskets: Baskets, options: Options, tuning: Tuning, exact: RuleTable | None) -> Self:
        """All the work, for baskets that are ranked by sales."""
        recipe = Recipe.of(options, tuning)
        weights, sales = recipe.tuning.weigh(baskets, options.half_life)
        sizes, counts = np.diff(baskets.starts), baskets.item_counts()
        lines = np.zeros(len(counts), np.int64)
        np.add.at(lines, baskets.codes, np.repeat(sizes, sizes))
        if exact is None:
            nothing = np.zeros(0, np.int32)
            exact = RuleTable(nothing.reshape(0, 1), nothing, nothing, nothing)
        lines = lines[: np.count_nonzero(counts)]
        return cls(
            recipe, 0, lines, baskets.starts, baskets.codes, weights, len(baskets), counts, sales, exact
        )

    def cut(self, pieces: int | None = None) -> list[tuple[int, int]]:
        """Ranges of leads, counted from the first, that are about equal in work; by default, batches."""
        counts = self.item_counts[self.first_lead :][: len(self.lines)]
        work = self.lines + VISIT_WORK * counts + NEIGHBOUR_WORK * np.minimum(room_for(counts), self.lines)
        pieces = pieces or int(work.sum()) // BATCH_WORK + 1
        middles = np.cumsum(work) - work / 2
        cuts = np.searchsorted(middles, np.arange(1, pieces) * work.sum() / pieces)
        return list(pairwise([0, *cuts.tolist(), len(work)]))

    def piece(self, low: int, high: int) -> Self:
        """Some of the leads, with only the baskets that hold one of them."""
        if high - low == len(self.lines):
            return self
        first, last = self.first_lead + low, self.first_lead + high
        leads_before = np.append(0, np.cumsum((self.codes >= first) & (self.codes < last), dtype=np.int32))
        sizes = np.diff(self.starts)
        needed = (np.diff(leads_before[self.starts]) > 0) & (sizes > 0)
        return replace(
            self,
            first_lead=first,
            lines=self.lines[low:high],
            starts=np.append(0, np.cumsum(sizes[needed])),
            codes=self.codes[np.repeat(needed, sizes)],
            weights=self.weights[needed],
            exact_rules=self.exact_rules_of(first, last),
        )

    def exact_rules_of(self, first: int, last: int) -> RuleTable:
        start, end = np.searchsorted(self.exact_rules.leads, np.array([first, last], np.int32))
        return self.exact_rules.take(slice(start, end))

    @cached_property
    def appeal(self) -> NDArray[np.float64]:
        """Times a pair's weight, this orders a lead's neighbours nearly as their scores will."""
        if self.recipe.rank_by == "blend":
            return np.asarray(self.sales.support**-0.25 * np.maximum(self.sales.trend, LEAST_TREND) ** 0.25)
        return np.maximum(self.item_counts, 1) ** (-1.0 if self.recipe.rank_by == "lift" else 0.0)
