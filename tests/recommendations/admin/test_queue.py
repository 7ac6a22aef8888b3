import re

import pytest

from recommendations import decisions
from recommendations.models import Review
from recommendations.runs.pipeline import mine
from shop.models import Product
from tests.recommendations.admin.pages import subject, suggested, text


@pytest.fixture(autouse=True)
def approve_first(configure):
    configure(APPROVE_FIRST=True, LIST_LENGTH=1)


def waiting(merchant):
    products = merchant.get("rule/queue/").context["products"]
    return {product["name"]: [row.name for row in product["rows"]] for product in products}


def test_it_holds_only_what_would_be_shown_bestsellers_first(merchant, tea_shop):
    assert list(waiting(merchant))[:2] == ["bread", "tea"]
    tea = tea_shop["tea"]
    Product.objects.filter(name="butter").update(stock=0)
    decisions.block(tea, tea_shop["honey"])
    listed = waiting(merchant)
    assert listed["tea"] == ["mug", "lemon"]
    assert not {"bread", "butter", "soap"} & listed.keys()


@pytest.fixture
def shop(place_orders):
    """Thirty products in pairs, which make three pages of the queue. Bread sells best."""
    pairs = [["bread", "butter"], *([f"lamp {letter}", f"bulb {letter}"] for letter in "abcdefghijklmn")]
    products = place_orders(pairs * 8 + [["bread"]] * 2)
    mine()
    return products


def test_working_through_it_fills_every_page(merchant, shop):
    page = merchant.text("rule/queue/")
    for done in (0, 10, 20):
        assert f"{done} of 30 product pages done" in page
        rules = [subject(shop[a], shop[b]) for a, rows in waiting(merchant).items() for b in rows]
        page = text(merchant.post("rule/queue/", action="approve", selected=rules))
    assert "30 of 30 product pages done, with 100% of their sales" in page
    assert "Nothing is waiting" in page
    assert suggested(shop["bread"]) == ["butter"]


def test_it_goes_on_where_the_merchant_was_and_misses_nothing(merchant, shop):
    page, seen = merchant.get("rule/queue/"), []
    for turn in range(4):
        products = page.context["products"]
        seen += [product["name"] for product in products]
        if turn == 1:
            Review.objects.filter(lead=shop["bread"].pk).delete()
        rules = [row.block for product in products for row in product["rows"]]
        first = re.search(r'action="\?from=(\d+)"', page.text)[1]
        page = merchant.post("rule/queue/", {"from": first}, action="approve", selected=rules)
    assert (seen[0], seen[-1], len(seen), len(set(seen))) == ("bread", "bread", 31, 30)
    assert "30 of 30 product pages done" in text(page)


def test_its_tab_needs_the_setting(merchant, configure):
    assert "To approve" in merchant.text("rule/")
    configure(APPROVE_FIRST=False)
    assert "To approve" not in merchant.text("rule/")
