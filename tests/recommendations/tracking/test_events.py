"""Which impressions and clicks are counted."""

from datetime import timedelta

import pytest
from django.core import signing
from django.db import connection
from django.template import Context, Template
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommendations.models import Click
from recommendations.tracking import token
from recommendations.tracking.clicks import COOKIE
from tests.recommendations.tracking.shoppers import EVENTS, FACEBOOK_APP, GOOGLEBOT, post, totals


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
    configure(CONSENT="tests.recommendations.tracking.shoppers.has_consented")
    for name in ("honey", "mug"):
        post(client, clicks=[token(tea_shop[name], "rule", "product")])
    assert not client.cookies
    assert totals() == {("product", "rule"): (0, 2, 0, 0)}
    assert Click.objects.values("browser").distinct().count() == 2
    client.cookies["consent"] = "yes"
    post(client, clicks=[token(tea_shop["lemon"], "rule", "product")])
    assert client.cookies[COOKIE]["httponly"]
