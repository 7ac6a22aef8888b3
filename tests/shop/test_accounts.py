import pytest
from django.contrib.auth.models import User
from django.db.models.signals import pre_save
from django.test import Client

from shop.demo.preparation import shopper_account
from shop.models import Order, Product
from tests.shop.test_checkout import add, buy, quantities

pytestmark = pytest.mark.usefixtures("db")
PASSWORD = "correct horse"


@pytest.fixture
def tea():
    return Product.objects.create(sku="tea", name="Tea")


def sign_up(client, name):
    return client.post("/sign-up/", {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def test_a_new_customer_keeps_their_cart_and_owns_the_order(client, tea):
    add(client, tea)
    sign_up(client, "regular")
    buy(client)
    assert Order.objects.get().customer.username == "regular"
    assert "Tea" in client.get("/orders/").text


def test_signing_up_returns_only_to_a_page_of_the_shop(client):
    form = {"password1": PASSWORD, "password2": PASSWORD}
    assert 'href="/sign-up/?next=/checkout/"' in client.get("/sign-in/?next=/checkout/").text
    assert client.post("/sign-up/", form | {"username": "a", "next": "/checkout/"}).url == "/checkout/"
    assert client.post("/sign-up/", form | {"username": "b", "next": "//example.com/"}).url == "/"


def test_a_name_that_is_taken_while_the_form_is_checked_is_refused(client):
    def take_the_name(**signal):
        User.objects.bulk_create([User(username="regular")])

    pre_save.connect(take_the_name, User)
    try:
        assert "already exists" in sign_up(client, "regular").text
    finally:
        pre_save.disconnect(take_the_name, User)


def test_a_guests_order_has_no_customer(client, tea):
    add(client, tea)
    buy(client)
    assert Order.objects.get().customer is None
    assert client.get("/orders/").url == "/sign-in/?next=/orders/"


def test_signing_in_returns_to_the_page_and_signing_out_leaves_nothing(client, tea):
    User.objects.create_user("regular", password=PASSWORD)
    form = {"username": "regular", "password": PASSWORD, "next": "/cart/"}
    assert "correct username and password" in client.post("/sign-in/", form | {"password": "no"}).text
    assert client.post("/sign-in/", form).url == "/cart/"
    add(client, tea)
    client.post("/sign-out/")
    assert quantities(client.get("/cart/")) == {}
    assert client.get("/orders/").status_code == 302


def test_an_order_is_shown_to_its_customer_alone(client, place_orders):
    place_orders([["Tea"]], customer="regular", reference="till/7")
    place_orders([["Jam"]], reference="guest")
    assert client.get("/orders/guest/").status_code == client.get("/orders/till/7/").status_code == 404
    client.force_login(User.objects.get())
    assert "Tea" in client.get("/orders/till/7/").text
    assert 'href="/orders/till/7/"' in client.get("/orders/").text
    assert client.get("/orders/guest/").status_code == 404
    other = Client()
    sign_up(other, "other")
    assert other.get("/orders/till/7/").status_code == 404
    assert "ordered nothing yet" in other.get("/orders/").text


def test_nobody_can_sign_up_as_an_imported_customer(client):
    assert "valid username" in sign_up(client, "imported:0a1b").text


def test_the_demo_offers_a_customer_with_a_history_and_keeps_a_chosen_password(client, place_orders):
    place_orders([["Tea"]] * 3, customers=["imported:a", "imported:b", "imported:b"])
    User.objects.update(password="!")
    assert shopper_account("first") == "user: imported:b   password: first"
    assert shopper_account("second") == "user: imported:b   password: the one you chose"
    assert client.post("/sign-in/", {"username": "imported:b", "password": "first"}).url == "/"
