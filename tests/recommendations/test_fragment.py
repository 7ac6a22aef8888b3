import re
import threading
from functools import partial
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import django_htmx
import pytest
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.template import RequestContext, Template
from django.urls import include, path
from django.views.decorators.cache import cache_page
from playwright.sync_api import expect

from recommendations.experiments import lifecycle
from recommendations.models import DailyTotal, Experiment, Sale, Visitor, VisitorOrder
from recommendations.runs.pipeline import mine
from tests.browsing import follow, wait_for_clicks
from tests.conftest import CHROMIUM_FLAGS
from tests.hosts import manual
from tests.servers import find_program, wait_until

pytestmark = pytest.mark.urls(__name__)
FRAGMENT = "/api/recommendations/fragment/"
HTMX = Path(django_htmx.__file__).parent / "static/django_htmx/htmx-2.min.js"
renderings = []


def rendered(request, source, **values):
    return Template("{% load recommendations %}" + source).render(RequestContext(request, values))


def documented(heading, product):
    """The manual's markup under a heading."""
    return manual.blocks("docs/fragments.md", heading)[0][1].replace("product=12", f"product={product}")


@cache_page(600)
def cached_page(request, pk):
    renderings.append(pk)
    source = documented("A cached Django page", pk) + '{% also_bought_later shelf="buy_again" %}'
    return HttpResponse(rendered(request, source, product=pk))


@cache_page(600)
def viewing(request, pk):
    return HttpResponse(rendered(request, documented("Viewed products", pk), product=pk))


def htmx_page(request, pk):
    config = """<meta name="htmx-config" content='{"includeIndicatorStyles": false}'>"""
    return HttpResponse(config + '<script src="/htmx.js"></script><body>' + 2 * documented("htmx", pk))


urlpatterns = [
    path("cached/<int:pk>/", cached_page),
    path("viewing/<int:pk>/", viewing),
    path("own/", lambda request: HttpResponse(rendered(request, "Shelf: {% buy_again user %}"))),
    path("htmx/<int:pk>/", htmx_page),
    path("htmx.js", lambda request: HttpResponse(HTMX.read_bytes(), content_type="text/javascript")),
    path("", include("shop.urls")),
]


def names(html):
    return re.findall(r'class="card-name">(.*?)<', html)


@pytest.fixture
def ann(tea_shop, place_orders, configure):
    """A customer who keeps buying coffee."""
    configure(CUSTOMER_FIELD="order__customer")
    place_orders([["coffee"]] * 4, customer="ann")
    mine()
    return User.objects.get(username="ann")


def test_it_is_what_the_tags_render(tea_shop, client):
    tea, mug = tea_shop["tea"], tea_shop["mug"]
    query = {"product": tea.pk, "shelf": ["bought_together", "also_bought"], "limit": 3, "exclude": mug.pk}
    response = client.get(FRAGMENT, query)
    tags = "{% bought_together tea exclude=mug %}{% also_bought tea limit=3 exclude=mug %}"
    expected = rendered(response.wsgi_request, tags, tea=tea, mug=mug)

    def unsigned(html):
        return "".join(re.sub(r'(data-alsobought|csrfmiddlewaretoken" value)=".*?"', "", html).split())

    assert "Frequently bought together" in expected
    assert unsigned(response.text) == unsigned(expected)
    assert "private" in response["Cache-Control"]


def test_the_placeholder_asks_for_its_arguments(tea_shop, client, rf, django_assert_num_queries):
    source = '{% also_bought_later items exclude=honey limit=2 source="rule" category=missing %}'
    with django_assert_num_queries(0):
        html = rendered(rf.get("/"), source, items=[tea_shop["tea"]], honey=tea_shop["honey"])
    fragment = client.get(unescape(re.search('src="(.*?)"', html)[1])).text
    assert set(names(fragment)) == {"mug", "lemon"}
    assert "Because you have tea" in fragment


@pytest.mark.parametrize("bad", [{"shelf": "all"}, {"limit": 0}, {"product": "x"}, {"customer": 1}], ids=str)
def test_a_bad_parameter_is_named(db, client, bad):
    response = client.get(FRAGMENT, bad)
    assert (response.status_code, response.json().keys()) == (400, bad.keys())


@pytest.mark.parametrize("shelf", ["also_bought", "bought_together", "bestsellers", "for_you", "buy_again"])
def test_an_empty_shop_gives_an_empty_answer(db, client, shelf, settings):
    settings.DEBUG = True
    assert client.get(FRAGMENT, {"shelf": shelf}).content == b""


def test_a_personal_shelf_is_the_signed_in_users_alone(ann, client, settings):
    cache = "django.middleware.cache.{}CacheMiddleware".format
    settings.MIDDLEWARE = [cache("Update"), *settings.MIDDLEWARE, cache("FetchFrom")]
    client.force_login(ann)
    assert names(client.get(FRAGMENT, {"shelf": "buy_again"}).text) == ["coffee"]
    client.logout()
    assert client.get(FRAGMENT, {"shelf": "buy_again"}).text == ""


def sign_in(page, client, user, live_server):
    client.force_login(user)
    page.context.add_cookies(
        [{"name": "sessionid", "value": client.session.session_key, "url": live_server.url}]
    )


def open_loaded(page, address, fragments):
    page.add_init_script("window.loaded = 0; document.addEventListener('alsobought:loaded', () => loaded++)")
    page.goto(address)
    wait_until(lambda: page.evaluate("loaded") >= fragments)


def test_behind_cache_page(page, browser, ann, tea_shop, client, live_server):
    address = f"{live_server.url}/cached/{tea_shop['bread'].pk}/"
    renderings.clear()
    sign_in(page, client, ann, live_server)
    open_loaded(page, address, 2)
    expect(page.locator(".alsobought-reorders").first).to_contain_text("coffee")
    wait_until(DailyTotal.objects.filter(placement="bundle", impressions=1).exists)

    guest = browser.new_page()
    open_loaded(guest, address, 2)
    expect(guest.locator(".alsobought-bundle")).to_contain_text("butter")
    expect(guest.locator(".alsobought-reorders")).to_have_count(0)

    lifecycle.start(Experiment(name="x", percent=100))
    held_out = browser.new_page()
    open_loaded(held_out, address, 2)
    expect(held_out.locator(".alsobought")).to_have_count(0)
    wait_until(Visitor.objects.exists)
    assert (Visitor.objects.count(), len(renderings)) == (1, 1)


def test_a_failed_request_leaves_nothing_of_the_last_product(page, tea_shop, console_errors):
    open_loaded(page, f"/cached/{tea_shop['bread'].pk}/", 2)
    element = page.locator("[data-alsobought-src]").first
    expect(element).to_contain_text("butter")
    with page.expect_console_message(lambda line: line.type == "error"):
        element.evaluate(f"element => element.dataset.alsoboughtSrc = '{FRAGMENT}?product=x'")
    expect(element).to_be_empty()
    assert any("400" in error for error in console_errors)
    console_errors.clear()


def has_agreed(request):
    return request.COOKIES.get("consent") == "yes"


def test_viewed_products_are_kept_in_the_browser_only_with_consent(page, tea_shop, configure, live_server):
    configure(CONSENT=f"{__name__}.has_agreed")

    def view(name):
        open_loaded(page, f"/viewing/{tea_shop[name].pk}/", 1)
        return page.evaluate("localStorage.length")

    assert view("tea") == 0
    page.context.add_cookies([{"name": "consent", "value": "yes", "url": live_server.url}])
    assert [view(name) for name in ("lemon", "butter", "soap")] == [1, 1, 1]
    assert page.locator(".alsobought-viewed .card-name").all_inner_texts() == ["butter", "lemon"]
    expect(page.locator(".alsobought-related li").first).to_contain_text("Because you viewed butter")
    page.context.clear_cookies()
    assert view("mug") == 0
    expect(page.locator(".alsobought")).to_have_count(0)


def test_back_after_signing_out_shows_nothing_of_the_customer(browser, ann, client, live_server):
    """Playwright turns off the cache that the Back button uses, so this test starts a browser of its own."""
    options = {"args": CHROMIUM_FLAGS, "ignore_default_args": ["--disable-back-forward-cache"]}
    with browser.browser_type.launch(
        executable_path=find_program("chromium", "google-chrome"), **options
    ) as own:
        page = own.new_page()
        sign_in(page, client, ann, live_server)
        page.goto(f"{live_server.url}/own/")
        assert "coffee" in page.content()
        page.goto(f"{live_server.url}/orders/")
        follow(page.get_by_role("button", name="Sign out"))
        expect(page.get_by_role("link", name="Sign in")).to_be_visible()

        # As the Back button's menu does. A script in the page could be cut off by its own navigation.
        devtools = page.context.new_cdp_session(page)
        history = devtools.send("Page.getNavigationHistory")["entries"]
        [earlier] = [entry["id"] for entry in history if entry["url"].endswith("/own/")]
        with page.expect_event("framenavigated"):
            devtools.send("Page.navigateToHistoryEntry", {"entryId": earlier})
        expect(page.locator("body")).to_have_text("Shelf:")


def test_with_htmx(page, tea_shop):
    lifecycle.start(Experiment(name="x", percent=0))
    page.goto(f"/htmx/{tea_shop['bread'].pk}/")
    expect(page.locator(".alsobought-related")).to_have_count(2)
    wait_until(DailyTotal.objects.filter(source="rule", impressions__gt=0).exists)
    follow(page.get_by_role("link", name="butter").first)
    wait_for_clicks(page)
    assert Visitor.objects.count() == 1


@pytest.fixture
def storefront(tmp_path, settings, live_server):
    """A static site on another port, which is another origin, allowed as the manual says."""
    with ThreadingHTTPServer(
        ("localhost", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        origin = f"http://localhost:{server.server_port}"
        values = {"MIDDLEWARE": settings.MIDDLEWARE}
        code = manual.files("docs/fragments.md")["mysite/settings.py"]
        exec(code.replace("https://www.shop.example", origin), {}, values)
        for name, value in values.items():
            setattr(settings, name, value)
        handler = live_server.thread.httpd.get_app().application
        handler.load_middleware()  # the server was started before this test
        (tmp_path / "favicon.ico").touch()
        threading.Thread(target=server.serve_forever).start()
        yield origin
        server.shutdown()
    settings.MIDDLEWARE = settings.MIDDLEWARE[1:]
    handler.load_middleware()


def test_from_another_origin(page, storefront, tmp_path, ann, tea_shop, client, live_server):
    markup = documented("Another origin", tea_shop["bread"].pk)
    (tmp_path / "index.html").write_text(markup.replace("https://api.shop.example", live_server.url))
    lifecycle.start(Experiment(name="x", percent=0))
    sign_in(page, client, ann, live_server)
    page.goto(storefront)
    butter = page.locator(".alsobought-related").get_by_role("link", name="butter")
    expect(butter).to_have_attribute("href", live_server.url + tea_shop["butter"].get_absolute_url())

    page.evaluate(
        "document.querySelector('div').dataset.alsoboughtSrc += '&shelf=buy_again&shelf=also_bought'"
    )
    expect(page.locator(".alsobought-reorders")).to_contain_text("coffee")
    wait_until(DailyTotal.objects.filter(placement="buy_again", impressions=1).exists)
    follow(page.get_by_role("button", name="Add butter to cart"))
    wait_for_clicks(page)
    page.goto("/checkout/")
    follow(page.get_by_role("button", name="Place order"))
    assert VisitorOrder.objects.exists()
    assert (Sale.objects.get().product, Visitor.objects.count()) == (str(tea_shop["butter"].pk), 1)
