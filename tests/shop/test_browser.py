import re
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db.models import Sum
from django.utils import timezone
from playwright.sync_api import expect

from recommendations.models import DailyTotal, Sale
from shop.models import Order, Product
from shop.synthetic.baskets import articles
from tests.browsing import follow, wait_for_clicks

SCREENS = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1280, "height": 900}}


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("screen", SCREENS)
def test_from_a_product_through_a_suggestion_to_an_order(page, grocer, screen):
    page.set_viewport_size(SCREENS[screen])
    page.goto("/")
    page.get_by_role("searchbox").fill("nappies")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Results for")
    follow(page.get_by_role("link", name="Nappies"))

    follow(page.locator(".alsobought-bundle").get_by_role("link", name="Beer"))
    wait_for_clicks(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Beer")
    page.get_by_label("Quantity").fill("2")
    follow(page.get_by_role("button", name="Add to cart", exact=True))

    expect(page.locator(".alsobought-related li", has_text="Nappies")).to_contain_text(
        "Because you have Beer"
    )
    follow(page.get_by_role("button", name="Add Nappies to cart"))
    wait_for_clicks(page, 2)
    follow(page.get_by_role("button", name="One more Nappies"))
    expect(page.locator(".grand")).to_contain_text("£23.50")
    follow(page.get_by_role("link", name="Go to checkout"))
    follow(page.get_by_role("button", name="Place order"))

    expect(page.get_by_role("heading", level=1)).to_have_text("Thank you for your order")
    order = Order.objects.latest("pk")
    expect(page.locator(".thanks")).to_contain_text(order.reference)
    assert dict(order.lines.values_list("product__name", "quantity")) == {"Beer": 2, "Nappies": 2}
    attributed = Sale.objects.values_list("placement", "revenue")
    assert dict(attributed) == {"bundle": Decimal("10.50"), "cart": Decimal("13.00")}


def test_a_bundle_goes_into_the_cart_whole(page, grocer):
    page.goto(grocer["Nappies"].get_absolute_url())
    expect(page.locator(".alsobought-bundle")).to_contain_text("Total £11.75")
    follow(page.get_by_role("button", name="Add all to cart"))
    expect(page.locator(".line-name a")).to_have_text(["Nappies", "Beer"])


def test_long_names_and_prices_fit_a_phone(page, grocer):
    Product.objects.update(name="W" * 255, category="C" * 255, price=99_999)
    page.set_viewport_size(SCREENS["phone"])
    page.goto(grocer["Nappies"].get_absolute_url())
    assert fits_the_screen(page)
    follow(page.get_by_role("button", name="Add to cart", exact=True))
    for address in ["/cart/", "/checkout/", "/", "/products/"]:
        page.goto(address)
        assert fits_the_screen(page), address


def test_the_admin_works_under_the_policy(page, grocer, admin_user):
    page.goto("/admin/shop/product/?q=beer")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("password")
    follow(page.get_by_role("button", name="Log in"))
    page.locator("[name=form-0-stock]").fill("0")
    follow(page.get_by_role("button", name="Save"))
    expect(page.locator(".messagelist")).to_contain_text("changed successfully")
    page.goto(grocer["Nappies"].get_absolute_url())
    expect(page.locator("main")).not_to_contain_text("Beer")


def test_the_policy_blocks_inline_styles_and_the_suite_hears_of_it(page, console_errors):
    page.goto("/")
    with page.expect_console_message():
        page.evaluate("document.body.setAttribute('style', 'color: red')")
    assert "Content Security Policy" in console_errors.pop()


def test_changing_a_quantity_keeps_the_shoppers_place(page, place_orders):
    products = place_orders([[f"Product {number}" for number in range(9)]])
    page.set_viewport_size(SCREENS["phone"])
    for product in products.values():
        page.goto(product.get_absolute_url())
        follow(page.get_by_role("button", name="Add to cart", exact=True))
    more = page.get_by_role("button", name="One more Product 6")
    more.evaluate("button => button.scrollIntoView({block: 'end'})")
    place = more.bounding_box()["y"]
    for quantity in "23":
        follow(more)
        expect(page.get_by_label("Quantity of Product 6")).to_have_text(quantity)
        expect(more).to_be_focused()
        assert more.bounding_box()["y"] == pytest.approx(place, abs=2)


BROKEN_WORDS = """() => {
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), broken = [];
  while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\\p{L}+/gu)) {
    const range = new Range();
    range.setStart(texts.currentNode, word.index);
    range.setEnd(texts.currentNode, word.index + word[0].length);
    if (range.getClientRects().length > 1) broken.push(word[0]);
  }
  return broken;
}"""


@pytest.mark.parametrize("width", [360, 390, 720, 1120])
def test_no_name_breaks_in_the_middle_of_a_word(page, place_orders, width):
    trio = ["Marshmallows", "Black peppercorns", "Strawberries"]
    products = place_orders([trio, *([name] for name in trio), *[["Thermometer"], ["Watermelon"]] * 5] * 20)
    Product.objects.bulk_create(
        Product(sku=f"+{a.name}", name=a.name, category=a.category) for a in articles()
    )
    call_command("mine_rules", verbosity=0)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(products["Marshmallows"].get_absolute_url())
    expect(page.locator(".alsobought-bundle li")).to_have_count(3)
    assert page.evaluate(BROKEN_WORDS) == []
    follow(page.get_by_role("button", name="Add all to cart"))
    for address in ["/cart/", "/checkout/", "/", "/products/?q=er", "/products/?q=ll"]:
        page.goto(address)
        assert page.evaluate(BROKEN_WORDS) == [], address


def test_every_example_on_the_api_page_works(page, grocer):
    page.goto("/")
    follow(page.get_by_role("link", name="API"))
    examples = page.locator(".example:not(:has(textarea))").all()
    assert len(examples) >= 3
    for example in examples:
        expect(example.locator("output")).to_have_text("200 OK")
    expect(examples[0].locator("pre")).to_contain_text('"name": "Beer"')
    examples[0].get_by_label("Address").fill(f"/api/recommendations/?product={grocer['Gin'].pk}")
    examples[0].get_by_role("button", name="Send").click()
    expect(examples[0].locator("pre")).to_contain_text('"name": "Tonic"')
    follow(page.get_by_role("link", name="OpenAPI schema"))
    expect(page.locator("pre")).to_contain_text('"openapi"')


def test_the_events_example_counts_only_when_it_is_sent(page, grocer):
    page.goto("/api/")
    example = page.locator(".example:has(textarea)")
    expect(example.get_by_label("Body")).to_have_value(re.compile("impressions"))
    assert not DailyTotal.objects.exists()
    example.get_by_role("button", name="Send").click()
    expect(example.locator("output")).to_have_text("204 No Content")
    assert DailyTotal.objects.aggregate(seen=Sum("impressions"), clicked=Sum("clicks")) == {
        "seen": 2,
        "clicked": 1,
    }


def test_the_home_pages_shelf_is_counted(page, grocer):
    page.goto("/")
    follow(page.locator(".alsobought-bestsellers").get_by_role("button", name="Add Bread to cart"))
    wait_for_clicks(page)
    follow(page.get_by_role("link", name="Go to checkout"))
    follow(page.get_by_role("button", name="Place order"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Thank you for your order")
    assert list(Sale.objects.values_list("placement", "revenue")) == [("bestsellers", 1)]


def test_a_double_click_on_go_to_checkout_places_no_order(page, grocer):
    page.goto(grocer["Nappies"].get_absolute_url())
    follow(page.get_by_role("button", name="Add to cart", exact=True))
    page.clock.set_fixed_time(timezone.now())
    follow(page.get_by_role("link", name="Go to checkout"))
    page.evaluate("document.addEventListener('click', () => document.title = 'Clicked', true)")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.title().startswith("Checkout")
