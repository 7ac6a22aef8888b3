"""Compare two groups in a way that stays valid however often the merchant looks.

The interval is an asymptotic confidence sequence (Waudby-Smith and others, 2021) with Robbins' normal
mixture, for the logarithm of the ratio of the two groups' means.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ERROR_RATE = 0.05
LIKELY_EFFECT = 0.1  # the mixture's spread: differences of about this size are found soonest
LEAST_BUYERS = 25  # in each group, before a normal approximation is trusted
CAPPED_SHARE, LEAST_CAPPED = 0.01, 3
SPLIT_ERROR_RATE = 0.001
POWER = 0.8  # the chance that "would probably show" stands for


class Moments(NamedTuple):
    """A quantity that each visitor has, mostly zero."""

    visitors: int
    total: float
    squares: float

    @property
    def mean(self) -> float:
        return self.total / self.visitors

    @property
    def relative_variance(self) -> float:
        """Of one visitor's value, as a multiple of the squared mean."""
        return max(self.visitors * self.squares / self.total**2 - 1, 1e-12)


@dataclass(frozen=True)
class Figures:
    """One group, from the start to some day."""

    visitors: int
    buyers: int
    orders: int
    revenue: float
    capped: float  # the sum of what each buyer spent, up to the cap
    capped_squares: float

    @property
    def spending(self) -> Moments:
        return Moments(self.visitors, self.capped, self.capped_squares)

    @property
    def buyers_spending(self) -> Moments:
        return Moments(self.buyers, self.capped, self.capped_squares)

    @property
    def buying(self) -> Moments:
        return Moments(self.visitors, self.buyers, self.buyers)


class Interval(NamedTuple):
    """How much higher the first group's mean is, as a share of the second's."""

    low: float
    estimate: float
    high: float


class Verdict(Enum):
    BETTER = auto()
    WORSE = auto()
    UNDECIDED = auto()


@dataclass(frozen=True)
class Look:
    """One look at the results: both groups, from the start to some day."""

    shown: Figures
    held_out: Figures
    cap: float

    @property
    def revenue(self) -> Interval | None:
        return self._compare(self.shown.spending, self.held_out.spending)

    @property
    def conversion(self) -> Interval | None:
        return self._compare(self.shown.buying, self.held_out.buying)

    @property
    def per_buyer(self) -> Interval | None:
        return self._compare(self.shown.buyers_spending, self.held_out.buyers_spending)

    @property
    def verdict(self) -> Verdict:
        interval = self.revenue
        if interval is None or interval.low <= 0 <= interval.high:
            return Verdict.UNDECIDED
        return Verdict.BETTER if interval.low > 0 else Verdict.WORSE

    def _compare(self, first: Moments, second: Moments) -> Interval | None:
        if self._fewest_buyers < LEAST_BUYERS or min(first.total, second.total) <= 0:
            return None
        centre = math.log(first.mean / second.mean)
        radius = _radius(_variance(first, second))
        return Interval(*(math.expm1(centre + side * radius) for side in (-1, 0, 1)))

    @property
    def _fewest_buyers(self) -> int:
        return min(self.shown.buyers, self.held_out.buyers)

    def growth_needed(self, effect: float) -> float | None:
        """How many times today's visitors it takes until a difference of this size would probably show."""
        if min(self.shown.capped, self.held_out.capped) <= 0:
            return None
        variance = _variance(self.shown.spending, self.held_out.spending)
        growth = max(LEAST_BUYERS / self._fewest_buyers, 1)
        while detectable_gain(variance / growth) > effect:
            growth *= 1.02
        return growth

    def split_is_off(self, share: float) -> bool:
        """Whether the groups' sizes are too unlikely, by a beta-binomial mixture that holds at every look."""
        out, shown = self.held_out.visitors, self.shown.visitors
        a, b = 100 * share, 100 * (1 - share)
        mixture = _log_beta(a + out, b + shown) - _log_beta(a, b)
        return mixture - out * math.log(share) - shown * math.log1p(-share) > -math.log(SPLIT_ERROR_RATE)


def _variance(first: Moments, second: Moments) -> float:
    """Of the logarithm of the ratio. A small group that has had no large order yet looks steadier than it
    is, so neither is taken to vary less than both together."""
    both = Moments(
        first.visitors + second.visitors, first.total + second.total, first.squares + second.squares
    )
    return sum(
        max(each.relative_variance, both.relative_variance) / each.visitors for each in (first, second)
    )


def _radius(variance: float) -> float:
    information = LIKELY_EFFECT**2 / variance
    return math.sqrt(variance * (1 + 1 / information) * math.log((1 + information) / ERROR_RATE**2))


def detectable_gain(variance: float) -> float:
    """The smallest true gain that would probably be called, given the variance of the log ratio."""
    return math.expm1(min(_radius(variance) + NormalDist().inv_cdf(POWER) * math.sqrt(variance), 100))


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


class VisitorOrders(NamedTuple):
    """Parallel arrays. Days count from the experiment's first, and buyers are numbered from 0."""

    day: NDArray[np.int64]
    buyer: NDArray[np.int64]
    held_out: NDArray[np.bool_]
    amount: NDArray[np.float64]


def daily_looks(arrivals: NDArray[np.int64], orders: VisitorOrders) -> list[Look]:
    """One for each row of `arrivals`, which holds a day's new visitors: those shown, and those held out."""
    buyer_count = int(orders.buyer.max(initial=-1)) + 1
    held_out = np.zeros(buyer_count, np.bool_)
    held_out[orders.buyer] = orders.held_out
    spent, placed = np.zeros(buyer_count), np.zeros(buyer_count, np.int64)
    looks = []
    for day, visitors in enumerate(arrivals.cumsum(axis=0).tolist()):
        new = orders.day == day
        np.add.at(spent, orders.buyer[new], orders.amount[new])
        np.add.at(placed, orders.buyer[new], 1)
        cap = cap_of(spent[placed > 0])
        shown, out = (
            _figures(count, spent[members], placed[members], cap)
            for count, members in zip(visitors, (~held_out, held_out), strict=True)
        )
        looks.append(Look(shown, out, cap))
    return looks


def cap_of(spent: NDArray[np.float64]) -> float:
    """One wholesale order must not decide the result. The cap is blind to the groups, so favours neither."""
    if len(spent) <= 2 * LEAST_CAPPED:
        return float(spent.max(initial=0))
    place = len(spent) - 1 - max(int(CAPPED_SHARE * len(spent)), LEAST_CAPPED)
    return float(np.partition(spent, place)[place])


def _figures(visitors: int, spent: NDArray[np.float64], placed: NDArray[np.int64], cap: float) -> Figures:
    capped = spent.clip(0, cap)
    sums = spent.sum(), capped.sum(), np.square(capped).sum()
    return Figures(visitors, int(np.count_nonzero(placed)), int(placed.sum()), *map(float, sums))
