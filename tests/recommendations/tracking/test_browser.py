"""From a click to its purchase, in Chromium."""

import re
from decimal import Decimal

from tests.browsing import follow, wait_for_clicks
from tests.recommendations.tracking.shoppers import (
    totals,
)
from tests.servers import wait_until


def buy(page):
    wait_for_clicks(page)
    page.goto("/checkout/")
    follow(page.get_by_role("button", name=re.compile("place order", re.I)))


def test_in_a_browser_a_click_and_its_purchase_are_counted(page, tea_shop):
    page.goto(tea_shop["tea"].get_absolute_url())  # honey is in the bundle, and so not in the list
    follow(page.locator(".alsobought-related").get_by_role("link", name="lemon").first)
    follow(page.get_by_role("button", name="Add to cart").first)
    buy(page)
    assert totals()["product", "rule"][1:] == (1, 1, Decimal("1.00"))
    wait_until(lambda: totals()["product", "rule"][0] >= 1)


def test_in_a_browser_adding_a_bundle_counts_its_suggested_products(page, tea_shop):
    page.goto(tea_shop["bread"].get_absolute_url())
    follow(page.locator(".alsobought-purchase button"))
    buy(page)
    wait_until(lambda: totals()["bundle", "rule"][0])
    assert totals()["bundle", "rule"] == (1, 1, 1, Decimal("1.00"))
