import os
import signal
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from threading import Barrier

import pytest
from django.db import connections
from django.test import Client
from django.utils import timezone

from shop.cart import MAX_PRODUCTS, CartError, Line
from shop.checkout import place_order
from shop.models import Order, OrderLine, Product

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture
def tea():
    return Product.objects.create(sku="tea", name="Tea", price=Decimal("2.70"), stock=5)


def add(client, product, quantity=1):
    return client.post("/cart/add/", {"product": product.pk, "quantity": quantity}, follow=True)


def quantities(response):
    return {line.product.name: line.quantity for line in response.context["contents"].lines}


def order_form(client):
    context = client.get("/checkout/").context
    return {"reference": context["cart"].reference, "total": context["contents"].total}


def buy(client):
    return client.post("/checkout/", order_form(client), follow=True)


def test_quantities_add_up_change_and_go(client, tea):
    add(client, tea, 2)
    assert quantities(add(client, tea)) == {"Tea": 3}
    assert quantities(client.post(f"/cart/{tea.pk}/", {"quantity": 1}, follow=True)) == {"Tea": 1}
    assert quantities(client.post(f"/cart/{tea.pk}/", {"quantity": 0}, follow=True)) == {}


@pytest.mark.parametrize(
    "bad",
    [{"quantity": each} for each in (-1, 0, 6, 100, "two")]
    + [{"product": each} for each in ("", "tea", 2**70, 10**9, [])],
)
def test_a_bad_addition_is_explained_and_changes_nothing(client, tea, bad):
    response = client.post("/cart/add/", {"product": tea.pk} | bad, follow=True)
    assert quantities(response) == {}
    assert [message.level_tag for message in response.context["messages"]] == ["warning"]


def test_a_cart_has_a_limit(client, tea):
    many = Product.objects.bulk_create(Product(sku=str(n), name=str(n)) for n in range(MAX_PRODUCTS))
    client.post("/cart/add/", {"product": [product.pk for product in many]})
    response = add(client, tea)
    assert len(quantities(response)) == MAX_PRODUCTS
    assert f"at most {MAX_PRODUCTS} different products" in response.text


def test_checkout_writes_the_order_takes_stock_and_empties_the_cart(client, tea):
    add(client, tea, 2)
    response = buy(client)
    line = OrderLine.objects.get()
    assert (line.product, line.quantity, line.unit_price) == (tea, 2, Decimal("2.70"))
    assert line.product.stock == 3
    assert line.order.reference in response.text
    assert "£5.40" in response.text
    assert quantities(client.get("/cart/")) == {}


def test_sending_the_form_twice_buys_once(client, tea):
    add(client, tea)
    form = order_form(client)
    first, second = client.post("/checkout/", form), client.post("/checkout/", form)
    assert first.url == second.url == f"/orders/{Order.objects.get().reference}/"


@pytest.mark.parametrize("change", [{"price": 3}, {"stock": 1}, {"active": False}])
def test_nothing_is_ordered_that_the_shopper_did_not_see(client, tea, change):
    add(client, tea, 2)
    form = order_form(client)
    Product.objects.update(**change)
    assert "notice warning" in client.post("/checkout/", form, follow=True).text
    assert not Order.objects.exists()


def test_a_shortage_leaves_no_part_of_the_order(tea):
    jam = Product.objects.create(sku="jam", name="Jam", stock=1)
    with pytest.raises(CartError, match="Jam"):
        place_order("A", [Line(tea, 1), Line(jam, 2)])
    assert not Order.objects.exists()
    assert Product.objects.get(sku="tea").stock == 5


def test_only_its_buyer_sees_an_order(client, tea):
    add(client, tea)
    assert Client().get(buy(client).request["PATH_INFO"]).status_code == 404


def test_deleting_a_product_breaks_no_page(admin_client, grocer):
    add(admin_client, grocer["Beer"])
    confirmation = buy(admin_client).request["PATH_INFO"]
    add(admin_client, grocer["Beer"])
    grocer["Beer"].delete()
    assert "no longer available" in admin_client.get("/cart/").text
    assert "Discontinued product" in admin_client.get(confirmation).text
    for address in ["/", grocer["Nappies"].get_absolute_url()]:
        assert "Beer" not in admin_client.get(address).text
    assert admin_client.get(f"/admin/shop/order/{Order.objects.latest('pk').pk}/change/").status_code == 200


@pytest.mark.django_db(transaction=True)
def test_simultaneous_checkouts_neither_fail_nor_oversell(tea):
    shoppers = [Client() for _ in range(8)]
    for shopper in shoppers:
        add(shopper, tea)
    forms = [order_form(shopper) for shopper in shoppers]
    together = Barrier(len(shoppers))

    def send(shopper, form):
        together.wait()
        try:
            return shopper.post("/checkout/", form).url
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(shoppers)) as pool:
        landed = list(pool.map(send, shoppers, forms))
    assert landed.count("/cart/") == 3
    assert Order.objects.count() == 5
    assert Product.objects.get().stock == 0


@pytest.mark.parametrize("fault", [signal.SIGSTOP, signal.SIGKILL], ids=["hung", "down"])
def test_shopping_goes_on_without_redis(client, grocer, redis_server, settings, fault):
    redis = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": redis_server.url,
        "OPTIONS": {"socket_timeout": 0.25},
    }
    settings.CACHES = settings.CACHES | {"default": redis}
    os.kill(redis_server.pid, fault)
    assert "Because you have Nappies" in add(client, grocer["Nappies"]).text
    assert "Thank you for your order" in buy(client).text


def test_a_double_tap_adds_once(client, tea):
    tap = {"product": tea.pk, "csrfmiddlewaretoken": "of one page"}
    client.post("/cart/add/", tap)
    response = client.post("/cart/add/", tap, follow=True)
    assert quantities(response) == {"Tea": 1}
    assert response.text.count("Added Tea") == 1
    again = client.post("/cart/add/", tap | {"csrfmiddlewaretoken": "of the next"}, follow=True)
    assert quantities(again) == {"Tea": 2}


def test_the_same_button_works_again_a_little_later(client, tea, time_machine):
    time_machine.move_to(timezone.now())
    add(client, tea)
    time_machine.shift(5)
    assert quantities(add(client, tea)) == {"Tea": 2}


def test_add_all_adds_only_what_is_missing(client, tea):
    jam = Product.objects.create(sku="jam", name="Jam")
    add(client, tea)
    response = client.post("/cart/add/", {"product": [tea.pk, jam.pk]}, follow=True)
    assert quantities(response) == {"Tea": 1, "Jam": 1}
    assert "You already have Tea" in response.text


@pytest.mark.parametrize("change", [{"stock": 0}, {"active": False}, None], ids=str)
def test_what_leaves_the_cart_is_named(client, tea, change):
    add(client, tea)
    Product.objects.update(**change) if change else tea.delete()
    assert "Tea is no longer available, so we took it out" in client.get("/cart/").text


def test_what_cannot_be_added_is_named_unless_it_was_never_on_sale(client, place_orders):
    sold = place_orders([["Tea", "Jam"]])
    Product.objects.filter(name="Tea").update(stock=0)
    Product.objects.filter(name="Jam").update(active=False)
    for name, product in sold.items():
        assert f"{name} is no longer available" in add(client, product).text
    text = add(client, Product.objects.create(sku="draft", name="Next year's tea", active=False)).text
    assert "Something you chose is no longer available" in text


@pytest.mark.parametrize("status", ["refunded", "cancelled"])
def test_an_order_that_was_undone_says_so(client, tea, status):
    add(client, tea)
    address = buy(client).request["PATH_INFO"]
    Order.objects.update(status=status)
    text = client.get(address).text
    assert f"This order was {status}" in text
    assert "Thank you" not in text
    assert "counts towards" not in text
