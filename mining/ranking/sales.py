"""Weigh the baskets, and see what each item sold when."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel, step
from mining.ranking.history import SECONDS_A_DAY

MEMORY = 0.2  # the automatic half-life, as a share of the baskets
SHORTEST_MEMORY = 1000  # baskets; with fewer, what looks like a trend is noise
LONGEST_PAUSE = 30  # days; a longer one is a closed shop or a wrong date, and ages nothing
EVERGREEN = 0.5  # the weight that no basket loses with age; the newest has 1 more
SEASONS = 12  # each half a half-life long; the last takes all that is older
RECENT, UNSIZED = SEASONS, SEASONS + 1  # the columns of sales that follow those of the seasons
TREND_SPEED = 5  # what sells now is judged on a half-life this many times shorter
# A product that stopped selling may only be out of stock, which serving checks for itself.
LEAST_TREND = 0.5
LONE_WEIGHT = 0.25  # a basket of one item says little of what is bought with others
LEAST_TREND_SMOOTHING, MOST_TREND_SMOOTHING = 2.0, 1000.0  # sales added to the observed and the expected


def ages_in_half_lives(baskets: Baskets, half_life: float | None) -> NDArray[np.float64]:
    """Each basket's age in half-lives. The automatic half-life counts baskets, and a given one days."""
    if half_life is None or baskets.times is None:
        span = float(half_life or max(MEMORY * len(baskets), SHORTEST_MEMORY))
        return np.arange(len(baskets) - 1, -1, -1, dtype=np.float64) / span
    pauses = np.diff(baskets.times, append=baskets.times[-1:]) / SECONDS_A_DAY
    pauses[pauses > LONGEST_PAUSE] = 0
    return np.asarray(pauses[::-1].cumsum()[::-1] / float(half_life))


@dataclass(frozen=True, eq=False)
class Sales:
    """Weighted sales of each item. Weights are scaled so that the average order line counts 1."""

    popularity: NDArray[np.float64]  # about the share of baskets that hold it now
    support: NDArray[np.float64]
    trend: NDArray[np.float64]  # the rate at which it sells now, over its usual rate
    season_share: NDArray[np.float32]  # items x seasons: the part of its sales that fell in each
    season_rate: NDArray[np.float32]  # items x seasons: the rate then, over its usual rate

    @classmethod
    def weigh(
        cls, baskets: Baskets, counted: NDArray[np.bool_], basket_weighting: float, half_life: float | None
    ) -> tuple[Self, NDArray[np.float32]]:
        """The sales, and each basket's weight: none unless it is `counted`."""
        by_size = np.maximum(np.arange(np.diff(baskets.starts).max(initial=0) + 1.0), 2) ** -basket_weighting
        by_size[:2] *= LONE_WEIGHT
        weights = np.empty(len(baskets), np.float32)
        sold, totals = np.zeros((len(baskets.items), UNSIZED + 1)), np.zeros(UNSIZED + 1)
        recent_squares = _add_up(
            baskets.starts,
            baskets.codes,
            counted,
            ages_in_half_lives(baskets, half_life),
            by_size,
            weights,
            sold,
            totals,
        )
        scale = max(len(baskets.codes), 1) / (sold[:, :SEASONS].sum() or 1)
        line_weight = scale * recent_squares / (sold[:, RECENT].sum() or 1) or 1
        sold *= scale
        totals *= scale
        weights *= scale

        weight = np.maximum(sold[:, :SEASONS].sum(axis=1), 1e-9)
        support = weight / (totals[:SEASONS].sum() or 1)
        smoothing = smoothing_for(sold[:, RECENT], support * totals[RECENT], line_weight)

        def rate(column: int) -> NDArray[np.float64]:
            return np.asarray((sold[:, column] + smoothing) / (support * totals[column] + smoothing))

        shares, rates = np.empty((2, len(sold), SEASONS), np.float32)
        for season in range(SEASONS):
            shares[:, season], rates[:, season] = sold[:, season] / weight, rate(season)
        trend = np.maximum(rate(RECENT), LEAST_TREND)
        popularity = sold[:, UNSIZED] / (totals[UNSIZED] or 1) * trend
        return cls(popularity, support, trend, shares, rates), weights

    def rule_trend(self, leads: NDArray[np.int32], consequents: NDArray[np.int32]) -> NDArray[np.float32]:
        """How fast each consequent sells now, against how fast it sold while its lead did.

        Two items of one season have already shown their confidence, so that pair gains nothing.
        """
        trend = np.empty(len(leads), np.float32)
        _rule_trend(leads, consequents, self.trend, self.season_share, self.season_rate, trend)
        return np.maximum(trend, np.float32(LEAST_TREND))


def smoothing_for(sold: NDArray[np.float64], expected: NDArray[np.float64], line_weight: float) -> float:
    """Empirical Bayes: a trend is believed as far as recent sales stray more than chance allows."""
    say = 1 / (expected + 5 * line_weight)
    drift = (say * ((sold - expected) ** 2 - line_weight * expected)).sum()
    steadiness = 2 * line_weight * (say * expected**2).sum() / drift if drift > 0 else np.inf
    return float(np.clip(steadiness, LEAST_TREND_SMOOTHING, MOST_TREND_SMOOTHING))


@kernel
def _add_up(
    starts: NDArray[np.int64],
    codes: NDArray[np.int32],
    counted: NDArray[np.bool_],
    ages: NDArray[np.float64],
    by_size: NDArray[np.float64],
    weights: NDArray[np.float32],
    sold: NDArray[np.float64],
    totals: NDArray[np.float64],
) -> float:
    """Weigh each basket, and add it to its items' rows and to `totals`. Gives the lines' squared recency."""
    squares = 0.0
    for basket in range(len(weights)):
        own, faded = codes[starts[basket] : starts[basket + 1]], np.exp2(-ages[basket])
        unsized = (EVERGREEN + faded) * counted[basket]
        weights[basket] = weight = by_size[len(own)] * unsized
        recent, season = weight * faded**TREND_SPEED, int(min(ages[basket] * 2, SEASONS - 1))
        squares += recent**2 * len(own)
        _add(totals, season, weight, recent, unsized)
        for code in own:
            _add(sold[np.uint32(code)], season, weight, recent, unsized)
    return squares


@step
def _add(row: NDArray[np.float64], season: int, weight: float, recent: float, unsized: float) -> None:
    row[season] += weight
    row[RECENT] += recent
    row[UNSIZED] += unsized


@kernel
def _rule_trend(
    leads: NDArray[np.int32],
    consequents: NDArray[np.int32],
    now: NDArray[np.float64],
    share: NDArray[np.float32],
    rate: NDArray[np.float32],
    trend: NDArray[np.float32],
) -> None:
    for rule in range(len(leads)):
        lead, consequent, then = leads[rule], consequents[rule], 0.0
        for season in range(SEASONS):
            then += share[lead, season] * rate[consequent, season]
        trend[rule] = now[consequent] / then
