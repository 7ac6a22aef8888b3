import math
import random
from fractions import Fraction

import numpy as np
import pytest

from benchmarks import datasets
from mining import Baskets, InputError, frequent_itemsets
from tests.mining import brute_force


def as_dict(itemsets):
    found = {itemset.items: itemset.count for itemset in itemsets}
    assert len(found) == len(itemsets)
    return found


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_brute_force(seed):
    rng, baskets = random.Random(seed), brute_force.random_baskets(seed)
    min_count, max_length = rng.choice([1, 2, 3, 8]), rng.choice([None, None, 1, 2, 3, 5])
    expected = brute_force.frequent(brute_force.all_counts(baskets), lambda item: min_count, max_length)
    assert as_dict(frequent_itemsets(baskets, min_count=min_count, max_length=max_length)) == expected


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("other_items", [0, 200])
def test_many_copies_of_the_baskets_multiply_every_count(seed, other_items):
    """So many that the search must enlarge its arrays. Other items make dense baskets look sparse."""
    baskets = brute_force.random_baskets(seed) + [[-1 - item] for item in range(other_items)] * 2
    small, copies = Baskets.from_lists(baskets), 300_000 // len(baskets)
    starts = np.append(0, np.tile(np.diff(small.starts), copies).cumsum())
    large = Baskets(starts, np.tile(small.codes, copies), small.items)
    expected = brute_force.frequent(brute_force.all_counts(baskets), lambda item: 2)
    found = as_dict(frequent_itemsets(large, min_count=2 * copies))
    assert found == {items: count * copies for items, count in expected.items()}


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("seed", range(25))
def test_item_thresholds_and_kinds_agree_with_brute_force(seed, kind):
    rng, baskets = random.Random(seed), brute_force.random_baskets(seed)
    counts, max_length = brute_force.all_counts(baskets), rng.choice([None, 2, 3])
    items = Baskets.from_lists(baskets).items
    supports = {item: rng.choice(["0.01", "0.1", "0.9"]) for item in items[: seed % 4]}
    ratio = rng.choice(["0.001", "0.1", "0.35"])

    def least(item):
        if item in supports:
            return math.ceil(Fraction(supports[item]) * len(baskets))
        return max(2, math.ceil(Fraction(ratio) * counts[frozenset([item])]))

    expected = everything = brute_force.frequent(counts, {item: least(item) for item in items}.get)
    if kind != "all":
        extended = {
            subset
            for itemset, count in everything.items()
            for subset in brute_force.subsets(itemset, len(itemset) - 1)
            if subset != itemset and (kind == "maximal" or counts[subset] == count)
        }
        expected = {itemset: count for itemset, count in everything.items() if itemset not in extended}
    found = frequent_itemsets(
        baskets,
        min_count=2,
        max_length=max_length,
        item_supports={item: float(support) for item, support in supports.items()},
        item_support_ratio=float(ratio),
        kind=kind,
    )
    assert as_dict(found) == {key: count for key, count in expected.items() if len(key) <= (max_length or 99)}


def test_the_order_is_the_same_for_any_number_of_threads():
    baskets = Baskets.from_lists(brute_force.random_baskets(5))
    one, *others = (list(frequent_itemsets(baskets, min_count=1, threads=n)) for n in (1, 2, 7))
    assert one
    assert others == [one, one]


@pytest.mark.parametrize(
    ("name", "min_count", "max_length", "expected"),
    [
        ("groceries", 5, 10, 49_580),
        ("retail", 5, 4, 700_293),
        ("retail", 20, None, 57_697),
        ("T10I4D100K", 20, None, 129_875),
        ("BMS-WebView-1", 40, None, 48_543),
        ("mushroom", 800, None, 576_309),
        ("chess", 1900, None, 278_734),
    ],
)
def test_public_data(data_dir, name, min_count, max_length, expected):
    baskets = datasets.load(name)
    found = frequent_itemsets(baskets, min_count=min_count, max_length=max_length)
    assert len(found) == expected
    sets = list(map(set, baskets))
    for itemset in found[:: expected // 10]:
        assert itemset.count == sum(itemset.items <= basket for basket in sets)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("baskets", [[], [[]], [["tea"], ["cup"]]])
def test_nothing_frequent(baskets, kind):
    found = frequent_itemsets(baskets, min_support=1, kind=kind)
    assert list(found) == []
    assert len(found.to_pandas()) == len(found.to_polars()) == 0


def test_columns_indexing_and_frames():
    found = frequent_itemsets([["tea", "cup"], ["tea"], ["tea"], []], min_count=1).sorted_by("support")
    assert found.support.tolist() == [0.75, 0.25, 0.25]
    assert (found[0].items, found[np.int64(0)].count) == ({"tea"}, 3)
    assert [str(itemset) for itemset in found[found.length == 2]] == ["{cup, tea}"]
    assert found.to_pandas().iloc[0].tolist() == [{"tea"}, 3, 0.75, 1]
    assert found.to_polars().row(0) == (["tea"], 3, 0.75, 1)
    with pytest.raises(IndexError):
        found[3]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        *(({"min_support": bad}, "min_support") for bad in (0, -0.1, 1.5, math.nan, "0.1", True)),
        *(({"min_count": bad}, "min_count") for bad in (0, 2.5)),
        ({}, "either min_support or min_count"),
        ({"min_support": 0.1, "min_count": 2}, "either min_support or min_count"),
        ({"min_count": 1, "max_length": 0}, "max_length"),
        ({"min_count": 1, "threads": 0}, "threads"),
        ({"min_count": 1, "kind": "open"}, "kind"),
        ({"min_count": 1, "item_support_ratio": 2}, "item_support_ratio"),
        ({"min_count": 1, "item_supports": {"tea": 0}}, r"item_supports\['tea'\]"),
        ({"min_count": 1, "item_supports": {"tee": 0.1}}, "'tee', which is in no basket"),
        ({"min_count": 1, "max_itemsets": 10**10}, "max_itemsets"),
    ],
)
def test_bad_settings_are_named(settings, named):
    with pytest.raises(InputError, match=named):
        frequent_itemsets([["tea"]], **settings)
