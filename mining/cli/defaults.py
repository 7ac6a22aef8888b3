"""Thresholds for a user who gives none. One share cannot suit both a day's orders and a year's."""

from collections.abc import Callable, Iterator, Sized
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from mining.baskets import Baskets
from mining.errors import BudgetExceededError
from mining.thresholds import count_for_support

Found = TypeVar("Found", bound=Sized)
Settings = dict[str, Any]

SUPPORT = 0.01
USUAL_LEAST_COUNT = 5
QUICK_ITEMSETS = 200_000
ENOUGH_PAIRS = 10
FALSE_DISCOVERY_RATE = 0.05


def _counts(baskets: Baskets, lowest: int) -> Iterator[int]:
    """One order in a hundred, but not a handful of orders; then half as many each time."""
    count = max(count_for_support(SUPPORT, len(baskets)), USUAL_LEAST_COUNT)
    while count > lowest:
        yield count
        count = (count + 1) // 2
    yield lowest


def strongest_pairs(
    mine: Callable[..., Found], baskets: Baskets, settings: Settings
) -> tuple[Found, Settings]:
    """The commonest pairs that are more than chance or, if too few orders show that, at least as common."""
    for test in ({"max_fdr": FALSE_DISCOVERY_RATE}, {"min_lift": 1}):
        for count in _counts(baskets, 2):
            chosen = {"min_count": count, "max_length": 2, **test}
            if len(found := mine(baskets, **chosen, **settings)) >= ENOUGH_PAIRS:
                return found, chosen
    return (found, chosen) if len(found) else first_found(mine, baskets, settings)


def first_found(mine: Callable[..., Found], baskets: Baskets, settings: Settings) -> tuple[Found, Settings]:
    """At the user's threshold, or one order in a hundred; in a small file, the highest count that has any."""
    if "min_support" in settings or "min_count" in settings:
        return mine(baskets, **settings), {}
    for count in _counts(baskets, count_for_support(SUPPORT, len(baskets))):
        found, length = _as_long_as_is_quick(partial(mine, baskets, min_count=count, **settings), settings)
        if len(found):
            break
    return found, {"min_count": count, **length}


def _as_long_as_is_quick(mine: Callable[..., Found], settings: Settings) -> tuple[Found, Settings]:
    """A few wholesale orders make millions of long itemsets."""
    if "max_length" in settings or "max_itemsets" in settings:
        return mine(), {}
    for length in ({}, {"max_length": 3}):
        with suppress(BudgetExceededError):
            return mine(max_itemsets=QUICK_ITEMSETS, **length), length
    return mine(max_length=2), {"max_length": 2}
