import gzip
import shlex
from datetime import UTC, datetime
from decimal import Decimal
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import OperationalError
from django.utils import timezone

from shop.catalogue import available
from shop.importing import import_orders
from shop.models import Order, OrderLine, Product
from tests.mining.files.samples import BY_SKU, EXPORTS, MUG
from tests.mining.files.test_exports import EXPECTED

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "orders.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_orders(path, **options)

    return load


def command(*arguments, **options):
    output = StringIO()
    call_command("import_orders", *arguments, stdout=output, **options)
    return output.getvalue()


def stored():
    orders = Order.objects.filter(status="placed").order_by("placed_at", "pk")
    return [set(order.lines.values_list("product__sku", flat=True)) for order in orders]


def is_empty():
    return not any(model.objects.exists() for model in (Product, Order, OrderLine))


@pytest.mark.parametrize("name", EXPECTED)
def test_each_export_is_imported_once(load, name):
    content = (EXPORTS / name).read_bytes()
    first, second = load(content), load(gzip.compress(content))
    assert stored() == EXPECTED[name]
    assert (first.orders, first.lines, first.new_products, OrderLine.objects.count()) == (4, 8, 4, 8)
    assert (second.orders, second.lines, second.left_out["order already imported"]) == (0, 0, 8)


def test_what_is_stored():
    import_orders(EXPORTS / "shopify.csv")
    order = Order.objects.get(reference="#1002", placed_at=datetime(2026, 3, 14, 21, 40, tzinfo=UTC))
    assert list(
        order.lines.order_by("product__sku").values_list("product__name", "quantity", "unit_price")
    ) == [
        ("Kettle", 1, Decimal("39.00")),
        ("Green tea", 2, Decimal("4.50")),
        (MUG, 1, Decimal("8.00")),
    ]


@pytest.mark.parametrize(("name", "price"), [("lines.csv", "39.00"), ("baskets_padded.csv", "1.00")])
def test_imported_products_are_on_sale(client, name, price):
    import_orders(EXPORTS / name)
    kettle = available(None).get(name="Kettle")
    assert price in client.get(kettle.get_absolute_url()).text


def test_a_product_gets_its_usual_name_and_price(load):
    load("order,sku,description,price,qty\n1,a,Tea,4.5,1\n2,a,Tea,4.5,0.5\n3,a,damaged,-3,1\n4,b,,0,1\n")
    products = Product.objects.order_by("sku").values_list("name", "price")
    assert list(products) == [("Tea", Decimal("4.50")), ("b", Decimal("1.00"))]


def test_an_existing_product_is_left_as_it_is(load):
    Product.objects.create(sku="a", name="Ours", price=9)
    assert load("order,sku,item name,price\n1,a,Theirs,1\n").new_products == 0
    assert list(Product.objects.values_list("name", "price")) == [("Ours", 9)]


def test_text_stays_text(load):
    skus = {"85123A", "85123a", "cafe", "café", "007", "7", "\\N", "100%s", "it's", "\\.", "茶🍵"}
    load("order,sku\n" + "".join(f"{sku},{sku}\n" for sku in skus))
    assert set(OrderLine.objects.values_list("order__reference", "product__sku")) == {(s, s) for s in skus}


def test_dates_without_an_offset_are_in_the_shops_zone(load):
    with timezone.override("Europe/Paris"):
        load("order,sku,date\n1,a,2026-07-01 12:00\n")
    assert Order.objects.get().placed_at == datetime(2026, 7, 1, 10, tzinfo=UTC)


def test_an_orders_rows_need_not_be_together(load):
    load("order,sku\n1,a\n2,a\n1,b\n")
    assert stored() == [{"a", "b"}, {"a"}]


@pytest.mark.parametrize(
    "text",
    [
        "Order,Name,Email,Address,SKU\n1,Buyer,buyer@example.com,Buyer Street,a\n1,Buyer,,,b\n",
        "Customer name,Date,SKU\nA. Buyer,2026-01-01,a\nA. Buyer,2026-01-01,b\n",
    ],
)
def test_a_customer_is_stored_as_a_pseudonym_alone(load, text):
    load(text)
    assert load(text).orders == 0
    rows = [list(model.objects.values()) for model in (Product, Order, OrderLine, User)]
    assert all(rows)
    assert "buyer" not in str(rows).lower()
    assert not Order.objects.get().customer.has_usable_password()


def test_a_customer_is_known_again_in_a_later_export(load):
    load("order,sku,customer id\n1,a,7\n2,a,\n3,a,8\n4,b,7\n")
    load("order,sku,customer id\n5,a,7.0\n6,a,0\n")
    load("order,sku,customer id\n1,a,7\n", prefix="outlet-")
    seven, guest, eight, *others, outlet = Order.objects.order_by("pk").values_list("customer", flat=True)
    assert (guest, others) == (None, [seven, seven, None])
    assert len({seven, eight, outlet} - {None}) == User.objects.count() == 3


def test_the_pseudonym_depends_on_the_secret_key(load, settings):
    load("order,sku,email\n1,a,a@example.com\n")
    settings.SECRET_KEY = "another"
    load("order,sku,email\n2,a,a@example.com\n")
    assert User.objects.count() == 2


def test_charges_are_not_for_sale(load):
    summary = load("InvoiceNo,StockCode,Description\n1,M,Manual\n1,7,Postage stamp mug\n1,S1,Shipping fee\n")
    assert summary.not_for_sale == ["M", "S1"]
    assert list(available(None).values_list("sku", flat=True)) == ["7"]
    assert load("order,sku\n2,D\n").not_for_sale == []


def test_prices_are_read_or_said_to_be_missing():
    assert "no price" not in command(EXPORTS / "misread" / "price_each.csv")
    assert dict(Product.objects.values_list("sku", "price")) == {
        "Lamp": Decimal("24.50"),
        "Bulb": Decimal("3.25"),
    }
    assert "no price for 4 new products" in command(EXPORTS / "baskets_padded.csv")


def test_what_a_file_with_prices_only_gave_away_is_not_for_sale(load):
    summary = load("order,sku,price\n1,lamp,5\n1,found,0\n2,lamp,0\n")
    assert (summary.not_for_sale, summary.unpriced_products) == (["found"], 0)
    assert list(Product.objects.filter(active=True).values_list("sku", flat=True)) == ["lamp"]


def test_the_command_of_a_refusal_imports_the_file():
    with pytest.raises(CommandError) as refusal:
        command(EXPORTS / "misread" / "receipt_number_reused_by_day.csv", "--prefix", "till 2")
    advice = next(line for line in str(refusal.value).splitlines() if "manage.py import_orders" in line)
    command(*shlex.split(advice)[3:])
    assert Order.objects.filter(reference__startswith="till 2").count() == 5


def test_a_later_export_adds_new_orders_and_withdraws_cancelled_ones(load):
    load("order,sku,status\n1,a,paid\n2,b,paid\n3,c,paid\n3,d,paid\n")
    summary = load("order,sku,status\n2,b,refunded\n3,c,paid\n3,d,cancelled\n4,e,paid\n")
    assert (summary.orders, summary.withdrawn_orders) == (1, 1)
    assert Order.objects.get(reference="2").status == "refunded"
    assert load("order,sku,status\n1,a,cancelled\n").withdrawn_orders == 1
    assert stored() == [{"c", "d"}, {"e"}]


def test_another_format_of_the_same_orders_adds_nothing():
    for name in ("lines.csv", "woocommerce_packed.csv", "lines_european_excel.csv"):
        import_orders(EXPORTS / name)
    assert stored() == BY_SKU


def test_another_shops_numbers_need_a_prefix(load):
    load("order,sku\n1,a\n")
    with pytest.raises(ValueError, match=r"different order '1'.*--prefix"):
        load("order,sku\n2,c\n1,b\n")
    assert stored() == [{"a"}]
    load("order,sku\n1,b\n", prefix="outlet-")
    assert Order.objects.get(lines__product__sku="b").reference == "outlet-1"


def test_files_without_order_numbers(load):
    assert load("a,b\na,b\nc\n").orders == 3
    assert load("b;a\r\n\r\na;b\r\nc;\r\n").orders == 0  # saved another way
    assert load("a,b\na,b\nc\nc,d\n").orders == 1  # grown
    assert load("a,b\na,b\nc\nc,d\ne\n").orders == 1
    assert load("a,b\na,b\n").orders == 0  # an earlier export
    assert load("a,b\na,b\nd\n").orders == 3  # another file that begins alike
    assert load("a,b\na,b\nc\n", prefix="till2-").orders == 3
    assert Order.objects.count() == 11


def test_a_fault_in_the_last_row_imports_nothing(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("order,sku,date\n1,a,2026-01-01\n2,b,soon\n")
    with pytest.raises(CommandError, match=r"Row 3, column 'date': 'soon'.*Nothing was imported"):
        command(path)
    assert is_empty()


@pytest.mark.parametrize(("fault", "raised"), [(OperationalError, CommandError), (KeyboardInterrupt,) * 2])
def test_a_fault_while_writing_imports_nothing(monkeypatch, fault, raised):
    def fail(*arguments):
        assert OrderLine.objects.count() == 8
        raise fault

    monkeypatch.setattr("shop.importing.orders.OrderWriter.withdraw", fail)
    with pytest.raises(raised):
        command(EXPORTS / "lines.csv")
    assert is_empty()


@pytest.mark.parametrize(
    ("name", "message"), [("magento_order_grid.csv", "sales_order_item"), ("x", "No such")]
)
def test_files_that_cannot_be_imported(name, message):
    with pytest.raises(CommandError, match=message):
        command(EXPORTS / name)


def test_a_dry_run_reports_and_saves_nothing():
    dry = command(EXPORTS / "shopify.csv", "--dry-run", "--exclude-items", "mug-1")
    assert is_empty()
    assert "Would import 3 orders with 6 lines, and 3 new products" in dry
    report = " ".join(command(EXPORTS / "shopify.csv", "--exclude-items", "mug-1").split())
    assert "order: 'Name'" in report
    assert "Imported 3 orders with 6 lines" in report
    assert report.endswith("Left out 6 lines: 2 order cancelled 2 order refunded 2 excluded item")


def test_a_terminal_gets_a_progress_bar():
    class Terminal(StringIO):
        def isatty(self):
            return True

    terminal, log = Terminal(), StringIO()
    command(EXPORTS / "lines.csv", stderr=terminal)
    command(EXPORTS / "lines.csv", stderr=log)
    assert "Importing   0%" in terminal.getvalue()
    assert log.getvalue() == ""


def test_progress_only_rises(load):
    shares = []
    load((EXPORTS / "lines.csv").read_bytes(), progress=shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1


@pytest.mark.slow
def test_online_retail(data_dir):
    summary = import_orders(data_dir / "online_retail.csv.gz")
    assert (Order.objects.count(), OrderLine.objects.count()) == (20_728, 531_285)
    assert summary.left_out.total() == 10_624
    assert User.objects.count() == 4339
    assert {"POST", "DOT", "M", "C2", "BANK CHARGES", "AMAZONFEE"} < set(summary.not_for_sale)
    heart = Product.objects.get(sku="85123A")
    assert (heart.name, heart.price) == ("WHITE HANGING HEART T-LIGHT HOLDER", Decimal("2.95"))


@pytest.mark.slow
def test_an_order_whose_lines_are_far_apart_stays_one_order(load):
    between = "".join(f"{2 + line // 4},SKU-{line % 7}\n" for line in range(31_000))
    summary = load(f"order,sku\n1,first\n{between}1,last\n")
    assert (summary.orders, summary.lines) == (7_751, 31_002)
    lines = OrderLine.objects.filter(order__reference="1")
    assert sorted(lines.values_list("product__sku", flat=True)) == ["first", "last"]
