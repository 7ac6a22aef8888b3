"""Experiments in the demo shop, through every interface."""

import asyncio
import re

import pytest
from django.db import connection
from django.template import RequestContext, Template
from django.test import Client
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from recommendations import decisions
from recommendations.experiments import group_of, lifecycle
from recommendations.models import Visitor, VisitorOrder
from recommendations.suggestions import bundle, suggest, suggest_many
from recommendations.tracking import record_purchase
from shop.models import Order
from tests.browsing import follow
from tests.recommendations.experiments.conftest import open_page
from tests.servers import wait_until

API = "/api/recommendations/"


def sources_in(html):
    return set(re.findall(r'alsobought-item alsobought-(\w+)"', html))


@pytest.mark.parametrize(
    ("holdout", "held_out", "sources"),
    [
        ("nothing", False, {"pinned", "rule", "popular"}),
        ("nothing", True, set()),
        ("bestsellers", True, {"popular"}),
    ],
)
def test_tags_rest_and_python_agree(tea_shop, start, visit, holdout, held_out, sources):
    tea = tea_shop["tea"]
    decisions.pin(tea, tea_shop["soap"])
    start(holdout=holdout)
    client, query = visit(tea.get_absolute_url(), held_out), {"product": tea.pk}
    page = client.get(tea.get_absolute_url())
    request = page.wsgi_request
    assert group_of(request) == (holdout if held_out else "suggestions")

    batch = client.get(f"{API}batch/", query).json()["results"][0]
    for answer in (client.get(API, query).json(), batch):
        assert {each["source"] for each in answer["results"]} == sources
    for found in (suggest(tea, request=request), *suggest_many([tea], request=request)):
        assert {each.source for each in found} == sources
    assert (
        sources_in(page.text)
        == sources_in(client.get(f"{API}fragment/", query | {"limit": 9}).text)
        == sources
    )

    bundles = client.get(f"{API}bundle/", query).json()["results"], bundle(tea, request).suggested
    assert {*map(bool, bundles), "alsobought-bundle" in page.text} == {not held_out}
    assert Visitor.objects.count() == 1


def test_bestsellers_only_is_the_plain_list(tea_shop, start, client):
    plain = [each.product.name for each in suggest([], exclude=tea_shop["tea"])]
    start(holdout="bestsellers", percent=100)
    results = client.get(API, {"product": tea_shop["tea"].pk}).json()["results"]
    assert [each["product"]["name"] for each in results] == plain


@pytest.mark.parametrize("query", [{"shelf": "for_you"}, {"shelf": "also_bought"}, {"page": "home"}], ids=str)
def test_bestsellers_only_is_headed_as_such_for_a_customer(tea_shop, place_orders, start, client, query):
    place_orders([["tea"]], customer="ann")
    client.force_login(Order.objects.latest("pk").customer)
    start(holdout="bestsellers", percent=100)
    html = client.get(f"{API}fragment/", query | {"personal": "true"}).text
    assert re.findall(r'alsobought-heading">(.*?)<', html) == ["Popular in the shop"]


def test_bestsellers_only_adds_no_shelf_that_the_other_group_lacks(tea_shop, start, client):
    start(holdout="bestsellers", percent=100)
    assert client.get(f"{API}fragment/", {"shelf": "for_you"}).text == ""


def test_a_start_and_a_stop_reach_a_warm_process_at_once(tea_shop, start, client):
    def shown():
        return bool(client.get(API, {"product": tea_shop["tea"].pk}).json()["results"])

    assert shown()
    experiment = start(percent=100)
    assert not shown()
    assert not shown()
    lifecycle.stop(experiment)
    assert shown()


def test_nobody_joins_an_experiment_that_has_ended(tea_shop, start):
    address, late = tea_shop["tea"].get_absolute_url(), Client()
    experiment = start()
    late.get(address)
    lifecycle.stop(experiment)
    assert "alsobought_visitor" not in open_page(Client(), address).cookies
    late.get(f"{API}visit/")
    assert not Visitor.objects.exists()


def test_a_process_that_remembers_the_last_experiment_moves_nobody(tea_shop, start, client):
    address = tea_shop["tea"].get_absolute_url()
    last = start()
    Client().get(address)
    lifecycle.stop(last)
    client.cookies["alsobought_visitor"] = f"{start().pk}-1201"  # given by another process
    page = client.get(address)
    assert "alsobought_visitor" not in page.cookies
    assert not sources_in(page.text)


def test_staff_are_left_out_and_may_view_the_shop_as_either_group(tea_shop, start, admin_client):
    tea, experiment = tea_shop["tea"], start()
    for choice, sees in [(None, True), ("nothing", False), ("suggestions", True)]:
        if choice:
            admin_client.post(
                f"/admin/recommendations/experiment/{experiment.pk}/view-as/", {"group": choice}
            )
        page = open_page(admin_client, tea.get_absolute_url())
        assert bool(sources_in(page.text)) == sees
        record_purchase(page.wsgi_request, [(tea, 5)])
    assert not Visitor.objects.exists()


def test_a_visitor_who_signs_in_as_staff_has_no_orders_counted(tea_shop, start, visit, admin_user):
    tea = tea_shop["tea"]
    start()
    client = visit(tea.get_absolute_url(), held_out=True)
    record_purchase(client.get("/").wsgi_request, [(tea, 5)])
    client.force_login(admin_user)
    record_purchase(client.get("/").wsgi_request, [(tea, 5)])
    assert VisitorOrder.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_a_counted_visitor_costs_no_query(tea_shop, start):
    def queries(client):
        with CaptureQueriesContext(connection) as run:
            client.get(tea_shop["tea"].get_absolute_url())
        return len(run)

    usual = [queries(Client()) for _ in range(2)][-1]
    start(percent=0)
    queries(Client())
    client = Client()
    assert queries(client) == usual + 1
    client.get(f"{API}visit/")
    assert queries(client) == usual


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("in_event_loop", [False, True])
def test_a_cached_block_never_holds_the_holdout_groups_shelf(tea_shop, start, rf, in_event_loop):
    rf.cookies["alsobought_visitor"] = f"{start(percent=100).pk}-1"
    tag = "{% also_bought it %}"
    source = "{% load cache recommendations %}{% cache 60 x %}" + tag + "{% endcache %}|" + tag
    context = RequestContext(rf.get("/"), {"it": tea_shop["tea"]})

    async def view():
        return Template(source).render(context)

    cached, live = (asyncio.run(view()) if in_event_loop else Template(source).render(context)).split("|")
    assert ("honey" in cached, live) == (True, "")


def test_the_preview_is_outside_it(tea_shop, start, admin_client):
    start(percent=100)
    assert (
        "honey"
        in admin_client.get("/admin/recommendations/rule/preview/", {"products": tea_shop["tea"].pk}).text
    )
    assert not Visitor.objects.exists()


def test_a_merchant_runs_one_in_a_browser(page, browser, live_server, tea_shop, admin_user):
    page.goto("/admin/recommendations/experiment/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("password")
    follow(page.get_by_role("button", name="Log in"))
    page.get_by_label("Name").fill("Winter")
    follow(page.get_by_role("button", name="Start an experiment"))
    expect(page.locator(".ab-verdict")).to_contain_text("Too early to tell")

    orders, visitors = {}, {True: 0, False: 0}
    while len(orders) < 2:
        shopper = browser.new_page(base_url=live_server.url)
        shopper.goto(tea_shop["bread"].get_absolute_url())
        sees = shopper.locator(".alsobought").count() > 0
        visitors[sees] += 1
        wait_until(lambda: Visitor.objects.count() == sum(visitors.values()))
        if sees not in orders:
            shopper.get_by_label("Quantity").fill("3" if sees else "2")
            follow(shopper.get_by_role("button", name="Add to cart", exact=True))
            assert (shopper.locator(".alsobought").count() > 0) == sees
            follow(shopper.get_by_role("link", name="Go to checkout"))
            follow(shopper.get_by_role("button", name="Place order"))
            orders[sees] = Order.objects.latest("pk").pk
        shopper.close()

    def rows():
        page.reload()
        return [row.locator("td").all_inner_texts()[:3] for row in page.locator(".ab-figures tbody tr").all()]

    assert rows() == [[str(visitors[True]), "1", "£3.00"], [str(visitors[False]), "1", "£2.00"]]
    Order.objects.filter(pk=orders[True]).update(status="refunded")
    assert rows()[0][1:] == ["0", "£0.00"]

    follow(page.get_by_role("button", name="Stop for good"))
    follow(page.get_by_role("button", name="Yes, stop it"))
    expect(page.locator(".ab-verdict")).to_contain_text("It ended")
    page.set_viewport_size({"width": 390, "height": 800})
    for report in ("experiment", "dailytotal"):
        page.goto(f"/admin/recommendations/{report}/")
        assert page.evaluate(
            "[...document.querySelectorAll('#content *')].every(e => e.getBoundingClientRect().right <= 390)"
        )
