"""Baskets in; frequent itemsets, association rules and rankings out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mining.baskets import Baskets

__all__ = ["Baskets"]

# Names load on first use, so that a web process can import `mining.scoring` without numba.
_HOMES = {"Baskets": "baskets"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mining' has no attribute {name!r}")
    return getattr(import_module(f"mining.{_HOMES[name]}"), name)
