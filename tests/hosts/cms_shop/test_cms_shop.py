"""Neither wagtail-cache nor django CMS may pass one visitor's shelves on to another."""

import pytest
from cms.api import add_plugin, create_page
from django.contrib.auth.models import User
from django.test import Client

from recommendations import mail
from recommendations.experiments import lifecycle
from recommendations.models import Experiment, Visitor
from recommendations.runs.pipeline import mine
from recommendations.suggestions import suggest
from tests.recommendations.conftest import configure, forget_products  # noqa: F401
from tests.recommendations.experiments.conftest import open_page

UPDATE, FETCH = (f"wagtailcache.cache.{name}CacheMiddleware" for name in ("Update", "FetchFrom"))


def needs_wagtail_cache():
    """Its release 3.0 does not import on Django 6.1."""
    pytest.importorskip("wagtailcache.cache", exc_type=ImportError)


@pytest.fixture(autouse=True)
def products(place_orders):
    place_orders([["tea", "honey"]] * 12)
    products = place_orders([["coffee"]] * 4, customer="ann")
    mine()
    return products


@pytest.fixture(
    params=[
        "wagtail-cache's middleware last",
        "our middleware last",
        "/decorated/",
        "/decorated-later/",
        "in_template.html",
        "in_plugin.html",
    ]
)
def address(request, settings):
    """A page with shelves, behind one of the caches."""
    *others, ours = settings.MIDDLEWARE
    if request.param.endswith(".html"):
        page = create_page("Shelves", request.param, "en")
        if request.param == "in_plugin.html":
            add_plugin(page.get_placeholders("en").get(), "ShelvesPlugin", "en")
        return page.get_absolute_url("en")
    needs_wagtail_cache()
    if request.param.startswith("/"):
        return request.param
    last = [FETCH, ours] if request.param == "our middleware last" else [ours, FETCH]
    settings.MIDDLEWARE = [UPDATE, *others, *last]
    return "/plain/"


def has_shelf(client, address):
    response = open_page(client, address)
    assert response.status_code == 200
    return "alsobought-item" in response.text


def test_a_page_that_is_the_same_for_everyone_is_still_cached(address):
    first, second = (Client().get(address).text for _ in range(2))
    assert "data-alsobought=" in first  # a token holds the time at which it was rendered
    assert first == second


def test_each_group_keeps_its_own_page(address):
    lifecycle.start(Experiment(name="x"))
    clients = [Client() for _ in range(24)]
    first = [has_shelf(client, address) for client in clients]
    assert [has_shelf(client, address) for client in clients] == first
    assert 0 < first.count(False) == Visitor.objects.filter(held_out=True).count() < 24
    assert Visitor.objects.count() == 24


@pytest.mark.parametrize("signed_in", [True, False], ids=["signed in", "known to the session"])
def test_a_personal_shelf_reaches_nobody_else(address, client, signed_in):
    ann = User.objects.get(username="ann")
    if signed_in:
        client.force_login(ann)
    session = client.session
    session["member"] = ann.pk
    session.save()
    assert "Buy it again" in client.get(address).text
    assert "Buy it again" not in Client().get(address).text


def test_consent_is_seen_although_wagtail_cache_removes_cookies(address, client, configure):  # noqa: F811
    configure(CONSENT="tests.recommendations.tracking.shoppers.has_consented")
    lifecycle.start(Experiment(name="x", percent=100))
    assert has_shelf(client, address)
    client.cookies["consent"] = "yes"
    assert not has_shelf(client, address)


def test_an_email_link_keeps_the_parameters_that_wagtail_cache_removes(products, client, settings):
    needs_wagtail_cache()
    settings.MIDDLEWARE = [UPDATE, *settings.MIDDLEWARE, FETCH]
    link = mail.link(suggest(products["tea"])[0], "http://testserver")
    assert client.get(link, {"utm_source": "news"})["Location"].endswith("?utm_source=news")
