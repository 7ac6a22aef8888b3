"""track.js in a real browser, beside the libraries that replace parts of a page."""

import subprocess

import pytest
from django.http import HttpResponse
from django.template import RequestContext, Template
from django.urls import include, path
from playwright.sync_api import expect

from recommendations.experiments import lifecycle
from recommendations.models import DailyTotal, Experiment, Visitor
from tests.conftest import skip_if_not_installed
from tests.servers import find_program, wait_until

pytestmark = pytest.mark.urls(__name__)
TURBO = "@hotwired/turbo@8.0.23"
JQUERY = "/static/admin/js/vendor/jquery/jquery.min.js"  # the admin's copy


def shelf(request, placement):
    source = "{% load recommendations %}{% also_bought product limit=2 placement=placement %}"
    values = {"product": request.GET.get("product"), "placement": placement}
    return Template(source).render(RequestContext(request, values))


def page_with_shelf(request, placement):
    query = request.GET.urlencode()
    return HttpResponse(
        '<!doctype html><html><head><link rel="icon" href="data:,"><script src="/turbo.js"></script>'
        '<meta name="turbo-refresh-method" content="morph"></head>'
        f'<body><h1>{placement}</h1><a href="/page/second/?{query}">Next</a>'
        f"{shelf(request, placement)}</body>"
    )


urlpatterns = [
    path("page/<placement>/", page_with_shelf),
    path("shelf/<placement>/", lambda request, placement: HttpResponse(shelf(request, placement))),
    path("basket/", lambda request: HttpResponse(f'<script src="{JQUERY}"></script><div id="basket"></div>')),
    path("favicon.ico", lambda request: HttpResponse()),
    path("", include("shop.urls")),
]


@pytest.fixture(autouse=True)
def without_content_security_policy(live_server, settings):
    """jQuery runs a script inline, and Turbo adds a style: the demo's policy forbids both."""
    handler = live_server.thread.httpd.get_app().application
    usual = settings.MIDDLEWARE
    settings.MIDDLEWARE = [name for name in usual if "content_security_policy" not in name]
    handler.load_middleware()
    yield
    settings.MIDDLEWARE = usual
    handler.load_middleware()


@pytest.fixture
def turbo(page, tmp_path):
    with skip_if_not_installed():
        npm = find_program("npm")
    options = ["--prefix", tmp_path, "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    subprocess.run([npm, "install", *options, TURBO], check=True, timeout=300)
    script = tmp_path / "node_modules/@hotwired/turbo/dist/turbo.es2017-umd.js"
    page.route("**/turbo.js", lambda route: route.fulfill(path=script))


def counted(column="impressions"):
    return dict(DailyTotal.objects.filter(**{f"{column}__gt": 0}).values_list("placement", column))


def test_when_jquery_brings_the_shelf_and_the_script(page, tea_shop):
    page.goto("/basket/")
    page.evaluate(
        "address => $.get(address, html => $('#basket').html(html))",
        f"/shelf/cart/?product={tea_shop['tea'].pk}",
    )
    wait_until(lambda: counted() == {"cart": 2})
    page.get_by_role("link", name="honey").first.click()
    wait_until(lambda: counted("clicks") == {"cart": 1})


def test_under_turbo_each_new_page_counts_once(page, turbo, tea_shop):
    page.goto(f"/page/first/?product={tea_shop['tea'].pk}")
    wait_until(lambda: counted() == {"first": 2})
    page.evaluate("window.neverReloaded = true")
    page.get_by_role("link", name="Next").click()
    wait_until(lambda: counted() == {"first": 2, "second": 2})
    expect(page.locator("html")).not_to_have_attribute("aria-busy", "true")  # Turbo has ended its visit
    page.go_back()
    expect(page.locator("h1")).to_have_text("first")
    expect(page.locator("html")).not_to_have_attribute("aria-busy", "true")
    page.evaluate("Turbo.visit(location.href, {action: 'replace'})")  # morphs the page in place
    wait_until(lambda: counted() == {"first": 4, "second": 2})
    assert page.evaluate("window.neverReloaded")


@pytest.mark.parametrize("percent", [0, 100])
def test_a_visitor_whose_first_shelf_comes_through_turbo_is_counted(page, turbo, tea_shop, percent):
    page.goto(f"/page/first/?product={tea_shop['tea'].pk}")
    lifecycle.start(Experiment(name="x", percent=percent))
    page.get_by_role("link", name="Next").click()
    expect(page.locator("h1")).to_have_text("second")
    wait_until(Visitor.objects.exists)
    assert Visitor.objects.get().held_out == bool(percent) == (page.locator(".alsobought").count() == 0)
