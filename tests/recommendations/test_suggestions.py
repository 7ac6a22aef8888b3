import random
import sqlite3
import subprocess
import sys
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.models import Count, Exists, OuterRef, Q
from django.utils import timezone

from mining import Baskets, Recommender
from recommendations import decisions
from recommendations.models import Decision, Pin, Review
from recommendations.runs.pipeline import mine
from recommendations.serving import cache
from recommendations.suggestions import BadProduct, suggest, suggest_many
from shop.models import Order, OrderLine, Product


def names(suggestions):
    return [str(suggestion.product) for suggestion in suggestions]


def random_orders(count, products=40, seed=1):
    draw = random.Random(seed)
    weights = [1 / (rank + 2) for rank in range(products)]
    orders = []
    for _ in range(count):
        picks = draw.choices(range(products), weights, k=draw.randint(1, 4))
        picks += [(pick * 7 + 3) % products for pick in picks if draw.random() < 0.4]
        orders.append([f"p{pick}" for pick in dict.fromkeys(picks)])
    return orders


def test_an_empty_shop_suggests_nothing(db):
    assert suggest(1) == []
    mine()
    assert suggest(1) == suggest([]) == []
    assert suggest_many([1, [2, 3]]) == [[], []]


def test_a_suggestion_carries_its_rule(tea_shop):
    best = suggest(tea_shop["tea"])[0]
    assert (best.product, best.source, best.because) == (tea_shop["honey"], "rule", (tea_shop["tea"],))
    assert (best.confidence, best.lift) == (20 / 34, 75 / 34)


def test_instances_keys_and_lines_are_all_products(tea_shop):
    tea = tea_shop["tea"]
    expected = names(suggest(tea))
    for given in (tea.pk, str(tea.pk), f"0{tea.pk}", [tea, tea.pk], tea.lines.first()):
        assert names(suggest(given)) == expected


@pytest.mark.parametrize("bad", [None, "", "tea", 1.5, True, 2**70, Order(pk=1, reference="A1")], ids=repr)
def test_what_cannot_be_a_product_is_refused(db, bad):
    with pytest.raises(BadProduct):
        suggest(bad)


def test_no_duplicate_and_none_of_the_given_products(tea_shop):
    found = names(suggest([tea_shop["tea"], tea_shop["honey"]], limit=50))
    assert sorted(found) == ["bread", "butter", "lemon", "mug", "soap"]


def test_availability_is_live_and_applied_before_the_limit(tea_shop):
    assert names(suggest(tea_shop["tea"], 1)) == ["honey"]
    Product.objects.filter(name="honey").update(stock=0)
    assert names(suggest(tea_shop["tea"], 1)) == ["mug"]
    tea_shop["mug"].delete()
    assert len(suggest(tea_shop["tea"], 3)) == 3


def sold(request):
    return Product.objects.filter(lines__quantity=1)


def sold_distinct(request):
    return sold(request).distinct().order_by("name")


def with_totals(request):
    return Product.objects.annotate(sold=Count("lines")).filter(sold__gt=0).only("name")


def everything(request):
    return Product.objects.all()


def by_subquery(request):
    lines = OrderLine.objects.filter(product=OuterRef("pk"), order__status="placed")
    return Product.objects.filter(Exists(lines) | Q(name__contains="100%")).exclude(stock=7).order_by("-name")


def prefetching(request):
    return Product.objects.prefetch_related("lines")


def backwards(request):
    return Product.objects.order_by("name").reverse()


@pytest.mark.parametrize(
    "available",
    ["sold", "sold_distinct", "with_totals", "everything", "by_subquery", "prefetching", "backwards"],
)
def test_the_hosts_queryset_may_join_and_aggregate(tea_shop, configure, available):
    expected = names(suggest(tea_shop["tea"], 4))
    configure(AVAILABLE_PRODUCTS=f"{__name__}.{available}")
    assert names(suggest(tea_shop["tea"], 4)) == expected
    assert names(suggest_many([tea_shop["tea"]], 4)[0]) == expected
    assert len(suggest(tea_shop["tea"], 50)) == 6


def nothing(request):
    return Product.objects.none()


def test_nothing_available_is_nothing_suggested(tea_shop, configure):
    configure(AVAILABLE_PRODUCTS=f"{__name__}.nothing")
    assert suggest(tea_shop["tea"]) == []


def orders_instead(request):
    return Order.objects.all()


def sliced(request):
    return Product.objects.all()[:3]


def sliced_in_order(request):
    return Product.objects.order_by("name")[:3]


@pytest.mark.parametrize("available", ["orders_instead", "sliced", "sliced_in_order"])
def test_a_slice_or_a_queryset_of_something_else_is_an_error(tea_shop, configure, available):
    configure(AVAILABLE_PRODUCTS=f"{__name__}.{available}")
    with pytest.raises(ImproperlyConfigured, match=r"queryset of shop\.Product"):
        suggest(tea_shop["tea"])


def one_of_each_category(request):
    return Product.objects.order_by("category", "-name").distinct("category")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL has DISTINCT ON")
def test_distinct_on_chooses_among_all_products(tea_shop, configure):
    Product.objects.filter(name__in=["honey", "mug"]).update(category="Home")
    configure(AVAILABLE_PRODUCTS=f"{__name__}.one_of_each_category")
    assert names(suggest(tea_shop["tea"], exclude=tea_shop["mug"])) == []
    assert names(suggest(tea_shop["tea"])) == ["mug"]


def test_a_new_product_gets_bestsellers_of_its_category_first(tea_shop):
    Product.objects.filter(name__in=["mug", "soap"]).update(category="Home")
    mine()
    kettle = Product.objects.create(sku="kettle", name="kettle", category="Home")
    best = suggest(kettle, 3)[0]
    assert (best.product.name, best.source, best.because, best.confidence) == (
        "mug",
        "inferred",
        (kettle,),
        None,
    )
    assert names(suggest(kettle.pk + 1, 1)) == ["tea"]  # bread is in most orders, so it comes last


def test_sources_filter_before_the_limit(tea_shop):
    assert set(names(suggest(tea_shop["tea"], sources=["rule"]))) == {"honey", "mug", "lemon"}
    assert names(suggest(tea_shop["tea"], 1, sources=["popular"])) == ["butter"]
    assert suggest(tea_shop["tea"], sources=["pinned"]) == []


@pytest.mark.parametrize("options", [{}, {"rank_by": "lift"}, {"min_support": 0.004}], ids=str)
@pytest.mark.slow
def test_the_plugin_and_the_library_give_the_same_lists(place_orders, configure, options):
    orders = random_orders(1500)
    products = place_orders(orders)
    start = timezone.now().replace(microsecond=0)
    placed = [Order(pk=key, placed_at=start + timedelta(hours=n)) for n, key in enumerate(order_keys())]
    Order.objects.bulk_update(placed, ["placed_at"], 200)
    configure(**{name.upper(): value for name, value in options.items()})
    mine()
    lines = OrderLine.objects.order_by("pk").values_list("order", "product__name", "order__placed_at")
    library = Recommender.fit(Baskets.from_lines(*zip(*lines, strict=True)), **options)

    carts = [[name] for name in products] + orders[:60]
    batch = suggest_many([[products[name] for name in cart] for cart in carts])
    for cart, from_batch in zip(carts, batch, strict=True):
        served, expected = suggest([products[name] for name in cart]), library.recommend(cart)
        assert served == from_batch
        assert names(served) == [each.item for each in expected]
        assert [each.source for each in served] == [each.source for each in expected]
        scores = [[each.score for each in some if each.source == "rule"] for some in (served, expected)]
        assert scores[0] == pytest.approx(scores[1])


def order_keys():
    return Order.objects.order_by("pk").values_list("pk", flat=True)


class TestQueries:
    @pytest.fixture
    def products(self, place_orders, configure):
        configure(CATEGORY_FIELD=None, TRACK=False)
        products = list(place_orders(random_orders(600)).values())
        mine()
        return products

    @pytest.mark.parametrize(("size", "limit"), [(1, 1), (1, 30), (20, 10)])
    def test_one_when_warm_and_few_otherwise(self, products, size, limit, django_assert_max_num_queries):
        cache.forget()
        with django_assert_max_num_queries(7):  # the version, the run, the decisions, rules, products
            suggest(products[:size], limit)
        with django_assert_max_num_queries(1):
            best = suggest(products[:size], limit)[0].product
        with django_assert_max_num_queries(3):
            suggest(products[size : 2 * size], limit)
        decisions.hide(best)
        with django_assert_max_num_queries(7):  # the run and its rules stay cached
            assert best not in [each.product for each in suggest(products[:size], limit)]

    @pytest.mark.parametrize("size", [2, 40])
    def test_a_batch_takes_as_many_at_any_size(self, products, size, django_assert_num_queries):
        cache.forget()
        # PostgreSQL's driver reads the run's summary in binary, which Django does not count.
        for queries in (4 if connection.vendor == "postgresql" else 5, 1):
            with django_assert_num_queries(queries):
                assert all(suggest_many(products[:size]))

    def test_a_partly_cached_cart_never_mixes_two_versions(self, products):
        best = suggest(products[0])[0].product
        decisions.block(products[0], best)
        assert best not in [each.product for each in suggest([products[0], products[-1]], 50)]

    def test_thousands_of_products_fit_the_lowest_sqlite_limit(self, products):
        if connection.vendor != "sqlite":
            pytest.skip("a limit of SQLite")
        before = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        try:
            assert mine(force=True).state == "live"
            assert all(suggest_many(range(1, 1500), 2))
        finally:
            connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, before)


class TestDecisions:
    def test_a_block_holds_by_every_path_and_outlives_mining(self, tea_shop):
        tea = tea_shop["tea"]
        decisions.pin(tea, tea_shop["honey"])
        decisions.block(tea, tea_shop["honey"], by="merchant")
        decisions.block(tea, tea_shop["bread"])  # only ever there as a bestseller
        for _ in range(2):
            for given in (tea, [tea, tea_shop["mug"]]):
                assert {"honey", "bread"}.isdisjoint(names(suggest(given, 50)))
            mine(force=True)
        assert "honey" in names(suggest(tea_shop["mug"]))

    def test_a_block_of_a_longer_rule_needs_its_whole_antecedent(self, tea_shop):
        cart = [tea_shop["tea"], tea_shop["mug"]]
        decisions.block(cart, tea_shop["honey"])
        assert "honey" not in names(suggest(cart))
        assert "honey" in names(suggest(cart[0]))

    def test_approving_lifts_no_block_and_deleting_undoes_it(self, tea_shop):
        rule = tea_shop["tea"], tea_shop["honey"]
        decisions.block(*rule)
        assert not decisions.approve(*rule)
        assert "honey" not in names(suggest(rule[0]))
        Review.objects.all().delete()
        assert "honey" in names(suggest(rule[0]))

    def test_a_hidden_product_is_never_suggested(self, tea_shop):
        decisions.hide(tea_shop["bread"])
        assert all("bread" not in names(found) for found in suggest_many([*tea_shop.values(), []]))

    def test_pins_stand_at_their_positions(self, tea_shop):
        tea = tea_shop["tea"]
        decisions.pin(tea, tea_shop["soap"], position=2)
        decisions.pin(tea, tea_shop["butter"], position=2)
        decisions.pin(tea, tea_shop["bread"], position=9)
        found = suggest(tea, 4)
        assert names(found) == [
            "honey",
            *sorted(["soap", "butter"], key=lambda n: str(tea_shop[n].pk)),
            "mug",
        ]
        assert (found[1].source, found[1].because) == ("pinned", (tea,))
        Product.objects.filter(name__in=["soap", "butter"]).update(active=False)
        assert names(suggest(tea, 2)) == ["honey", "mug"]

    def test_a_pin_starts_and_ends_without_a_write(self, tea_shop, time_machine):
        now = timezone.now()
        hour = timedelta(hours=1)
        decisions.pin(tea_shop["tea"], tea_shop["soap"], starts_at=now + hour, ends_at=now + 2 * hour)
        for hours, first in [(0, "honey"), (1.1, "soap"), (2.1, "honey")]:
            time_machine.move_to(now + hours * hour)
            assert names(suggest(tea_shop["tea"], 1)) == [first]

    def test_a_pin_works_before_any_run(self, place_orders):
        products = place_orders([["tea", "soap", "mug"]])
        assert names(suggest(products["tea"])) == ["soap", "mug"]
        Pin.objects.create(antecedent=[products["tea"].pk], consequent=products["mug"].pk)
        assert names(suggest(products["tea"])) == ["mug", "soap"]
        assert Decision.objects.get().kind == "pin"

    def test_approve_first_serves_only_approved_rules_and_pins(self, tea_shop, configure):
        configure(APPROVE_FIRST=True)
        tea = tea_shop["tea"]
        assert suggest(tea) == []
        decisions.approve(tea, tea_shop["lemon"])
        decisions.pin(tea, tea_shop["soap"], position=5)
        assert names(suggest(tea)) == ["lemon", "soap"]
        assert suggest(tea_shop["lemon"]) == []


@pytest.mark.slow
def test_a_web_process_imports_neither_numba_nor_arrow():
    code = (
        "import sys, django; django.setup(); import shop.urls, recommendations.tasks,"
        " recommendations.templatetags.recommendations; print({'numba', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
