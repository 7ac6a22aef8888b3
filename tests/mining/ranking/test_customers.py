from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from mining import Baskets, Recommender
from tests.mining.ranking.shops import (
    assert_same_rules,
    kit_shop,
    mixed_in,
    returning_customers,
    rules_of,
    with_customers,
)

DAY = 86_400.0


@pytest.fixture(scope="module")
def orders():
    return returning_customers(600)


@pytest.fixture(scope="module")
def shop(orders):
    return Recommender.fit(with_customers(orders), tune=False)


def later_rules(shop):
    return [rule for rule, later in zip(rules_of(shop), shop.book.rules.later, strict=True) if later]


def sources(shop, history, items=(), **options):
    return {each.item: each.source for each in shop.recommend(items, 500, history=history, **options)}


@pytest.mark.parametrize("seed", range(3))
def test_went_on_to_buy_has_the_counts_of_brute_force(seed):
    """A customer moves from one kit's items to the next kit's. Guests count for neither side."""
    random = np.random.default_rng(seed)
    orders = [
        (
            customer if customer % 5 else None,
            [f"p{(customer + turn) % 40}-{n}" for n in random.integers(3, size=2)],
        )
        for turn in (0, 1, 0, 2)
        for customer in random.permutation(400).tolist()
        if random.random() < 0.8
    ]
    own = defaultdict(list)
    for customer, items in orders:
        own[customer].append(set(items))
    del own[None]
    rules = later_rules(Recommender.fit(with_customers(orders), tune=False))
    assert len(rules) > 50
    for rule in rules:
        (a,), (b,) = rule.antecedent, rule.consequent
        went_on = sum(
            any(a in first and b in then for n, first in enumerate(each) for then in each[n + 1 :])
            for each in own.values()
        )
        bought_a, bought_b = (sum(item in set().union(*each) for each in own.values()) for item in (a, b))
        assert (rule.count, rule.confidence) == (went_on, went_on / bought_a)
        assert rule.lift == went_on * len(own) / (bought_a * bought_b) > 1
        assert rule.count >= 3


def test_the_planted_sequence_serves_anonymous_shoppers_and_runs_one_way(shop):
    assert ("ink", "rule", True) in [(s.item, s.source, s.later) for s in shop.recommend(["printer"], 2)]
    assert "{ink} -> {printer}" not in map(str, later_rules(shop))


def test_orders_of_one_product_give_rules():
    orders = [(n, [f"printer {n % 10}"]) for n in range(100)] + [(n, [f"ink {n % 10}"]) for n in range(100)]
    shop = Recommender.fit(with_customers(orders))
    assert shop.recommend([], 1, history=[["printer 3"]])[0].item == "ink 3"


def test_an_account_that_bought_nearly_everything_is_left_out_of_those_rules(orders, shop):
    till = [("till", ["printer"]), *(("till", [f"part {n}", "ink"]) for n in range(1000))]
    counts = [
        [rule.count for rule in later_rules(each) if str(rule) == "{printer} -> {ink}"]
        for each in (shop, Recommender.fit(with_customers(till + orders), tune=False))
    ]
    assert counts[0] == counts[1] != []


def test_guests_alone_change_nothing():
    baskets = kit_shop(1000)
    guests = replace(baskets, customers=np.full(len(baskets), -1, np.int32))
    assert_same_rules(Recommender.fit(guests).book.rules, Recommender.fit(baskets).book.rules)


def test_a_fixed_support_gives_only_rules_within_orders(orders):
    assert not later_rules(Recommender.fit(with_customers(orders), min_count=5, tune=False))


def test_reorders_go_by_how_often_and_how_lately(shop):
    history = [["p60", "p61"], ["p62"], ["p63"], ["p62"], ["p62", "p61"]]
    reorders = [item for item, source in sources(shop, history).items() if source == "reorder"]
    assert (reorders[:2], set(reorders[2:])) == (["p62", "p61"], {"p60", "p63"})


def test_days_count_where_orders_have_times(shop):
    history = Baskets.from_lines([1], ["p60"], times=[0])
    scores = [
        {each.item: each.score for each in shop.recommend([], 500, history=history, now=days * DAY)}["p60"]
        for days in (1, 300)
    ]
    assert scores[0] > scores[1]


def test_what_customers_buy_once_is_not_offered_again(shop):
    assert "kettle" not in sources(shop, [["kettle", "p60"]])
    assert sources(shop, [["kettle"], ["kettle"]])["kettle"] == "reorder"
    assert sources(shop, [["p60"]])["kettle"] == "popular"


def test_the_cart_is_never_offered_and_history_explains_its_rules(shop):
    best = shop.recommend(["p60"], history=[["p60", "printer"]])
    assert "p60" not in [each.item for each in best]
    assert str(best[0].rule) == "{printer} -> {ink}"


@pytest.mark.parametrize("history", [[], [[]], [["unheard of"]]])
def test_a_history_that_says_nothing_gives_the_anonymous_list(shop, history):
    assert shop.recommend(["printer"], history=history) == shop.recommend(["printer"])


@pytest.mark.parametrize("others", [[["bread"]] * 8, [["bread"], ["jam"], ["bread"], ["egg"], ["bun"]] * 60])
@pytest.mark.parametrize(("cart", "history"), [([], [["tea"]]), (["tea"], [["salt"]])])
def test_in_a_young_shop_a_rule_comes_before_the_bestsellers(others, cart, history):
    shop = Recommender.fit(mixed_in(others, [["tea", "honey"]] * 6 + [["tea"], ["tea"], ["salt"]]))
    suggestions = shop.recommend(cart, history=history)
    new_to_them = [(each.item, each.source) for each in suggestions if each.source != "reorder"]
    assert new_to_them[:2] == [("honey", "rule"), ("bread", "popular")]
    scores = [each.score for each in suggestions]
    assert scores == sorted(scores, reverse=True)
