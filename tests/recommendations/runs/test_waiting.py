"""New orders reach the public lists only once ten buyers have placed them."""

import numpy as np
import pytest

from mining.records import to_arrays
from recommendations import store
from recommendations.runs.health import health
from recommendations.runs.pipeline import mine
from shop.models import Order, OrderLine, Product
from tests.recommendations.runs.rules import command, rules


@pytest.fixture(autouse=True)
def default_setting(settings):
    settings.RECOMMENDATIONS = {
        name: value for name, value in settings.RECOMMENDATIONS.items() if name != "MIN_NEW_BUYERS"
    }


def test_a_first_run_takes_every_order(place_orders):
    place_orders([["tea"]] * 2)
    assert mine().order_count == 2


def test_orders_wait_for_the_tenth_buyer_and_count_as_fresh(tea_shop, place_orders, admin_client):
    live = health().live
    place_orders([["soap"]] * 20, customer="regular")
    place_orders([["tea"]] * 8, customers=[None, None, None, *"abcde"])
    assert "those of 10 buyers: 28." in command("mine_rules")
    assert (health().live, health().up_to_date) == (live, True)
    assert health().refreshed_at > live.finished_at
    assert (
        "28 new or changed orders are waiting" in admin_client.get("/admin/recommendations/miningrun/").text
    )
    place_orders([["mug"]])
    assert (mine().order_count, health().waiting_orders) == (75 + 29, 0)


def test_a_forced_run_takes_them_in(tea_shop, place_orders):
    place_orders([["soap"]])
    assert "from 76 orders" in command("mine_rules", "--force")


def test_an_older_order_that_is_paid_later_is_new_too(place_orders):
    place_orders([["soap"]], status="cancelled")
    place_orders([["tea"]] * 3)
    mine()
    Order.objects.update(status="placed")
    assert (mine().state, health().waiting_orders) == ("unchanged", 1)


def test_cancelled_and_edited_orders_wait_until_there_are_ten(tea_shop):
    live, orders = health().live, list(Order.objects.order_by("pk"))
    OrderLine.objects.create(order=orders[0], product=tea_shop["soap"])
    Order.objects.filter(pk__in=[order.pk for order in orders[1:9]]).update(status="cancelled")
    assert (mine().state, health().live, health().waiting_orders) == ("unchanged", live, 9)
    assert health().up_to_date
    assert health().refreshed_at > live.finished_at
    orders[9].delete()
    assert (mine().order_count, health().waiting_orders) == (66, 0)


def test_a_cancellation_does_not_hold_up_new_orders(tea_shop, place_orders):
    Order.objects.first().delete()
    place_orders([["soap"]] * 10)
    assert mine().order_count == 84


def test_a_change_to_the_catalogue_does_not_wait_and_lets_no_order_in(tea_shop, place_orders):
    Product.objects.create(sku="sencha", name="sencha")
    without = mine()
    expected = store.load(without.pk), rules(without)
    place_orders([["sencha", "lemon", "soap"]] * 9)
    for name in ("green tea", "sencha"):
        Product.objects.filter(sku="sencha").update(name=name)
        run = mine()
        assert (run.state, run.order_count, health().waiting_orders) == ("live", 75, 9)
    assert (run.fingerprint, store.load(run.pk).keys, rules(run)) == (
        without.fingerprint,
        expected[0].keys,
        expected[1],
    )
    np.testing.assert_equal(to_arrays(store.load(run.pk).summary), to_arrays(expected[0].summary))
