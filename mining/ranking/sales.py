"""Rank the items by sales, weigh the baskets, and see what each item sold when."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel

EVERGREEN = 0.5  # the weight that no basket loses with age; the newest has 1 more
SEASONS = 12  # each half a half-life long; the last takes all that is older
TREND_SPEED = 5  # what sells now is judged on a half-life this many times shorter
# A product that stopped selling may only be out of stock, which serving checks for itself.
LEAST_TREND = 0.5
LONE_WEIGHT = 0.25  # a basket of one item says little of what is bought with others
LEAST_TREND_DOUBT, MOST_TREND_DOUBT = 2.0, 1000.0  # in sales, added to both the observed and the expected


def ranked_by_sales(baskets: Baskets) -> tuple[Baskets, NDArray[np.int32]]:
    """The baskets recoded so that 0 is the bestseller, ties by first sale; and each old code's new one."""
    first_line = np.full(len(baskets.items), len(baskets.codes))
    np.minimum.at(first_line, baskets.codes, np.arange(len(baskets.codes)))
    order = np.lexsort((first_line, -baskets.item_counts()))
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    items = [baskets.items[code] for code in order.tolist()]
    return Baskets(baskets.starts, rank[baskets.codes], items, baskets.times), rank


@dataclass(frozen=True, eq=False)
class Sales:
    """Weighted sales of each item. Weights are scaled so that the average order line counts 1."""

    total: float  # the weight of all baskets
    weight: NDArray[np.float64]
    support: NDArray[np.float64]
    trend: NDArray[np.float64]  # the rate at which it sells now, over its usual rate
    season_share: NDArray[np.float32]  # items x seasons: the part of its sales that fell in each
    season_rate: NDArray[np.float32]  # items x seasons: the rate then, over its usual rate

    @classmethod
    def weigh(
        cls, baskets: Baskets, basket_weighting: float, ages: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], Self]:
        """Each basket's weight, and the items' sales on those weights. `ages` are in half-lives."""
        sizes = np.diff(baskets.starts)
        by_size = np.maximum(np.arange(sizes.max(initial=0) + 1.0), 2) ** -basket_weighting
        by_size[:2] *= LONE_WEIGHT
        fading = np.exp2(-ages)
        weights = by_size[sizes] * (EVERGREEN + fading)
        weights *= max(sizes.sum(), 1) / ((weights * sizes).sum() or 1)
        recent = weights * np.exp2(-ages * TREND_SPEED)
        season = np.minimum(ages * 2, SEASONS - 1).astype(np.int64)

        sold = np.zeros((len(baskets.items), SEASONS + 1))
        _add_up(baskets.starts, baskets.codes, weights, season, recent, sold)
        weight = np.maximum(sold[:, :SEASONS].sum(axis=1), 1e-9)
        total = float(weights.sum()) or 1.0
        support = weight / total
        expected = support[:, None] * np.append(np.bincount(season, weights, SEASONS), recent.sum())
        line_weight = (recent**2 * sizes).sum() / ((recent * sizes).sum() or 1)
        doubt = _trend_doubt(sold[:, -1], expected[:, -1], line_weight)
        rate = (sold + doubt) / (expected + doubt)
        share = (sold[:, :SEASONS] / weight[:, None]).astype(np.float32)
        return weights, cls(
            total, weight, support, rate[:, -1].copy(), share, rate[:, :-1].astype(np.float32)
        )

    def rule_trend(self, leads: NDArray[np.int32], consequents: NDArray[np.int32]) -> NDArray[np.float32]:
        """How fast each consequent sells now, against how fast it sold while its lead did.

        Two items of one season have already shown their confidence, so that pair gains nothing.
        """
        trend = np.empty(len(leads), np.float32)
        _rule_trend(leads, consequents, self.trend, self.season_share, self.season_rate, trend)
        return np.maximum(trend, np.float32(LEAST_TREND))


def _trend_doubt(sold: NDArray[np.float64], expected: NDArray[np.float64], line_weight: float) -> float:
    """Empirical Bayes: a trend is believed as far as recent sales stray more than chance allows."""
    say = 1 / (expected + 5 * line_weight)
    drift = (say * ((sold - expected) ** 2 - line_weight * expected)).sum()
    steadiness = 2 * line_weight * (say * expected**2).sum() / drift if drift > 0 else np.inf
    return float(np.clip(steadiness, LEAST_TREND_DOUBT, MOST_TREND_DOUBT))


@kernel
def _add_up(
    starts: NDArray[np.int64],
    codes: NDArray[np.int32],
    weights: NDArray[np.float64],
    season: NDArray[np.int64],
    recent: NDArray[np.float64],
    sold: NDArray[np.float64],
) -> None:
    for basket in range(len(weights)):
        for line in range(starts[basket], starts[basket + 1]):
            sold[codes[line], season[basket]] += weights[basket]
            sold[codes[line], SEASONS] += recent[basket]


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
