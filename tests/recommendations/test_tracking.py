import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from django.core import signing
from django.db import connection, connections, transaction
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
from recommendations.tracking.sales import Report, Totals
from shop.models import Order, OrderLine
from tests.browsing import follow, wait_for_clicks
from tests.servers import wait_until

EVENTS = "/api/recommendations/events/"
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
FACEBOOK_APP = (
    "Mozilla/5.0 (Linux; Android 14; Pixel 8; wv) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 "
    "Chrome/125.0.6422.165 Mobile Safari/537.36 [FB_IAB/FB4A;FBAV/467.1.0.52.83;IABMV/1;] MetaIAB Facebook"
)


@pytest.fixture(autouse=True)
def tracked(configure):
    configure(TRACK=True)


def totals():
    """Impressions, clicks, purchases and revenue, by placement and source."""
    sums = defaultdict(Totals)
    for (_, *row), each in Report(shop_day() - timedelta(30), shop_day()).totals().items():
        sums[tuple(row)] += each
    return {row: (t.impressions, t.clicks, t.purchases, t.revenue) for row, t in sums.items()}


def revenue():
    return sum(row[3] for row in totals().values())


class ReadsFromReplica:
    def db_for_read(self, model, **hints):
        return "replica"

    def db_for_write(self, model, **hints):
        return "default"


@contextmanager
def lagging_replica(settings):
    """Reads go to a second connection, which goes on seeing the database as it is now."""
    replica = connections["replica"] = connection.copy("replica")
    with replica.cursor() as cursor:
        if replica.vendor != "sqlite":
            scope = "SESSION CHARACTERISTICS AS" if replica.vendor == "postgresql" else "SESSION"
            cursor.execute(f"SET {scope} TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        cursor.execute("BEGIN")
        cursor.execute("SELECT COUNT(*) FROM shop_order")
    settings.DATABASE_ROUTERS = [ReadsFromReplica()]
    try:
        yield
    finally:
        settings.DATABASE_ROUTERS = []
        replica.close()
        del connections["replica"]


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


def test_only_our_own_fresh_tokens_count(tea_shop, client, time_machine):
    real = token(tea_shop["honey"], "rule", "product")
    for forged in ("", "x", real[:-2], signing.dumps(["1", "product", "rule"]), 7, None):
        assert post(client, impressions=[real], clicks=[forged]).status_code == 400
    assert post(client, impressions=[real] * 201).status_code == 400
    time_machine.move_to(timezone.now() + timedelta(days=8))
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


def test_made_up_cookies_do_not_repeat_a_click(tea_shop, time_machine):
    time_machine.move_to(timezone.now().replace(hour=12))
    tokens = [token(product, "rule", "product") for product in tea_shop.values()]
    for attempt in range(20):
        client = Client()
        client.cookies[COOKIE] = f"{attempt:032x}" + ":signature" * (attempt % 2)
        tokens = tokens[1:] + tokens[:1]
        post(client, clicks=tokens)
        time_machine.shift(100)
    assert totals()["product", "rule"][1] == Click.objects.count() == len(tokens)


def test_an_unknown_key_is_named_and_nothing_is_counted(tea_shop, client):
    tokens = [token(tea_shop["honey"], "rule", "product")]
    response = post(client, impressions=tokens, click=tokens)
    assert (response.status_code, list(response.json()), totals()) == (400, ["click"], {})


def test_each_visitor_of_a_cached_page_counts(tea_shop):
    shown = token(tea_shop["honey"], "rule", "product")
    for address in ("192.0.2.1", "192.0.2.2"):
        post(Client(headers={"X-Forwarded-For": address}), impressions=[shown], clicks=[shown])
    assert totals() == {("product", "rule"): (2, 2, 0, 0)}


def test_a_token_of_the_first_release_still_counts(db, client):
    post(client, clicks=[signing.dumps(["0123456789ab", "cart", "rule"], salt="alsobought.token")])
    assert totals() == {("cart", "rule"): (0, 1, 0, 0)}


@pytest.mark.parametrize(
    ("agent", "counted"),
    [(GOOGLEBOT, 0), ("Bytespider", 0), ("okhttp/4.12.0", 1), (FACEBOOK_APP, 1), ("Amazon CloudFront", 1)],
)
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


def buy(page):
    wait_for_clicks(page)
    page.goto("/checkout/")
    follow(page.get_by_role("button", name=re.compile("place order", re.I)))


def test_in_a_browser_a_click_and_its_purchase_are_counted(page, tea_shop):
    page.goto(tea_shop["tea"].get_absolute_url())  # honey is in the bundle, and so not in the list
    follow(page.locator(".alsobought-related").get_by_role("link", name="lemon").first)
    follow(page.get_by_role("button", name="Add to cart").first)
    buy(page)
    assert totals()["product", "rule"][1:] == (1, 1, Decimal("1.00"))
    wait_until(lambda: totals()["product", "rule"][0] >= 1)


def test_in_a_browser_adding_a_bundle_counts_its_suggested_products(page, tea_shop):
    page.goto(tea_shop["bread"].get_absolute_url())
    follow(page.locator(".alsobought-purchase button"))
    buy(page)
    wait_until(lambda: totals()["bundle", "rule"][0])
    assert totals()["bundle", "rule"] == (1, 1, 1, Decimal("1.00"))
