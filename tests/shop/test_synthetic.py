from collections import Counter
from random import Random

import pytest
from django.core.management import CommandError, call_command

from mining import Baskets, apriori
from recommendations.suggestions import suggest
from shop.models import Product
from shop.synthetic.baskets import AFFINITIES, articles, baskets


@pytest.fixture(scope="module")
def orders():
    return list(baskets(20_000, Random(1)))


def test_the_seed_decides_the_baskets(orders):
    assert list(baskets(100, Random(1))) == orders[:100]
    assert list(baskets(100, Random(2))) != orders[:100]


def test_everything_sells_but_sales_are_long_tailed(orders):
    sales = Counter(name for basket in orders for name in basket)
    assert sorted(sales) == sorted(article.name for article in articles())
    counts = sorted(sales.values(), reverse=True)
    assert sum(counts[: len(counts) // 5]) > sum(counts) / 2
    assert counts[0] > 100 * counts[-1]


def test_the_miner_finds_every_planted_affinity(orders):
    rules = apriori(Baskets.from_lists(orders), min_support=0.001, max_length=3)
    found = {(frozenset(rule.antecedent), *rule.consequent): rule for rule in rules}
    for given, then, chance in AFFINITIES:
        rule = found[frozenset(given), then]
        assert rule.confidence > chance - 0.1
        assert rule.lift > 3
        if len(given) > 1:
            assert all(rule.confidence > found[frozenset([one]), then].confidence + 0.1 for one in given)


def test_default_settings_serve_every_planted_affinity(client, db):
    call_command("generate_orders")
    call_command("mine_rules", verbosity=0)
    products = {product.name: product for product in Product.objects.all()}
    for given, then, _ in AFFINITIES:
        assert products[then] in [each.product for each in suggest([products[name] for name in given], 4)]
    assert "order history are synthetic" in client.get("/").text


def test_synthetic_orders_are_not_mixed_with_real_ones(client, place_orders):
    place_orders([["tea"]])
    with pytest.raises(CommandError, match="not empty"):
        call_command("generate_orders")
    assert "synthetic" not in client.get("/").text
