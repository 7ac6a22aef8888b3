import pytest

from mining import InputError, Recommender
from tests.mining.ranking.shops import mixed_in, random_orders, suggested

CATEGORIES = {
    **{f"p{n}": [f"aisle {n % 7}"] for n in range(150)},
    **{f"torch {n}": ["torches"] for n in range(41)},
    "AA": ["batteries"],
    "AAA": ["batteries"],
}


@pytest.fixture(scope="module")
def orders():
    """No torch has sold more than once, and the last one never."""
    torches = [[f"torch {n}", "AAA" if n % 4 == 0 else "AA"] for n in range(40)]
    return mixed_in(random_orders(2000), torches)


@pytest.mark.parametrize("torch", ["torch 1", "torch 40"])
def test_a_new_torch_gets_the_bestselling_batteries(orders, torch):
    first, second = Recommender.fit(orders, CATEGORIES).recommend([torch], 2)
    assert (first.item, second.item, first.source, first.rule) == ("AA", "AAA", "inferred", None)
    assert "AA" not in suggested(Recommender.fit(orders), [torch])


def test_an_item_in_two_categories_makes_no_rule_between_them(orders):
    summary = Recommender.fit(orders, {"p0": ["sale", "fruit"], "p1": ["sale"], "p2": ["fruit"]}).book.summary
    assert summary.word_rules.listed() == []


@pytest.mark.parametrize("categories", [{"p0": "fruit"}, {"p0": 3}, ["p0"]])
def test_categories_must_be_lists(orders, categories):
    with pytest.raises(InputError, match="categories must map"):
        Recommender.fit(orders, categories)
