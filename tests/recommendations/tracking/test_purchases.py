"""Which click a purchase is put down to, and for how long it counts."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from django.db import connection, transaction
from django.test import Client, RequestFactory
from django.utils import timezone

from recommendations.models import Click, DailyTotal, Sale
from recommendations.models.totals import shop_day
from recommendations.runs.pipeline import mine
from recommendations.runs.retention import expire
from recommendations.tracking import record_purchase, shopper_reference, token
from recommendations.tracking.clicks import COOKIE
from recommendations.tracking.sales import Report, Totals
from shop.models import Order, OrderLine
from tests.recommendations.tracking.shoppers import checkout_request, lagging_replica, post, revenue, totals


def paid_lines():
    return OrderLine.objects.filter(order__status="placed").values_list("order", "product")


@pytest.mark.django_db(transaction=True)
class TestPurchases:
    @pytest.fixture
    def tea_shop(self, place_orders):
        return place_orders([["tea", "honey"]] * 2)

    @pytest.fixture
    def orders(self, tea_shop):
        return list(Order.objects.order_by("pk"))

    @pytest.fixture
    def honey(self, tea_shop, client):
        post(client, clicks=[token(tea_shop["honey"], "popular", "cart")])
        post(client, clicks=[token(tea_shop["honey"], "rule", "product", [tea_shop["tea"]])])
        return tea_shop["honey"]

    @pytest.mark.parametrize(
        "keys",
        [
            {},
            {"ORDER_FIELD": "order__reference"},
            {"LINE_SOURCE": f"{__name__}.paid_lines", "PRODUCT_MODEL": "shop.Product"},
        ],
        ids=["key", "reference", "source"],
    )
    def test_a_sale_counts_while_its_order_stands(self, honey, orders, tea_shop, client, configure, keys):
        configure(**keys)
        record_purchase(checkout_request(client), [(honey, 5)], order=orders[0])
        assert Sale.objects.get().because == (str(tea_shop["tea"].pk),)
        for status, expected in [("placed", 5), ("refunded", 0), ("placed", 5)]:
            Order.objects.update(status=status)
            assert revenue() == expected
        orders[0].delete()
        assert revenue() == 0

    def test_an_order_named_by_an_earlier_order_field_is_unknown(self, honey, orders, client, configure):
        configure(ORDER_FIELD="order__reference")
        Order.objects.filter(pk=orders[0].pk).update(reference="R-1")
        record_purchase(checkout_request(client), [(honey, 5)], order="R-1")
        assert revenue() == 5
        configure(ORDER_FIELD="order")
        assert revenue() == 0

    def test_a_refunded_line_goes_and_a_deleted_product_stays(self, honey, orders, client, configure):
        configure(EXCLUDE_LINES={"quantity": 0})
        record_purchase(checkout_request(client), [(honey, 5)], order=orders[0].pk)
        honey.lines.update(quantity=0)
        assert revenue() == 0
        honey.lines.update(quantity=1)
        honey.delete()
        assert revenue() == 5

    def test_a_refund_does_not_pass_its_click_to_a_later_order(self, honey, orders, client):
        for order, amount in zip(orders, (5, 7), strict=True):
            record_purchase(checkout_request(client), [(honey, amount)], order=order)
        Order.objects.filter(pk=orders[0].pk).update(status="refunded")
        assert revenue() == 0

    @pytest.mark.parametrize("paid", [0, 1])
    @pytest.mark.parametrize("look", [revenue, expire])
    def test_of_two_unpaid_orders_the_one_paid_first_takes_the_click(self, honey, orders, client, paid, look):
        Order.objects.update(status="cancelled")
        for order, amount in zip(orders, (5, 7), strict=True):
            record_purchase(checkout_request(client), [(honey, amount)], order=order)
        assert revenue() == 0
        Order.objects.filter(pk=orders[paid].pk).update(status="placed")
        look()
        Order.objects.update(status="placed")
        assert revenue() == (5, 7)[paid]
        Order.objects.filter(pk=orders[paid].pk).update(status="refunded")
        assert revenue() == 0

    @pytest.mark.parametrize(("seconds", "earned"), [(0, 12), (1, 12), (29, 12), (61, 7)])
    def test_a_second_click_before_the_first_ones_cookie_arrives(
        self, tea_shop, time_machine, seconds, earned
    ):
        """A minute later it is taken for another shopper at the same address."""
        time_machine.move_to(timezone.now().replace(second=29, microsecond=0), tick=False)
        first, second = Client(), Client()
        post(first, clicks=[token(tea_shop["honey"], "rule", "product")])
        time_machine.shift(seconds)
        post(second, clicks=[token(tea_shop["tea"], "rule", "product")])
        record_purchase(checkout_request(second), [(tea_shop["honey"], 5), (tea_shop["tea"], 7)])
        assert revenue() == earned

    def test_a_purchase_whose_click_the_replica_has_yet_to_see(self, tea_shop, orders, client, settings):
        with lagging_replica(settings):
            post(client, clicks=[token(tea_shop["honey"], "rule", "product")])
            assert not DailyTotal.objects.exists()
            record_purchase(checkout_request(client), [(tea_shop["honey"], 5)], order=orders[0])
        assert revenue() == 5

    def test_a_sale_belongs_to_the_channel_of_its_click(self, tea_shop, client):
        for name, channel in [("honey", "de"), ("tea", None)]:
            shown = [token(tea_shop[name], "similar", "product", channel=channel)]
            post(client, impressions=shown, clicks=shown)
        record_purchase(checkout_request(client), [(tea_shop["honey"], 5), (tea_shop["tea"], 7)])
        assert list(Report(shop_day(), shop_day(), "de").totals().values()) == [Totals(1, 1, 0, 1, 5, 5)]
        assert totals() == {("product", "similar"): (2, 2, 2, 12)}

    def test_an_order_recorded_again_after_another_click_counts_once(self, honey, orders, client):
        for _ in range(2):
            record_purchase(checkout_request(client), [(honey, 5)], order=orders[0])
            post(client, clicks=[token(honey, "rule", "home")])
        assert revenue() == 5

    def test_what_was_in_the_cart_earns_nothing(self, tea_shop, orders, client, time_machine):
        time_machine.move_to(timezone.now(), tick=False)
        cached = token(tea_shop["tea"], "rule", "product")
        time_machine.shift(60)
        added = timezone.now()
        time_machine.shift(1)
        post(client, clicks=[token(tea_shop["honey"], "rule", "product")])
        time_machine.shift(60)
        post(client, clicks=[cached])
        record_purchase(checkout_request(client), [(each, 5, added) for each in tea_shop.values()])
        assert revenue() == 0

    def test_a_click_on_add_to_cart_may_be_reported_late(self, tea_shop, client, time_machine):
        time_machine.move_to(timezone.now(), tick=False)
        shown = token(tea_shop["honey"], "rule", "product")
        time_machine.shift(1)
        added = timezone.now()
        time_machine.shift(1)
        post(client, clicks=[shown])
        record_purchase(checkout_request(client), [(tea_shop["honey"], 5, added)])
        assert revenue() == 5

    def test_a_webhook_days_later(self, honey, orders, client, time_machine, caplog):
        reference = shopper_reference(checkout_request(client))
        time_machine.move_to(timezone.now() + timedelta(days=5))
        expire()
        record_purchase(RequestFactory().post("/"), [(honey, 5)], order=orders[0])
        assert "shopper_reference()" in caplog.text
        for _ in range(2):
            record_purchase(reference, [(honey, 5)], order=orders[0])
        assert revenue() == 5

    def test_clicks_expire_and_sales_stay(self, honey, client, time_machine):
        record_purchase(checkout_request(client), [(honey, 5)])
        time_machine.move_to(timezone.now() + timedelta(days=15))
        mine()
        assert (Click.objects.count(), revenue()) == (0, 5)

    def test_not_once_consent_is_withdrawn(self, honey, client, configure):
        configure(CONSENT="tests.recommendations.tracking.shoppers.has_consented")
        record_purchase(checkout_request(client), [(honey, 5)])
        assert revenue() == 0

    @pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Los_Angeles"])
    def test_a_purchase_after_midnight(self, tea_shop, orders, client, settings, time_machine, zone):
        settings.TIME_ZONE = zone
        eve, honey = date(2030, 3, 4), tea_shop["honey"]
        time_machine.move_to(datetime(2030, 3, 4, 23, 55, tzinfo=ZoneInfo(zone)).timestamp())
        with timezone.override("Europe/Paris"):  # the shopper's own
            post(client, clicks=[token(honey, "rule", "product")])
            time_machine.shift(600)
            record_purchase(checkout_request(client), [(honey, 5)], order=orders[0])
        days = {
            day: (t.clicks, t.purchases) for (day, *_), t in Report(eve, eve + timedelta(1)).totals().items()
        }
        assert days == {eve: (1, 0), eve + timedelta(1): (0, 1)}

    def test_a_checkout_does_not_wait_for_the_totals(self, honey, orders, client):
        if not connection.features.has_select_for_update:
            pytest.skip("SQLite locks no rows")

        def check_out():
            record_purchase(checkout_request(client), [(honey, 5)], order=orders[0])
            connection.close()

        with ThreadPoolExecutor() as threads, transaction.atomic():
            assert DailyTotal.objects.select_for_update()
            threads.submit(check_out).result(timeout=60)
        assert revenue() == 5

    def test_the_last_click_earns_one_purchase(self, honey, tea_shop, client):
        request = checkout_request(client)
        for _ in range(2):
            record_purchase(
                request, [(honey, Decimal("6.25")), (honey.pk, 1.1), (tea_shop["tea"], 4), (None, 2)]
            )
        assert totals() == {
            ("cart", "popular"): (0, 1, 0, 0),
            ("product", "rule"): (0, 1, 1, Decimal("7.35")),
        }

    def test_not_after_a_day(self, honey, client, time_machine):
        time_machine.move_to(timezone.now() + timedelta(days=1, seconds=1))
        record_purchase(checkout_request(client), [(honey, 5)])
        assert totals()["product", "rule"] == (0, 1, 0, 0)

    def test_not_if_the_order_is_rolled_back(self, honey, client):
        with transaction.atomic():
            record_purchase(checkout_request(client), [(honey, 5)])
            transaction.set_rollback(True)
        assert totals()["product", "rule"] == (0, 1, 0, 0)

    @pytest.mark.parametrize("amount", ["free", None, Decimal("NaN"), 10**40])
    def test_a_fault_never_reaches_the_checkout_or_the_totals(self, honey, client, caplog, amount):
        with transaction.atomic():
            record_purchase(checkout_request(client), [(honey, amount)])
        assert "Counting a purchase failed" in caplog.text
        assert totals()["product", "rule"] == (0, 1, 0, 0)

    def test_a_damaged_cookie_is_no_click(self, honey, client):
        client.cookies[COOKIE] = "junk"
        record_purchase(checkout_request(client), [(honey, 5)])
        assert totals()["product", "rule"] == (0, 1, 0, 0)
