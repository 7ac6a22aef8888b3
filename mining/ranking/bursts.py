"""Find bursts: runs of orders that look like one person's or one script's, and not like demand.

Anyone can place guest orders, so twenty of them must not be able to plant a product on a bestseller's page.
What else those orders hold is not looked at, since it is easy to vary. There are two kinds of burst:

- A pair that was hardly ever bought suddenly makes up most of a product's orders, and at least doubles that
  product's sales. A real new accessory joins some of the usual orders instead.
- One product suddenly fills the shop's orders, which come one straight after the other or minutes apart.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel, read_only, step
from mining.ranking.arrays import Ints
from mining.ranking.sums import basket_hashes, baskets_by_item

FEWEST_ORDERS = 5  # in a burst
DENSITY = 5  # a burst's orders come at least this many times as often as such orders usually do
LEAST_SURPRISE = 8  # chance alone gives so many orders less than once in e to this power
WIDEST_PAIR_GAP = 100  # orders from one of a pair's burst to the next
WIDEST_ITEM_GAP, LONGEST_ITEM_PAUSE = 10, 300  # the same for a product's burst, in orders and in seconds
LEAST_SHOP_SHARE = 0.2  # of all the orders that are placed during a product's burst
LARGEST_MEAN_SIZE = 6  # of its orders; a product that joins many full baskets is on promotion
LATELY = 20  # a product's orders before a burst, which show how fast it was selling by then
REPEAT_GAP = 20  # orders; a customer who is back so soon is trusted no more than a guest
LARGEST_ORDER = 40  # products; a larger order weighs too little to plant any of them


class OrderLog(NamedTuple):
    """The shop's orders, numbered from the oldest, and the same seen from each item."""

    starts: NDArray[np.int64]
    codes: Ints
    item_starts: NDArray[np.int64]  # item `n` is in `item_orders[item_starts[n]:item_starts[n + 1]]`
    item_orders: Ints
    times: NDArray[np.float64]  # all 0 if they are not known
    unverified: NDArray[np.bool_]  # whether an order can be part of a burst


def find_bursts(baskets: Baskets) -> Ints:
    """For each order, the first order of the burst that it is in, or else its own number."""
    firsts = np.arange(len(baskets), dtype=np.int32)
    log = OrderLog(
        read_only(baskets.starts, np.int64),
        read_only(baskets.codes, np.int32),
        *baskets_by_item(baskets),
        read_only(np.zeros(len(baskets)) if baskets.times is None else baskets.times, np.float64),
        _unverified(baskets) & ~_in_sorted_blocks(baskets),
    )
    _mark_bursts(log, np.zeros(len(baskets.items), np.int32), firsts)
    return firsts


def _unverified(baskets: Baskets) -> NDArray[np.bool_]:
    """The orders of ordinary size that a guest placed, or a customer who had only just ordered."""
    customers = np.full(len(baskets), -1) if baskets.customers is None else baskets.customers
    unverified = customers < 0
    for gap in range(1, REPEAT_GAP + 1):
        unverified[gap:] |= customers[gap:] == customers[:-gap]
    return unverified & (np.diff(baskets.starts) <= LARGEST_ORDER)


def _in_sorted_blocks(baskets: Baskets) -> NDArray[np.bool_]:
    """In a file that is sorted by what its orders hold, equal orders are neighbours without being a burst."""
    hashes, in_blocks = basket_hashes(baskets), np.zeros(len(baskets), bool)
    repeats = hashes[1:] == hashes[:-1]
    if np.count_nonzero(repeats) > len(baskets) / 2:
        # A shop that mostly sells one product has many equal neighbours by chance.
        by_chance = ((np.unique(hashes, return_counts=True)[1] / len(baskets)) ** 2).sum()
        if repeats.mean() > (1 + by_chance) / 2:
            in_blocks = np.append(repeats, False) | np.append(False, repeats)
    return in_blocks


@kernel
def _mark_bursts(log: OrderLog, partner_counts: Ints, firsts: Ints) -> None:
    """Cut each item's orders into runs that are unusually close together, and judge each run."""
    for item in range(len(partner_counts)):
        orders = log.item_orders[log.item_starts[item] : log.item_starts[item + 1]]
        dense_gap = max(len(firsts) // (DENSITY * max(len(orders), 1)), 1)
        pair_run = item_run = 0  # the places in `orders` at which the current runs began
        for end in range(1, len(orders) + 1):
            gap, pause = len(firsts) + 1, 0.0  # the last order ends both runs
            if end < len(orders):
                gap, pause = (
                    orders[end] - orders[end - 1],
                    log.times[orders[end]] - log.times[orders[end - 1]],
                )
            if gap > min(dense_gap, WIDEST_PAIR_GAP):
                if end - pair_run >= FEWEST_ORDERS:
                    _judge_pairs(log, item, orders[pair_run:end], partner_counts, firsts)
                pair_run = end
            if gap > min(dense_gap, WIDEST_ITEM_GAP) or (gap > 1 and pause > LONGEST_ITEM_PAUSE):
                if end - item_run >= FEWEST_ORDERS and _is_item_burst(log, orders[item_run:end], len(orders)):
                    _join(log, orders[item_run:end], item, firsts)
                item_run = end


@step
def _is_item_burst(log: OrderLog, run: Ints, item_count: int) -> bool:
    count = lines = 0
    for order in run:
        if log.unverified[order]:
            count, lines = count + 1, lines + log.starts[order + 1] - log.starts[order]
    if count < FEWEST_ORDERS or lines > LARGEST_MEAN_SIZE * count:
        return False
    span = run[-1] - run[0] + 1
    expected = span * item_count / len(log.times)
    is_dense = count >= max(LEAST_SHOP_SHARE * span, DENSITY * expected)
    return bool(is_dense and _surprise(count, expected) >= LEAST_SURPRISE)


@step
def _judge_pairs(log: OrderLog, item: int, run: Ints, partner_counts: Ints, firsts: Ints) -> None:
    """Try each product that is in most of the run's orders. `partner_counts` is left as zeros again."""
    for order in run:
        if log.unverified[order]:
            for partner in log.codes[log.starts[order] : log.starts[order + 1]]:
                partner_counts[partner] += 1
    for order in run:
        if not log.unverified[order]:
            continue
        for partner in log.codes[log.starts[order] : log.starts[order + 1]]:
            count = partner_counts[partner]
            partner_counts[partner] = 0
            is_common = count >= max(FEWEST_ORDERS, len(run) / 2)
            if is_common and partner != item and _is_pair_burst(log, item, partner, run, count):
                _join(log, run, partner, firsts)


@step
def _is_pair_burst(log: OrderLog, item: int, partner: int, run: Ints, count: int) -> bool:
    """Whether the `count` orders of the item's run that hold the partner are a burst among its orders."""
    partner_orders = log.item_orders[log.item_starts[partner] : log.item_starts[partner + 1]]
    first, last = run[0], run[-1]
    before = np.searchsorted(partner_orders, first)
    during = np.searchsorted(partner_orders, last, side="right") - before
    span, outside = last - first + 1, len(partner_orders) - during
    if count < during / 2 or outside < count:
        return False

    usual_rate = outside / (len(log.times) - span)
    if before >= LATELY:
        usual_rate = max(usual_rate, LATELY / (first - partner_orders[before - LATELY]))
    expected = usual_rate * span
    if during < 2 * expected or _surprise(during, expected) < LEAST_SURPRISE:
        return False

    together_outside = 0
    for order in log.item_orders[log.item_starts[item] : log.item_starts[item + 1]]:
        together_outside += not first <= order <= last and _holds(log, order, partner)
    return bool(count / during >= DENSITY * together_outside / outside)


@step
def _join(log: OrderLog, run: Ints, item: int, firsts: Ints) -> None:
    """Make one burst of the run's unverified orders that hold the item."""
    first = len(firsts)
    for order in run:
        if log.unverified[order] and _holds(log, order, item):
            firsts[order] = first = min(firsts[order], first)


@step
def _surprise(count: int, expected: float) -> float:
    """Chernoff's bound on minus the logarithm of the chance that a Poisson count is this high."""
    return float(count * np.log(count / expected) - count + expected) if count > expected else 0.0


@step
def _holds(log: OrderLog, order: int, item: int) -> bool:
    orders = log.item_orders[log.item_starts[item] : log.item_starts[item + 1]]
    place = np.searchsorted(orders, order)
    return bool(place < len(orders) and orders[place] == order)
