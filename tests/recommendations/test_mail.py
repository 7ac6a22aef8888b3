import contextvars
import re
from datetime import timedelta

import pytest
from django.db import transaction
from django.http import JsonResponse
from django.test import Client
from django.urls import include, path
from django.utils import timezone

from recommendations import mail
from recommendations.experiments import lifecycle
from recommendations.models import Click, DailyTotal, Experiment, Sale, Visitor, VisitorOrder
from recommendations.suggestions import suggest
from recommendations.tracking import record_purchase
from shop.models import Order, Product
from tests.hosts import manual
from tests.recommendations.tracking.shoppers import GOOGLEBOT, checkout_request, totals

SITE = "https://shop.example"


def pay(request, pk):
    order, suggested = Order.objects.get(pk=pk), []

    def send():
        suggested.append(len(mail.suggest_for_order(order, order.lines.all())))

    with transaction.atomic():
        if request.POST["when"] == "before the order is recorded":
            send()
        else:
            transaction.on_commit(lambda: contextvars.Context().run(send))  # a worker knows no request
        record_purchase(request, [(order.lines.get().product, 5)], order=order)
    return JsonResponse({"suggested": suggested})


urlpatterns = [path("pay/<int:pk>/", pay), path("", include("shop.urls"))]


@pytest.fixture
def order(tea_shop, place_orders):
    place_orders([["tea"]])
    return Order.objects.latest("pk")


@pytest.fixture
def send_thanks(mailoutbox):
    """The how-to's own code."""
    module = {}
    exec(manual.files("docs/email.md")["mysite/emails.py"], module)

    def send(order):
        module["send_thanks"](order, "ann@example.com")
        return mailoutbox[-1].body, mailoutbox[-1].alternatives[0].content

    return send


@pytest.fixture
def link(tea_shop):
    return mail.link(suggest(tea_shop["tea"])[0], SITE).removeprefix(SITE)


def test_the_how_to(order, send_thanks, tea_shop, client, django_capture_on_commit_callbacks):
    Product.objects.filter(name="honey").update(name="<honey> & co")
    text, html = send_thanks(order)
    assert "Customers also bought\n\n<honey> & co\nhttps://shop.example/" in text
    assert "&lt;honey&gt; &amp; co</a>" in html
    assert not re.search("<script|<honey|>tea<", html)
    links = re.findall(r'href="(.*?)"', html)
    assert links == re.findall(r"https://\S+", text)
    assert len(links) == 4

    honey = tea_shop["honey"]
    for _ in range(2):
        assert client.get(links[0].removeprefix(SITE))["Location"] == honey.get_absolute_url()
    with django_capture_on_commit_callbacks(execute=True):
        record_purchase(checkout_request(client), [(honey, 4)])
    assert totals() == {("email", "rule"): (0, 1, 1, 4)}
    assert DailyTotal.objects.get().email_clicks == 1
    assert Sale.objects.get().because == (str(tea_shop["tea"].pk),)


def test_the_how_tos_card(tea_shop, settings, tmp_path):
    manual.append(tmp_path, manual.files("docs/email.md", "Your own look"))
    settings.TEMPLATES = [settings.TEMPLATES[0] | {"DIRS": [tmp_path / "templates"]}]
    assert "honey</a> 1.00" in mail.render(suggest(tea_shop["tea"]), SITE).html


def test_in_a_shop_without_djangos_template_engine(tea_shop, settings):
    settings.TEMPLATES = []
    assert "honey</a>" in mail.render(suggest(tea_shop["tea"]), SITE).html


@pytest.mark.parametrize("holdout", ["nothing", "bestsellers"])
def test_the_holdout_groups_email(order, send_thanks, holdout):
    experiment = lifecycle.start(Experiment(name="x", holdout=holdout))
    today = timezone.localdate()
    visitor = Visitor.objects.create(id=1, experiment=experiment, day=today, held_out=True)
    VisitorOrder.objects.create(visitor=visitor, day=today, order=order.pk, amounts={})
    text, _ = send_thanks(order)
    assert ("Popular in the shop\n\nbutter" in text) == ("https:" in text) == (holdout == "bestsellers")
    assert not re.search("also bought|\ntea\n", text)
    assert bool(mail.suggest_for_order(order, order.lines.all(), exclude=None)) == (holdout == "bestsellers")
    lifecycle.stop(experiment)
    assert "also bought" in send_thanks(order)[0]


@pytest.mark.django_db(transaction=True)
@pytest.mark.urls(__name__)
@pytest.mark.parametrize("when", ["in a worker at the commit", "before the order is recorded"])
def test_a_held_out_buyer_gets_no_suggestions_whichever_runs_first(order, client, when):
    lifecycle.start(Experiment(name="x", percent=100))
    client.get(order.lines.get().product.get_absolute_url())
    assert client.post(f"/pay/{order.pk}/", {"when": when}).json() == {"suggested": [0]}
    assert mail.suggest_for_order(order.pk - 1, order.lines.all())


def test_a_link_passes_on_utm_parameters(link, tea_shop, client, monkeypatch):
    query = {"utm_source": "a&b", "utm_campaign": "spring", "next": "/x/"}
    passed = "utm_source=a%26b&utm_campaign=spring"
    assert client.get(link, query)["Location"] == f"{tea_shop['honey'].get_absolute_url()}?{passed}"
    monkeypatch.setattr(Product, "get_absolute_url", lambda product: "/p?id=1&utm_source=own#top")
    assert client.get(link, query)["Location"] == f"/p?id=1&{passed}#top"


def test_a_link_leads_only_to_its_product(link, tea_shop, client):
    honey = tea_shop["honey"]
    assert client.get(link, {"next": "https://elsewhere.example/"})["Location"] == honey.get_absolute_url()
    assert client.get(link.replace("click/", "click/x")).status_code == 404
    honey.delete()
    assert client.get(link).status_code == 404


def test_an_old_link_still_works_and_no_cache_keeps_it(link, client, time_machine):
    time_machine.move_to(timezone.now() + timedelta(days=400))
    response = client.get(link)
    assert (response.status_code, Click.objects.count()) == (302, 1)
    assert "no-store" in response["Cache-Control"]


def test_link_checkers_are_led_on_and_not_counted(link, client):
    assert (
        client.head(link).status_code
        == Client(headers={"User-Agent": GOOGLEBOT}).get(link).status_code
        == 302
    )
    assert totals() == {}


def test_without_tracking_links_are_direct(link, tea_shop, configure, client):
    configure(TRACK=False)
    assert mail.link(suggest(tea_shop["tea"])[0], SITE) == SITE + tea_shop["honey"].get_absolute_url()
    assert (client.get(link).status_code, totals()) == (302, {})


def test_the_site_must_be_an_address(tea_shop):
    with pytest.raises(ValueError, match="site must be an address"):
        mail.render(suggest(tea_shop["tea"]), "shop.example")
