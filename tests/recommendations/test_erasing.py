import pytest
from django.contrib.auth.models import User
from django.test import Client

from recommendations.experiments import lifecycle
from recommendations.models import Click, Experiment, OrderTotal, Sale, Visitor, VisitorOrder
from recommendations.tracking import erase_shopper, record_purchase, token
from shop.models import Order
from tests.hosts import manual
from tests.recommendations.experiments.conftest import open_page
from tests.recommendations.tracking.shoppers import checkout_request, post


def rows():
    return [model.objects.count() for model in (Click, Sale, Visitor, VisitorOrder, OrderTotal)]


@pytest.fixture
def browsers(place_orders, django_capture_on_commit_callbacks):
    """Ann and Bob have each clicked two suggestions and bought one. Ann has also browsed on her phone."""
    products = place_orders([["tea", "honey"]] * 2, customers=["ann", "bob"])
    lifecycle.start(Experiment(name="x"))
    clients = {}
    for name in ("ann", "bob", "phone"):
        client = clients[name] = Client(headers={"User-Agent": f"Mozilla/5.0 ({name})"})
        open_page(client, products["tea"].get_absolute_url())
        post(client, clicks=[token(product, "rule", "product") for product in products.values()])
        for order in Order.objects.filter(customer__username=name):
            with django_capture_on_commit_callbacks(execute=True):
                record_purchase(checkout_request(client), [(products["tea"], 5)], order=order)
    assert rows() == [6, 2, 3, 2, 2]
    return clients


def test_the_how_to_erases_one_customer_and_nobody_else(browsers):
    module = {}
    exec(manual.files("docs/tracking.md")["mysite/accounts.py"], module)
    module["close_account"](User.objects.get(username="ann"), checkout_request(browsers["phone"]))
    assert rows() == [2, 1, 1, 1, 1]
    bobs = str(Order.objects.get(customer__username="bob").pk)
    assert Sale.objects.get().order == VisitorOrder.objects.get().order == bobs


def test_with_no_orders_and_no_cookies_nothing_is_erased(browsers, rf):
    erase_shopper([], rf.get("/"))
    assert rows() == [6, 2, 3, 2, 2]


def test_an_order_that_is_recorded_twice_has_one_total(browsers, django_capture_on_commit_callbacks):
    request, order = checkout_request(browsers["ann"]), Order.objects.get(customer__username="ann")
    with django_capture_on_commit_callbacks(execute=True):
        for named, amount in [(order, 5), (None, 7), (None, 7)]:
            record_purchase(request, [(None, amount)], order=named)
    assert sorted(OrderTotal.objects.values_list("amount", flat=True)) == [5, 5, 7, 7]
