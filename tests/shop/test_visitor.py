"""The visitor's country, and the products that they viewed."""

from itertools import chain

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.test import Client

from shop.models import Country, Order
from tests.shop.pages import shelves
from tests.shop.test_checkout import add, buy


@pytest.fixture
def abroad(place_orders):
    """Tea is the shop's bestseller and pretzels are Germany's. Aspirin is not sold there."""
    britain = Country.objects.create(code="GB", name="United Kingdom")
    germany = Country.objects.create(code="DE", name="Germany", position=1)
    for _ in range(10):
        place_orders(
            [["Tea"]] * 4 + [["Bread"], ["Milk"], ["Eggs"], ["Tissues", "Aspirin"]] * 2, country=britain
        )
        products = place_orders([["Pretzels"]] * 3, country=germany)
    products["Aspirin"].not_sold_in.add(germany)
    call_command("mine_rules", verbosity=0)
    return products


def choose(client, code, **fields):
    return client.post("/country/", {"country": code, **fields})


def test_each_country_has_its_own_bestsellers_and_orders(client, abroad):
    assert shelves(client.get("/"))["bestsellers"][0] == "Tea"
    assert choose(client, "DE", next="/cart/?a=b").url == "/cart/?a=b"
    assert shelves(client.get("/"))["bestsellers"][0] == "Pretzels"
    add(client, abroad["Tea"])
    buy(client)
    assert Order.objects.latest("pk").country_id == "DE"


def test_what_a_country_does_not_sell_is_neither_suggested_nor_sold_there(client, abroad):
    aspirin, tissues = abroad["Aspirin"], abroad["Tissues"]
    assert shelves(client.get(tissues.get_absolute_url()))["bundle"] == ["Tissues", "Aspirin"]
    add(client, aspirin)
    choose(client, "DE")
    assert "so we took it out of your cart" in client.get("/cart/").text
    assert "Not sold in Germany" in client.get(aspirin.get_absolute_url()).text
    add(client, aspirin)
    assert not client.get("/cart/").context["contents"].lines
    for address in ["/", "/products/", tissues.get_absolute_url()]:
        assert "Aspirin" not in client.get(address).text, address


def test_the_admin_saves_where_a_product_is_not_sold(admin_client, abroad):
    address = f"/admin/shop/product/{abroad['Tea'].pk}/change/"
    fields = [field for field in admin_client.get(address).context["adminform"].form if field.value()]
    shown = {name: field.value() for field in fields for name in (field.name, field.html_initial_name)}
    assert admin_client.post(address, shown | {"not_sold_in": ["DE"]}).status_code == 302
    assert abroad["Tea"].not_sold_in.get().name == "Germany"


@pytest.mark.parametrize("address", ["//example.com/", "https://example.com/", "cart", ""])
def test_a_wrong_choice_changes_nothing_and_stays_in_the_shop(client, abroad, address):
    response = choose(client, "XX\0", next=address)
    assert (response.url, list(response.cookies)) == ("/", [])


def test_a_shop_without_countries_has_no_switch(client, grocer):
    assert "/country/" not in client.get("/").text


def test_a_guest_is_offered_what_goes_with_what_they_viewed(client, grocer):
    for name in ["Gin", "Bread", "Gin"]:
        client.get(grocer[name].get_absolute_url())
    home = client.get("/")
    assert shelves(home)["viewed"] == ["Gin", "Bread"]
    assert shelves(home)["related"][0] == "Tonic"
    assert "Because you viewed Gin" in home.text
    offered = list(chain(*shelves(home).values()))
    assert len(offered) == len(set(offered))
    assert not Session.objects.exists()
    assert "viewed" not in shelves(Client().get("/"))


def test_signing_out_forgets_what_was_viewed(client, grocer):
    client.force_login(User.objects.create_user("ann"))
    client.get(grocer["Gin"].get_absolute_url())
    assert "viewed" not in shelves(client.post("/sign-out/", follow=True))


@pytest.mark.parametrize("cookie", ["abc", "9" * 5000, "-1--0-"])
def test_a_damaged_cookie_leaves_the_shelves_standing(client, grocer, cookie):
    client.cookies["viewed"] = client.cookies["country"] = cookie
    assert shelves(client.get(grocer["Nappies"].get_absolute_url()))["bundle"] == ["Nappies", "Beer"]
