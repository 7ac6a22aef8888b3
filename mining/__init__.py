"""Baskets in; frequent itemsets, association rules and rankings out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mining.errors import BudgetExceededError, InputError, MiningError

if TYPE_CHECKING:
    from mining.baskets import Baskets
    from mining.itemsets import Itemset, Itemsets, frequent_itemsets
    from mining.ranking.recommender import Recommender
    from mining.rules import Rule, Rules, apriori

__all__ = [
    "Baskets",
    "BudgetExceededError",
    "InputError",
    "Itemset",
    "Itemsets",
    "MiningError",
    "Recommender",
    "Rule",
    "Rules",
    "apriori",
    "frequent_itemsets",
]


def __getattr__(name: str) -> Any:
    """Names load on first use, so that a web process can import `mining.ranking.scoring` without numba."""
    if name in __all__:
        for module in ("baskets", "itemsets", "rules", "ranking.recommender"):  # quickest to load first
            if found := getattr(import_module(f"mining.{module}"), name, None):
                return found
    raise AttributeError(f"module 'mining' has no attribute {name!r}")
