from datetime import timedelta

import pytest
from django.http import HttpResponse
from django.template import Context, Template
from django.test import Client
from django.urls import include, path
from django.utils import timezone
from django.views.decorators.cache import cache_control, cache_page

from recommendations.experiments import group_of, lifecycle
from recommendations.experiments.assignment import COOKIE
from recommendations.experiments.results import looks
from recommendations.models import Experiment, Visitor, VisitorOrder
from recommendations.runs.retention import expire
from recommendations.tracking import record_purchase, shopper_reference
from shop.models import Order
from tests.recommendations.experiments.conftest import open_page
from tests.recommendations.tracking.shoppers import FACEBOOK_APP, GOOGLEBOT, checkout_request, lagging_replica

pytestmark = pytest.mark.urls(__name__)


def tell_group(request):
    return HttpResponse(f"{group_of(request)} {group_of(request)}")


def cached_block(request):
    template = Template("{% load cache %}{% cache 600 shelf %}{{ group }}{% endcache %} {{ group }}")
    return HttpResponse(template.render(Context({"group": lambda: group_of(request)})))


def asked_before_a_block(request):
    template = Template("{% load cache %}{% cache 600 shelf %}{{ group }}{% endcache %}")
    return HttpResponse(template.render(Context({"group": group_of(request)})))


urlpatterns = [
    path("before-block/", asked_before_a_block),
    path("block/", cached_block),
    path("", tell_group),
    path("cached/", cache_page(600)(tell_group)),
    path("public/", cache_control(public=True, max_age=600)(tell_group)),
    path("plain/", lambda request: HttpResponse()),
    path("api/", include("recommendations.urls")),
]
SHOWN, HELD_OUT = "suggestions suggestions", "nothing nothing"


def test_the_share_is_held_out_and_stays_so(start):
    start(percent=20)
    clients = [Client() for _ in range(200)]
    first = [client.get("/").text for client in clients]
    assert [client.get("/").text for client in clients] == first
    assert set(first) == {SHOWN, HELD_OUT}
    assert 10 < first.count(HELD_OUT) == Visitor.objects.filter(held_out=True).count() < 75
    assert Visitor.objects.count() == 200


def test_nobody_is_marked_without_an_experiment_or_a_place_for_suggestions(start, client):
    assert "Cache-Control" not in client.get("/")
    start()
    assert "Cache-Control" not in client.get("/plain/")
    assert not client.cookies
    assert not Visitor.objects.exists()


@pytest.mark.parametrize(
    "headers",
    [{"User-Agent": GOOGLEBOT}, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "empty"}],
    ids=str,
)
def test_crawlers_and_other_sites_scripts_are_left_out(start, headers):
    start(percent=100)
    client = Client(headers=headers)
    assert [open_page(client, "/").text for _ in range(2)] == [SHOWN] * 2
    assert not client.cookies
    assert not Visitor.objects.exists()


@pytest.mark.parametrize("percent", [0, 100])
@pytest.mark.parametrize(
    "headers",
    [{"User-Agent": FACEBOOK_APP}, {"User-Agent": "Amazon CloudFront", "Accept": "text/html"}],
    ids=["app", "CDN"],
)
def test_a_browser_is_counted_on_its_first_page_in_either_group(start, headers, percent):
    start(percent=percent)
    client = Client(headers=headers)
    for _ in range(2):
        assert open_page(client, "/").text == (HELD_OUT if percent else SHOWN)
        assert Visitor.objects.count() == 1


@pytest.mark.parametrize("agent", [FACEBOOK_APP, "node"])
def test_a_client_that_keeps_no_cookie_is_never_counted(start, agent):
    start()
    for address in ("/", "/", "/api/recommendations/visit/"):
        Client(headers={"User-Agent": agent}).get(address)
    assert not Visitor.objects.exists()


def test_a_program_joins_when_it_sends_the_cookie_back(start):
    start(percent=100)
    client = Client(headers={"User-Agent": "okhttp/4.12.0"})
    assert [(client.get("/").text, Visitor.objects.count()) for _ in range(2)] == [(SHOWN, 0), (HELD_OUT, 1)]


def test_only_markup_that_a_script_fetched_is_added_to(start, tea_shop):
    start(percent=100)
    fetched = {"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Dest": "empty"}
    assert Client().get("/api/recommendations/fragment/", headers=fetched).text.startswith("<img src=")
    assert Client().get("/api/recommendations/", headers=fetched).json()["results"] == []
    assert Client().get("/", headers=fetched).text == HELD_OUT


def test_head_and_prefetch_requests_make_no_visitor(start, client):
    start(percent=100)
    for _ in range(2):
        client.head("/")
        assert client.get("/", headers={"Sec-Purpose": "prefetch"}).text == HELD_OUT
    assert not Visitor.objects.exists()


def test_a_made_up_cookie_makes_no_visitor(start, client):
    experiment = start()
    for value in (f"{experiment.pk}-1234", f"{experiment.pk}-1234:signature"):
        client.cookies[COOKIE] = value
        client.get("/api/recommendations/visit/")
        client.get("/")
    assert not Visitor.objects.exists()


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, {}], ids=str
)
def test_a_gateways_post_does_not_replace_the_cookie_that_it_withholds(start, client, headers):
    start()
    assert not client.post("/", {"paid": "yes"}, headers=headers).cookies


def test_a_post_from_the_shops_own_page_or_from_an_app_is_given_a_group(start):
    start(percent=100)
    assert Client().post("/", headers={"Sec-Fetch-Site": "same-origin"}).text == HELD_OUT
    assert Client().post("/", {}, content_type="application/json").text == HELD_OUT


@pytest.mark.django_db(transaction=True)
def test_an_order_counts_a_visitor_who_was_not_counted_yet(start, client, place_orders, settings):
    tea = place_orders([["tea"]])["tea"]
    order = Order.objects.get()
    with lagging_replica(settings):
        experiment = start(percent=100)
        client.get("/")
        reference = shopper_reference(checkout_request(client))
        record_purchase(reference, [(tea, 5)], order=order)
    group = looks(experiment)[-1].held_out
    assert (group.visitors, group.orders, group.revenue) == (1, 1, 5)
    assert len(reference) < 200


def test_another_sites_script_takes_part_if_the_browser_allows_its_cookies(start, settings):
    settings.SESSION_COOKIE_SAMESITE = "None"
    start(percent=100)
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "empty"}
    assert Client().get("/", headers=headers).text == SHOWN
    response = Client().get("/", headers=headers | {"Sec-Fetch-Storage-Access": "active"})
    assert (response.text, response.cookies[COOKIE]["samesite"]) == (HELD_OUT, "None")


def test_a_link_from_another_site_brings_a_visitor(start, client):
    start(percent=100)
    assert (
        client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).text
        == HELD_OUT
    )


def test_a_visitor_joins_on_consenting(start, client, configure):
    configure(CONSENT="tests.recommendations.tracking.shoppers.has_consented")
    start(percent=100)
    assert (client.get("/").text, len(client.cookies)) == (SHOWN, 0)
    client.cookies["consent"] = "yes"
    assert (open_page(client, "/").text, Visitor.objects.count()) == (HELD_OUT, 1)


def test_a_damaged_or_old_cookie_is_replaced(start, client):
    earlier = start()
    lifecycle.stop(earlier)
    current = start()
    for value in ("junk", f"{current.pk}-{'9' * 40}", f"{earlier.pk}-5"):
        client.cookies[COOKIE] = value
        assert client.get("/").cookies[COOKIE].value.startswith(f"{current.pk}-")


@pytest.mark.parametrize("address", ["/cached/", "/"], ids=["cache_page", "middleware"])
def test_no_group_reaches_another_through_a_cache(start, visit, settings, address):
    if address == "/":
        cache = "django.middleware.cache.{}CacheMiddleware".format
        settings.MIDDLEWARE = [cache("Update"), *settings.MIDDLEWARE, cache("FetchFrom")]
    start()
    Client(headers={"User-Agent": GOOGLEBOT}).get(address)
    clients = [visit(address, held_out) for held_out in (False, True)]
    assert [client.get(address).text for client in clients * 2] == [SHOWN, HELD_OUT] * 2


def test_a_cached_block_is_the_same_for_everyone(start, client):
    start(percent=100)
    assert client.get("/block/").text == "suggestions nothing"


def test_a_block_does_not_store_what_the_view_made_for_the_holdout_group(start, client):
    experiment, seen = start(percent=50), []
    for number in (101, 199, 101):  # held out, not held out, and held out again
        client.cookies["alsobought_visitor"] = f"{experiment.pk}-{number}"
        seen.append(client.get("/before-block/").text)
    assert seen == ["nothing", "suggestions", "suggestions"]


def test_proxies_are_told_not_to_share(start, client):
    start()
    response = client.get("/public/")
    assert (response["Cache-Control"], response["Vary"]) == ("private, no-cache", "Cookie")


def test_it_ends_by_itself(start, client, time_machine):
    start(percent=100)
    assert client.get("/").text == HELD_OUT
    time_machine.move_to(timezone.now() + timedelta(days=181))
    assert client.get("/").text == SHOWN


@pytest.mark.django_db(transaction=True)
def test_orders_count_while_they_stand_and_figures_outlive_visitors(start, visit, place_orders, time_machine):
    tea = place_orders([["tea"]] * 4)["tea"]
    first, second, refunded, late = Order.objects.order_by("pk")
    experiment = start()
    shown, held_out, _ = (visit("/", held_out) for held_out in (False, True, True))
    for _ in range(2):
        record_purchase(checkout_request(shown), [(tea, 5), (None, 1)], order=first)
    time_machine.move_to(timezone.now() + timedelta(days=1))
    record_purchase(checkout_request(shown), [(tea, 2)])
    record_purchase(shopper_reference(checkout_request(held_out)), [(tea, 7)], order=second)
    record_purchase(checkout_request(held_out), [(tea, 100)], order=refunded)
    lifecycle.stop(experiment)
    record_purchase(checkout_request(held_out), [(tea, 1000)], order=late)
    Order.objects.filter(pk=refunded.pk).update(status="refunded")

    expire()
    days = looks(Experiment.objects.get())
    groups = [[(each.visitors, each.orders, each.revenue) for each in (d.shown, d.held_out)] for d in days]
    assert groups == [[(1, 1, 6), (2, 0, 0)], [(1, 2, 8), (2, 1, 7)]]
    assert Visitor.objects.count() == 3

    time_machine.shift(timedelta(days=31))
    expire()
    assert (Visitor.objects.count(), VisitorOrder.objects.count()) == (0, 0)
    assert looks(Experiment.objects.get()) == days
