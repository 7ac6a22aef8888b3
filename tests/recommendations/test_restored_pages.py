"""load.js on a page that Back has restored, after the customer whose shelves it shows has signed out."""

import pytest
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.template import RequestContext, Template
from django.urls import include, path
from playwright.sync_api import expect

from recommendations.runs.pipeline import mine

pytestmark = pytest.mark.urls(__name__)
SHELVES = Template(
    '{% load recommendations %}<main>{% also_bought_later shelf="buy_again" %}</main>'
    '<aside>{% also_bought_later shelf="bestsellers" %}</aside>'
)
urlpatterns = [
    path("shelves/", lambda request: HttpResponse(SHELVES.render(RequestContext(request)))),
    path("", include("shop.urls")),
]
WAYS_TO_RESTORE = {
    "the browser's own cache": "dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))",
    "a copy, as Turbo and htmx keep": "document.body.replaceWith(document.body.cloneNode(true))",
}


def test_a_customers_shelves_go_at_once_and_the_rest_stays(
    page, tea_shop, place_orders, configure, client, live_server
):
    configure(CUSTOMER_FIELD="order__customer")
    place_orders([["coffee"]] * 4, customer="ann")
    mine()
    client.force_login(User.objects.get(username="ann"))
    cookie = {"name": "sessionid", "value": client.session.session_key, "url": live_server.url}
    for way, restore in WAYS_TO_RESTORE.items():
        page.context.add_cookies([cookie])
        page.goto("/shelves/")
        expect(page.locator("main")).to_contain_text("coffee")
        expect(page.locator("aside")).to_contain_text("butter")
        page.context.clear_cookies()

        # This reads the page as soon as the script has reacted, and so before the server can answer.
        own, shared = page.evaluate(
            f"""async () => {{
                await {restore};
                return [...document.querySelectorAll("[data-alsobought-src]")].map((each) => each.innerText);
            }}"""
        )
        assert own == "", way
        assert "butter" in shared, way
