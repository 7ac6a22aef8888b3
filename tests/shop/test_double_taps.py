"""Two taps in one place, on a phone, do what one tap does: on every button of the storefront."""

from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from shop.models import Country, Order
from tests.browsing import follow

PASSWORD = "correct horse"
GAP_MS = 250
# Chromium holds back a test's taps while a page loads, so the page itself has to make this one.
TAP_AGAIN = """(control, gap) => control.addEventListener(
  "click", () => setTimeout(() => control.click(), gap), { once: true }
)"""
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Phone:
    """`second_tap` says where the second tap lands: on "the same page", or on "the next page".

    The browser's clock is set by hand, so the taps are `GAP_MS` apart however busy this machine is.
    """

    def __init__(self, page, second_tap):
        self.page, self.second_tap = page, second_tap
        self.now = datetime.now(UTC)
        self.devtools = page.context.new_cdp_session(page)
        self.devtools.send("Network.enable")
        self.wait(timedelta(0))

    def wait(self, period):
        self.now += period
        self.page.clock.set_fixed_time(self.now)

    def delay_answers(self, milliseconds):
        link = {"offline": False, "latency": milliseconds, "downloadThroughput": -1, "uploadThroughput": -1}
        self.devtools.send("Network.emulateNetworkConditions", link)

    def double_tap(self, name, role="button"):
        self.wait(timedelta(seconds=5))
        control = self.page.get_by_role(role, name=name, exact=True).last
        control.scroll_into_view_if_needed()
        box = control.bounding_box()
        place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if self.second_tap == "the same page":
            control.evaluate(TAP_AGAIN, GAP_MS)
            self.delay_answers(3 * GAP_MS)
        with self.page.expect_event("framenavigated"):
            self.page.touchscreen.tap(*place)
        self.delay_answers(0)
        self.page.wait_for_load_state()
        if self.second_tap == "the next page":
            self.wait(timedelta(milliseconds=GAP_MS))
            # Whatever lies under the finger on this page, the tap must not reach it.
            self.page.evaluate("document.addEventListener('click', () => document.title = 'Tapped', true)")
            self.page.touchscreen.tap(*place)
            self.page.evaluate(TWO_FRAMES)  # the tap must arrive before the clock is moved on
            assert self.page.title() != "Tapped"

    def expect_cart(self, **quantities):
        expect(self.page.locator(".line-name a")).to_have_text(list(quantities))
        expect(self.page.locator(".stepper output")).to_have_text(list(map(str, quantities.values())))


@pytest.fixture(params=["the same page", "the next page"])
def phone(request, live_server, browser):
    screen = {"width": 360, "height": 740}
    page = browser.new_page(base_url=live_server.url, viewport=screen, has_touch=True, is_mobile=True)
    yield Phone(page, request.param)
    page.close()


def test_from_the_cart_through_a_new_account_to_an_order(phone, grocer):
    page = phone.page
    page.goto(grocer["Nappies"].get_absolute_url())
    phone.double_tap("Add all to cart")
    phone.expect_cart(Nappies=1, Beer=1)
    page.goto(grocer["Gin"].get_absolute_url())
    page.get_by_label("Quantity").fill("2")
    phone.double_tap("Add to cart")
    phone.expect_cart(Nappies=1, Beer=1, Gin=2)
    phone.double_tap("Add Tonic to cart")
    phone.expect_cart(Nappies=1, Beer=1, Gin=2, Tonic=1)
    phone.double_tap("One fewer Gin")
    phone.double_tap("Remove Nappies")
    phone.expect_cart(Beer=1, Gin=1, Tonic=1)

    page.goto("/checkout/")
    follow(page.locator(".own a").first)
    follow(page.get_by_role("link", name="Create an account"))
    for name, value in {"username": "regular", "password1": PASSWORD, "password2": PASSWORD}.items():
        page.locator(f"[name={name}]").fill(value)
    phone.double_tap("Create account")
    expect(page).to_have_url("/checkout/")
    phone.double_tap("Place order")
    expect(page.get_by_role("heading", level=1)).to_have_text("Thank you for your order")
    assert Order.objects.get(customer__username="regular").lines.count() == 3

    page.goto("/orders/")
    phone.double_tap("Sign out")
    expect(page).to_have_url("/")


def test_signing_in_keeps_the_cart(phone, grocer):
    User.objects.create_user("regular", password=PASSWORD)
    page = phone.page
    page.goto(grocer["Gin"].get_absolute_url())
    phone.double_tap("Add to cart")
    page.goto("/sign-in/?next=/cart/")
    page.get_by_label("Username").fill("regular")
    page.get_by_label("Password").fill(PASSWORD)
    phone.double_tap("Sign in")
    phone.expect_cart(Gin=1)
    expect(page.locator(".own")).to_contain_text("Your orders")


def test_the_country_switch(phone, grocer):
    Country.objects.bulk_create([Country("FR", "France"), Country("DE", "Germany")])
    phone.page.goto("/cart/")
    phone.double_tap("Germany")
    expect(phone.page.get_by_role("button", pressed=True)).to_have_text("Germany")
    expect(phone.page).to_have_url("/cart/")


@pytest.mark.parametrize("phone", ["the next page"], indirect=True)
def test_links_and_the_search_button(phone, grocer):
    phone.page.goto("/")
    phone.page.get_by_role("searchbox").fill("gin")
    phone.double_tap("Search")
    phone.double_tap("Gin", role="link")
    phone.double_tap("Add to cart")
    phone.double_tap("Go to checkout", role="link")
    expect(phone.page).to_have_url("/checkout/")
