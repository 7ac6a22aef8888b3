import re
import time
from decimal import Decimal

import pytest
from django.core import signing
from django.db import connection, transaction
from django.template import Context, Template
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext

from recommendations import tracking
from recommendations.models import DailyTotal
from recommendations.tracking import record_purchase, token
from tests.servers import wait_until

EVENTS = "/api/recommendations/events/"


@pytest.fixture(autouse=True)
def tracked(configure):
    configure(TRACK=True)


def totals():
    rows = DailyTotal.objects.values_list(
        "placement", "source", "impressions", "clicks", "purchases", "revenue"
    )
    return {row[:2]: row[2:] for row in rows}


def post(client, **events):
    return client.post(EVENTS, events, content_type="application/json")


def checkout_request(client):
    request = RequestFactory().post("/")
    request.COOKIES = {name: cookie.value for name, cookie in client.cookies.items()}
    request.session = {}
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
    assert totals() == {("listing", "rule"): (6, 1, 0, 0)}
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


@pytest.mark.django_db(transaction=True)
class TestPurchases:
    @pytest.fixture
    def honey(self, tea_shop, client):
        post(client, clicks=[token(tea_shop["honey"], "popular", "cart")])
        post(client, clicks=[token(tea_shop["honey"], "rule", "product")])
        return tea_shop["honey"]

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
        client.cookies[tracking.COOKIE] = "junk"
        record_purchase(checkout_request(client), [(honey, 5)])
        assert totals()["product", "rule"] == (0, 1, 0, 0)


def buy(page):
    wait_until(lambda: any(cookie["name"] == tracking.COOKIE for cookie in page.context.cookies()))
    page.goto("/checkout/")
    page.get_by_role("button", name=re.compile("place order", re.I)).click()
    wait_until(lambda: any(row[2] for row in totals().values()))


def test_in_a_browser_a_click_and_its_purchase_are_counted(page, tea_shop):
    page.goto(tea_shop["bread"].get_absolute_url())
    page.locator(".alsobought-related").get_by_role("link", name="butter").first.click()
    page.get_by_role("button", name="Add to cart").first.click()
    buy(page)
    assert totals()["product", "rule"][1:] == (1, 1, Decimal("1.00"))
    assert totals()["product", "rule"][0] >= 1


def test_in_a_browser_adding_a_bundle_counts_its_suggested_products(page, tea_shop):
    page.goto(tea_shop["bread"].get_absolute_url())
    page.locator(".alsobought-purchase button").click()
    buy(page)
    assert totals()["bundle", "rule"] == (1, 1, 1, Decimal("1.00"))
