"""Weigh the orders by size and age, and see when each item sold. Rules are scored on these weighted sales."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel, step
from mining.ranking.arrays import Flags, Floats, Ints, Longs
from mining.ranking.history import SECONDS_A_DAY

HALF_LIFE_SHARE = 0.2  # unless a half-life is set, it is this share of all orders
SHORTEST_HALF_LIFE = 1000  # orders; with fewer, what looks like a trend is noise
LONGEST_PAUSE = 30  # days between two orders; a longer one is a closed shop or a wrong date, and ages nothing
LASTING_WEIGHT = 0.5  # what an order keeps however old it is; the newest weighs 1 more
SINGLE_ITEM_WEIGHT = 0.25  # an order of one item says little about what is bought with others

SEASONS = 12  # periods of half a half-life each, the newest first; the last takes all that is older
RECENT = SEASONS  # in a table of sales, the column of recent sales follows those of the seasons
TREND_SPEED = 5  # recent sales fade with a half-life that is this many times shorter
LEAST_TREND = 0.5  # a product that has stopped selling may only be out of stock, which serving checks itself
LEAST_SMOOTHING, MOST_SMOOTHING = 2.0, 1000.0  # the limits of `smoothing_for`


@dataclass(frozen=True, eq=False)
class Sales:
    """The weighted sales of each item. Weights are scaled so that the average order line counts 1."""

    support: Floats  # the weighted share of the orders that hold it
    trend: Floats  # the rate at which it sells now, over its usual rate
    season_share: NDArray[np.float32]  # items x seasons: the part of its sales that fell in each
    season_rate: NDArray[np.float32]  # items x seasons: the rate at which it sold then, over its usual rate

    @classmethod
    def weigh(
        cls, baskets: Baskets, counted: Flags, basket_weighting: float, half_life: float | None
    ) -> tuple[Self, NDArray[np.float32]]:
        """The sales, and each order's weight, which is 0 unless it is `counted`."""
        weights = np.empty(len(baskets), np.float32)
        sold, totals = np.zeros((len(baskets.items), RECENT + 1)), np.zeros(RECENT + 1)
        ages, by_size = ages_in_half_lives(baskets, half_life), _weights_by_size(baskets, basket_weighting)
        recent_squares = _add_up(baskets.starts, baskets.codes, counted, ages, by_size, weights, sold, totals)

        scale = max(len(baskets.codes), 1) / (sold[:, :SEASONS].sum() or 1)
        recent_line_weight = scale * recent_squares / (sold[:, RECENT].sum() or 1) or 1
        for unscaled in (sold, totals, weights):
            unscaled *= scale
        return cls._of_table(sold, totals, recent_line_weight), weights

    @classmethod
    def _of_table(cls, sold: Floats, totals: Floats, recent_line_weight: float) -> Self:
        """`sold` has a row for each item, and `totals` has the weight of all orders in the same columns."""
        item_totals = np.maximum(sold[:, :SEASONS].sum(axis=1), 1e-9)
        support = item_totals / (totals[:SEASONS].sum() or 1)
        smoothing = smoothing_for(sold[:, RECENT], support * totals[RECENT], recent_line_weight)

        def rate(column: int) -> Floats:
            return np.asarray((sold[:, column] + smoothing) / (support * totals[column] + smoothing))

        shares, rates = np.empty((2, len(sold), SEASONS), np.float32)
        for season in range(SEASONS):
            shares[:, season], rates[:, season] = sold[:, season] / item_totals, rate(season)
        return cls(support, np.maximum(rate(RECENT), LEAST_TREND), shares, rates)

    def rule_trend(self, leads: Ints, consequents: Ints) -> NDArray[np.float32]:
        """How fast each consequent sells now, against how fast it sold while its lead did.

        So a rule between two items of this season gains nothing: its confidence already shows the season.
        """
        trend = np.empty(len(leads), np.float32)
        _rule_trend(leads, consequents, self.trend, self.season_share, self.season_rate, trend)
        return np.maximum(trend, np.float32(LEAST_TREND))


def ages_in_half_lives(baskets: Baskets, half_life: float | None) -> Floats:
    """By order. A half-life that is given is in days if the orders have times. Any other counts orders."""
    if half_life is None or baskets.times is None:
        orders = float(half_life or max(HALF_LIFE_SHARE * len(baskets), SHORTEST_HALF_LIFE))
        return np.arange(len(baskets) - 1, -1, -1, dtype=np.float64) / orders
    pauses = np.diff(baskets.times, append=baskets.times[-1:]) / SECONDS_A_DAY
    pauses[pauses > LONGEST_PAUSE] = 0
    return np.asarray(pauses[::-1].cumsum()[::-1] / float(half_life))


def smoothing_for(sold: Floats, expected: Floats, line_weight: float) -> float:
    """How many sales to add to both sides of `sold / expected`, to keep chance out of that ratio.

    This is an empirical Bayes estimate: the more the items' sales stray beyond what chance allows, the less
    is added. Chance alone gives an item's sales a variance of `line_weight` times their expected number.
    """
    influence = 1 / (expected + 5 * line_weight)  # so that the bestsellers do not decide alone
    excess_variance = (influence * ((sold - expected) ** 2 - line_weight * expected)).sum()
    if excess_variance <= 0:
        return MOST_SMOOTHING
    smoothing = 2 * line_weight * (influence * expected**2).sum() / excess_variance
    return float(np.clip(smoothing, LEAST_SMOOTHING, MOST_SMOOTHING))


def _weights_by_size(baskets: Baskets, exponent: float) -> Floats:
    """Large orders weigh less, so that a wholesaler's do not drown the rest."""
    sizes = np.arange(np.diff(baskets.starts).max(initial=0) + 1.0)
    weights = np.maximum(sizes, 2) ** -exponent
    weights[:2] *= SINGLE_ITEM_WEIGHT
    return weights


@kernel
def _add_up(
    starts: Longs,
    codes: Ints,
    counted: Flags,
    ages: Floats,
    by_size: Floats,
    weights: NDArray[np.float32],
    sold: Floats,
    totals: Floats,
) -> float:
    """Weigh each order, and add it to `totals` and to its items' rows of `sold`.

    Returns the sum, over all lines, of the squares of their recent weights.
    """
    squares = 0.0
    for order in range(len(weights)):
        items, freshness = codes[starts[order] : starts[order + 1]], np.exp2(-ages[order])
        weights[order] = weight = by_size[len(items)] * ((LASTING_WEIGHT + freshness) * counted[order])
        recent_weight, season = weight * freshness**TREND_SPEED, int(min(ages[order] * 2, SEASONS - 1))
        squares += recent_weight**2 * len(items)
        _add(totals, season, weight, recent_weight)
        for code in items:
            _add(sold[np.uint32(code)], season, weight, recent_weight)
    return squares


@step
def _add(row: Floats, season: int, weight: float, recent_weight: float) -> None:
    row[season] += weight
    row[RECENT] += recent_weight


@kernel
def _rule_trend(
    leads: Ints,
    consequents: Ints,
    rate_now: Floats,
    season_share: NDArray[np.float32],
    season_rate: NDArray[np.float32],
    trend: NDArray[np.float32],
) -> None:
    for rule in range(len(leads)):
        lead, consequent, rate_then = leads[rule], consequents[rule], 0.0
        for season in range(SEASONS):
            rate_then += season_share[lead, season] * season_rate[consequent, season]
        trend[rule] = rate_now[consequent] / rate_then
