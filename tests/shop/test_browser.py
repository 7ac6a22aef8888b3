from decimal import Decimal

import pytest
from playwright.sync_api import expect

from recommendations.models import DailyTotal
from shop.models import Order, Product

SCREENS = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1280, "height": 900}}


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("screen", SCREENS)
def test_from_a_product_through_a_suggestion_to_an_order(page, grocer, screen):
    page.set_viewport_size(SCREENS[screen])
    page.goto("/")
    page.get_by_role("searchbox").fill("nappies")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Results for")
    page.get_by_role("link", name="Nappies").click()

    page.locator(".alsobought-related").get_by_role("link", name="Beer").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Beer")
    page.get_by_label("Quantity").fill("2")
    page.get_by_role("button", name="Add to cart", exact=True).click()

    expect(page.locator(".alsobought-related li", has_text="Nappies")).to_contain_text(
        "Because you have Beer"
    )
    page.get_by_role("button", name="Add Nappies to cart").click()
    page.get_by_role("button", name="One more Nappies").click()
    expect(page.locator(".grand")).to_contain_text("£23.50")
    page.get_by_role("link", name="Go to checkout").click()
    page.get_by_role("button", name="Place order").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Thank you for your order")
    order = Order.objects.latest("pk")
    expect(page.locator(".thanks")).to_contain_text(order.reference)
    assert dict(order.lines.values_list("product__name", "quantity")) == {"Beer": 2, "Nappies": 2}
    attributed = DailyTotal.objects.filter(purchases=1).values_list("placement", "revenue")
    assert dict(attributed) == {"product": Decimal("10.50"), "cart": Decimal("13.00")}


def test_a_bundle_goes_into_the_cart_whole(page, grocer):
    page.goto(grocer["Nappies"].get_absolute_url())
    expect(page.locator(".alsobought-bundle")).to_contain_text("Total £11.75")
    page.get_by_role("button", name="Add all to cart").click()
    expect(page.locator(".line-name a")).to_have_text(["Nappies", "Beer"])


def test_long_names_and_prices_fit_a_phone(page, grocer):
    Product.objects.update(name="W" * 255, category="C" * 255, price=99_999)
    page.set_viewport_size(SCREENS["phone"])
    page.goto(grocer["Nappies"].get_absolute_url())
    assert fits_the_screen(page)
    page.get_by_role("button", name="Add to cart", exact=True).click()
    page.wait_for_url("/cart/")
    for address in ["/cart/", "/checkout/", "/", "/products/"]:
        page.goto(address)
        assert fits_the_screen(page), address


def test_the_admin_works_under_the_policy(page, grocer, admin_user):
    page.goto("/admin/shop/product/?q=beer")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("password")
    page.get_by_role("button", name="Log in").click()
    page.locator("[name=form-0-stock]").fill("0")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".messagelist")).to_contain_text("changed successfully")
    page.goto(grocer["Nappies"].get_absolute_url())
    expect(page.locator("main")).not_to_contain_text("Beer")


def test_the_policy_blocks_inline_styles_and_the_suite_hears_of_it(page, console_errors):
    page.goto("/")
    with page.expect_console_message():
        page.evaluate("document.body.setAttribute('style', 'color: red')")
    assert "Content Security Policy" in console_errors.pop()
