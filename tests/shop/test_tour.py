"""What docs/demo.md tells a visitor to try, on the shop that `make demo` gives them."""

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from recommendations import decisions
from recommendations.suggestions import bundle, buy_again, for_you, suggest
from shop.models import Order, Product
from shop.synthetic.baskets import AFFINITIES
from shop.synthetic.customers import DURABLES, SHOPPER, SHOPPER_STAPLES, SUPPLIES
from shop.synthetic.demand import COLD_REMEDIES, MARKETS
from shop.synthetic.history import NEW_ARRIVALS
from tests.shop.pages import shelves
from tests.shop.test_checkout import add, buy

pytestmark = pytest.mark.slow


@pytest.fixture
def products(db):
    call_command("generate_orders")
    call_command("mine_rules", verbosity=0)
    return {product.name: product for product in Product.objects.all()}


def names(suggestions):
    return [each.product.name for each in suggestions]


def test_every_planted_pattern_is_served_by_default(client, products):
    for given, then, _ in AFFINITIES:
        cart = [products[name] for name in given]
        because = {each.product.name: set(each.because) for each in suggest(cart, 4, sources=["rule"])}
        assert because.get(then) == set(cart), given
        if len(cart) == 1:
            assert products[then] in bundle(*cart).suggested, given
    assert bundle(products["Sushi rice"]).suggested == [products["Nori sheets"]]
    for name in ["Kettle", "Toaster", "Inkjet printer", "Coffee pods"]:  # nothing goes in the same order
        assert bundle(products[name]).suggested == []
    for durable, supply in SUPPLIES.items():
        assert names(suggest(products[durable], 1, sources=["rule"])) == [supply.name]
    assert "customers and order history are synthetic" in client.get("/").text


def test_the_home_page_follows_the_country_and_the_trend(client, products):
    home = shelves(client.get("/"))
    assert sorted(home["trending"]) == sorted(COLD_REMEDIES)
    assert sorted(home["new"]) == sorted(article.name for article in NEW_ARRIVALS)
    for code in ["DE", "FR"]:
        client.post("/country/", {"country": code})
        assert set(MARKETS[code].favourites) <= set(shelves(client.get("/"))["bestsellers"]) - {
            *home["bestsellers"]
        }

    decisions.hide_category("Drinks")
    assert not {"Pink gin", "Alcohol-free beer"} & set(shelves(client.get("/"))["new"])
    sold_out = shelves(client.get(products["Granny Smith apples"].get_absolute_url()))
    assert next(iter(sold_out)) == "similar"
    assert sold_out["similar"][0] == "Gala apples, 6 pack"


def test_customers_are_offered_their_habits(client, products):
    shopper = User.objects.get(username=SHOPPER)
    client.force_login(shopper)
    home = shelves(client.get("/"))
    assert set(SHOPPER_STAPLES) <= set(home["reorders"])
    assert home["related"][0] == "Printer ink"
    assert not {"Toaster", "Inkjet printer"} & {*names(buy_again(shopper, 50) + for_you(shopper, 50))}

    for durable in sorted(DURABLES - {"Umbrella"}):  # too few sell for the shop to know
        for owner in User.objects.filter(orders__lines__product=products[durable], orders__status="placed")[
            :5
        ]:
            assert durable not in names(buy_again(owner, 50) + for_you(owner, 50))


def test_three_guests_make_a_rule_and_one_customer_does_not(products):
    coconut, umbrella = products["Fresh coconut"], products["Umbrella"]

    def order_both(client, times):
        for _ in range(times):
            add(client, coconut)
            add(client, umbrella)
            assert "Thank you" in buy(client).text
        call_command("mine_rules", verbosity=0)
        return [
            "Umbrella" in names(suggest(coconut, sources=["rule"])),
            "Fresh coconut" in names(suggest(umbrella, sources=["rule"])),
        ]

    assert not Order.objects.filter(lines__product=coconut).filter(lines__product=umbrella).exists()
    regular = Client()
    regular.force_login(User.objects.get(username=SHOPPER))
    assert order_both(regular, 5) == [False, False]
    Order.objects.filter(customer__username=SHOPPER, lines__product=coconut).delete()

    assert order_both(Client(), 2) == [False, False]
    assert order_both(Client(), 1) == [True, True]
    assert "Umbrella" in Client().get(coconut.get_absolute_url()).text

    assert order_both(Client(), 7) == [False, False]  # they are now a burst, which counts as one customer
