"""The code of docs/free-shipping.md, on the demo's products."""

from decimal import Decimal
from itertools import chain

import pytest
from django.core.management import call_command
from django.http import HttpResponse
from django.template import RequestContext, Template

from recommendations import decisions
from tests.hosts import manual
from tests.shop.pages import shelves

PAGE = "docs/free-shipping.md"
PRICES = {"Teapot": "33.50", "Tea": "6.49", "Cups": "6.50", "Tray": "16.50", "Urn": "16.51", "Soap": "9.00"}


@pytest.fixture
def products(place_orders):
    """The teapot goes best with tea, then with cups, an urn and a tray. Soap is the bestseller."""
    partners = {"Tea": 12, "Cups": 10, "Urn": 8, "Tray": 6}
    baskets = [["Teapot", name] for name, times in partners.items() for _ in range(times)]
    products = place_orders([*baskets, *[["Soap"]] * 100])
    for name, price in PRICES.items():
        products[name].price = Decimal(price)
        products[name].save()
    call_command("mine_rules", verbosity=0)
    return products


@pytest.fixture
def cart_page(client, products):
    files, module = manual.files(PAGE), {}
    exec(files["mysite/shipping.py"], module)

    def render(*names):
        cart = [products[name] for name in names]
        values = {"cart_products": cart} | module["free_shipping"](sum(each.price for each in cart))
        context = RequestContext(client.get("/cart/").wsgi_request, values)
        return Template(files["templates/cart.html"]).render(context)

    return render


def closing_the_gap(html):
    _, first_list, *_ = html.split('<div class="alsobought">')
    return list(chain(*shelves(HttpResponse(first_list)).values()))


def test_each_product_closes_the_gap_and_the_usual_shelves_follow(cart_page):
    html = cart_page("Teapot")
    assert "Spend £6.50 more" in html
    assert closing_the_gap(html) == ["Cups", "Tray", "Soap"]
    assert shelves(HttpResponse(html))["related"] == ["Cups", "Tray", "Tea", "Urn"]


def test_a_block_holds(cart_page, products):
    decisions.block(products["Teapot"], products["Cups"])
    assert closing_the_gap(cart_page("Teapot")) == ["Tray", "Soap"]


def test_a_cart_that_ships_free_has_only_the_usual_shelves(cart_page):
    html = cart_page("Teapot", "Cups")
    assert "Spend" not in html
    assert shelves(HttpResponse(html))["related"][0] == "Tea"


def test_over_rest(client, settings, products):
    module = {"RECOMMENDATIONS": dict(settings.RECOMMENDATIONS)}
    exec(manual.files(PAGE)["mysite/settings.py"], module)
    settings.RECOMMENDATIONS = module["RECOMMENDATIONS"]
    [address] = [code.split()[1] for language, code in manual.blocks(PAGE) if language == "http"]
    address = address.replace("product=12&product=31", f"product={products['Teapot'].pk}")
    results = client.get(address).json()["results"]
    assert [each["product"]["name"] for each in results] == ["Cups", "Tray", "Soap"]
