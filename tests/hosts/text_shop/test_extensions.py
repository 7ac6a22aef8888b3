"""Each extension point, used as docs/integration.md describes it."""

import re
import subprocess
from datetime import timedelta
from pathlib import Path
from threading import get_ident
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command
from django.db import connections
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

import recommendations
from recommendations.models import DailyTotal, MiningRun
from recommendations.runs import pipeline, publishing
from recommendations.signals import run_published
from recommendations.suggestions import buy_again
from tests.conftest import skip_if_not_installed
from tests.hosts import manual
from tests.hosts.contract import ADMIN, API, BASKETS, Host, admin_pages, mine, names
from tests.hosts.text_shop.extensions import InsightsRouter
from tests.hosts.text_shop.models import Article, CartItem, GiftCard, Item
from tests.servers import find_program, wait_until

EXTENSIONS = "tests.hosts.text_shop.extensions"
pytestmark = pytest.mark.django_db(databases="__all__")
committing = pytest.mark.django_db(databases="__all__", transaction=True)


GENERIC = {
    "LINE_MODEL": "text_shop.Item",
    "ORDER_FIELD": "order_number",
    "PRODUCT_FIELD": "object_id",
    "TIME_FIELD": "sold_at",
    "CUSTOMER_FIELD": "buyer",
}


class TestGenericLines(Host):
    @pytest.fixture(
        autouse=True, params=[GENERIC, {"LINE_SOURCE": f"{EXTENSIONS}.sold_items"}], ids=["paths", "source"]
    )
    def _generic_lines(self, request, settings):
        settings.RECOMMENDATIONS = request.param | {
            "PRODUCT_MODEL": "text_shop.Article",
            "AVAILABLE_PRODUCTS": f"{EXTENSIONS}.listed",
        }

    def sell(self, baskets, days_ago=0, buyer=""):
        first, sold_at = Item.objects.count(), timezone.now() - timedelta(days_ago)
        for number, basket in enumerate(baskets, first):
            for each in basket:
                if isinstance(each, str):
                    each, _ = Article.objects.get_or_create(code=each, name=each)
                Item.objects.create(order_number=number, sold=each, sold_at=sold_at, buyer=buyer)

    def test_a_generic_relation_is_mined(self):
        call_command("check", "--tag=recommendations")
        card = GiftCard.objects.create()
        Article.objects.create(code=card.pk, name="has the gift card's key")
        self.sell([*BASKETS, *[["tea", card]] * 12, *[["soap"]] * 30])
        assert mine().order_count == len(BASKETS) + 42
        assert names("tea") == ["honey", "mug", "lemon"]

    def test_a_cart_may_hold_things_of_other_models(self, render):
        self.sell(BASKETS)
        card = GiftCard.objects.create()
        twin = Article.objects.create(code=card.pk, name="has the gift card's key")
        self.sell([[twin, "soap"]] * 9)
        mine()
        butter = Article.objects.get(name="butter")
        for cart in ([butter, card], [CartItem.objects.create(product=each) for each in (butter, card)]):
            assert names(cart) == ["bread"]
            assert "Because you have butter" in render("{% also_bought cart %}", cart=cart)

    def test_a_customers_orders_are_read_from_them(self):
        card = GiftCard.objects.create()
        Article.objects.create(code=card.pk, name="has the gift card's key")
        self.sell(BASKETS)
        self.sell([["lemon", card]] * 2, buyer="ann")
        mine()
        assert [str(each.product) for each in buy_again("ann")] == ["lemon"]

    def test_history_applies_to_it(self, configure):
        configure(HISTORY=timedelta(days=30))
        self.sell([["tea", "soap"]] * 9, days_ago=31)
        self.sell(BASKETS, days_ago=29)
        assert mine().order_count == len(BASKETS)

    def test_a_product_deleted_since_its_sale_is_not_suggested(self):
        self.sell(BASKETS)
        Article.objects.filter(name="mug").delete()
        mine()
        assert names("tea") == ["honey", "lemon"]


class TestSerializer(Host):
    def test_it_decides_what_the_api_shows_of_a_product(self, client, configure, products):
        configure(PRODUCT_SERIALIZER=f"{EXTENSIONS}.ArticleSerializer")
        query = {"product": products["butter"].pk, "source": "rule"}
        [single] = client.get(API, query).json()["results"]
        [batch] = client.get(f"{API}batch/", query).json()["results"]
        bread = {"code": "007", "price": "2.50", "picture": "http://testserver/pictures/bread.png"}
        assert single["product"] == batch["results"][0]["product"] == bread

    def test_without_one_no_field_of_the_model_is_shown(self, client, products):
        [result] = client.get(API, {"product": products["butter"].pk, "source": "rule"}).json()["results"]
        assert result["product"] == {"id": "007", "name": "bread", "url": None}


class TestTemplates(Host):
    @pytest.fixture
    def override(self, settings, tmp_path):
        settings.TEMPLATES = [settings.TEMPLATES[0] | {"DIRS": [tmp_path]}]
        return lambda name, source: manual.append(tmp_path, {f"recommendations/{name}.html": source})

    def test_one_card_serves_both_tags_and_sees_the_pages_context(self, client, override, products):
        override("card", "[{{ product }} at {{ product.price }} from {{ request.path }}]")
        listed, bundled = client.get("/articles/tea/").text.split("Frequently bought together")
        assert "[lemon at 2.50 from /articles/tea/]" in listed
        assert "[honey at 2.50 from /articles/tea/]" in bundled

    def test_the_list_can_be_replaced(self, client, override, products):
        override("also_bought", "{% for each in related %}({{ each.product }}){% endfor %}")
        assert "(mug)(lemon)" in client.get("/articles/tea/").text

    def test_the_bundle_can_be_extended_with_a_form(self, client, override, products):
        override(
            "bought_together",
            '{% extends "recommendations/bought_together.html" %}'
            "{% block purchase %}{% csrf_token %}Add {{ bundle|join:' and ' }}{% endblock %}",
        )
        html = client.get("/articles/butter/").text
        assert "Frequently bought together" in html
        assert re.search(r'name="csrfmiddlewaretoken" value="\w+">Add butter and bread', html)


class TestReplica(Host):
    def test_lines_are_read_there_and_nothing_is_written(self, configure, store):
        configure(DATABASE="replica")
        store.place(BASKETS, using="replica")
        products = store.place([["tea", "soap"]] * 5 + [["honey"], ["mug"], ["lemon"]])
        with (
            CaptureQueriesContext(connections["default"]) as primary,
            CaptureQueriesContext(connections["replica"]) as replica,
        ):
            assert mine().order_count == len(BASKETS)
        assert not primary.captured_queries
        assert {query["sql"].split()[0] for query in replica} <= {"SELECT", "DECLARE", "SAVEPOINT", "RELEASE"}

        store.withdraw(products["mug"])  # the replica has not heard of this
        assert names(products["tea"]) == ["honey", "lemon"]


@committing
class TestSignal(Host):
    @pytest.fixture
    def listen(self):
        receivers = []

        def connect(receiver):
            receivers.append(receiver)
            run_published.connect(receiver)

        yield connect
        for receiver in receivers:
            run_published.disconnect(receiver)

    def test_it_is_sent_once_the_new_rules_are_served(self, listen, store):
        tea = store.place(BASKETS)["tea"]
        heard = []
        listen(lambda run, **kwargs: heard.append((run.pk, run.state, names(tea, limit=1))))
        first = mine()
        assert mine().state == "unchanged"
        store.place([["tea", "jam"]] * 40 + [["bread"]] * 40)
        second = mine()
        first.refresh_from_db()
        publishing.roll_back(first)
        assert heard == [
            (first.pk, "live", ["honey"]),
            (second.pk, "live", ["jam"]),
            (first.pk, "live", ["honey"]),
        ]

    def test_a_failing_receiver_is_logged_and_undoes_nothing(self, caplog, listen, store):
        def purge(**kwargs):
            raise ConnectionError("the cache is down")

        store.place(BASKETS)
        listen(purge)
        assert mine().state == "live"
        assert "the cache is down" in caplog.text


class TestTranslation(Host):
    def test_a_catalogue_made_by_makemessages_translates_tags_and_api(
        self, client, monkeypatch, products, settings, tmp_path
    ):
        with skip_if_not_installed():
            find_program("xgettext")
        (tmp_path / "alsobought").symlink_to(recommendations.__path__[0])
        (tmp_path / "locale").mkdir()
        monkeypatch.chdir(tmp_path)
        # Without --ignore, makemessages would write into the app's own catalogue.
        options = "--locale=de", "--symlinks", "--ignore=alsobought/locale", "--no-wrap"
        call_command("makemessages", *options, verbosity=0)
        messages = tmp_path / "locale/de/LC_MESSAGES/django.po"
        # Mark every string that was found, so that one which was not stands out.
        marked = re.sub(r'msgid "(.+)"\nmsgstr ""', r'msgid "\1"\nmsgstr "«\1»"', messages.read_text())
        messages.write_text(marked)
        subprocess.run(["msgfmt", "-o", messages.with_suffix(".mo"), messages], check=True)
        settings.LOCALE_PATHS = [tmp_path / "locale"]

        german = {"headers": {"Accept-Language": "de"}}
        assert "«" not in client.get("/articles/tea/").text
        html = client.get("/articles/tea/", **german).text
        assert "«Customers also bought»" in html
        assert "«Frequently bought together»" in html
        for bad in ({"colour": "red"}, {"product": "7", "limit": 0}, {"product": "x" * 256}):
            [[message]] = client.get(API, bad, **german).json().values()
            assert message.startswith("«")

    def test_the_tags_show_no_untranslated_word(self):
        for template in Path(recommendations.__file__).parent.glob("templates/recommendations/*.html"):
            markup = r"\{% blocktrans.*?endblocktrans\w* %\}|\{%.*?%\}|\{\{.*?\}\}|\{#.*?#\}|<.*?>"
            words = re.sub(markup, "", template.read_text(), flags=re.DOTALL).split()
            assert words in ([], ['nonce=""']), template


@committing
class TestStrictPolicy(Host):
    def test_the_tags_render_and_track_under_it(self, configure, page, products):
        configure(TRACK=True)
        response = page.goto("/articles/tea/")
        assert response.headers["content-security-policy"].startswith("default-src 'self';")
        assert page.locator(".alsobought-related li").all_inner_texts() == ["mug", "lemon"]
        wait_until(DailyTotal.objects.filter(placement="product", source="rule", impressions=2).exists)

    def test_the_admin_works_under_it(self, admin_client, live_server, page, products):
        session = admin_client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        paths = {urlsplit(address).path for address in admin_pages(admin_client)}
        assert len(paths) >= 8
        for path in sorted(paths):  # the fixture fails the test if the browser blocked anything
            page.goto(path)
            page.wait_for_url(f"**{ADMIN}**")


@committing
class TestRouterThatChoosesByThread(Host):
    """As where each shop has a database. Our threads would be sent to another's, here one with no tables."""

    def test_a_runs_threads_stay_in_its_database(self, monkeypatch, settings, store):
        store.place(BASKETS)
        here, ours = get_ident(), InsightsRouter().db_for_read

        def choose(model, **hints):
            return ours(model) if get_ident() == here else "replica"

        def await_a_heartbeat(run):
            if run.phase == "read" and not run.progress:
                wait_until(MiningRun.objects.filter(phase="read").exists)

        settings.DATABASE_ROUTERS = [SimpleNamespace(db_for_read=choose, db_for_write=choose)]
        monkeypatch.setattr("recommendations.store.writing.BATCH_ROWS", 2)  # for several threads to write
        assert pipeline.mine(watcher=await_a_heartbeat).state == "live"
        assert names(Article.objects.get(name="butter")) == ["bread"]
