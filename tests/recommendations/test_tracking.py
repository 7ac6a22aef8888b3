import re
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from django.core import signing
from django.db import connection, transaction
from django.template import Context, Template
from django.test import Client, RequestFactory
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommendations.models import Click, DailyTotal, Sale
from recommendations.models.totals import shop_day
from recommendations.runs.pipeline import mine
from recommendations.runs.retention import expire
from recommendations.tracking import record_purchase, shopper_reference, token
from recommendations.tracking.clicks import COOKIE
from recommendations.tracking.sales import entries
from shop.models import Order, OrderLine
from tests.servers import wait_until

EVENTS = "/api/recommendations/events/"
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


@pytest.fixture(autouse=True)
def tracked(configure):
    configure(TRACK=True)


def totals():
    """Impressions, clicks, purchases and revenue, by placement and source."""
    sums = defaultdict(lambda: (0, 0, 0, 0))
    for entry in entries(shop_day() - timedelta(30), shop_day()):
        sums[entry[1:3]] = tuple(map(sum, zip(sums[entry[1:3]], entry[3:7], strict=True)))
    return dict(sums)


def revenue():
    return sum(row[3] for row in totals().values())


def has_consented(request):
    return request.COOKIES.get("consent") == "yes"


def paid_lines():
    return OrderLine.objects.filter(order__status="placed").values_list("order", "product")


def post(client, **events):
    return client.post(EVENTS, events, content_type="application/json")


def checkout_request(client):
    request = RequestFactory().post("/")
    request.COOKIES = {name: cookie.value for name, cookie in client.cookies.items()}
    return request


def test_counting_adds_no_query_to_rendering(tea_shop, configure):
    template = Template("{% load recommendations %}{% also_bought it %}{% bought_together it %}")
    seen = {}
    for track in (True, True, False):
        configure(TRACK=track)
        with CaptureQueriesContext(connection) as queries:
            html = template.render(Context({"it": tea_shop["tea"]}))
        seen[track] = len(queries)
        assert ("data-alsobought" in html) == ("<script" in html) == track
    assert seen[True] == seen[False]


def test_tokens_from_the_api_are_counted(tea_shop, client):
    query = {"product": tea_shop["tea"].pk, "source": "rule", "placement": "listing"}
    tokens = [each["token"] for each in client.get("/api/recommendations/", query).json()["results"]]
    assert post(client, impressions=tokens).status_code == 204
    assert not client.cookies
    post(client, impressions=tokens + tokens, clicks=tokens[:1])
    assert totals() == {("listing", "rule"): (3, 1, 0, 0)}
    assert client.get("/api/recommendations/", query | {"placement": "anything"}).status_code == 400


def test_only_our_own_fresh_tokens_count(tea_shop, client, monkeypatch):
    real = token(tea_shop["honey"], "rule", "product")
    for forged in ("", "x", real[:-2], signing.dumps(["1", "product", "rule"]), 7, None):
        assert post(client, impressions=[real], clicks=[forged]).status_code == 400
    assert post(client, impressions=[real] * 201).status_code == 400
    later = time.time() + 8 * 86400
    monkeypatch.setattr("time.time", lambda: later)
    assert post(client, clicks=[real]).status_code == 400
    assert totals() == {}


def test_nothing_is_counted_while_it_is_off(tea_shop, client, configure):
    real = token(tea_shop["honey"], "rule", "product")
    configure(TRACK=False)
    assert post(client, clicks=[real]).status_code == 404


@pytest.mark.parametrize(
    "body",
    [
        '{"clicks":[' + "1," * 99_000 + "1]}",
        '{"clicks":' + "[" * 2000 + "]" * 2000 + "}",
        '{"clicks":' + '{"a":' * 2000 + "1" + "}" * 2001,
        '{"clicks":["' + "x" * 3_000_000 + '"]}',
    ],
    ids=["many", "lists", "objects", "long"],
)
def test_a_large_body_is_refused_unparsed(db, client, body):
    response = client.post(EVENTS, body, content_type="application/json")
    assert (response.status_code, response.json()["detail"][:25]) == (400, "The request is too large.")


def test_the_charset_hides_no_brackets(db, client):
    body = b"+AFs-" * 5000  # "[" in UTF-7
    assert client.generic("POST", EVENTS, body, "application/json; charset=utf-7").status_code == 400


def test_full_lists_are_accepted(tea_shop, client):
    tokens = [token(tea_shop["honey"], "rule", "product", [tea_shop["tea"]])] * 200
    assert post(client, impressions=tokens, clicks=tokens).status_code == 204


def test_a_replay_counts_once_with_cookies_or_without(tea_shop, client):
    shown = token(tea_shop["honey"], "rule", "product")
    for _ in range(3):
        post(client, impressions=[shown, shown], clicks=[shown, shown])
        post(Client(), impressions=[shown], clicks=[shown])
    assert totals() == {("product", "rule"): (1, 1, 0, 0)}


def test_each_visitor_of_a_cached_page_counts(tea_shop):
    shown = token(tea_shop["honey"], "rule", "product")
    for address in ("192.0.2.1", "192.0.2.2"):
        post(Client(headers={"X-Forwarded-For": address}), impressions=[shown], clicks=[shown])
    assert totals() == {("product", "rule"): (2, 2, 0, 0)}


def test_a_token_of_the_first_release_still_counts(db, client):
    post(client, clicks=[signing.dumps(["0123456789ab", "cart", "rule"], salt="alsobought.token")])
    assert totals() == {("cart", "rule"): (0, 1, 0, 0)}


@pytest.mark.parametrize(("agent", "counted"), [(GOOGLEBOT, 0), ("Bytespider", 0), ("okhttp/4.12.0", 1)])
def test_crawlers_are_left_out_and_apps_are_not(tea_shop, agent, counted):
    client, shown = Client(headers={"User-Agent": agent}), token(tea_shop["honey"], "rule", "product")
    assert post(client, impressions=[shown], clicks=[shown]).status_code == 204
    assert (len(totals()), len(client.cookies)) == (counted, counted)


def test_no_cookie_until_the_shopper_consents(tea_shop, client, configure):
    configure(CONSENT=f"{__name__}.has_consented")
    for name in ("honey", "mug"):
        post(client, clicks=[token(tea_shop[name], "rule", "product")])
    assert not client.cookies
    assert totals() == {("product", "rule"): (0, 2, 0, 0)}
    assert Click.objects.values("browser").distinct().count() == 2
    client.cookies["consent"] = "yes"
    post(client, clicks=[token(tea_shop["lemon"], "rule", "product")])
    assert client.cookies[COOKIE]["httponly"]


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

    def test_a_click_earns_the_first_order_that_stands(self, honey, orders, client):
        for order, amount in zip(orders, (5, 7), strict=True):
            record_purchase(checkout_request(client), [(honey, amount)], order=order)
        assert revenue() == 5
        Order.objects.filter(pk=orders[0].pk).update(status="cancelled")
        assert revenue() == 7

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

    def test_a_click_on_add_to_cart_may_be_reported_late(self, tea_shop, client):
        shown = token(tea_shop["honey"], "rule", "product")
        added = timezone.now() + timedelta(milliseconds=1)
        time.sleep(0.01)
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
        configure(CONSENT=f"{__name__}.has_consented")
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
        days = [[entry[4:7] for entry in entries(day, day)] for day in (eve, eve + timedelta(1))]
        assert days == [[(1, 0, 0)], [(0, 1, 5)]]

    def test_a_checkout_does_not_wait_for_the_totals(self, honey, orders, client):
        if not connection.features.has_select_for_update:
            pytest.skip("SQLite locks no rows")

        def check_out():
            record_purchase(checkout_request(client), [(honey, 5)], order=orders[0])
            connection.close()

        with ThreadPoolExecutor() as threads, transaction.atomic():
            assert DailyTotal.objects.select_for_update()
            threads.submit(check_out).result(timeout=20)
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

    def test_not_after_a_day(self, honey, client, monkeypatch):
        later = time.time() + 86401
        monkeypatch.setattr("time.time", lambda: later)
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


def buy(page):
    wait_until(lambda: any(cookie["name"] == COOKIE for cookie in page.context.cookies()))
    page.goto("/checkout/")
    page.get_by_role("button", name=re.compile("place order", re.I)).click()
    wait_until(lambda: any(row[2] for row in totals().values()))


@pytest.mark.slow
def test_in_a_browser_a_click_and_its_purchase_are_counted(page, tea_shop):
    page.goto(tea_shop["tea"].get_absolute_url())  # honey is in the bundle, and so not in the list
    page.locator(".alsobought-related").get_by_role("link", name="lemon").first.click()
    page.get_by_role("button", name="Add to cart").first.click()
    buy(page)
    assert totals()["product", "rule"][1:] == (1, 1, Decimal("1.00"))
    assert totals()["product", "rule"][0] >= 1


@pytest.mark.slow
def test_in_a_browser_adding_a_bundle_counts_its_suggested_products(page, tea_shop):
    page.goto(tea_shop["bread"].get_absolute_url())
    page.locator(".alsobought-purchase button").click()
    buy(page)
    assert totals()["bundle", "rule"] == (1, 1, 1, Decimal("1.00"))
