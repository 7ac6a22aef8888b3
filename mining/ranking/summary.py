"""What a fit knows of the shop as a whole: all that scoring needs besides the rules."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.metrics import Metrics
from mining.ranking.rules import RuleTable
from mining.ranking.weights import Weights
from mining.spans import spans

Codes = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Summary:
    """Arrays are by item code. Categories are numbered by their place in `categories`."""

    order_count: int
    customer_count: int
    order_counts: NDArray[np.int32]
    customer_counts: NDArray[np.int32]
    popularity: NDArray[np.float32]  # about the share of orders that hold it now
    repurchase: NDArray[np.float32]  # of its buyers who came back, about the share who bought it again
    categories: tuple[str, ...]
    category_starts: NDArray[np.int64]  # item `n` is in `category_codes[starts[n]:starts[n + 1]]`
    category_codes: Codes
    category_rules: RuleTable
    category_counts: NDArray[np.int32]  # by category: the orders that hold one of its items
    category_order_count: int  # of the newest orders, in which categories are counted
    weights: Weights
    rank_by: str

    @classmethod
    def of_counts(cls, order_counts: NDArray[Any], order_count: int) -> Self:
        """For a shop of which only the sales are known."""
        counts, nothing = np.asarray(order_counts, np.int32), np.empty(0, np.int32)
        return cls(
            order_count=int(order_count),
            customer_count=0,
            order_counts=counts,
            customer_counts=np.zeros_like(counts),
            popularity=(counts / max(order_count, 1)).astype(np.float32),
            repurchase=np.ones(len(counts), np.float32),
            categories=(),
            category_starts=np.zeros(len(counts) + 1, np.int64),
            category_codes=nothing,
            category_rules=RuleTable.join([]),
            category_counts=nothing,
            category_order_count=0,
            weights=Weights(),
            rank_by="blend",
        )

    def measures(self, rules: RuleTable) -> Metrics:
        """The plain support, confidence, lift and so on."""
        consequent = np.where(
            rules.later, self.customer_counts[rules.consequent], self.order_counts[rules.consequent]
        )
        total = np.where(rules.later, self.customer_count, self.order_count)
        return Metrics(rules.count, rules.antecedent_count, consequent, total)

    def category_measures(self) -> Metrics:
        rules = self.category_rules
        totals = self.category_counts[rules.consequent], self.category_order_count
        return Metrics(rules.count, rules.antecedent_count, *totals)

    @cached_property
    def ubiquitous(self) -> NDArray[np.bool_]:
        """In over half of all orders, as carrier bags are. Suggesting one sells nothing."""
        return np.asarray(self.order_counts > self.order_count / 2)

    @cached_property
    def bestsellers(self) -> NDArray[np.intp]:
        """Every item that sold, in the order in which they fill a list."""
        order = np.lexsort((-self.popularity, self.ubiquitous))
        return order[self.order_counts[order] > 0]

    def categories_of(self, code: int) -> Codes:
        return self.category_codes[self.category_starts[code] : self.category_starts[code + 1]]

    @cached_property
    def category_members(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Starts and item codes: what sold in each category, bestseller first."""
        places, owner = spans(self.category_starts, self.bestsellers)
        categories = self.category_codes[places]
        sizes = np.bincount(categories, minlength=len(self.categories))
        return np.append(0, sizes.cumsum()), self.bestsellers[owner[categories.argsort(kind="stable")]]
