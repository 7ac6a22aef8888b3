import json
import math
import random
from collections import defaultdict
from dataclasses import astuple, replace
from fractions import Fraction
from pathlib import Path

import pytest

from benchmarks import datasets
from mining import Baskets, InputError, Recommender, apriori, frequent_itemsets
from tests.mining import brute_force

KNOWN_ANSWERS = json.loads(Path(__file__).with_name("known_answers.json").read_text())
SMALL_SHOP = [random.Random(seed).sample(range(9), 2 + seed % 7) for seed in range(60)]
DEPARTMENTS = 70


def in_departments(baskets, count):
    return [[item + 100 * department for item in basket] for department in range(count) for basket in baskets]


def as_dict(rules):
    sides = zip(rules.antecedents.tolist(), rules.consequents.tolist(), strict=True)
    counts = zip(rules.count, rules.antecedent_count, rules.consequent_count, strict=True)
    found = dict(zip(sides, counts, strict=True))
    assert len(found) == len(rules)
    return found


def random_case(seed, **filters):
    """Baskets, settings, every count, and the rules those settings should give."""
    rng, baskets = random.Random(seed), brute_force.random_baskets(seed)
    counts, ratio = brute_force.all_counts(baskets), rng.choice(["0.001", "0.3"])
    max_length, max_consequent_length = rng.choice([None, 2, 4]), rng.choice([1, 2, None])
    itemsets = brute_force.frequent(
        counts, lambda item: max(3, Fraction(ratio) * counts[frozenset([item])]), max_length
    )
    settings = {
        "min_count": 3,
        "item_support_ratio": float(ratio),
        "max_length": max_length,
        "max_consequent_length": max_consequent_length,
    } | {name: float(value) for name, value in filters.items()}
    expected = brute_force.rules(
        counts, itemsets, len(baskets), max_consequent_length=max_consequent_length, **filters
    )
    return baskets, settings, counts, expected


@pytest.mark.parametrize("case", KNOWN_ANSWERS, ids=lambda case: case["name"])
def test_known_answers(case):
    measures = ("count", "support", "confidence", "lift", "conviction")
    rules = apriori(Baskets.from_lists(case["baskets"]), case["min_support"], case["min_confidence"])
    assert len(rules) == len(case["rules"])
    assert {
        (rule.antecedent, rule.consequent): [getattr(rule, name) for name in measures] for rule in rules
    } == {
        (frozenset(rule["antecedent"]), frozenset(rule["consequent"])): [
            math.inf if rule[name] is None else float(Fraction(rule[name])) for name in measures
        ]
        for rule in case["rules"]
    }


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_brute_force(seed):
    filters = {"min_confidence": ["0", "0.3", "0.7", "1"][seed % 4], "min_lift": ["0", "1", "1.2"][seed % 3]}
    baskets, settings, _, expected = random_case(seed, **filters)
    assert as_dict(apriori(baskets, **settings)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_redundant_rules_agree_with_brute_force(seed):
    baskets, settings, counts, rules = random_case(seed)
    expected = {
        (x, y): rule
        for (x, y), rule in rules.items()
        if all(
            rule[0] * counts[part] > counts[part | y] * rule[1]
            for part in brute_force.subsets(x)
            if part != x
        )
    }
    assert as_dict(apriori(baskets, drop_redundant=True, **settings)) == expected


def test_a_rule_no_more_confident_than_its_sub_rule_goes():
    baskets = [list(letters) for letters in ("ABC", "ABC", "AC", "D")]
    assert "{A, C} -> {B}" in map(str, apriori(baskets, min_count=1))
    kept = list(map(str, apriori(baskets, min_count=1, drop_redundant=True)))
    assert "{A} -> {B}" in kept
    assert "{A, C} -> {B}" not in kept


@pytest.mark.parametrize("seed", range(20))
def test_top_k_keeps_each_antecedents_best(seed):
    baskets, settings, _, everything = random_case(seed)
    k, by = 1 + seed % 3, ["confidence", "lift"][seed % 2]

    def best_scores(rules, limit=None):
        scores = defaultdict(list)
        for (antecedent, _), (both, x, y) in rules.items():
            scores[antecedent].append((Fraction(int(both), int(x * (y if by == "lift" else 1))), both))
        return {antecedent: sorted(values, reverse=True)[:limit] for antecedent, values in scores.items()}

    found = as_dict(apriori(baskets, top_k=k, top_by=by, **settings))
    assert found.items() <= everything.items()
    assert best_scores(found) == best_scores(everything, k)


@pytest.mark.parametrize(
    ("filters", "passes"),
    [
        ({"antecedent_has": [1, 2]}, lambda x, y: {1, 2} <= x),
        ({"consequent_has": [1]}, lambda x, y: 1 in y),
        ({"antecedent_lacks": [1], "consequent_lacks": [1, 2]}, lambda x, y: 1 not in x and not y & {1, 2}),
        ({"antecedent_from": [0, 1], "consequent_from": [2, 3]}, lambda x, y: x <= {0, 1} and y <= {2, 3}),
        ({"consequent_from": []}, lambda x, y: False),
        ({"consequent_from": [], "antecedent_from": []}, lambda x, y: False),
    ],
)
@pytest.mark.parametrize("seed", range(8))
def test_required_and_forbidden_items(seed, filters, passes):
    baskets, settings, _, everything = random_case(seed)
    known = Baskets.from_lists([*baskets, [0, 1, 2, 3]]).select(slice(-1))
    expected = {sides: rule for sides, rule in everything.items() if passes(*sides)}
    assert as_dict(apriori(known, **settings, **filters)) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "filters",
    [{"max_consequent_length": 2}, {"top_k": 2}, {"drop_redundant": True}, {"item_support_ratio": 0.3}],
)
def test_a_large_shop_of_separate_departments_has_the_rules_of_each(filters):
    """Large enough that the rules are linked and filtered in many batches."""
    one = as_dict(apriori(SMALL_SHOP, min_count=2, **filters))
    rules = apriori(in_departments(SMALL_SHOP, DEPARTMENTS), min_count=2, **filters)
    assert as_dict(rules) == {
        tuple(frozenset(item + 100 * department for item in side) for side in sides): counts
        for department in range(DEPARTMENTS)
        for sides, counts in one.items()
    }


@pytest.mark.parametrize("filters", [{}, {"top_k": 2}, {"item_support_ratio": 0.1}])
@pytest.mark.slow
def test_the_order_is_the_same_for_any_number_of_threads(filters):
    baskets = Baskets.from_lists(in_departments(SMALL_SHOP, DEPARTMENTS))
    one, *others = (list(apriori(baskets, min_count=2, threads=n, **filters)) for n in (1, 2, 7))
    assert one
    assert others == [one, one]


def test_tails_are_counted_across_many_blocks_of_baskets():
    baskets = [["rare", "milk", "bread"]] * 3 + [["milk", "bread"]] * 700 + [["milk"], ["bread"]] * 900
    rules = apriori(baskets, min_support=0.5, item_supports={"rare": 0.001}, consequent_has=["rare"])
    assert as_dict(rules)[frozenset(["milk", "bread"]), frozenset(["rare"])] == (3, 703, 3)


def test_the_three_strong_rules_of_groceries(data_dir):
    rules = apriori(datasets.load("groceries"), min_support=0.007, min_confidence=0.5, min_lift=3)
    assert [(str(rule), rule.count, round(rule.lift, 9)) for rule in rules.sorted_by("count")] == [
        ("{root vegetables, tropical fruit} -> {other vegetables}", 121, 3.020999134),
        ("{citrus fruit, root vegetables} -> {other vegetables}", 102, 3.029608422),
        ("{root vegetables, tropical fruit, whole milk} -> {other vegetables}", 69, 3.022057055),
    ]


@pytest.mark.parametrize(
    ("support", "confidence", "expected"),
    [(0.01, 0.5, [333, 15, 15]), (0.006, 0.25, [747, 463, 467]), (0.001, 0.5, [13_492, 5668, 5829])],
)
def test_groceries_totals(data_dir, support, confidence, expected):
    baskets = Baskets.from_lists(datasets.load("groceries"))
    rules = [apriori(baskets, support, confidence, max_consequent_length=length) for length in (1, None)]
    assert list(map(len, [frequent_itemsets(baskets, support), *rules])) == expected


@pytest.mark.slow
def test_a_large_frame_matches_its_rules_and_shares_their_sets():
    rules = apriori([range(14), range(5), range(3, 9)], min_count=1, threads=3)
    for some in (rules, rules[5:7]):
        frame = some.to_pandas()
        assert [tuple(row)[:-1] for row in frame.itertuples(index=False)] == list(map(astuple, some))
        assert frame["count"].dtype == "int64"
        assert len(set(map(id, frame["consequent"]))) == frame["consequent"].nunique()
        frame.loc[0, "count"] = 99
        assert some.count[0] != 99


def test_a_notebook_shows_a_table_of_the_first_rules():
    baskets = replace(Baskets.from_lists([range(5)]), names={0: "<b>Tea</b>"})
    page = apriori(baskets, min_count=1)._repr_html_()
    assert "Rules: 75 from 1 baskets; the first 20" in page
    assert page.count("<tr>") == 21
    page = apriori(baskets, min_count=1, consequent_has=[0], antecedent_from=[1])._repr_html_()
    assert "<td>1</td><td>&lt;b&gt;Tea&lt;/b&gt; [0]</td><td>1</td><td>1.000</td>" in page


def test_frames():
    rules = apriori([["tea", "cup"], ["tea", "cup"], ["tea"], ["jam"]], 0.5, 0.9)
    numbers = {"count": 2, "support": 0.5, "confidence": 1.0, "lift": 4 / 3, "conviction": math.inf}
    pandas_row, polars_row = rules.to_pandas().iloc[0].to_dict(), rules.to_polars().row(0, named=True)
    assert pandas_row == pandas_row | numbers | {"antecedent": {"cup"}, "consequent": {"tea"}}
    assert polars_row == pandas_row | {"antecedent": ["cup"], "consequent": ["tea"]}


@pytest.mark.parametrize("baskets", [[], [[]], [["tea"], ["tea"]]])
def test_no_rules(baskets):
    rules = apriori(baskets, 0.5, 0.5, 1, top_k=3, max_fdr=0.05, drop_redundant=True)
    assert list(rules.sorted_by("lift")) == []
    assert len(rules.to_pandas()) == len(rules.to_polars()) == 0


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"min_confidence": 1.1}, "min_confidence"),
        ({"min_lift": -1}, "min_lift"),
        ({"max_consequent_length": 0}, "max_consequent_length"),
        ({"max_fdr": 0}, "max_fdr"),
        ({"top_k": 0}, "top_k"),
        ({"top_by": "charm"}, "top_by"),
        ({"antecedent_has": "tea"}, "antecedent_has must be a collection"),
        ({"consequent_lacks": ["tee"]}, "consequent_lacks names 'tee'"),
        ({"consequent_has": ["tea", "cup"]}, "use consequent_from"),
    ],
)
def test_bad_settings_are_named(settings, named):
    with pytest.raises(InputError, match=named):
        apriori([["tea", "cup"]], 0.5, **settings)


def test_a_shop_of_three_products_has_its_rules():
    shop = Recommender.fit([["tea", "milk"], ["tea", "milk"], ["soap"]], min_count=2)
    assert {str(shop.rule(row)) for row in range(len(shop.book))} == {"{tea} -> {milk}", "{milk} -> {tea}"}
