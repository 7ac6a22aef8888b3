"""What a shop may fix about fitting. Whatever is left as `None` is chosen from the orders."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from mining.errors import InputError

RankBy = Literal["blend", "lift", "confidence"]


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `Recommender.fit`.

    `min_support`, `min_count` or `relative_support` make the book hold exactly the Apriori rules at that
    threshold. `min_confidence` and `min_lift` filter whichever rules there are.
    """

    min_support: float | Mapping[Hashable, float] | None = None
    min_count: int | None = None
    relative_support: float | None = None  # a fraction of each item's own support; min_count is its floor
    min_confidence: float | None = None
    min_lift: float | None = None
    max_length: int | None = None  # items in a rule, its consequent included
    rank_by: RankBy = "blend"
    lift_exponent: float | None = None
    half_life: float | None = None  # in days, or in baskets where they have no times; inf forgets nothing
    basket_weighting: float | None = None  # a basket weighs size ** -basket_weighting
    max_basket_size: int = 500
    max_rules: int = 3_000_000
    tune: bool = True
    threads: int | None = None

    def __post_init__(self) -> None:
        for name, (kind, holds, wanted) in _RANGES.items():
            value = getattr(self, name)
            if value is None and getattr(Options, name) is None:
                continue
            by_item = name == "min_support" and isinstance(value, Mapping)
            for number in value.values() if by_item else [value]:
                if isinstance(number, bool) or not isinstance(number, kind) or not holds(number):
                    raise InputError(f"{name} must be {wanted}, not {number!r}.")
        if self.rank_by not in get_args(RankBy):
            raise InputError(f"rank_by must be 'blend', 'lift' or 'confidence', not {self.rank_by!r}.")
        if not isinstance(self.tune, bool):
            raise InputError(f"tune must be True or False, not {self.tune!r}.")

    @property
    def exact(self) -> bool:
        """Whether a support threshold is fixed, so that the book holds every rule that meets it."""
        return any(value is not None for value in (self.min_support, self.min_count, self.relative_support))


_Range = tuple[type, Callable[[Any], bool], str]
_SUPPORT: _Range = (Real, lambda x: 0 < x <= 1, "a number above 0 and at most 1")
_FRACTION: _Range = (Real, lambda x: 0 <= x <= 1, "a number from 0 to 1")
_FROM_ONE: _Range = (Integral, lambda x: x >= 1, "a whole number of at least 1")
_FROM_TWO: _Range = (Integral, lambda x: x >= 2, "a whole number of at least 2")
_RANGES: dict[str, _Range] = {
    "min_support": _SUPPORT,
    "min_count": _FROM_ONE,
    "relative_support": _SUPPORT,
    "min_confidence": _FRACTION,
    "min_lift": (Real, lambda x: 0 <= x < math.inf, "a number of at least 0"),
    "max_length": _FROM_TWO,
    "lift_exponent": _FRACTION,
    "half_life": (Real, lambda x: x > 0, "a number of days above 0"),
    "basket_weighting": (Real, lambda x: 0 <= x <= 2, "a number from 0 to 2"),
    "max_basket_size": _FROM_TWO,
    "max_rules": _FROM_ONE,
    "threads": _FROM_ONE,
}
