"""Every number that shapes a fit: the defaults, under what tuning chose, under what the shop fixed."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.errors import InputError
from mining.ranking.options import Options
from mining.ranking.sales import Sales

LEAST_COUNT = 2  # a rule never rests on a single order
DEFAULT_LENGTH = 4
SHORTEST_MEMORY = 1000  # baskets; with fewer, what looks like a trend is noise
SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Blend:
    """How a rule's evidence becomes its score. docs/ranking.md has the formula."""

    lift_exponent: float
    antecedent_doubt: float  # baskets added to confidence's denominator
    count_doubt: float  # a rule keeps count / (count + count_doubt) of its score
    trend_exponent: float
    directness_exponent: float
    bestseller_weight: float
    power: float = 1.0  # below 1, many weak rules outvote a strong one
    longer_weight: float = 0.0  # of what a longer rule adds to its sub-rules' confidence


@dataclass(frozen=True)
class Tuning:
    """What tuning chooses."""

    page: Blend = Blend(0.25, 40.0, 4.0, 0.6, 0.125, 0.5, power=1.5)
    cart: Blend = Blend(0.125, 10.0, 2.0, 0.5, 0.75, 0.3, longer_weight=1.0)
    basket_weighting: float = 0.75
    memory: float | None = 0.2  # the half-life as a share of the baskets; None forgets nothing
    min_count: int = LEAST_COUNT

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """What `data` leaves out keeps its default."""
        try:
            blends = {side: replace(getattr(cls, side), **data.get(side, {})) for side in ("page", "cart")}
            return cls(**{key: value for key, value in data.items() if key != "hit_rate"} | blends)
        except TypeError:
            known = ", ".join(field.name for field in fields(cls))
            raise InputError(f"tuning must be an earlier report's, with the keys {known}.") from None

    def under(self, options: Options) -> Self:
        """With what the options fix in place of the choices."""
        tuning = self
        if options.basket_weighting is not None:
            tuning = replace(tuning, basket_weighting=float(options.basket_weighting))
        if options.lift_exponent is not None:
            lift = float(options.lift_exponent)
            page, cart = (replace(blend, lift_exponent=lift) for blend in (self.page, self.cart))
            tuning = replace(tuning, page=page, cart=cart)
        return replace(tuning, min_count=LEAST_COUNT) if options.exact else tuning

    def weigh(self, baskets: Baskets, half_life: float | None) -> tuple[NDArray[np.float64], Sales]:
        return Sales.weigh(baskets, self.basket_weighting, self._ages(baskets, half_life))

    def _ages(self, baskets: Baskets, half_life: float | None) -> NDArray[np.float64]:
        """Each basket's age in half-lives.

        The automatic half-life counts baskets, so that neither a closed month nor a wrong date bends it.
        """
        newer = np.arange(len(baskets), dtype=np.float64)[::-1]
        if half_life is None:
            memory = np.inf if self.memory is None else self.memory * len(baskets)
            return newer / max(memory, SHORTEST_MEMORY)
        if baskets.times is None or not len(baskets):
            return newer / float(half_life)
        return np.asarray((baskets.times[-1] - baskets.times) / (float(half_life) * SECONDS_A_DAY))


@dataclass(frozen=True)
class Recipe:
    """All that a worker needs to know of the options, as plain values."""

    tuning: Tuning
    exact: bool
    rank_by: str
    max_length: int
    min_confidence: float
    min_lift: float
    max_rules: int
    threads: int | None

    @classmethod
    def of(cls, options: Options, tuning: Tuning) -> Self:
        length = int(options.max_length or DEFAULT_LENGTH)
        return cls(
            tuning.under(options),
            options.exact,
            options.rank_by,
            length if options.exact else min(length, DEFAULT_LENGTH),
            float(options.min_confidence or 0),
            float(options.min_lift or 0),
            int(options.max_rules),
            None if options.threads is None else int(options.threads),
        )
