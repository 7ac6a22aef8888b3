import subprocess
import sys
from datetime import date, timedelta
from uuid import uuid4

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.models import Exists, F, OuterRef, Sum

from recommendations.models import MiningRun
from recommendations.runs.health import health
from recommendations.suggestions import buy_again, suggest, suggest_many
from tests.hosts.contract import ADMIN, API, BASKETS, AnyShop, Host, mine, names
from tests.hosts.keys import seeded_uuid
from tests.hosts.uuid_shop.models import Book, CartLine, Category, Line, Order, Product, ShopWindow, Variant


def distinct(request):
    return Product.objects.filter(variants__stock__gt=0).distinct().order_by("category__id", "title")


def distinct_on(request):
    """PostgreSQL's own way to undo a join."""
    products = Product.objects.filter(variants__stock__gt=0)
    return products.distinct("pk") if connection.features.can_distinct_on_fields else products.distinct()


def aggregated(request):
    return Product.objects.annotate(stock=Sum("variants__stock")).filter(stock__gt=0)


def subquery(request):
    stocked = Variant.objects.filter(product=OuterRef("pk"), stock__gt=0)
    return Product.objects.filter(Exists(stocked)).select_related("category").prefetch_related("variants")


def deferred(request):
    return Product.objects.filter(pk__in=Variant.objects.filter(stock__gt=0).values("product")).only("title")


def own_table(request):
    return Product.objects.exclude(title__startswith="mu")


def proxy(request):
    return ShopWindow.objects.filter(variants__stock__gt=0)


def union(request):
    return Product.objects.filter(title="honey").union(Product.objects.filter(title="lemon"))


def books(request):
    return Book.objects.filter(pages__gt=0)


class TestUuidShop(AnyShop):
    def test_variants_of_one_product_count_once_in_an_order(self, store):
        products = store.place([["tea", "tea", "mug"]] * 15 + [["tea", "tea"]] * 5 + [["soap"]] * 20)
        mine()
        [mug] = suggest(products["tea"], sources=["rule"])
        assert (mug.product, mug.confidence, mug.lift) == (products["mug"], 3 / 4, 2)

    def test_a_variant_or_an_order_line_answers_for_its_product(self, products):
        line = Line.objects.filter(variant__product=products["butter"]).first()
        assert names(line) == names(line.variant) == ["bread"]

    def test_a_cart_line_answers_for_its_product(self, products):
        line = CartLine.objects.create(variant=products["butter"].variants.first())
        assert names(CartLine.objects.all()) == ["bread"]
        assert suggest(line)[0].because == (line,)

    def test_lines_of_a_deleted_variant_are_skipped(self, store):
        products = store.place(BASKETS)
        products["lemon"].variants.all().delete()
        assert mine().left_out["lines_without_product"] == 8
        assert names(products["tea"]) == ["honey", "mug"]

    @pytest.mark.parametrize("spell", [lambda key: key.hex, lambda key: str(key).upper()])
    def test_any_spelling_of_a_uuid_is_the_same_product(self, client, products, spell):
        results = client.get(API, {"product": spell(products["butter"].pk), "limit": 1}).json()["results"]
        assert results[0]["product"] == {"id": str(products["bread"].pk), "name": "bread", "url": None}

    def test_an_unknown_uuid_gets_bestsellers_and_a_number_gets_400(self, client, products):
        results = client.get(API, {"product": uuid4(), "limit": 1}).json()["results"]
        assert [each["source"] for each in results] == ["popular"]
        assert client.get(API, {"product": 12}).status_code == 400

    def test_history_is_cut_by_a_date(self, store, configure):
        configure(HISTORY=timedelta(days=30))
        store.place([["tea", "soap"]] * 9, day=date.today() - timedelta(days=31))
        products = store.place(BASKETS, day=date.today() - timedelta(days=29))
        assert mine().order_count == len(BASKETS)
        assert names(products["tea"]) == ["honey", "mug", "lemon"]

    def test_a_new_product_gets_the_bestsellers_of_its_category(self, store):
        products = store.place(BASKETS)
        fruit = Category.objects.create()
        Product.objects.filter(pk=products["lemon"].pk).update(category=fruit)
        mine()
        lime = Product.objects.create(title="lime", category=fruit)
        # Fruit sells with tea. Whether that is beyond chance depends on the orders' keys.
        assert set(names(lime, sources=["inferred"])) - {"tea"} == {"lemon"}

    @pytest.mark.parametrize(
        "available", [distinct, distinct_on, aggregated, subquery, deferred, own_table, proxy, union]
    )
    def test_any_queryset_may_say_what_is_available(self, client, configure, store, products, available):
        configure(AVAILABLE_PRODUCTS=f"{__name__}.{available.__name__}")
        store.withdraw(products["mug"])
        assert names(products["tea"], limit=1) == ["honey"]
        assert names(products["tea"]) == ["honey", "lemon"]
        query = {"product": products["tea"].pk, "source": "rule"}
        [listed] = client.get(f"{API}batch/", query).json()["results"]
        assert [each["product"]["name"] for each in listed["results"]] == ["honey", "lemon"]

    def test_products_may_be_of_a_subclass(self, configure, products):
        configure(AVAILABLE_PRODUCTS=f"{__name__}.books")
        for name in ("butter", "bread"):
            Book(product_ptr=products[name], pages=90).save_base(raw=True)
        [bread] = suggest(Book.objects.get(title="butter"))
        assert (bread.product.title, bread.product.pages, bread.source) == ("bread", 90, "rule")

    def test_a_customer_is_a_uuid_on_the_order(self, configure, store):
        configure(CUSTOMER_FIELD="order__account")
        products, ann, bob = store.place(BASKETS), seeded_uuid(), seeded_uuid()
        for customer, name in ((ann, "lemon"), (bob, "butter")):
            orders = Order.objects.filter(line__variant__product=products[name]).values_list("pk", flat=True)
            Order.objects.filter(pk__in=list(orders[:2])).update(account=customer)
        mine()
        assert {str(each.product) for each in buy_again(ann.hex)} == {"tea", "lemon"}
        lists = suggest_many([[], []], sources=["reorder"], customers=[ann, bob])
        assert [{str(each.product) for each in found} for found in lists] == [
            {"tea", "lemon"},
            {"bread", "butter"},
        ]

    def test_the_hosts_throttle_does_not_reach_shoppers(self, client, products):
        assert [client.get(API, {"product": uuid4()}).status_code for _ in range(3)] == [200] * 3


@pytest.mark.django_db(transaction=True)
class TestWithoutCelery(Host):
    def test_cron_mines_in_a_process_of_its_own(self, store):
        with pytest.raises(ImportError):
            import celery  # noqa: F401
        products = store.place(BASKETS)
        assert names(products["tea"]) == []
        command = [sys.executable, "-m", "django", "mine_rules", "--verbosity=0"]
        cron = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert (cron.returncode, cron.stdout, cron.stderr) == (0, "", "")  # cron would mail any output
        assert names(products["tea"]) == ["honey", "mug", "lemon"]

    def test_mine_now_waits_for_cron_which_then_takes_in_every_order(self, admin_client, store, settings):
        settings.RECOMMENDATIONS = settings.RECOMMENDATIONS | {"MIN_NEW_BUYERS": 10}
        store.place(BASKETS)
        call_command("mine_rules", verbosity=0)
        store.place([["tea"]])
        page = admin_client.post(f"{ADMIN}miningrun/mine/", follow=True).text
        assert "starts when mining is next due" in page
        MiningRun.objects.filter(state="queued").update(created_at=F("created_at") - timedelta(minutes=30))
        assert health().problems == []
        call_command("mine_rules", verbosity=0)
        assert (health().live.requested_by, health().live.order_count) == ("admin", len(BASKETS) + 1)
