"""Association rules."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets, as_baskets
from mining.budget import MAX_ITEMSETS, MAX_MEMORY_MB, MAX_RULES, Budget, memory_errors_explained
from mining.errors import InputError
from mining.metrics import MEASURES, Metrics
from mining.results import Members, Results, braces
from mining.search.driver import LONGEST, search
from mining.search.lattice import ANTECEDENT, CONSEQUENT, WHOLE
from mining.search.ranked import rank_baskets
from mining.search.tree import Nodes
from mining.selection import RuleConditions, Selection, Side
from mining.significance import p_values
from mining.thresholds import item_thresholds
from mining.validation import fraction, number, one_of, share, whole_number

Items = Iterable[Hashable]


@dataclass(frozen=True, slots=True)
class Rule:
    """Baskets that hold all of `antecedent` tend to hold all of `consequent`; `count` hold both."""

    antecedent: frozenset[Any]
    consequent: frozenset[Any]
    count: int
    support: float
    confidence: float
    lift: float
    conviction: float
    leverage: float
    jaccard: float
    kulczynski: float
    zhang: float

    def __str__(self) -> str:
        return f"{braces(self.antecedent)} -> {braces(self.consequent)}"


def _column(name: str) -> Any:
    return cached_property(lambda rules: rules._numbers(name)[name])


class Rules(Results[Rule]):
    """Iterates as `Rule`s; `antecedents`, `consequents`, each measure and `p_value` are whole columns."""

    set_columns = ("antecedent", "consequent")
    numeric_columns = (*MEASURES, "p_value")
    usual_columns = MEASURES[:5]

    support, confidence, lift, conviction = map(_column, ("support", "confidence", "lift", "conviction"))
    leverage, jaccard, kulczynski, zhang = map(_column, ("leverage", "jaccard", "kulczynski", "zhang"))
    p_value = _column("p_value")  # Fisher's exact test, one-sided, not adjusted for the number of rules

    @cached_property
    def antecedents(self) -> Members:
        return self._members(self.nodes[:, ANTECEDENT])

    @cached_property
    def consequents(self) -> Members:
        return self._members(self.nodes[:, CONSEQUENT])

    @cached_property
    def count(self) -> NDArray[np.int64]:
        return self.tree.counts_of(self.nodes[:, WHOLE])

    @cached_property
    def antecedent_count(self) -> NDArray[np.int64]:
        return self.tree.counts_of(self.nodes[:, ANTECEDENT])

    @cached_property
    def consequent_count(self) -> NDArray[np.int64]:
        return self.tree.counts_of(self.nodes[:, CONSEQUENT])

    @cached_property
    def basket_count(self) -> int:
        return int(self.tree.counts[0])

    def _compute(self, column: str) -> Any:
        metrics = Metrics(self.count, self.antecedent_count, self.consequent_count, self.basket_count)
        return p_values(metrics) if column == "p_value" else getattr(metrics, column)

    def _set_nodes(self) -> Nodes:
        return self.nodes[:, ANTECEDENT : CONSEQUENT + 1].T

    def _rows(self) -> Iterator[Rule]:
        measures = (self._compute(name).tolist() for name in MEASURES)
        return map(Rule, *self._sets().tolist(), *measures)


@memory_errors_explained()
def apriori(
    baskets: Baskets | Iterable[Items],
    min_support: float | None = None,
    min_confidence: float = 0,
    min_lift: float = 0,
    max_length: int | None = None,
    max_consequent_length: int | None = 1,
    *,
    min_count: int | None = None,
    item_supports: Mapping[Any, float] | None = None,
    item_support_ratio: float | None = None,
    antecedent_has: Items = (),
    antecedent_lacks: Items = (),
    antecedent_from: Items | None = None,
    consequent_has: Items = (),
    consequent_lacks: Items = (),
    consequent_from: Items | None = None,
    drop_redundant: bool = False,
    max_fdr: float | None = None,
    top_k: int | None = None,
    top_by: str = "confidence",
    max_itemsets: int = MAX_ITEMSETS,
    max_rules: int = MAX_RULES,
    max_memory_mb: float = MAX_MEMORY_MB,
    max_seconds: float | None = None,
    threads: int | None = None,
) -> Rules:
    """The rules whose items form a frequent itemset (see `frequent_itemsets`) and that pass every filter.

    A side holds all of `_has`, none of `_lacks`, and only items of `_from`. `drop_redundant` drops a
    rule no more confident than one with part of its antecedent. `max_fdr` keeps the rules that are
    significant at that false discovery rate. Last, `top_k` keeps each antecedent's best by `top_by`.

    >>> rules = apriori([["tea", "cup"], ["tea", "cup"], ["tea"], ["jam"]], 0.5, min_confidence=0.9)
    >>> [(str(rule), rule.count, rule.confidence) for rule in rules]
    [('{cup} -> {tea}', 2, 1.0)]
    """
    budget = Budget(max_itemsets, max_memory_mb, max_seconds, threads)
    baskets = as_baskets(baskets)
    thresholds = item_thresholds(baskets, min_support, min_count, item_supports, item_support_ratio)
    filters = RuleConditions(
        min_confidence=fraction("min_confidence", min_confidence),
        min_lift=number("min_lift", min_lift),
        max_length=_length("max_length", max_length),
        max_consequent_length=_length("max_consequent_length", max_consequent_length),
        antecedent=_side(baskets, "antecedent", antecedent_has, antecedent_lacks, antecedent_from),
        consequent=_side(baskets, "consequent", consequent_has, consequent_lacks, consequent_from),
        drop_redundant=drop_redundant,
        max_fdr=None if max_fdr is None else share("max_fdr", max_fdr),
        top_k=None if top_k is None else whole_number("top_k", top_k),
        top_by=one_of("top_by", top_by, MEASURES),
        max_rules=whole_number("max_rules", max_rules),
    )
    if filters.consequent.required.sum() > filters.max_consequent_length:
        raise InputError(
            "consequent_has names more items than max_consequent_length allows. "
            "For a consequent that is any one of them, use consequent_from."
        )
    allowed = filters.antecedent.allowed | filters.consequent.allowed
    ranked = rank_baskets(baskets, thresholds, allowed, budget)
    selection = Selection(search(ranked, filters.max_length, budget), ranked, filters, budget)
    return Rules(selection.tree, selection.rules(), baskets.items, budget.threads, baskets.names)


def _length(name: str, value: int | None) -> int:
    return LONGEST if value is None else whole_number(name, value)


def _side(baskets: Baskets, name: str, has: Items, lacks: Items, only: Items | None) -> Side:
    def mask(items: Items, setting: str) -> NDArray[np.bool_]:
        chosen = np.zeros(len(baskets.items), bool)
        chosen[baskets.codes_of(items, f"{name}_{setting}")] = True
        return chosen

    allowed = ~mask(lacks, "lacks")
    if only is not None:
        allowed &= mask(only, "from")
    return Side(mask(has, "has"), allowed)
