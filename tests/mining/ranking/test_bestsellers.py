"""Bestsellers and trending products, for the shop and for a channel. All orders here are synthetic."""

import numpy as np
import pytest

from mining import Baskets
from mining.ranking.bestsellers import measure_demand
from mining.ranking.buyers import find_buyers
from mining.ranking.demand import Demand
from mining.records import from_arrays, to_arrays
from tests.mining.ranking.shops import mixed_in, random_orders

DAY = 86_400


class Shop:
    """An order is a list of items, or a tuple of its items, its customer and its channel."""

    def __init__(self, orders, orders_a_day=50):
        orders = [order if isinstance(order, tuple) else (order, None, "home") for order in orders]
        lines = [
            (number, item, number * DAY / orders_a_day, customer, channel)
            for number, (items, customer, channel) in enumerate(orders)
            for item in items
        ]
        baskets = Baskets.from_lines(*map(list, zip(*lines, strict=True)))
        demand = measure_demand(baskets, find_buyers(baskets))
        self.items, self.demand = baskets.items, from_arrays(Demand, to_arrays(demand))

    def bestsellers(self, channel=None):
        return [self.items[code] for code in self.demand.bestsellers_in(channel)]

    def trending(self, channel=None):
        return [self.items[code] for code in self.demand.trending_in(channel)]


def with_item(orders, item, every):
    return [order + [item] * (number % every == 0) for number, order in enumerate(orders)]


def test_a_season_leaves_the_bestsellers_within_two_weeks_of_its_end():
    december = with_item(random_orders(1500), "paper chain", 2)
    assert Shop(december).bestsellers()[0] == "paper chain"
    assert "paper chain" not in Shop(december + random_orders(700, seed=1)).bestsellers()[:10]


def test_a_small_shop_with_steady_demand_keeps_its_bestsellers_and_has_no_trend():
    orders = random_orders(900)
    weeks = [Shop(orders[:end], orders_a_day=3) for end in range(800, 900, 21)]
    assert len(set.intersection(*(set(week.bestsellers()[:10]) for week in weeks))) >= 8
    assert [week.trending() for week in weeks] == [[]] * 5


def test_what_sells_faster_than_it_did_is_trending_and_a_steady_bestseller_is_not():
    shop = Shop(random_orders(2000) + with_item(random_orders(500, seed=1), "fan", 12))
    assert shop.trending() == ["fan"]


@pytest.mark.parametrize(("buyers", "is_listed"), [(1, False), (2, False), (30, True)])
def test_one_or_two_buyers_put_nothing_on_a_list(buyers, is_listed):
    own = [(["oar"], number % buyers, "abroad") for number in range(90)]
    shop = Shop(random_orders(2000) + mixed_in(random_orders(600, seed=1), own))
    for channel in (None, "abroad"):
        assert ("oar" in shop.bestsellers(channel), "oar" in shop.trending(channel)) == (is_listed, is_listed)


def test_a_first_order_makes_no_bestsellers():
    assert Shop([["tea", "cup"]]).bestsellers() == []


def test_one_busy_buyer_makes_no_bestseller_of_a_slow_product():
    own = [(["p140"], "trader", "home")] * 300
    assert "p140" not in Shop(mixed_in(random_orders(1000), own)).bestsellers()[:50]


def test_a_channel_has_its_own_bestsellers_and_trend():
    older, newer = random_orders(300, seed=1), with_item(random_orders(150, seed=2), "fan", 4)
    older, newer = ([(order, None, "de") for order in with_item(part, "p90", 2)] for part in (older, newer))
    shop = Shop(mixed_in(random_orders(2000), older) + mixed_in(random_orders(1000, seed=3), newer))
    assert shop.bestsellers("de")[0] == "p90"
    assert "p90" not in shop.bestsellers()[:5]
    assert shop.trending("de") == ["fan"]
    assert shop.bestsellers("unknown") == shop.bestsellers()


def test_a_channel_of_two_buyers_shows_the_shops_lists():
    own = [(["p100", "p101", "p102"], number % 2, "fiji") for number in range(20)]
    shop = Shop(mixed_in(random_orders(2000), own))
    assert shop.bestsellers("fiji") == shop.bestsellers()
    assert np.all(np.diff(shop.demand.popularity_in("fiji")[shop.demand.bestsellers_in()]) <= 0)
