from itertools import permutations

import numpy as np
import pytest

from mining import Baskets, InputError, Recommender
from mining.ranking.scoring import rank
from mining.ranking.summary import Summary
from mining.ranking.terms import Term
from mining.records import from_arrays, to_arrays
from tests.mining.ranking.shops import mixed_in, random_orders, suggested, with_customers

CATEGORIES = {
    **{f"p{n}": [f"aisle {n % 7}"] for n in range(150)},
    **{f"torch {n}": ["torches"] for n in range(41)},
    "AA": ["batteries"],
    "AAA": ["batteries"],
}
NAMES = {
    **{f"disk {n}": f"Model{n} SSD" for n in range(41)},
    **{f"box {n}": f"Type{n} enclosure" for n in range(20)},
}
SSD, ENCLOSURE = Term("word", "ssd"), Term("word", "enclosure")


def disk_orders(count):
    """No disk has sold more than once, and the last one never."""
    return [[f"disk {n}", f"box {n % 20}"] for n in range(count)]


def stated(shop):
    return {(rule.antecedent, rule.consequent): rule for rule in shop.book.summary.word_rules.listed()}


@pytest.fixture(scope="module")
def others():
    return random_orders(600)


@pytest.fixture(scope="module")
def shop(others):
    return Recommender.fit(mixed_in(others, disk_orders(40) + [["disk 0"]] * 10), names=NAMES)


@pytest.mark.parametrize("torch", ["torch 1", "torch 40"])
def test_a_new_torch_gets_the_bestselling_batteries(others, torch):
    orders = mixed_in(others, [[f"torch {n}", "AAA" if n % 4 == 0 else "AA"] for n in range(40)])
    first, second = Recommender.fit(orders, CATEGORIES).recommend([torch], 2)
    assert (first.item, second.item, first.source, first.rule) == ("AA", "AAA", "inferred", None)
    assert "AA" not in suggested(Recommender.fit(orders), [torch])


def test_an_unsold_disk_gets_enclosures_and_the_word_rule_is_the_reason(shop):
    book = shop.book
    ranked = book.rank([disk := book.items.index("disk 40")])
    boxes = [place for place, code in enumerate(ranked.items[:10]) if book.items[code].startswith("box")]
    assert len(boxes) >= 6
    assert ranked.ground(boxes[0]) == (stated(shop)[SSD, ENCLOSURE], disk)


def test_a_word_rule_has_the_plain_measures_of_its_buyers(others):
    alone = [(None, [f"disk {n}"]) for n in range(10)]
    again = [("regular", ["disk 0", "box 1"]), ("regular", ["disk 1", "box 2"])]
    orders = [(None, order) for order in [*others, *disk_orders(40)]] + alone + again
    rules = stated(Recommender.fit(with_customers(mixed_in(orders, [])), names=NAMES, tune=False))
    assert set(rules) == {(SSD, ENCLOSURE), (ENCLOSURE, SSD)}
    buyers = sum(len(order) <= 10 for order in others) + 40 + 10 + 1
    assert rules[SSD, ENCLOSURE][2:] == (41, 41 / 51, pytest.approx(buyers / 51, rel=0.02))


def test_counts_agree_with_brute_force():
    random = np.random.default_rng(0)
    names = {n: f"kind{n % 6} colour{n % 5} size{n % 11}" for n in range(120)}
    firsts = random.integers(120, size=300).tolist()
    orders = [
        list({first, (first + 1 + 6 * random.integers(20)) % 120, *random.integers(120, size=n % 2)})
        for n, first in enumerate(firsts)
    ]
    rules = stated(Recommender.fit(orders, names=names, tune=False))
    assert (("word", "kind0"), ("word", "kind1")) in rules
    for (antecedent, consequent), rule in rules.items():

        def has_both(order, first=antecedent.name, second=consequent.name):
            return any(
                first in names[a].split() and second in names[b].split() for a, b in permutations(order, 2)
            )

        assert rule.count == sum(map(has_both, orders))


def test_two_buyers_make_no_word_rule_however_often_they_order(others):
    orders = [(None, order) for order in others] + [
        (f"buyer {n % 2}", order) for n, order in enumerate(disk_orders(40))
    ]
    shop = Recommender.fit(with_customers(mixed_in(orders, [])), names=NAMES, tune=False)
    assert not len(shop.book.summary.word_rule_table)


def test_the_words_and_categories_of_one_product_make_no_rule_between_them(others):
    names = {"p0": "red teapot", "p1": "red teapot", "p2": "teapot"}
    categories = {"p0": ["sale", "kitchen"], "p1": ["sale"], "p2": ["kitchen"]}
    assert stated(Recommender.fit(others, categories, names, tune=False)) == {}


def test_shuffled_orders_show_no_word_rules(others):
    orders = Baskets.from_lists(others + disk_orders(40))
    numbers = np.arange(len(orders)).repeat(np.diff(orders.starts))
    shuffled = Baskets.from_codes(numbers, np.random.default_rng(0).permutation(orders.codes), orders.items)
    assert not len(Recommender.fit(shuffled, CATEGORIES, NAMES, tune=False).book.summary.word_rule_table)


def test_a_blocked_word_rule_keeps_its_consequent_off_only_its_antecedents_pages(shop):
    book = shop.book

    def kinds(item, blocked):
        cart = [book.items.index(item)]
        ranked = rank(book.summary, book.rules_for(cart), cart, blocked=blocked)
        return {book.items[code].split()[0] for code in ranked.items}

    assert "box" in kinds("disk 40", [(ENCLOSURE, SSD), (SSD, ("word", "unknown")), (("category", "x"), SSD)])
    assert "box" not in kinds("disk 40", [(SSD, ENCLOSURE)])
    assert "box" in kinds("box 3", [(SSD, ENCLOSURE)])


def test_the_category_rules_of_a_summary_that_an_earlier_version_stored_still_serve():
    summary = Summary.of_counts(np.array([50, 40, 0]), 1000)
    old_fields = [
        "order_count",
        "customer_count",
        "order_counts",
        "customer_counts",
        "popularity",
        "repurchase",
        "rank_by",
    ]
    stored = {name: array for name, array in to_arrays(summary).items() if name in old_fields}
    stored |= {
        "categories": np.array(["batteries", "soaps", "torches"]),
        "category_starts": np.arange(4),
        "category_codes": np.array([1, 0, 2], np.int32),
        "category_counts": np.array([40, 50, 30], np.int32),
        "category_order_count": np.array(1000),
        "category_rules.antecedent": np.array([[2]], np.int32),
        "category_rules.consequent": np.array([0], np.int32),
        "category_rules.count": np.array([24], np.int32),
        "category_rules.antecedent_count": np.array([30], np.int32),
        "weights.trend": np.array(0.25),
    }
    loaded = from_arrays(Summary, stored)
    assert loaded.word_rules.listed() == [(("category", "torches"), ("category", "batteries"), 24, 0.8, 20.0)]
    ranked = rank(loaded, Recommender.fit([]).book.rules, [2])
    assert (ranked.items.tolist(), ranked.sources.tolist()) == ([1, 0], ["inferred", "popular"])
    assert loaded.weights.trend == 0.25


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("categories", {"p0": "fruit"}),
        ("categories", {"p0": 3}),
        ("categories", ["p0"]),
        ("names", ["p0"]),
        ("names", {"p0": 3}),
        ("prices", {"p0": "cheap"}),
    ],
)
def test_a_malformed_catalogue_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"^{name} must map"):
        Recommender.fit([["p0", "p1"]], **{name: value})
