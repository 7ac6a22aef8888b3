"""By default a rule is a real association, and nothing else passes for one."""

import numpy as np
import pytest

from mining import Baskets, Recommender
from tests.mining.ranking.shops import mixed_in, random_orders, rules_of, suggested, with_customers


@pytest.fixture(scope="module")
def orders():
    return random_orders(4000)


def fit(orders, **options):
    return Recommender.fit(orders, tune=False, **options)


def share_of_pages(shop, shows):
    return np.mean([any(map(shows, shop.recommend([item]))) for item in shop.book.items])


@pytest.mark.parametrize("count", [300, 3000, pytest.param(20_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_chance_and_large_baskets_make_next_to_no_rule(count, seed):
    orders = random_orders(count, seed)
    assert share_of_pages(fit(orders), lambda each: each.rule) <= 0.02
    assert share_of_pages(fit(orders, min_count=3, min_lift=1, max_length=2), lambda each: each.rule) > 0.3


@pytest.mark.parametrize("count", [300, 3000, None])
def test_shuffled_groceries(data_dir, count):
    baskets = Baskets.from_file(data_dir / "groceries.csv").select(slice(count))
    orders = np.repeat(np.arange(len(baskets)), np.diff(baskets.starts))
    shuffled = Baskets.from_codes(orders, np.random.default_rng(0).permutation(baskets.codes), baskets.items)
    assert share_of_pages(fit(shuffled), lambda each: each.rule) <= 0.02


@pytest.mark.parametrize("items", [5, 12, 30])
def test_a_small_catalogue_makes_no_rule_by_chance_either(items):
    assert not len(fit(random_orders(20_000, items=items)).book)


def test_three_orders_are_enough_for_a_rare_pair_and_two_are_not(orders):
    assert suggested(fit(mixed_in(orders, [["oar", "boat"]] * 3)), ["boat"], 1) == ["oar"]
    assert not fit(mixed_in(orders, [["oar", "boat"]] * 2)).recommend(["boat"])[0].rule


def test_a_carrier_bag_is_no_rule_and_the_last_filler(orders):
    random = np.random.default_rng(0)
    shop = fit([order + ["bag"] * (random.random() < 0.9) for order in orders])
    assert share_of_pages(shop, lambda each: each.item == "bag") < 0.03
    assert suggested(shop, [], 500)[-1] == "bag"


@pytest.mark.parametrize("gap", [0, 3])
@pytest.mark.parametrize("test_order", [["test"], ["test", "p140", "p141"]])
def test_a_burst_of_identical_orders_reaches_no_other_page(orders, test_order, gap):
    burst = [order for n in range(200) for order in (*orders[n * gap : (n + 1) * gap], test_order)]
    shop = fit(orders + burst)
    assert share_of_pages(shop, lambda each: each.item in test_order) < 0.03


def test_the_same_order_from_different_customers_is_no_burst(orders):
    shop = fit(with_customers([(None, order) for order in orders] + [(n, ["new"]) for n in range(600)]))
    assert suggested(shop, [], 1) == ["new"]


@pytest.mark.parametrize(("buyers", "rules"), [(1, 0), (2, 0), (3, 2)])
def test_evidence_is_counted_in_customers(orders, buyers, rules):
    own = [(n % buyers, ["oar", "boat"]) for n in range(60)]
    shop = fit(with_customers(mixed_in([(None, order) for order in orders], own)))
    found = [rule for rule, later in zip(rules_of(shop), shop.book.rules.later, strict=True) if not later]
    assert [rule.count for rule in found if rule.antecedent | rule.consequent == {"oar", "boat"}] == [
        60
    ] * rules


def test_a_few_large_orders_make_a_rule_but_no_bundle(orders):
    large = [["oar", "boat", *(f"p{n}" for n in range(start, 150, 3))] for start in (0, 1, 2, 0)]
    shop = fit(mixed_in(orders, large))
    assert (shop.recommend(["oar"])[0].rule.count, shop.bundle("oar")) == (4, [])


def test_an_item_that_adds_nothing_makes_no_longer_rule(orders):
    random = np.random.default_rng(0)
    sushi = [
        ["rice", *["nori"] * (random.random() < 0.7), *["soy"] * (random.random() < 0.5)] for _ in range(300)
    ]
    rules = rules_of(fit(mixed_in(orders, sushi)))
    assert {str(rule) for rule in rules if "nori" in rule.consequent} == {
        "{rice} -> {nori}",
        "{soy} -> {nori}",
    }


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ([["rice", "nori"]] * 90 + [["rice", "nori", "kiwi"]] * 6 + [["rice", "kiwi"]] * 4, ["nori"]),
        ([["rice", "nori", "soy"]] * 70 + [["rice", "nori"]] * 20 + [["rice"]] * 10, ["nori", "soy"]),
        ([["rice", "nori"]] * 50 + [["rice", "soy"]] * 40, ["nori"]),
        ([["rice"]] * 50, []),
        ([["rice"]] * 170 + [["rice", "kiwi"]] * 7, []),
    ],
)
def test_a_bundle_has_the_best_pair_and_a_third_item_only_if_it_mostly_comes_too(orders, extra, expected):
    assert fit(mixed_in(orders, extra)).bundle("rice") == expected
