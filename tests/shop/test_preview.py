"""The admin's Preview shows what the storefront does: the same headings and products, in the same order."""

from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.urls import reverse

from recommendations import decisions
from shop.models import Product
from shop.synthetic.customers import SHOPPER

# The first card of a bundle is the page's own product, which is not a suggestion.
READ_THE_SHOP = """sections => sections.map(section => [
  section.querySelector("h2").textContent,
  [...section.querySelectorAll("li[data-alsobought] > a")].map(link => link.lastChild.textContent),
])"""
READ_THE_PREVIEW = """tables => tables.map(table => [
  table.caption.textContent,
  [...table.querySelectorAll("th a")].map(link => link.textContent),
])"""


@pytest.fixture
def products(transactional_db):
    """A smaller synthetic shop, whose merchant has also blocked a rule and hidden a bestseller."""
    call_command("generate_orders", orders=4000)
    call_command("mine_rules", verbosity=0)
    products = {product.name: product for product in Product.objects.all()}
    decisions.block(products["Nappies"], products["Beer"])
    decisions.hide(products["Semi-skimmed milk"])
    return products


def sign_in(tab, address, username, button):
    tab.goto(address)
    tab.get_by_label("Username").fill(username)
    tab.get_by_label("Password").fill("password")
    with tab.expect_navigation():
        tab.get_by_role("button", name=button).click()


@pytest.fixture
def merchant(browser, live_server, admin_user):
    tab = browser.new_page(base_url=live_server.url)
    sign_in(tab, "/admin/", admin_user.username, "Log in")
    yield tab
    tab.close()


class Shopper:
    """Walks through the shop, and has the merchant preview each page that it comes to."""

    def __init__(self, tab, merchant, products):
        self.tab, self.merchant, self.products = tab, merchant, products
        self.start(customer="")

    def start(self, customer):
        self.tab.context.clear_cookies()
        self.customer, self.country, self.viewed, self.cart = customer, "GB", [], []
        if customer:
            sign_in(self.tab, "/sign-in/", customer, "Sign in")

    def compare(self, page, products=()):
        """The names on each shelf of the page that is open, by heading."""
        self.tab.locator("footer").wait_for()
        in_the_shop = self.tab.locator("section[class*=alsobought]").evaluate_all(READ_THE_SHOP)
        query = {"page": page, "products": products, "viewed": self.viewed}
        query |= {"customer": self.customer, "channel": self.country}
        self.merchant.goto(f"{reverse('admin:recommendations_rule_preview')}?{urlencode(query, doseq=True)}")
        assert in_the_shop
        assert self.merchant.locator("#shown table").evaluate_all(READ_THE_PREVIEW) == in_the_shop, query
        return dict(in_the_shop)

    def click(self, button):
        with self.tab.expect_navigation():
            self.tab.get_by_role("button", name=button, exact=True).click()

    def home(self):
        self.tab.goto("/")
        return self.compare("home")

    def view(self, name):
        product = self.products[name]
        self.tab.goto(product.get_absolute_url())
        shelves = self.compare("product", [product.pk])
        self.viewed = [*(key for key in self.viewed if key != product.pk), product.pk]
        return shelves

    def add(self, name):
        key = self.products[name].pk
        self.tab.goto(self.products[name].get_absolute_url())
        self.click("Add to cart")
        self.viewed = [*(each for each in self.viewed if each != key), key]
        self.cart.append(key)
        return self.compare("cart", self.cart)


def test_the_pages_of_a_guest_and_of_a_customer(page, merchant, products):
    customer = User.objects.get(username=SHOPPER)
    customer.set_password("password")
    customer.save()
    shopper = Shopper(page, merchant, products)

    for username in ["", SHOPPER]:
        shopper.start(username)
        home = shopper.home()
        assert {"Popular in the shop", "New arrivals"} <= home.keys()
        assert ("Buy it again" in home) == bool(username)
        assert shopper.view("Nappies")["Frequently bought together"][0] == "Baby wipes"
        assert next(iter(shopper.view("Granny Smith apples"))) == "Similar products"
        assert shopper.view("Pink gin")
        assert {"Picked for you", "Recently viewed"} <= shopper.home().keys()

        shopper.click("Germany")
        shopper.country = "DE"
        shopper.compare("home")
        assert shopper.view("Beer")["Our picks"] == ["Pretzels"]
        for name in ["Nappies", "Spaghetti"]:
            cart = shopper.add(name)
            assert ("Buy it again" in cart) == bool(username)
            assert not any({"Beer", "Semi-skimmed milk"} & {*names} for names in cart.values())
