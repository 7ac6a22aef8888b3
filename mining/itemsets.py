"""Frequent itemsets."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets, as_baskets
from mining.budget import MAX_ITEMSETS, MAX_MEMORY_MB, Budget, memory_errors_explained
from mining.metrics import support
from mining.results import Members, Results, braces
from mining.search.driver import search
from mining.search.lattice import link, mark_extended
from mining.search.ranked import rank_baskets
from mining.search.tree import Nodes
from mining.thresholds import item_thresholds
from mining.validation import one_of, whole_number

Kind = Literal["all", "closed", "maximal"]


@dataclass(frozen=True, slots=True)
class Itemset:
    items: frozenset[Any]
    count: int
    support: float

    def __str__(self) -> str:
        return braces(self.items)


class Itemsets(Results[Itemset]):
    """Iterates as `Itemset`s; `members`, `count`, `support` and `length` are whole columns."""

    set_columns = ("items",)
    numeric_columns = ("count", "support", "length")
    usual_columns = ("count", "support")

    @cached_property
    def members(self) -> Members:
        return self._members(self.nodes)

    @cached_property
    def count(self) -> NDArray[np.int64]:
        return self.tree.counts_of(self.nodes)

    @property
    def support(self) -> Any:
        return support(self.count, self.tree.counts[0])

    @property
    def length(self) -> NDArray[np.int64]:
        return self.tree.lengths[self.nodes].astype(np.int64)

    def _set_nodes(self) -> Nodes:
        return self.nodes[np.newaxis]

    def _rows(self) -> Iterator[Itemset]:
        return map(Itemset, self.members.tolist(), self.count.tolist(), self.support.tolist())


@memory_errors_explained()
def frequent_itemsets(
    baskets: Baskets | Iterable[Iterable[Hashable]],
    min_support: float | None = None,
    max_length: int | None = None,
    *,
    min_count: int | None = None,
    item_supports: Mapping[Any, float] | None = None,
    item_support_ratio: float | None = None,
    kind: Kind = "all",
    max_itemsets: int = MAX_ITEMSETS,
    max_memory_mb: float = MAX_MEMORY_MB,
    max_seconds: float | None = None,
    threads: int | None = None,
) -> Itemsets:
    """The sets of items that at least `min_support` of the baskets, or `min_count` of them, hold.

    `item_supports` gives some items their own minimum, and `item_support_ratio` gives each item that
    share of its own support, with `min_support` as the floor. A set needs the lowest of its items'.
    A closed set has no superset with its count, and a maximal one has no frequent superset.

    Raises `BudgetExceededError` rather than pass a `max_` budget.

    >>> found = frequent_itemsets([["tea", "cup"], ["tea", "cup"], ["tea", "jam"]], min_count=2)
    >>> [(str(itemset), itemset.count) for itemset in found]
    [('{tea}', 3), ('{cup}', 2), ('{cup, tea}', 2)]
    """
    budget = Budget(max_itemsets, max_memory_mb, max_seconds, threads)
    baskets = as_baskets(baskets)
    thresholds = item_thresholds(baskets, min_support, min_count, item_supports, item_support_ratio)
    longest = None if max_length is None else whole_number("max_length", max_length)
    one_of("kind", kind, get_args(Kind))
    ranked = rank_baskets(baskets, thresholds, np.ones(len(thresholds), bool), budget)
    if kind == "all":
        tree = search(ranked, longest, budget)
        nodes = np.arange(1, len(tree), dtype=np.uint32)
    else:
        tree = search(ranked, longest and longest + 1, budget)  # to show whether the longest have supersets
        dropped = tree.lengths > (longest or np.inf)
        dropped[0] = True
        mark_extended(link(tree, ranked, budget)[1], kind == "closed", dropped)
        nodes = np.flatnonzero(~dropped).astype(np.uint32)
    return Itemsets(tree, nodes, baskets.items, budget.threads, baskets.names)
