"""What must hold in every shop. A host subclasses `AnyShop` and gives it a `store` fixture with:

place(baskets, cancelled=False)    one order for each list of names; returns every product by name
withdraw(product)                  stop selling it, without sending a signal
"""

import re
from datetime import date, timedelta
from decimal import Decimal
from html import unescape
from io import StringIO
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from django.core.management import call_command
from django.db import connections
from django.template import RequestContext, Template
from django.utils import timezone

from recommendations import decisions
from recommendations.host import catalogue
from recommendations.host.history import ever_bought
from recommendations.host.lines import all_lines, counted_lines
from recommendations.host.settings import config
from recommendations.models import DailyTotal, MiningRun
from recommendations.models.totals import shop_day
from recommendations.serving import cache
from recommendations.suggestions import suggest
from recommendations.tracking import record_purchase
from recommendations.tracking.sales import Report, Totals

API = "/api/recommendations/"
ADMIN = "/admin/recommendations/"
BASKETS = [
    *[["tea", "honey"]] * 12,
    *[["tea", "honey", "mug"]] * 8,
    *[["tea", "mug"]] * 6,
    *[["tea", "lemon"]] * 8,
    *[["bread", "butter"]] * 20,
    *[["bread"]] * 20,
    ["soap"],
]


def mine(*options):
    call_command("mine_rules", *options, stdout=StringIO())
    return MiningRun.objects.latest("pk")


def names(products, limit=10, sources=("rule", "pinned")):
    return [str(each.product) for each in suggest(products, limit, sources=sources)]


def admin_pages(client):
    """The text of one page of each kind that links in our admin lead to, by address."""
    pages, kinds, waiting = {}, set(), [ADMIN]
    for address in waiting:
        parts = urlsplit(address)
        kind = parts.path, frozenset(parse_qs(parts.query))
        if address.startswith(ADMIN) and kind not in kinds and len(kind[1]) <= 2:
            kinds.add(kind)
            response = client.get(address, follow=True)
            assert response.status_code == 200, address
            pages[address] = response.getvalue().decode()
            links = re.findall(r'<a [^>]*href="([^"#]+)"', pages[address])
            waiting += [urljoin(address, unescape(link)) for link in links]
    return pages


class Host:
    """Fixtures for tests in any host."""

    @pytest.fixture(autouse=True)
    def _errors_are_raised(self, settings):
        settings.DEBUG = True  # otherwise a tag logs its error and renders nothing
        cache.forget()
        catalogue.forget()  # tests reuse primary keys, which a shop does not

    @pytest.fixture
    def configure(self, settings):
        def change(**keys):
            settings.RECOMMENDATIONS = settings.RECOMMENDATIONS | keys

        return change

    @pytest.fixture
    def products(self, store):
        """By name, with rules live. Tea sells with honey, mugs and lemons, in that order."""
        placed = store.place(BASKETS)
        assert mine().state == "live"
        return placed

    @pytest.fixture
    def render(self, client):
        """Render as a page would, with a request that has been through the host's middleware."""
        request = client.get(API).wsgi_request

        def render(source, **values):
            return Template("{% load recommendations %}" + source).render(RequestContext(request, values))

        return render


@pytest.mark.django_db(databases="__all__")
class AnyShop(Host):
    def test_checks_pass(self):
        call_command("check", "recommendations", "--fail-level=WARNING", databases=list(connections))

    def test_a_customers_orders_can_be_searched_for_a_product(self, products, configure):
        configure(CUSTOMER_FIELD=config().order_field)  # each order stands for a customer
        customers = list(all_lines().values_list(config().order_field, flat=True).distinct())
        mug = str(products["mug"].pk)
        assert sum(mug in bought for bought in ever_bought(customers, among=[mug])) == 14

    def test_no_migration_is_missing(self):
        out = StringIO()
        call_command("makemigrations", "--check", "--dry-run", stdout=out)
        assert out.getvalue() == "No changes detected\n"

    def test_an_empty_shop_suggests_nothing(self, store, render):
        tea = store.place([["tea"]], cancelled=True)["tea"]
        assert mine().rule_count == 0
        assert suggest(tea) == []
        assert render("{% also_bought tea %}{% bought_together tea %}", tea=tea) == ""

    def test_rules_are_exact(self, products):
        found = suggest(products["tea"], sources=["rule"])
        assert [(str(each.product), each.confidence) for each in found] == [
            ("honey", 10 / 17),
            ("mug", 7 / 17),
            ("lemon", 4 / 17),
        ]
        assert found[0].lift == pytest.approx(75 / 34)
        assert found[0].because == (products["tea"],)

    def test_a_key_does_as_well_as_an_instance(self, products):
        key = products["tea"].pk
        assert names(key) == names(str(key)) == ["honey", "mug", "lemon"]

    def test_a_cart_is_not_offered_what_it_holds(self, products):
        assert names([products["tea"], products["honey"]]) == ["mug", "lemon"]

    def test_cancelled_orders_are_left_out(self, store, products):
        store.place([["tea", "soap"]] * 8, cancelled=True)
        run = mine("--force")
        assert (run.order_count, run.left_out["excluded_lines"]) == (75, 16)
        assert "soap" not in names(products["tea"])

    def test_mining_again_finds_no_change(self, products):
        assert mine().state == "unchanged"

    def test_a_withdrawn_product_goes_at_once_and_the_next_takes_its_place(self, store, products):
        assert names(products["tea"], limit=2) == ["honey", "mug"]
        store.withdraw(products["honey"])
        assert names(products["tea"], limit=2) == ["mug", "lemon"]

    def test_decisions_apply_at_once_and_outlive_a_run(self, products):
        tea = products["tea"]
        assert names(tea) == ["honey", "mug", "lemon"]
        decisions.block(tea, products["honey"])
        decisions.hide(products["lemon"])
        decisions.pin(tea, products["soap"], position=2)
        assert names(tea) == ["mug", "soap"]
        mine("--force")
        assert names(tea) == ["mug", "soap"]

    def test_pins_keep_their_dates_in_the_shops_time_zone(self, products):
        tea, now, while_ = products["tea"], timezone.now(), timedelta(minutes=20)
        decisions.pin(tea, products["soap"], starts_at=now - while_, ends_at=now + while_)
        decisions.pin(tea, products["bread"], starts_at=now + while_)
        decisions.pin(tea, products["butter"], ends_at=now - while_)
        assert names(tea, sources=["pinned"]) == ["soap"]

    def test_the_api_answers_anyone(self, client, products):
        tea, honey = products["tea"], products["honey"]
        response = client.get(API, {"product": tea.pk, "limit": 1, "source": "rule"})
        assert response.status_code == 200
        [result] = response.json()["results"]
        assert (str(result["product"]["id"]), result["product"]["name"]) == (str(honey.pk), "honey")
        assert list(map(str, result["because"])) == [str(tea.pk)]

    def test_the_api_answers_for_a_listing(self, client, products):
        query = {"product": [products["lemon"].pk, products["butter"].pk], "source": "rule"}
        lists = client.get(f"{API}batch/", query).json()["results"]
        assert [[each["product"]["name"] for each in one["results"]] for one in lists] == [["tea"], ["bread"]]

    def test_the_api_names_a_bad_parameter(self, client, products):
        response = client.get(API, {"product": ""})
        assert (response.status_code, list(response.json())) == (400, ["product"])

    def test_rules_and_runs_are_for_staff(self, client, admin_client, products):
        assert client.get("/api/rules/").status_code in (401, 403)
        rules = admin_client.get("/api/rules/", {"product": products["butter"].pk}).json()["results"]
        bread, butter = str(products["bread"].pk), str(products["butter"].pk)
        assert {(*rule["antecedent"], rule["consequent"]) for rule in rules} == {
            (bread, butter),
            (butter, bread),
        }
        assert [run["state"] for run in admin_client.get("/api/runs/").json()["results"]] == ["live"]

    def test_the_tags_render(self, render, products):
        html = render('{% also_bought tea source="rule" %}', tea=products["tea"])
        assert "Customers also bought" in html
        assert html.index("honey") < html.index("mug") < html.index("lemon")
        html = render("{% bought_together butter %}", butter=products["butter"])
        assert html.index("Frequently bought together") < html.index("butter") < html.index("bread")

    def test_a_view_a_click_and_a_purchase_are_counted(
        self, client, configure, render, store, products, django_capture_on_commit_callbacks
    ):
        configure(TRACK=True)
        html = render('{% also_bought tea limit=1 source="rule" %}', tea=products["tea"])
        tokens = list(map(unescape, re.findall(r'data-alsobought="(.*?)"', html)))
        events = {"impressions": tokens, "clicks": tokens}
        assert client.post(f"{API}events/", events, "application/json").status_code == 204
        with django_capture_on_commit_callbacks(execute=True):
            sold = [(products["honey"], Decimal("4.50")), (products["soap"], Decimal("1.00"))]
            store.place([["honey"]], cancelled=True)
            orders = [
                set(each().values_list(config().order_field, flat=True))
                for each in (all_lines, counted_lines)
            ]
            for order in (min(orders[0] - orders[1]), min(orders[1])):
                record_purchase(client.get(API).wsgi_request, sold, order=order)
        [counted] = Report(shop_day(), shop_day()).totals().values()
        assert counted == Totals(impressions=1, clicks=1, purchases=1, revenue=Decimal("4.50"))

    def test_every_page_of_the_admin_opens(self, admin_client, store, products):
        tea = products["tea"]
        store.place([["tea", "jam"]] * 6)
        mine("--force")
        decisions.pin(tea, products["soap"], ends_at=timezone.now() + timedelta(days=1))
        decisions.block(tea, products["mug"])
        decisions.hide(products["butter"])
        DailyTotal.objects.create(day=date.today(), placement="product", source="rule", clicks=1500)
        pages = admin_pages(admin_client)
        opened = {urlsplit(address).path.removeprefix(ADMIN) for address in pages}
        assert opened >= {"miningrun/", "rule/", "rule/preview/", "rule/pictures/", "pin/add/", "dailytotal/"}
        assert "honey" in pages[f"{ADMIN}rule/"]
        assert "soap" in pages[f"{ADMIN}pin/"]
        assert not [address for address, text in pages.items() if "Deleted product" in text]

    def test_a_merchant_finds_blocks_and_pins_in_the_admin(self, admin_client, products):
        def found(name):
            [product] = admin_client.get(f"{ADMIN}rule/products/", {"term": name}).json()["results"]
            return product["id"]

        rules = admin_client.get(f"{ADMIN}rule/", {"q": "butter"}).text
        for button in re.findall(r'name="block" value="(.*?)"', rules):
            admin_client.post(f"{ADMIN}rule/", {"block": unescape(button)})
        assert names(products["butter"]) == []
        admin_client.post(
            f"{ADMIN}pin/add/", {"given": found("butter"), "suggested": found("mug"), "position": 1}
        )
        assert names(products["butter"]) == ["mug"]
