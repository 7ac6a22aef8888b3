"""Measure what sells now and what is trending, in the whole shop and in each channel.

An item's popularity starts as its share of all sales. It is then corrected by the sales of the last weeks
and of the last days, each as far as they differ by more than chance. So a large shop's bestsellers follow
the season closely, and a small shop's stay steady. A channel's start from the shop's in the same way.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.metrics import Metrics
from mining.ranking.arrays import Floats
from mining.ranking.buyers import Buyers
from mining.ranking.demand import LEAST_BUYERS, Demand
from mining.ranking.history import SECONDS_A_DAY
from mining.ranking.sales import LASTING_WEIGHT, TREND_SPEED, ages_in_half_lives, smoothing_for
from mining.ranking.sums import by_item_once_each
from mining.significance import discovery_cutoff, p_values
from mining.text.likeness import highest
from mining.text.sparse import SparseRows

FEWEST_ORDERS_A_WEEK = 100  # time passes no faster than this, so a quiet or closed shop forgets slowly
WEEKS_OF_HISTORY = 50  # assumed where orders have no times
HALF_LIVES = (3, 0.75)  # in weeks, of the sales that correct the popularity in turn
OLDEST = 10  # half-lives; an older order weighs too little to be read
MOST_DEVIATIONS = 3  # standard deviations by which a popularity may differ from the last week's sales

TRENDING_WEEKS, EARLIER_WEEKS = 2, 8  # the sales of the first are compared with those of the second
LEAST_RISE = 1.5  # times the earlier share of sales
MAX_FDR = 0.1  # the share of trending items that may be so by chance
MOST_TRENDING = 200

MOST_CHANNELS = 250  # the busiest; any others get the shop's lists
CHANNEL_ITEMS = 1000  # stored of a channel's bestsellers, and of the shop's


@dataclass(frozen=True, eq=False)
class DatedOrders:
    """Some of the shop's orders. The arrays are by order, with each buyer's orders together."""

    baskets: Baskets
    numbers: NDArray[np.intp]  # their places in `baskets`
    buyers: NDArray[np.int32]
    weeks_ago: Floats
    ages: Floats  # in the half-lives by which rules are weighed

    @classmethod
    def of(cls, baskets: Baskets, buyers: Buyers, half_life: float | None) -> Self:
        numbers = np.flatnonzero(buyers.counted)
        ages = ages_in_half_lives(baskets, half_life)[numbers]
        orders = cls(baskets, numbers, buyers.numbers[numbers], _weeks_ago(baskets, numbers), ages)
        return orders.take(orders.buyers.argsort(kind="stable"))

    def take(self, rows: NDArray[Any]) -> Self:
        columns = self.numbers, self.buyers, self.weeks_ago, self.ages
        return type(self)(self.baskets, *(column[rows] for column in columns))

    def buyer_counts(self) -> Floats:
        return by_item_once_each(self.baskets, self.numbers, self.buyers, np.ones(len(self.numbers)))

    def sales(self, weights: Floats | None = None) -> Floats:
        """By item. However often a buyer orders an item in one week, it counts once."""
        buyer_weeks = self.buyers.astype(np.int64) << 32 | self.weeks_ago.astype(np.int64)
        weights = np.ones(len(self.numbers)) if weights is None else weights
        return by_item_once_each(self.baskets, self.numbers, buyer_weeks, weights)


def measure_demand(baskets: Baskets, buyers: Buyers, half_life: float | None = None) -> Demand:
    """A `half_life` that the shop has set decides how fast bestsellers change, in place of its weeks."""
    orders = DatedOrders.of(baskets, buyers, half_life)
    weights = LASTING_WEIGHT + np.exp2(-orders.ages)
    usual = orders.sales(weights) / (weights.sum() or 1)
    popularity = usual * _recent_correction(usual, orders, half_life)
    rises = _rises(orders)

    names, popularity_rows, trending_rows = [], [], []
    for name, own in _channels(orders):
        # By item, its popularity here over that in the shop: first the lasting taste, then the recent one.
        factor = _correction(usual, own, LASTING_WEIGHT + np.exp2(-own.ages), LEAST_BUYERS)
        factor *= _recent_correction(popularity * factor, own, half_life, LEAST_BUYERS)
        leading = np.union1d(highest(popularity, CHANNEL_ITEMS), highest(popularity * factor, CHANNEL_ITEMS))
        # What rises in the channel itself comes first, and then what rises in the shop and suits the channel.
        own_rises, borrowed = _rises(own), rises * np.sqrt(factor)
        channel_rises = np.where(own_rises > 0, own_rises + borrowed.max(), borrowed)
        trending = highest(channel_rises, MOST_TRENDING)
        names.append(name)
        popularity_rows.append((leading, (popularity * factor)[leading]))
        trending_rows.append((trending, channel_rises[trending]))
    return Demand(
        popularity=popularity.astype(np.float32),
        buyer_counts=orders.buyer_counts().astype(np.int32),
        trending=highest(rises, MOST_TRENDING),
        channel_names=tuple(names),
        channel_popularity=_stacked(popularity_rows),
        channel_trending=_stacked(trending_rows),
    )


def _weeks_ago(baskets: Baskets, numbers: NDArray[np.intp]) -> Floats:
    """How long before the newest of these orders each was placed."""
    orders_since = np.arange(len(numbers))[::-1]
    if baskets.times is None:
        weeks = WEEKS_OF_HISTORY * orders_since / max(len(numbers), 1)
    else:
        times = baskets.times[numbers]
        weeks = (times[-1:] - times) / (7 * SECONDS_A_DAY)
    return np.asarray(np.minimum(weeks, orders_since / FEWEST_ORDERS_A_WEEK))


def _recent_correction(
    popularity: Floats, orders: DatedOrders, half_life: float | None, least_buyers: int = 0
) -> Floats:
    """By item, the factor on its popularity that the newest of these orders call for."""
    automatic = half_life is None
    steps = [orders.weeks_ago / weeks for weeks in HALF_LIVES] if automatic else [orders.ages * TREND_SPEED]
    factor = np.ones(len(popularity))
    for ages in steps:
        recent, weights = orders.take(ages < OLDEST), np.exp2(-ages[ages < OLDEST])
        factor *= _correction(popularity * factor, recent, weights, least_buyers)
    if automatic:
        factor *= _limit(popularity * factor, orders.take(orders.weeks_ago < 1), least_buyers)
    return factor


def _correction(popularity: Floats, orders: DatedOrders, weights: Floats, least_buyers: int) -> Floats:
    """By item, its weighted sales over those that its popularity predicts, smoothed towards 1."""
    sold, expected = _sold_and_expected(popularity, orders, weights, least_buyers)
    smoothing = smoothing_for(sold, expected, (weights**2).sum() / (weights.sum() or 1) or 1)
    return np.asarray((sold + smoothing) / (expected + smoothing))


def _limit(popularity: Floats, last_week: DatedOrders, least_buyers: int) -> Floats:
    """By item, the factor that keeps its popularity within what the last week's sales make plausible.

    Smoothing assumes that all items are about equally steady. This catches the one whose season ends at once.
    """
    sold, expected = _sold_and_expected(popularity, last_week, np.ones(len(last_week.numbers)), least_buyers)
    margin = MOST_DEVIATIONS / 2  # the square root of a count has a standard deviation of a half
    plausible = np.clip(expected, np.maximum(np.sqrt(sold) - margin, 0) ** 2, (np.sqrt(sold) + margin) ** 2)
    return np.asarray(np.divide(plausible, expected, out=np.ones(len(sold)), where=expected > 0))


def _sold_and_expected(
    popularity: Floats, orders: DatedOrders, weights: Floats, least_buyers: int
) -> tuple[Floats, Floats]:
    """An item with fewer than `least_buyers` among these orders counts the same whether or not it sold."""
    sold = orders.sales(weights)
    expected = popularity * sold.sum() / (popularity.sum() or 1)
    if least_buyers and len(weights):
        unseen = orders.buyer_counts() < least_buyers
        sold[unseen] = np.minimum(expected[unseen], weights.mean())
    return sold, expected


def _rises(orders: DatedOrders) -> Floats:
    """By item: how many standard deviations it has risen by, or 0 unless that is a real rise."""
    is_recent = orders.weeks_ago < TRENDING_WEEKS
    is_earlier = ~is_recent & (orders.weeks_ago < TRENDING_WEEKS + EARLIER_WEEKS)
    recent, earlier = orders.take(is_recent).buyer_counts(), orders.take(is_earlier).sales()
    tested = np.flatnonzero(recent + earlier >= LEAST_BUYERS)
    recent_total, earlier_total = orders.take(is_recent).sales().sum(), earlier.sum()
    rises = np.zeros(len(recent))
    if not len(tested) or not recent_total or not earlier_total:
        return rises
    recent, earlier = recent[tested], earlier[tested]
    counts = recent.astype(np.int64), recent_total, (recent + earlier).astype(np.int64)
    chance = p_values(Metrics(*counts, recent_total + earlier_total))
    is_real = chance <= discovery_cutoff(chance * len(tested), MAX_FDR)
    is_real &= (recent >= LEAST_BUYERS) & (recent / recent_total >= LEAST_RISE * earlier / earlier_total)
    expected = (recent + earlier) * recent_total / (recent_total + earlier_total)
    rises[tested] = is_real * (recent - expected) / np.sqrt(expected)
    return rises


def _channels(orders: DatedOrders) -> list[tuple[str, DatedOrders]]:
    """The name and the orders of each channel that has any."""
    if orders.baskets.channels is None:
        return []
    names, channels = orders.baskets.channel_names, orders.baskets.channels[orders.numbers]
    busiest = highest(np.bincount(channels[channels >= 0]), MOST_CHANNELS)
    return [(names[channel], orders.take(channels == channel)) for channel in busiest]


def _stacked(rows: list[tuple[NDArray[Any], Floats]]) -> SparseRows | None:
    if not rows:
        return None
    columns, values = zip(*rows, strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    return SparseRows(
        starts, np.concatenate(columns, dtype=np.int32), np.concatenate(values, dtype=np.float32)
    )
