"""`similar` gives what could be bought in place of a product."""

import pandas as pd
import pytest

from mining import Recommender
from mining.ranking.catalogue import NewItem

PHONES = ["Pear Phone 7 32GB black", "Pear Phone 7 128GB silver", "Pear Phone 8 64GB gold", "Nokia 3310"]
CASES = ["Pear Phone 7 case black", "Leather case brown"]
NAMES = [*PHONES, *CASES, "Garden hose"]
CATEGORIES = dict.fromkeys(PHONES, ("phones",)) | dict.fromkeys(CASES, ("cases",))
PRICES = dict(zip(NAMES, [640, 750, 800, 60, 25, 30, 20], strict=True))


def similar(item, names=NAMES, limit=10, **catalogue):
    shop = Recommender.fit([], names={name: name for name in names}, **catalogue)
    return [suggestion.item for suggestion in shop.similar(item, limit)]


def test_a_phones_alternatives_are_other_phones_and_not_its_case():
    assert similar(PHONES[0], categories=CATEGORIES, prices=PRICES)[:2] == PHONES[1:3]
    assert similar(PHONES[0], categories=CATEGORIES)[:2] == PHONES[1:3]
    assert similar(PHONES[0], prices=PRICES)[:2] == PHONES[1:3]


def test_a_category_adds_products_with_other_names_and_nothing_unrelated_fills_the_list():
    assert similar(CASES[1], categories=CATEGORIES) == CASES[:1]
    assert similar("Nokia 3310", categories=CATEGORIES) == PHONES[:3]
    assert similar("Garden hose", categories=CATEGORIES, prices=PRICES) == []


def test_a_large_mixed_category_or_a_colour_makes_no_alternative_while_there_is_a_better_one():
    household = ["Electric kettle black", "Printer ink black", "Steel kettle", "Bin bags", "Pegs", "Mop"]
    household += ["Bleach", "Foil", "Matches", "Sponges", "Fuses", "Glue", "Twine", "Polish", "Duster"]
    clothes = [f"{name} {size} black" for name in ("Sock", "Hat", "Belt", "Shoe") for size in range(30, 45)]
    names, categories = household + clothes, dict.fromkeys(household, ("household",))
    assert similar(household[0], names, categories=categories) == ["Steel kettle"]
    assert len(set(similar("Mop", names, categories=categories)) & set(household)) == 4


def test_categories_are_enough_without_names():
    assert similar(CASES[0], names=[], categories=CATEGORIES) == CASES[1:]


def test_a_category_that_holds_nearly_everything_counts_little():
    categories = {name: [*CATEGORIES.get(name, ()), "sale"] for name in NAMES}
    assert "Garden hose" not in similar(PHONES[0], categories=categories)


def test_a_product_that_is_newer_than_the_fit_has_alternatives():
    new = NewItem("Pear Phone 9 case", ["cases"], 28)
    assert similar(new, limit=2, categories=CATEGORIES, prices=PRICES) == CASES


@pytest.mark.parametrize("price", [None, 0, -5, float("nan")])
def test_a_missing_price_rules_nothing_out(price):
    for changed in (PHONES[0], PHONES[1]):
        assert PHONES[1] in similar(PHONES[0], limit=3, prices=PRICES | {changed: price})


@pytest.mark.parametrize(
    "names",
    [
        ["Teetasse", "Kaffeetasse", "Gartenschlauch", "Fahrradhelm"],
        ["龙井绿茶", "有机绿茶", "不锈钢保温杯", "手机壳"],
    ],
)
def test_other_languages(names):
    assert similar(names[0], names) == [names[1]]


@pytest.mark.parametrize("pattern", ["{kind} {style} {colour}", "{colour} {style} {kind}"])
def test_each_shop_shows_which_end_of_a_name_says_what_a_product_is(pattern):
    """Synthetic names: each kind comes in many of the colours, but a colour is in few kinds."""
    names = [
        pattern.format(kind=f"kind{kind}", style=f"s{kind}x{number}", colour=f"c{(7 * kind + number) % 60}")
        for kind in range(12)
        for number in range(15)
    ]
    assert all("kind3" in name.split() for name in similar(names[50], names, limit=4))


@pytest.mark.slow
def test_a_real_catalogue_with_its_categories_withheld(data_dir):
    products = pd.read_csv(data_dir / "eniac_products.csv.gz", index_col="sku").dropna(subset="category")
    shop, category = Recommender.fit([], names=products.product_name.to_dict()), products.category.to_dict()
    sample = products.index[::5]
    same = sum(category[each.item] == category[sku] for sku in sample for each in shop.similar(sku, 4))
    assert same / (4 * len(sample)) > 0.78


def test_one_order_does_not_show_in_the_order_of_equal_alternatives():
    names = {letter: f"Key ring {letter}" for letter in "ABCDEF"}
    before, after = (Recommender.fit(orders, names=names).similar("A") for orders in ([], [["F", "E"]]))
    assert [each.item for each in after] == [each.item for each in before] == list("BCDEF")
