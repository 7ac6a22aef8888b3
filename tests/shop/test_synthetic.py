from collections import Counter, defaultdict
from itertools import pairwise
from random import Random
from statistics import median

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection

from mining import Baskets, apriori
from recommendations.models import Experiment
from shop.models import Order
from shop.synthetic.baskets import AFFINITIES, articles
from shop.synthetic.customers import DURABLES, SHOPPER, STAPLES, SUPPLIES, visits


@pytest.fixture(scope="module")
def history():
    return list(visits(20_000, Random(1)))


@pytest.fixture(scope="module")
def orders(history):
    return [visit.basket for visit in history]


@pytest.fixture(scope="module")
def days_bought(history):
    """By product, then customer."""
    days = defaultdict(lambda: defaultdict(list))
    for day, customer, basket, _ in history:
        for name in basket if customer else []:
            days[name][customer].append(day)
    return days


def test_the_seed_decides_the_orders():
    assert list(visits(100, Random(1))) == list(visits(100, Random(1))) != list(visits(100, Random(2)))


def test_customers_buy_durable_goods_once(days_bought):
    for name in DURABLES:
        assert {len(days) for days in days_bought[name].values()} == {1}, name


def test_staples_come_back_at_their_own_pace(days_bought):
    def usual_gap(name):
        regulars = [days for days in days_bought[name].values() if len(days) > 2]
        return median(later - day for days in regulars for day, later in pairwise(days))

    assert usual_gap("Oat drink") < usual_gap("Dog food") < usual_gap("Toothpaste")
    assert all(usual_gap(name) > 0.7 * days for name, days in STAPLES.items())


def test_supplies_follow_in_later_orders_and_not_in_the_same_one(days_bought, orders):
    for durable, supply in SUPPLIES.items():
        owners, supplied = days_bought[durable], days_bought[supply.name]
        went_on = [name for name, (day,) in owners.items() if max(supplied.get(name, [0])) > day]
        assert len(went_on) > 0.3 * len(owners), durable
        assert sum({durable, supply.name} <= {*basket} for basket in orders) < 3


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


def test_synthetic_orders_are_not_mixed_with_real_ones(client, place_orders):
    place_orders([["tea"]])
    with pytest.raises(CommandError, match="not empty"):
        call_command("generate_orders")
    assert "synthetic" not in client.get("/").text


def test_guests_and_customers_are_stored_and_none_can_be_signed_in_to(db):
    call_command("generate_orders", orders=500)
    assert 150 < Order.objects.filter(customer=None).count() < 250
    assert Order.objects.filter(customer__username=SHOPPER, status="placed").count() == 13
    assert "Synthetic" in Experiment.objects.get().name
    assert not any(user.has_usable_password() for user in User.objects.all())


def test_orders_are_generated_where_an_insert_returns_no_keys(db, monkeypatch):
    """As on MySQL."""
    monkeypatch.setattr(type(connection.features), "can_return_rows_from_bulk_insert", False)
    call_command("generate_orders", orders=200)
    assert Order.objects.filter(lines__isnull=False).distinct().count() == 200
    assert Order.objects.filter(customer__username=SHOPPER).exists()
