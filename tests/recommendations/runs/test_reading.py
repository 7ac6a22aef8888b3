"""From the host's lines to baskets."""

from datetime import timedelta
from importlib import import_module

import numpy as np
import pytest
from django.apps import apps
from django.db import connection
from django.db.models import F, Q
from django.utils import timezone

from mining.records import from_arrays, to_arrays
from recommendations.host import reading
from recommendations.host.batches import Batch, Orders
from recommendations.host.texts import catalogue_of
from recommendations.runs.reading import Reading, read_orders
from shop.models import Order, OrderLine, Product

ROWS = []


def rows():
    return ROWS


@pytest.fixture
def source(settings, db):
    def give(*lines, **keys):
        ROWS[:] = lines
        settings.RECOMMENDATIONS = {
            "LINE_SOURCE": f"{__name__}.rows",
            "PRODUCT_MODEL": "shop.Product",
            **keys,
        }
        return read_orders()

    return give


def contents(orders, name=int):
    baskets = orders.baskets
    return [
        sorted(name(baskets.items[code]) for code in codes)
        for codes in np.split(baskets.codes, baskets.starts[1:-1])
    ]


def test_the_baskets_do_not_depend_on_how_the_lines_come(
    transactional_db, place_orders, configure, source, monkeypatch
):
    configure(CUSTOMER_FIELD="order__customer", THREADS=3)
    random = np.random.default_rng(0)
    placed = [[f"p{n}" for n in random.integers(0, 9, random.integers(1, 7))] for _ in range(40)]
    customers = ["ann", None, "bob", "ann", "cy"] * 4
    place_orders(placed[20:], placed_at="2024-02-01T00:00Z", customers=customers[::-1])
    products = place_orders(placed[:20], placed_at="2024-01-01T00:00Z", customers=customers)
    name = {str(product.pk): product.name for product in products.values()}

    orders = read_orders()
    assert contents(orders, name.get) == [sorted(set(basket)) for basket in placed]
    assert orders.lines == sum(map(len, placed))
    assert orders.baskets.customers.tolist() == [0, -1, 1, 0, 2] * 4 + [2, 0, 1, -1, 0] * 4
    assert (np.diff(orders.baskets.item_counts()) <= 0).all()

    stored = list(OrderLine.objects.order_by("-pk").values("order_id", "product_id"))
    OrderLine.objects.all().delete()
    OrderLine.objects.bulk_create(OrderLine(**line) for line in stored)
    for size in (2, 7, 40):
        monkeypatch.setattr(reading, "ORDERS_A_RANGE", size)
        assert len(reading.order_ranges()) == 40 // size + 1
        assert read_orders().digest() == orders.digest()

    monkeypatch.setattr(reading, "ORDERS_A_RANGE", 7)
    parts = [Reading.from_json(part.to_json()) for part in Reading.of_all_orders().split(9)]
    passed = [from_arrays(Batch, to_arrays(part.read(lambda fraction: None))) for part in parts]
    assert Orders.of(Batch.join(passed)).digest() == orders.digest()

    given = source(*OrderLine.objects.values_list("order", "product", "order__placed_at", "order__customer"))
    assert contents(given) == contents(orders)
    assert given.baskets.customers.tolist() == orders.baskets.customers.tolist()


@pytest.mark.parametrize(
    "exclude",
    [
        Q(order__status="cancelled"),
        ~Q(order__status="placed") | Q(order__customer__username="bob"),
        ~Q(order__customer__username="ann"),
        Q(order__lines__product__name="mug"),
        Q(order__status="cancelled") | Q(product__name="mug"),
        Q(order__status__gt=F("product__name")),
        Q(order__isnull=False, order__customer=None),
    ],
    ids=str,
)
def test_exclusions_mean_what_they_mean_to_django(place_orders, configure, monkeypatch, exclude):
    monkeypatch.setattr(reading, "ORDERS_A_RANGE", 3)
    for status in ("placed", "cancelled"):
        baskets = [["tea", "mug"], ["tea"], ["pen", "ink"], ["mug"]]
        place_orders(baskets, status=status, customers=["ann", "bob", None, "ann"])
    configure(EXCLUDE_LINES=exclude)
    expected = {}
    for order, product in (
        OrderLine.objects.exclude(exclude).order_by("order").values_list("order", "product")
    ):
        expected.setdefault(order, []).append(product)
    orders = read_orders()
    assert contents(orders) == list(map(sorted, expected.values())) != []
    assert orders.left_out["excluded_lines"] == 12 - orders.lines


def test_a_time_on_the_order_goes_with_a_customer_on_the_line(place_orders, configure):
    place_orders([["tea", "gone"]], status="cancelled")["gone"].delete()
    place_orders([["tea"], ["mug"]], placed_at="2024-02-01T00:00Z")
    place_orders([["mug"]], placed_at="2024-01-01T00:00Z")
    configure(CUSTOMER_FIELD="product__name")
    orders = read_orders()
    assert orders.baskets.customers.tolist() == [0, 1, 0]
    assert np.diff(orders.baskets.times).tolist() == [31 * 86400, 0]
    assert orders.left_out == {"excluded_lines": 2, "lines_without_product": 0, "lines_without_time": 0}


def test_an_order_of_deleted_products_is_no_basket(place_orders):
    place_orders([["gone"], ["gone", "tea"]])["gone"].delete()
    orders = read_orders()
    assert (len(orders.baskets), orders.lines, orders.left_out["lines_without_product"]) == (1, 1, 2)


@pytest.mark.parametrize("path", ["order__customer", "order__customer__username"])
def test_batches_name_no_customer_and_two_runs_cannot_be_linked(place_orders, configure, path):
    configure(CUSTOMER_FIELD=path)
    place_orders([["tea"]] * 3, customers=["ann", "bob", "ann"])
    first, second = (Reading.of_all_orders().read(lambda fraction: None) for _ in range(2))
    assert first.customers[0] == first.customers[2] != first.customers[1]
    keys = Order.objects.values_list("customer", flat=True)
    assert set(first.customers.tolist()).isdisjoint([*keys, *second.customers.tolist()])


def test_a_source_gives_customers_of_any_kind(source, admin_user):
    customers = [admin_user, None, "", "ann@example.com", admin_user.pk]
    lines = [(order, 1, None, customer) for order, customer in enumerate(customers)]
    assert source(*lines).baskets.customers.tolist() == [0, -1, -1, 1, 0]
    assert source((1, 1), (2, 1, None)).baskets.customers is None


def test_an_order_that_names_two_customers_is_a_guests(source):
    lines = [(1, 1, 0, "ann"), (1, 2, 0, "bob"), (2, 1, 0, "bob"), (2, 2, 0, None)]
    assert source(*lines).baskets.customers.tolist() == [-1, 0]


@pytest.mark.parametrize(
    "line", [(1, 1, None, "ann@example.com", 5), (1, 1, "ann@example.com"), "ann@example.com"]
)
def test_a_wrong_row_is_refused_without_quoting_it(source, line):
    with pytest.raises(ValueError, match="LINE_SOURCE must give") as refusal:
        source(line)
    assert "ann" not in str(refusal.value)


def test_a_source_counts_orders_with_no_time_under_history(source):
    now, window = timezone.now(), {"HISTORY": timedelta(days=1)}
    orders = source((1, 1, now), (2, 2, None), (3, 3, now - timedelta(days=2)), **window)
    assert (contents(orders), orders.left_out["lines_without_time"]) == ([[1]], 1)
    assert contents(source((1, 1), (2, 2), **window)) == [[1], [2]]


@pytest.fixture
def odd(transactional_db, settings):
    """The models of `odd_shop`, with tables and three articles. `odd.read(...)` takes the settings."""
    settings.INSTALLED_APPS = [*settings.INSTALLED_APPS, f"{__package__}.odd_shop"]
    module, models = (
        import_module(f"{__package__}.odd_shop.models"),
        list(apps.get_app_config("odd_shop").get_models()),
    )

    def read(line_model, **keys):
        settings.RECOMMENDATIONS = {"LINE_MODEL": f"odd_shop.{line_model}", **keys}
        return read_orders()

    with connection.schema_editor() as schema:
        for model in models:
            schema.create_model(model)
    module.read = read
    module.articles = [
        module.Article.objects.create(pk=1),
        module.Article.objects.create(pk=2),
        module.Book.objects.create(pk=3),
    ]
    yield module
    with connection.schema_editor() as schema:
        for model in reversed(models):
            schema.delete_model(model)


def test_two_spellings_of_a_key_are_one_product(odd):
    for buyer, note in ((1, "2"), (1, "02"), (2, "02"), (2, "1")):
        odd.TranslatedLine.objects.create(buyer=buyer, note=note, product_id=1)
    orders = odd.read(
        "TranslatedLine", ORDER_FIELD="buyer", PRODUCT_FIELD="note", PRODUCT_MODEL="odd_shop.Article"
    )
    assert (contents(orders), sorted(orders.baskets.items)) == ([[2], [1, 2]], ["1", "2"])


def test_a_product_with_no_name_field_is_described_by_its_str(odd):
    odd.read("TranslatedLine", ORDER_FIELD="receipt")
    assert catalogue_of().names == {"1": "Article 1", "2": "Article 2", "3": "Article 3"}


def test_a_generic_relation_gives_only_lines_of_the_product_model(odd):
    sale, voucher = odd.Sale.objects.create(), odd.Voucher.objects.create(pk=2)
    for order, product in [
        (sale, odd.articles[0]),
        (sale, voucher),
        (sale, odd.articles[2]),
        (None, odd.articles[1]),
    ]:
        odd.GenericLine.objects.create(order=order, product=product)
    orders = odd.read("GenericLine", PRODUCT_FIELD="product_id", PRODUCT_MODEL="odd_shop.Article")
    assert contents(orders) == [[1, 3]]
    assert orders.left_out == {"excluded_lines": 1, "lines_without_product": 0, "lines_without_time": 0}


def test_many_to_many_orders_with_times_and_customers_that_may_be_missing(odd):
    now = timezone.now()
    for paid_at, email, articles in [
        (now, "ann@example.com", [1, 2]),
        (now - timedelta(days=9), "", [3]),
        (None, "ann@example.com", [2, 3]),
    ]:
        odd.Sale.objects.create(paid_at=paid_at, email=email).articles.set(articles)
    paths = {"ORDER_FIELD": "sale", "PRODUCT_FIELD": "article", "TIME_FIELD": "sale__paid_at"}
    orders = odd.read("Sale_articles", **paths, CUSTOMER_FIELD="sale__email")
    assert (contents(orders), orders.baskets.customers.tolist()) == ([[3], [2, 3], [1, 2]], [-1, 0, 0])
    recent = odd.read("Sale_articles", **paths, HISTORY=timedelta(days=1))
    assert (contents(recent), recent.left_out["lines_without_time"]) == ([[1, 2]], 2)


def test_a_translated_line_model_with_text_for_an_order(odd, monkeypatch):
    import_module("modeltranslation.translator").translator.register(odd.TranslatedLine, fields=["note"])
    with connection.schema_editor() as schema:
        schema.delete_model(odd.TranslatedLine)
        schema.create_model(odd.TranslatedLine)  # with a column for each language
    monkeypatch.setattr(reading, "ORDERS_A_RANGE", 2)
    for receipt, product, buyer in [
        ("b", 1, 7),
        ("a\nb", 2, None),
        ("b", 2, 7),
        ("c", 3, 0),
        ("b", 1, 7),
        ("", 1, 7),
    ]:
        odd.TranslatedLine.objects.create(receipt=receipt, product_id=product, buyer=buyer)
    orders = odd.read("TranslatedLine", ORDER_FIELD="receipt", CUSTOMER_FIELD="buyer")
    assert (contents(orders), orders.baskets.customers.tolist()) == ([[2], [1, 2], [3]], [-1, 0, 1])
    assert len(contents(odd.read("TranslatedLine", ORDER_FIELD="id"))) == 6


def test_a_shop_with_no_orders(db):
    Product.objects.create(sku="tea", name="tea")
    assert (len(read_orders().baskets), read_orders().lines) == (0, 0)
