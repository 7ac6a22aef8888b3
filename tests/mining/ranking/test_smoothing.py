import numpy as np
import pytest

from mining import Recommender
from tests.mining.ranking.shops import with_customers

PRODUCTS, KINDS = 800, 8


def one_product_orders(customers, seed=0):
    """Each customer buys four products of one kind. Hardly any two products have three buyers in common."""
    random = np.random.default_rng(seed)
    orders = []
    for customer in range(customers):
        products = customer % KINDS + KINDS * random.choice(PRODUCTS // KINDS, 4, replace=False)
        orders += [(customer, [product]) for product in products.tolist()]
    return orders


def for_buyer_of(shop, *products):
    return shop.recommend([], 10, history=[[product] for product in products])


@pytest.fixture(scope="module")
def shop():
    return Recommender.fit(with_customers(one_product_orders(2000)), tune=False)


def test_a_customer_is_offered_what_tends_to_follow_where_no_rule_says_so(shop):
    offered = [each for each in for_buyer_of(shop, 3, 11, 19) if each.source == "inferred"]
    assert len(offered) >= 5
    assert {each.item % KINDS for each in offered} == {3}


def test_public_lists_are_not_smoothed(shop):
    for suggestions in shop.recommend([3]), shop.recommend([], viewed=[3, 11, 19]):
        assert "inferred" not in {each.source for each in suggestions}


@pytest.mark.parametrize("buyers", [1, 2])
@pytest.mark.parametrize("size", [3, 8])
def test_smoothing_does_not_reproduce_the_basket_of_one_or_two_buyers(buyers, size):
    """Their products are each of another kind, so only these buyers connect them."""
    basket = [100 + kind * (KINDS + 1) for kind in range(size)]
    secret = [(f"buyer {n}", [product]) for n in range(buyers) for product in basket * 5]
    orders = [(str(customer), items) for customer, items in one_product_orders(2000)]
    shop = Recommender.fit(with_customers(orders + secret), tune=False)
    assert shop.book.summary.smoothing is not None
    for known in basket:
        assert {each.item for each in for_buyer_of(shop, known)} & set(basket) <= {known}


def test_products_that_their_other_buyers_bought_alone_do_not_enter():
    """Or the only pairs that they are in would be one buyer's."""
    basket = [f"rare {n}" for n in range(6)]
    alone = [(f"{product} {n}", [product]) for product in basket for n in range(20)]
    orders = [(str(customer), [f"p{item}"]) for customer, (item,) in one_product_orders(2000)]
    book = Recommender.fit(with_customers([*orders, *alone, ("one", basket)]), tune=False).book
    assert not {book.items[code] for code in book.summary.smoothing.items} & set(basket)


def test_a_small_shop_is_not_smoothed():
    assert Recommender.fit(with_customers(one_product_orders(300)), tune=False).book.summary.smoothing is None
