"""The margin control, and what it says of each step."""

import random

import pytest

from recommendations.runs.pipeline import mine
from shop.models import Product
from tests.recommendations.admin.pages import suggested, text

MARGINS = {"tea": 2, "honey": 1, "teapot": 5, "bread": 2, "butter": 2}


@pytest.fixture
def shop(place_orders, configure):
    """Tea sells with honey twice as often as with a teapot, but a teapot earns five times as much."""
    configure(LIST_LENGTH=1)
    baskets = [["tea", "honey"]] * 400 + [["tea", "teapot"]] * 200 + [["bread", "butter"]] * 1400
    random.Random(1).shuffle(baskets)
    products = place_orders(baskets)
    for name, margin in MARGINS.items():
        Product.objects.filter(name=name).update(price=10, cost=10 - margin)
    return products


def test_each_step_shows_its_cost_and_its_gain(merchant, shop):
    assert "measures what each step would cost" in merchant.text("boost/margin/")
    mine()
    off, little, *_, fully = merchant.get("boost/margin/").context["steps"]
    assert (off.chosen, off.hit_change, little.hit_change, little.margin_change) == (
        True,
        "",
        "±0.0%",
        "±0.0%",
    )
    # About a seventh of the lists are for tea. They now hit half as often, for five times the margin.
    assert 3 < float(fully.hit_change.removeprefix("−").removesuffix("%")) < 9
    assert 3 < float(fully.margin_change.removeprefix("+").removesuffix("%")) < 15
    assert f"Fully {fully.hit_rate} {fully.hit_change} {fully.margin}" in merchant.text("boost/margin/")


def test_the_control_reorders_at_once_and_preview_says_so(merchant, shop):
    mine()
    assert suggested(shop["tea"])[0] == "honey"
    assert "Margin favoured: Fully" in text(merchant.post("boost/margin/", power="1.0"))
    assert suggested(shop["tea"])[0] == "teapot"
    assert "Margin favoured: Fully, 2.5×" in merchant.text(
        "rule/preview/", products=shop["tea"].pk, page="cart"
    )
    merchant.post("boost/margin/", power="0.0")
    assert suggested(shop["tea"])[0] == "honey"
    assert "Nothing has been decided" in merchant.text("decision/")


def test_a_small_shop_is_told_that_it_cannot_be_measured(merchant, tea_shop):
    assert "No product has a margin" in merchant.text("boost/margin/")
    Product.objects.update(cost=0)
    mine(force=True)
    page = merchant.text("boost/margin/")
    assert "too few orders" in page
    assert "Hit rate" not in page


def test_without_the_setting_there_is_no_control(merchant, configure):
    configure(MARGIN_FIELD=None)
    assert merchant.get("boost/margin/").status_code == 404
    assert "Margin" not in merchant.text("decision/")
