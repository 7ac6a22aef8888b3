import subprocess
import sys

import numpy as np
import pytest

from mining import Baskets, Recommender
from mining.ranking.catalogue import Catalogue, NewItem
from mining.ranking.evaluation import evaluate
from mining.ranking.options import Options
from mining.ranking.tuning import held_out_pages
from mining.ranking.weights import InferenceWeights
from tests.mining.ranking.shops import mixed_in, random_orders, suggested, with_customers

GOODS = [
    "Green Regency teacup and saucer",
    "Pink Regency teacup and saucer",
    "Regency cake stand",
    "Sencha",
    "Sencha premium",
    "Cat food",
    "Cat litter",
    "Baby shampoo",
    "Garden hose",
    "Doormat",
]
NAMES = {name: name for name in GOODS}
FAMILIES = ["amber", "birch", "coral", "denim", "ebony", "fjord", "glass", "honey", "ivory", "jumbo"]
FAMILY_NAMES = {n: f"{FAMILIES[n % 10]} {n}" for n in range(600)}


def family_orders(count, seed=0):
    """Two products of one family, which only their names show. No pair comes often enough for a rule."""
    random = np.random.default_rng(seed)
    return [(n % 10 + 10 * random.choice(60, 2, replace=False)).tolist() for n in range(count)]


@pytest.fixture(scope="module")
def shop():
    """Bestsellers predict these orders and names do not, so the fitted weights lean on sales."""
    sold = [[name] for name in GOODS if name != "Sencha premium"] * 4 + [["Baby shampoo"]] * 20
    names = {f"p{n}": f"p{n}" for n in range(150)}
    return Recommender.fit(mixed_in(random_orders(600), sold), names=names | NAMES)


def test_a_product_newer_than_the_fit_has_a_fitting_page(shop):
    first, second = shop.recommend([NewItem("BLUE REGENCY TEACUP AND SAUCER")], 2)
    assert {first.item, second.item} == set(GOODS[:2])
    assert first.source == second.source == "inferred"


@pytest.mark.parametrize(("page", "partner"), [("Sencha", "Sencha premium"), ("Cat food", "Cat litter")])
def test_an_alike_product_is_near_the_top_even_where_bestsellers_predict_best(shop, page, partner):
    assert shop.book.summary.inference_weights.buyers > InferenceWeights().buyers + 0.3
    assert partner in suggested(shop, [page], 3)


def test_an_alike_product_that_sells_but_never_with_this_one_is_not_forced_to_the_top():
    sold = [["Cat food"], ["Cat litter"]] * 12
    names = {f"p{n}": f"p{n}" for n in range(150)} | NAMES
    shop = Recommender.fit(mixed_in(random_orders(3000), sold), names=names)
    assert "Cat litter" not in suggested(shop, ["Cat food"], 3)
    assert "Cat litter" in suggested(shop, ["Cat food"], 100)


def test_only_bestsellers_are_called_popular_and_nothing_unrelated_is_inferred(shop):
    sources = {each.item: each.source for each in shop.recommend(["Cat food"], 500)}
    assert [item for item in sources if sources[item] != "popular"] == ["Cat litter"]
    assert "Sencha premium" not in sources


def test_a_shop_with_no_orders_suggests_by_name_and_category():
    shop = Recommender.fit([], {"Garden hose": ["outdoors"], "Doormat": ["outdoors"]}, NAMES)
    assert suggested(shop, [GOODS[0]], 2) == GOODS[1:3]
    assert suggested(shop, ["Garden hose"], 1) == ["Doormat"]
    assert suggested(shop, [NewItem(categories=["outdoors"])]) == ["Garden hose", "Doormat"]
    assert shop.recommend([]) == shop.recommend(["Baby shampoo"]) == []


def test_a_web_process_can_rank_from_a_catalogue_without_numba_or_arrow():
    script = """
import sys
from mining.ranking.catalogue import Catalogue
from mining.ranking.rules import RuleTable
from mining.ranking.scoring import rank, similar
from mining.ranking.summary import Summary
summary = Summary.of_catalogue("abc", Catalogue({"a": "tea pot", "c": "tea cup"}, {"a": ["x"]}, {"a": 2}))
lists = rank(summary, RuleTable.join([]), [0]).items, similar(summary, 0).items
print(*lists, {"numba", "pyarrow"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[2] [2] set()\n"


def test_names_count_for_more_in_a_shop_where_they_predict(shop):
    fitted = Recommender.fit(family_orders(300), names=FAMILY_NAMES)
    assert not len(fitted.book.rules)
    assert {item % 10 for item in suggested(fitted, [3])} == {3}
    assert fitted.book.summary.inference_weights.buyers < shop.book.summary.inference_weights.buyers - 0.3


def test_evaluate_uses_names():
    baskets = Baskets.from_lists(family_orders(500))
    rates = [
        evaluate(baskets, names=names).figures["alsobought"]["page"].hit_rate
        for names in (FAMILY_NAMES, None)
    ]
    assert rates[0].low > rates[1].high


def test_real_rules_come_before_what_is_inferred():
    shop = Recommender.fit(mixed_in(random_orders(300), [["Sencha", "Doormat"]] * 12), names=NAMES)
    first, *rest = shop.recommend(["Sencha"], 4)
    assert (first.item, first.source) == ("Doormat", "rule")
    assert "Sencha premium" in [each.item for each in rest if each.source == "inferred"]


@pytest.mark.parametrize("buyers", [1, 2])
def test_no_public_list_shows_what_one_or_two_buyers_bought_together(buyers):
    """Two shops differ only in which products those buyers put into one order. All their lists agree."""
    names = FAMILY_NAMES | NAMES
    usual = [(None, order) for order in family_orders(300)] + [(None, [name]) for name in GOODS * 3]

    def every_list(*secret_orders):
        secret = [(f"{n} {order}", order) for n in range(buyers) for order in secret_orders * 4]
        shop = Recommender.fit(with_customers(secret + usual), names=names, tune=False)
        lists = [shop.recommend(given, 30) for name in GOODS for given in ([name], [name, 3])]
        lists += [shop.recommend([], 30, viewed=[name]) for name in GOODS]
        return [{(each.item, each.source) for each in suggestions} for suggestions in lists]

    one = every_list(["Sencha", "Doormat"], ["Cat food", "Garden hose"])
    assert one == every_list(["Sencha", "Garden hose"], ["Cat food", "Doormat"])


@pytest.mark.parametrize("names", [NAMES, None])
def test_a_shops_first_orders_change_no_public_list(names):
    orders = [["Doormat", "Regency cake stand"], ["Regency cake stand", "Sencha"]]
    before, after = (Recommender.fit(each, dict.fromkeys(GOODS, ("home",)), names) for each in ([], orders))
    for cart in [[], *([name] for name in GOODS)]:
        assert before.recommend(cart) == after.recommend(cart)
    for name in GOODS:
        assert before.similar(name) == after.similar(name)


def test_viewed_products_bring_their_rules_and_then_their_likely_partners():
    shop = Recommender.fit(
        mixed_in(random_orders(300), [["Sencha", "Doormat"], ["Cat food", "Garden hose"]] * 12), names=NAMES
    )
    found = shop.recommend([], 30, viewed=["Cat food", "Sencha", "unknown"])
    assert [str(each.rule) for each in found[:2]] == ["{Cat food} -> {Garden hose}", "{Sencha} -> {Doormat}"]
    assert {each.item for each in found if each.source == "inferred"} == {"Cat litter", "Sencha premium"}
    assert not {"Cat food", "Sencha"} & {each.item for each in found}
    assert "Doormat" not in [each.item for each in shop.recommend([], 500, viewed=["Sencha", "Doormat"])]


@pytest.mark.parametrize("given", [{"items": ["Cat food"]}, {"items": [], "viewed": ["Cat food"]}])
def test_a_customers_list_has_the_likely_partners_of_the_page_and_of_their_purchases(given):
    shop = Recommender.fit(random_orders(300) + [[name] for name in GOODS * 3], names=NAMES, tune=False)
    sources = {each.item: each.source for each in shop.recommend(**given, limit=25, history=[["Sencha"]])}
    assert sources["Cat litter"] == sources["Sencha premium"] == "inferred"


@pytest.mark.parametrize("names", [None, {f"p{n}": f"thing {n}" for n in range(150)}])
def test_a_channels_own_bestseller_fills_its_lists(names):
    orders = mixed_in(
        [("uk", order) for order in random_orders(1500)],
        [("de", ["p149"])] * 40 + [("de", order) for order in random_orders(60, 1)],
    )
    lines = [(number, item, channel) for number, (channel, order) in enumerate(orders) for item in order]
    numbers, items, channels = map(list, zip(*lines, strict=True))
    shop = Recommender.fit(Baskets.from_lines(numbers, items, channels=channels), names=names, tune=False)
    lists = {
        channel: [each.item for each in shop.recommend(["p70"], channel=channel)]
        for channel in ("de", "uk", "xx", None)
    }
    assert "p149" in lists["de"]
    assert "p149" not in lists["uk"] + lists[None]
    assert lists["xx"] == lists[None]


def test_held_out_pages_come_with_what_else_was_bought():
    baskets = Baskets.from_lists(family_orders(200))
    pages = held_out_pages(baskets, Options(), Catalogue(FAMILY_NAMES))
    assert len(pages) == 40
    for ranked, (bought,) in pages:
        assert baskets.items[ranked.items[0]] % 10 == baskets.items[bought] % 10


def test_beside_a_page_viewed_products_only_reorder_its_own_candidates():
    pairs = [["Sencha", "Doormat"]] * 13 + [["Sencha", "Garden hose"]] * 12
    pairs += [["Cat food", "Garden hose"], ["Cat food", "Baby shampoo"], ["Doormat", "p0"]] * 12
    shop = Recommender.fit(mixed_in(random_orders(300), pairs), names=NAMES)
    plain, after_viewing = (shop.recommend(["Sencha"], 40, viewed=viewed) for viewed in ([], ["Cat food"]))
    related = [[each.item for each in found if each.source != "popular"] for found in (plain, after_viewing)]
    assert {plain[0].item, after_viewing[1].item} == {"Doormat"}
    assert str(after_viewing[0].rule) == "{Sencha} -> {Garden hose}"
    assert sorted(related[0]) == sorted(related[1])


@pytest.mark.parametrize("is_in_the_fit", [True, False])
def test_a_new_product_inherits_the_surest_partner_of_its_words(is_in_the_fit):
    names = {f"p{n}": f"thing{n % 50} p{n}" for n in range(150)} | {
        "gin": "London dry gin",
        "tonic": "Tonic water",
    }
    orders = mixed_in(random_orders(1000), [["gin", "tonic"]] * 12 + [["gin"]] * 5)
    shop = Recommender.fit(orders, names=names | ({"pink": "Pink gin"} if is_in_the_fit else {}))
    assert "tonic" in suggested(shop, ["pink" if is_in_the_fit else NewItem("Pink gin")], 2)
