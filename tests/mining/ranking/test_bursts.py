"""Guest orders cannot plant a product on a page, and a real launch is still found. Orders are synthetic."""

import numpy as np
import pytest

from mining import Baskets, Recommender
from mining.ranking.buyers import find_buyers
from tests.mining.ranking.shops import mixed_in, suggested, with_customers


def small_orders(count, seed=0):
    """One order in ten has the bestseller, a phone. Most have one product, and nothing goes with anything."""
    random = np.random.default_rng(seed)
    popularity = 1 / np.arange(10, 410)
    sizes = random.geometric(0.7, count)
    drawn = np.split(random.choice(400, sizes.sum(), p=popularity / popularity.sum()), sizes.cumsum()[:-1])
    orders = [[f"p{item}" for item in dict.fromkeys(order)] for order in drawn]
    return [["phone", *order[1:]] if random.random() < 0.1 else order for order in orders]


@pytest.fixture(scope="module")
def orders():
    return small_orders(6000)


def planted(fillers=1):
    return [["phone", "junk", *(f"p{100 + 20 * each + n}" for each in range(fillers))] for n in range(20)]


def page(orders, limit=4):
    return suggested(Recommender.fit(orders, tune=False), ["phone"], limit)


@pytest.mark.parametrize("fillers", [0, 1, 3, 10])
@pytest.mark.parametrize("among", [0, 40])
def test_twenty_guest_orders_plant_nothing(orders, among, fillers):
    assert "junk" not in page(orders + mixed_in(small_orders(among, 1) if among else [], planted(fillers)))


def test_nor_do_they_when_other_orders_have_followed(orders):
    assert "junk" not in page(orders[:5000] + planted() + orders[5000:])


def test_a_product_that_sells_cannot_be_planted_either(orders):
    assert "p30" not in page(orders + [["phone", "p30", f"p{100 + n}"] for n in range(20)])


def test_a_burst_without_the_bestseller_does_not_make_one(orders):
    assert "junk" not in page(orders + [["junk", f"p{100 + n}"] for n in range(40)])


def test_one_account_cannot_add_weight_to_two_others(orders):
    own = [("a", ["phone", "junk"]), ("b", ["phone", "junk"])] + [("c", order) for order in planted()]
    buyers = find_buyers(with_customers([(None, order) for order in orders] + own))
    assert buyers.counted[-22:].sum() <= 4


@pytest.mark.parametrize("share", [0.3, 0.7, 1])
def test_a_new_accessory_that_joins_the_usual_orders_is_found(orders, share):
    random = np.random.default_rng(0)
    newer = [
        order + ["case"] * ("phone" in order and random.random() < share) for order in small_orders(400, 1)
    ]
    assert page(orders + newer, 1) == ["case"]


def test_twenty_customers_in_a_row_are_no_burst(orders):
    own = list(enumerate(planted()))
    assert page(with_customers([(None, order) for order in orders] + own), 1) == ["junk"]


@pytest.mark.parametrize(("minutes", "is_burst"), [(1, True), (60, False)])
def test_a_quiet_shops_new_hit_is_no_burst_unless_its_orders_are_minutes_apart(orders, minutes, is_burst):
    newer = [order for other in small_orders(30, 1) for order in (["hit"], other, other[:1])]
    lines = [(number, item) for number, order in enumerate(orders + newer) for item in order]
    numbers, items = map(list, zip(*lines, strict=True))
    buyers = find_buyers(Baskets.from_lines(numbers, items, np.array(numbers) * 60 * minutes))
    assert buyers.counted[len(orders) :: 3].sum() == (1 if is_burst else 30)


def test_equal_orders_of_a_sorted_file_are_no_burst_but_a_planted_one_is():
    blocks = [["phone"]] * 600 + [["soap"]] * 2000 + [["oar", "boat"]] * 30 + [["tea"]] * 400
    counted = find_buyers(Baskets.from_lists(blocks + planted())).counted
    assert (counted[: len(blocks)].all(), counted[len(blocks) :].sum()) == (True, 1)


def test_a_shop_that_mostly_sells_one_product_is_guarded_too():
    usual = mixed_in([["phone"]] * 1600, small_orders(400))
    assert find_buyers(Baskets.from_lists(usual + planted(0))).counted[-20:].sum() == 1
