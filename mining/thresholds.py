"""Thresholds: inclusive, and meaning the decimal that the user typed.

A measure is one division of integers (see `metrics`), so it is the float nearest the true fraction, as
the threshold is the float nearest the typed decimal. Comparing those two is exact where multiplying
is not: 14 / 50 >= 0.28, though 0.28 * 50 > 14.
"""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.errors import InputError


def number(name: str, value: Any, *, at_most: float = math.inf, positive: bool = False) -> float:
    """`value` as a float from 0 to `at_most`, or an error that names the setting."""
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        typed = float(str(value)) if isinstance(value, np.floating) else float(value)
        if (typed > 0 if positive else typed >= 0) and typed <= at_most:
            return typed
    lowest = "above 0" if positive else "of at least 0"
    highest = f" and at most {at_most:g}" if at_most < math.inf else ""
    raise InputError(f"{name} must be a number {lowest}{highest}, not {value!r}.")


def share(name: str, value: Any) -> float:
    """`value` as a float above 0 and at most 1."""
    return number(name, value, at_most=1, positive=True)


def whole_number(name: str, value: Any) -> int:
    """`value` as an int of at least 1, or an error that names the setting."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
        return int(value)
    raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")


def one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return str(value)


def _least_counts(shares: Any, totals: Any) -> NDArray[np.int64]:
    """For each total, the least count of at least 1 that reaches its share."""
    totals = np.maximum(totals, 1)
    counts = np.floor(shares * totals)
    return np.asarray(np.maximum(counts + (counts / totals < shares), 1), np.int64)


def count_for_support(min_support: Any, basket_count: int) -> int:
    """The fewest baskets that reach a support.

    >>> count_for_support(0.28, 50)
    14
    """
    return int(_least_counts(share("min_support", min_support), basket_count))


def item_thresholds(
    baskets: Baskets,
    min_support: float | None = None,
    min_count: int | None = None,
    item_supports: Mapping[Any, float] | None = None,
    item_support_ratio: float | None = None,
) -> NDArray[np.int64]:
    """The minimum count of each item code. An itemset must reach the lowest among its items."""
    if (min_support is None) == (min_count is None):
        raise InputError("Give either min_support or min_count.")
    if min_count is None:
        floor = count_for_support(min_support, len(baskets))
    else:
        floor = min(whole_number("min_count", min_count), len(baskets) + 1)
    thresholds = np.full(len(baskets.items), floor, np.int64)
    if item_support_ratio is not None:
        ratio = share("item_support_ratio", item_support_ratio)
        thresholds = np.maximum(thresholds, _least_counts(ratio, baskets.item_counts()))
    if item_supports:
        supports = [share(f"item_supports[{item!r}]", support) for item, support in item_supports.items()]
        codes = baskets.codes_of(item_supports, "item_supports")
        thresholds[codes] = _least_counts(np.array(supports), len(baskets))
    return thresholds
