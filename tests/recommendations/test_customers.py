"""Lists for a customer, and that they reach nobody else."""

import random
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.models import Q
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from mining.ranking.history import MOST_LINES, MOST_ORDERS
from recommendations import decisions
from recommendations.host.history import recent_orders
from recommendations.runs.pipeline import mine
from recommendations.serving import cache
from recommendations.suggestions import BadCustomer, bundle, buy_again, for_you, suggest, suggest_many
from shop.models import Order, Product
from tests.recommendations.test_suggestions import names
from tests.recommendations.test_tags import render

API = "/api/recommendations/"


@pytest.fixture
def products(place_orders, configure):
    """Printers lead to ink, in a later order. Coffee and cat food are bought again, a kettle once."""
    configure(CUSTOMER_FIELD="order__customer")
    habits = [
        [["printer"], ["ink"], ["ink"]],
        [["kettle"], ["coffee"], ["coffee"]],
        [["tea", "honey"], ["tea", "honey"], ["bread"]],
        [["cat food"], ["cat food"], ["soap"]],
    ]
    visits = [(f"c{n}", habits[n % 4][turn]) for turn in range(3) for n in range(140)]
    customers, baskets = zip(*visits, strict=True)
    products = place_orders(baskets, customers=customers)
    mine()
    return products


@pytest.fixture
def ann(products, place_orders):
    """Her orders are newer than the run."""
    place_orders([["kettle", "cat food"], ["cat food", "coffee"], ["cat food", "printer"]], customer="ann")
    return User.objects.get(username="ann")


def test_an_order_counts_at_once(products, place_orders):
    bob = User.objects.create(username="bob")
    assert for_you(bob) == buy_again(bob) == []
    place_orders([["printer"]], customer=bob)
    best = for_you(bob)[0]
    assert (best.product, best.source, best.because) == (products["ink"], "rule", ())
    assert best.reason == "Because you bought printer"


def test_so_does_a_product_that_is_newer_than_the_run(ann, products, place_orders):
    place_orders([["oat milk"]], customer="ann")
    place_orders([["oat milk"]], customer="bob")
    bob = User.objects.get(username="bob")
    assert names(buy_again(ann)) == ["cat food", "coffee", "oat milk"]
    assert [(str(each.product), each.source) for each in buy_again(bob)] == [("oat milk", "reorder")]
    assert "oat milk" not in names(for_you(ann, 50))
    assert names(suggest([], 50, customer=ann)).count("oat milk") == 1


def test_what_was_bought_most_comes_again_first_and_a_kettle_never(ann, products):
    assert names(buy_again(ann)) == ["cat food", "coffee"]
    assert {(each.source, each.reason) for each in buy_again(ann)} == {
        ("reorder", "You have ordered this before")
    }
    everything = set(names(suggest(products["tea"], 50, customer=ann)))
    assert everything == products.keys() - {"tea", "kettle", "printer"}
    assert {"cat food", "coffee", "kettle"}.isdisjoint(names(for_you(ann, 50)))


def test_nor_does_a_kettle_that_was_bought_many_orders_ago(products, place_orders):
    place_orders([["kettle"]] + [["coffee"]] * 56, customer="bob")
    bob = User.objects.get(username="bob")
    for found in (for_you(bob, 50), suggest(products["tea"], 50, customer=bob)):
        assert "bread" in names(found)
        assert "kettle" not in names(found)


def test_a_long_list_and_a_campaign_leave_out_all_that_was_bought_long_ago(products, place_orders):
    goods = [f"p{n}" for n in range(150)]
    place_orders([[name] for name in goods])
    place_orders([goods[::2]] + [["coffee"]] * MOST_ORDERS, customer="bob")
    mine(force=True)
    bob = User.objects.get(username="bob")
    assert set(names(for_you(bob, 200))).intersection(goods) == set(goods[1::2])
    for found in suggest_many([products["tea"]] * 2, 200, customer=bob):
        assert set(names(found)).intersection(goods) == set(goods[1::2])


def test_a_cancelled_order_does_not_count(ann):
    Order.objects.filter(customer=ann).update(status="cancelled")
    assert buy_again(ann) == []


@pytest.mark.parametrize("exclude", [{"order__status": "cancelled"}, ~Q(order__status="placed")], ids=str)
def test_nor_does_it_take_the_place_of_an_older_one(ann, place_orders, configure, exclude):
    configure(EXCLUDE_LINES=exclude)
    before = recent_orders([ann])
    place_orders([["soap"]] * MOST_ORDERS, customer=ann, status="cancelled")
    assert recent_orders([ann]) == before
    assert recent_orders([ann, User.objects.get(username="c1")])[:1] == before


def test_guests_get_what_others_went_on_to_buy_but_no_bundle_of_it(products):
    best = suggest(products["printer"])[0]
    assert best.reason == "Customers who bought printer went on to buy this"
    assert best.product == products["ink"]
    assert bundle(products["printer"]) == ([], [])
    for guest in (None, AnonymousUser(), ""):
        assert suggest(products["printer"], customer=guest) == suggest(products["printer"])
        assert for_you(guest) == buy_again(guest) == []


def test_a_reason_names_no_product_that_may_not_be_shown(ann):
    Product.objects.filter(name="printer").update(active=False)
    assert {each.reason for each in for_you(ann) if each.product.name == "ink"} == {
        "Goes with something you bought"
    }


def test_decisions_hold_for_what_the_history_brings(ann, products, configure):
    decisions.block(products["printer"], products["ink"])
    decisions.hide(products["coffee"])
    assert "ink" not in names(for_you(ann, 50))
    assert names(buy_again(ann)) == ["cat food"]
    configure(APPROVE_FIRST=True)
    assert for_you(ann) == []
    decisions.approve(products["cat food"], products["soap"])
    assert names(for_you(ann)) == ["soap"]


def test_only_a_customer_is_taken_for_one(ann, products, configure):
    assert names(buy_again(ann.pk)) == names(buy_again(str(ann.pk))) == ["cat food", "coffee"]
    for wrong in (Product(pk=ann.pk), "ann", 2**70):
        with pytest.raises(BadCustomer):
            buy_again(wrong)
    configure(CUSTOMER_FIELD="order__customer__username")
    assert names(buy_again("ann")) == ["cat food", "coffee"]
    configure(CUSTOMER_FIELD=None)
    with pytest.raises(ImproperlyConfigured, match="CUSTOMER_FIELD"):
        buy_again(ann)


def test_it_costs_one_more_query(ann, products, django_assert_num_queries):
    suggest(products["tea"], 2, customer=ann)
    with django_assert_num_queries(2):
        suggest(products["tea"], 2, customer=ann)


@pytest.mark.parametrize("time_field", ["order__placed_at", None])
def test_only_the_last_orders_and_lines_are_read(place_orders, configure, time_field):
    configure(CUSTOMER_FIELD="order__customer", TIME_FIELD=time_field)
    place_orders([["old"]] * 30, customer="ann", placed_at=timezone.now() - timedelta(days=9))
    new = str(place_orders([["new"]] * MOST_ORDERS, customer="ann")["new"].pk)
    place_orders([[f"p{n}" for n in range(40)]] * 20, customer="trade")
    ann, trade = User.objects.order_by("username")
    with CaptureQueriesContext(connection) as queries:
        together = recent_orders([ann, trade])
    assert len(queries) == 1
    assert together == recent_orders([ann]) + recent_orders([trade])
    assert [order.products for order in together[0]] == [[new]] * MOST_ORDERS
    assert sum(len(order.products) for order in together[1]) == MOST_LINES


def test_the_orders_are_the_same_when_read_line_by_line(ann, configure):
    Product.objects.filter(name="kettle").delete()  # its lines stay, with no product
    customers = [ann, User.objects.get(username="c1")]

    def read():
        found = recent_orders(customers) + recent_orders([ann]) + recent_orders([ann])
        return [[sorted(order.products) for order in orders] for orders in found]

    by_order = read()
    assert list(map(len, by_order)) == [3, 2, 3, 3]
    configure(CUSTOMER_FIELD="order__customer", ORDER_FIELD="order__id", TIME_FIELD=None)
    assert read() == by_order


def test_a_campaign_gives_each_their_own_list_in_a_few_queries(ann, products, django_assert_max_num_queries):
    draw = random.Random(0)
    customers = [*User.objects.all(), None, ann]
    carts = [draw.sample(list(products.values()), draw.randint(0, 1)) for _ in customers]
    cache.forget()
    with django_assert_max_num_queries(9):
        lists = suggest_many(carts, 3, customers=customers)
    for place in range(-12, 0):
        alone = suggest(carts[place], 3, customer=customers[place])
        assert names(lists[place]) == names(alone)
    with pytest.raises(ValueError, match="for each of the 2 lists"):
        suggest_many([[], []], customers=[ann])


def test_the_tags_group_by_source_and_repeat_nothing(ann):
    html = render("{% buy_again it %}{% for_you it limit=2 %}{% bestsellers limit=9 %}", ann)
    assert html.index("Buy it again") < html.index("cat food<") < html.index("Picked for you")
    assert "Because you bought printer" in html
    assert {html.count(f'">{product}</a>') for product in Product.objects.all()} == {1}
    assert render("{% buy_again it %}{% for_you it %}", AnonymousUser()) == ""


def test_what_only_the_history_explains_is_not_called_also_bought(ann, products):
    html = render("{% also_bought it.0 customer=it.1 limit=9 %}", [products["tea"], ann])
    bought, picked = html.split("Picked for you")
    assert ("honey" in bought, "ink<" in bought, "ink<" in picked) == (True, False, True)


class TestApi:
    def test_only_the_user_who_asks_gets_it(self, ann, client):
        query = {"personal": "true", "source": "reorder"}
        assert client.get(API, query).json() == {"results": []}
        client.force_login(ann)
        assert [each["product"]["name"] for each in client.get(API, query).json()["results"]] == [
            "cat food",
            "coffee",
        ]
        assert client.get(API).json() == Client().get(API).json()

    @pytest.mark.parametrize("query", ["customer={}", "user={}", "personal={}"])
    def test_it_takes_no_customer_from_the_public(self, ann, client, query):
        assert client.get(f"{API}?{query.format(ann.pk)}").status_code == 400

    def test_a_shop_without_djangos_auth_app_has_customers_and_guests(self, ann, client, monkeypatch):
        client.force_login(ann)
        monkeypatch.setattr(apps, "is_installed", lambda name: name != "django.contrib.auth")
        query = {"personal": "true", "source": "reorder"}
        assert len(client.get(API, query).json()["results"]) == 2
        assert Client().get(API, query).json() == {"results": []}

    def test_without_customers_a_user_still_gets_what_goes_with_their_views(self, ann, client, configure):
        configure(CUSTOMER_FIELD=None)
        client.force_login(ann)
        query = {"shelf": "for_you", "viewed": Product.objects.get(name="tea").pk}
        [shelf] = client.get(f"{API}shelves/", query).json()["shelves"]
        assert shelf["results"][0]["reason"] == "Because you viewed tea"

    def test_a_user_is_not_taken_for_a_customer_of_another_kind(self, ann, client, configure):
        configure(CUSTOMER_FIELD="order")
        client.force_login(ann)
        assert list(client.get(API, {"personal": "true"}).json()) == ["personal"]


def test_our_own_caches_keep_nothing_of_a_customer(ann, products):
    before = suggest(products["tea"]), suggest([])
    cache.forget()
    assert suggest(products["tea"], customer=ann) != before[0]
    assert suggest([], customer=ann) != before[1]
    assert (suggest(products["tea"]), suggest([])) == before
