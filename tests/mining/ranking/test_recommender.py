import doctest
import math
import pickle
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest

from mining import Baskets, BudgetExceededError, InputError, Recommender, apriori
from mining.ranking.options import Options
from tests.mining.ranking.shops import kit_orders, kit_shop, mixed_in, random_orders, rules_of, suggested

DAY = 86_400.0


@pytest.fixture(scope="module")
def orders():
    return kit_orders(1200)


@pytest.fixture(scope="module")
def shop(orders):
    return Recommender.fit(orders)


def test_a_pair_seen_twice_is_no_rule_unless_a_fixed_count_says_so():
    orders = [["a", "b"], ["c"], ["c", "d"], ["c", "e"], ["d"], ["a", "b"], ["c"], ["d"]]
    assert {each.source for each in Recommender.fit(orders).recommend(["a"])} == {"popular"}
    first, *rest = Recommender.fit(orders, min_count=2).recommend(["a"])
    assert (str(first.rule), first.rule.count, first.rule.lift, first.source) == (
        "{a} -> {b}",
        2,
        4.0,
        "rule",
    )
    assert [(each.item, each.rule, each.source) for each in rest] == [
        ("c", None, "popular"),
        ("d", None, "popular"),
    ]


@pytest.mark.parametrize("orders", [[], [[]], [[], ["a"]]])
@pytest.mark.parametrize("options", [{}, {"min_count": 1}, {"rank_by": "lift"}, {"relative_support": 0.5}])
def test_a_shop_with_nothing_to_suggest(orders, options):
    assert Recommender.fit(orders, **options).recommend(["a"]) == []


def test_a_bestseller_that_never_comes_with_an_item_ranks_below_its_rules():
    orders = [["tea", "honey"]] * 26 + [["tea", "lemon"]] * 5 + [["bread", "butter"]] * 80
    assert suggested(Recommender.fit(orders), ["tea"]) == ["honey", "lemon", "bread", "butter"]


def test_an_unknown_item_or_an_empty_cart_gets_bestsellers(shop):
    suggestions = shop.recommend(["new"])
    assert suggestions == shop.recommend([])
    assert {each.item for each in suggestions[:5]} <= set(shop.book.items[:10])
    assert [each.rule for each in suggestions] == [None] * 10


def test_every_rule_is_one_that_apriori_finds_with_the_same_counts(orders, shop):
    rules = rules_of(shop)
    assert {len(rule.antecedent) for rule in rules} >= {1, 2}
    assert len(set(rules)) == len(rules)
    assert set(rules) <= set(apriori(orders, min_count=3, min_lift=1, max_length=4))


def test_max_length_holds_above_four():
    """Only all five items together settle the sixth."""
    orders = [
        ["lead", *(item for item, bit in zip("abcd", bits, strict=True) if bit), *["x"] * all(bits)]
        for bits in product((0, 1), repeat=4)
    ]
    orders = mixed_in(random_orders(6000), orders * 40 + [list("abcd")] * 400)
    lengths = [
        Recommender.fit(orders, max_length=most, tune=False).book.rules.sizes.max() + 1 for most in (3, 6)
    ]
    assert lengths == [3, 6]


def test_a_longer_rule_is_more_confident_than_its_sub_rules(shop):
    confidence = {(rule.antecedent, rule.consequent): rule.confidence for rule in rules_of(shop)}
    for (antecedent, consequent), own in confidence.items():
        for part in combinations(antecedent, len(antecedent) - 1):
            assert own > confidence.get((frozenset(part), consequent), 0)


def test_a_cart_follows_the_rule_that_only_its_items_together_show():
    meals = [["pasta", "egg", "bacon"]] * 20 + [["pasta", "salt"], ["egg", "salt"]] * 25
    shop = Recommender.fit(mixed_in(random_orders(300), meals))
    assert suggested(shop, ["pasta"], 1) == suggested(shop, ["egg"], 1) == ["salt"]
    best = shop.recommend(["pasta", "egg"])[0]
    assert (str(best.rule), best.rule.confidence) == ("{egg, pasta} -> {bacon}", 1.0)


def test_suggestions_are_sorted_distinct_explained_and_blind_to_cart_order(orders, shop):
    for cart in orders[:60]:
        suggestions = shop.recommend(cart, 30)
        assert suggestions == shop.recommend(cart[::-1] + cart[:1], 30)
        assert len({each.item for each in suggestions} - set(cart)) == 30
        assert [each.score for each in suggestions] == sorted((s.score for s in suggestions), reverse=True)
        for each in filter(lambda each: each.rule, suggestions):
            assert each.rule.antecedent <= set(cart)
            assert each.rule.consequent == {each.item}


def test_codes_are_ranks_by_sales_with_ties_by_first_sale():
    baskets = Baskets.from_lines([1, 2, 3, 3], ["late", "early", "top", "x"], times=[2, 1, 3, 3])
    assert Recommender.fit(baskets).book.items == ["early", "late", "top", "x"]
    assert Recommender.fit([["a"], ["b"], ["b"]]).book.items == ["b", "a"]


def test_oversize_orders_are_left_out_and_counted():
    book = Recommender.fit([["a", "b"], ["c"], list(range(1000)), list(range(1000))]).book
    assert {book.items[code] for code in book.summary.order_counts.nonzero()[0]} == {"a", "b", "c"}
    assert (book.report["baskets"], book.report["oversize_baskets"]) == (2, 2)


def test_the_half_life_decides_between_an_old_habit_and_a_new_one():
    orders = [["tea", "sugar"]] * 30 + [["soap"]] * 50 + [["tea", "honey"]] * 20
    untimed = Baskets.from_lists(orders)
    timed = Baskets(untimed.starts, untimed.codes, untimed.items, np.arange(100) * 10 * DAY)
    assert suggested(Recommender.fit(timed, half_life=math.inf), ["tea"], 1) == ["sugar"]
    assert suggested(Recommender.fit(timed, half_life=100), ["tea"], 1) == ["honey"]
    assert suggested(Recommender.fit(untimed, half_life=10), ["tea"], 1) == ["honey"]


@pytest.mark.parametrize("wrong", [1, 5])
def test_orders_dated_far_ahead_do_not_turn_fading_off(wrong):
    orders = [["tea", "sugar"]] * 30 + [["soap"]] * 50 + [["tea", "honey"]] * 20 + [["soap"]] * wrong
    times = np.append(np.arange(100) * 10 * DAY, np.full(wrong, 130 * 365 * DAY))
    baskets = replace(Baskets.from_lists(orders), times=times)
    assert suggested(Recommender.fit(baskets, half_life=100), ["tea"], 1) == ["honey"]


def test_a_list_is_never_short_and_leaves_out_what_is_excluded(shop):
    everything = suggested(shop, ["p7"], 500)
    counts = dict(zip(shop.book.items, shop.book.summary.order_counts, strict=True))
    assert sorted(everything) == sorted(item for item in counts if counts[item] >= 3 and item != "p7")
    assert [each.item for each in shop.recommend(["p7"], 5, exclude=everything[:110])] == everything[110:115]


@pytest.mark.parametrize(("sells_again_from", "is_filler"), [(4000, False), (3900, True)])
def test_a_bestseller_leaves_the_list_when_it_stops_selling_and_soon_returns(sells_again_from, is_filler):
    orders = enumerate(kit_orders(4000))
    orders = [order if 1800 <= n < sells_again_from else [*order, "milk"] for n, order in orders]
    assert ("milk" in suggested(Recommender.fit(orders, tune=False), [], 5)) == is_filler


@pytest.mark.parametrize("rank_by", ["lift", "confidence"])
def test_plain_orderings_score_by_the_best_rule_and_put_bestsellers_last(orders, rank_by):
    shop = Recommender.fit(orders, rank_by=rank_by)
    for cart in (["p7"], ["p7", "p30", "p44"]):
        best = {}
        for rule in rules_of(shop):
            if rule.antecedent <= set(cart) and not rule.consequent & set(cart):
                (item,) = rule.consequent
                best[item] = max(best.get(item, 0), getattr(rule, rank_by))
        suggestions = shop.recommend(cart, 500)
        assert {each.item: each.score for each in suggestions[: len(best)]} == best
        assert {each.rule for each in suggestions[len(best) :]} == {None}


@pytest.mark.parametrize(
    ("options", "miner"),
    [
        ({"min_count": 8}, {"min_count": 8, "max_length": 4}),
        ({"min_count": 1, "max_length": 2}, {"min_count": 2, "max_length": 2}),
        ({"min_support": 0.005, "min_confidence": 0.6, "min_lift": 9, "max_length": 5}, None),
        (
            {"relative_support": 0.1, "min_count": 5},
            {"item_support_ratio": 0.1, "min_count": 5, "max_length": 4},
        ),
        (
            {"min_support": {"p9": 0.004, "unsold": 0.1}, "min_count": 12},
            {"item_supports": {"p9": 0.004}, "min_count": 12, "max_length": 4},
        ),
    ],
)
def test_a_fixed_support_gives_exactly_the_apriori_rules(orders, options, miner):
    shop = Recommender.fit(orders, **options)
    expected = list(apriori(orders, **miner or options))
    assert len(shop.book) == len(expected) > 0
    assert set(rules_of(shop)) == set(expected)
    assert np.isfinite([shop.book.rules.score, shop.book.rules.cart_score]).all()


def test_a_fixed_confidence_or_lift_alone_filters_the_automatic_rules(orders, shop):
    filtered = rules_of(Recommender.fit(orders, min_confidence=0.3, min_lift=4))
    assert filtered == [rule for rule in rules_of(shop) if rule.confidence >= 0.3 and rule.lift >= 4]


def test_over_the_budget_each_item_keeps_its_strongest_rules(orders, shop):
    small = Recommender.fit(orders, max_rules=500)
    assert small.book.report["thresholds"]["raised"] > shop.book.report["thresholds"]["raised"]
    assert 450 < len(small.book) <= 500
    for code in range(len(shop.book.items)):
        kept, whole = (each.book.rules.of_lead(code).score.tolist() for each in (small, shop))
        assert kept in (whole[:4], whole[:5])
    assert Recommender.fit(orders, max_rules=3).book.rules.leads.tolist() == [0, 1, 2]


def test_a_recommender_in_use_can_be_pickled(shop):
    before = shop.recommend(["p7"])
    assert pickle.loads(pickle.dumps(shop)).recommend(["p7"]) == before


def test_the_open_floor_of_a_relative_support_rises_to_fit_the_budget(orders):
    book = Recommender.fit(orders, relative_support=0.01, max_rules=2000).book
    assert 0 < len(book) <= 2000
    assert book.report["thresholds"]["raised"]


def test_a_fixed_threshold_over_the_budget_is_an_error_that_names_the_settings(orders):
    with pytest.raises(BudgetExceededError, match=r"max_rules=100\. Raise min_count"):
        Recommender.fit(orders, min_count=3, max_rules=100)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("min_support", 0),
        ("min_support", {"a": 2}),
        ("min_count", 2.5),
        ("min_confidence", "0.5"),
        ("min_lift", math.nan),
        ("max_length", 1),
        ("rank_by", "luck"),
        ("half_life", 0),
        ("max_rules", None),
        ("threads", True),
        ("tune", "no"),
    ],
)
def test_a_bad_option_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        Options(**{name: value})


def test_a_bad_question_is_refused():
    shop = Recommender.fit(kit_shop(20))
    with pytest.raises(InputError, match=r"such as \['p1'\]"):
        shop.recommend("p1")
    with pytest.raises(InputError, match="limit"):
        shop.recommend(["p1"], limit=-1)


def test_groceries(data_dir):
    baskets = Baskets.from_file(data_dir / "groceries.csv")
    for_herbs = {each.item: each.rule for each in Recommender.fit(baskets).recommend(["herbs"], 3)}
    assert for_herbs["root vegetables"].confidence == 69 / 160
    strict = Recommender.fit(baskets, min_support=0.007, min_confidence=0.5, min_lift=3)
    assert sorted(rule.count for rule in rules_of(strict)) == [69, 102, 121]


def test_the_manual():
    page = Path(__file__).parents[3] / "docs" / "ranking.md"
    results = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert results.attempted > results.failed == 0
