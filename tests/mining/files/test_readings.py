"""Exports that invite a wrong reading, and what is read from each of their columns."""

from datetime import date

import pytest

from mining import Baskets
from mining.errors import InputError
from mining.files import OrderFile
from tests.mining.files.advice import READ, REFUSED, read
from tests.mining.files.samples import EXPORTS, contents, left_out, values

LAMPS = ["Lamp Bulb", "Lamp Bulb Cord", "Bulb Fuse", "Cord", "Lamp Bulb Fuse", "Cord Fuse"]
CODES = ["511 512", "511 512 513", "512 514", "513", "511 512 514", "513 514"]
SOUPS = ["Soup Roll", "Pie", "Soup Roll Juice", "Pie Juice", "Soup Roll"]
MEALS = ["Soup Roll", "Soup Roll Tea", "Roll Pie", "Tea", "Soup Roll", "Pie Tea"]
DISHES = ["61 74", "61 74 58", "74 93", "58", "61 74", "93 58"]
MISREAD = {
    "order_number_per_customer": (READ, CODES),
    "order_number_restarts_daily": (READ, [basket.upper() for basket in SOUPS]),
    "member_and_date": (READ, LAMPS),
    "receipt_number_reused_by_day": (REFUSED, SOUPS),
    "french_lines_all_numbers": (REFUSED, ["2 5", "2 5 3", "5 6", "3"]),
    "index_column_lines": (REFUSED, SOUPS),
    "index_column_lists": (READ, LAMPS),
    "list_in_braces": (READ, LAMPS),
    "list_as_numpy_array": (READ, LAMPS),
    "list_of_json_objects": (READ, SOUPS),
    "list_with_quantities": (READ, LAMPS),
    "list_mostly_single_products": (READ, ["Soup Roll", "Pie", "Soup", "Juice", "Soup Roll", "Pie", "Roll"]),
    "quoted_baskets": (READ, LAMPS),
    "status_column_called_state": (READ, LAMPS),
    "refund_in_product_qty": (READ, CODES),
    "voided_line": (READ, SOUPS),
    "none_as_product": (READ, SOUPS),
    "events_with_blank_order": (READ, ["511 512", "511"]),
    "russian_cp1251": (READ, ["Суп Булка", "Пирог", "Суп Булка Сок", "Пирог Сок", "Суп Булка"]),
    "prestashop_order_detail": (READ, LAMPS),
    "price_each": (READ, ["Lamp Bulb", "Lamp"]),
    "added_to_cart_times": (REFUSED, MEALS),
    "barcode_all_na": (REFUSED, DISHES),
    "count_headed_transaction": (REFUSED, MEALS),
    "id_per_line": (REFUSED, MEALS),
    "line_name_is_a_counter": (READ, DISHES),
    "one_hot_day_month": (REFUSED, MEALS),
    "refund_as_second_row": (READ, MEALS[:4] + MEALS[5:]),
    "shopify_notes_as_status": (READ, DISHES),
    "table_prefixed_headings": (REFUSED, MEALS),
    "till_export_id": (REFUSED, MEALS),
    "one_large_order": (READ, [*LAMPS, " ".join(f"Part{number}" for number in range(26))]),
}


@pytest.mark.parametrize("name", MISREAD)
def test_exports_that_invite_a_wrong_reading(name):
    refused, baskets = MISREAD[name]
    assert read(EXPORTS / "misread" / f"{name}.csv", refused) == [set(basket.split()) for basket in baskets]


def test_a_label_that_differs_on_each_line_is_no_name():
    assert Baskets.from_file(EXPORTS / "misread" / "line_name_is_a_counter.csv").names == {}


def test_excluding_a_status_with_a_reason_keeps_the_status_itself(saved):
    path = saved("order,sku,status\n1,a,Shipped\n2,b,Shipped - lost\n")
    assert contents(path, exclude_statuses=["Shipped - lost"]) == [{"a"}]


def test_a_returned_line_leaves_the_rest_of_its_order(saved):
    assert contents(saved("order,sku,Return status\n1,a,\n1,b,Returned\n")) == [{"a"}]
    assert "a" in contents(saved("order,sku,Remark\n1,a,\n1,b,Returned\n"))[0]


def summary(path, **options):
    with OrderFile(path, **options) as file:
        return file.describe()


def test_deleted_products_are_told_apart_by_name():
    expected = [{f"Old {thing}", "512"} for thing in ("lamp", "rug", "fan")]
    assert contents(EXPORTS / "misread" / "deleted_products_have_id_0.csv") == expected


def test_a_filler_for_a_product_is_pointed_out():
    assert left_out(EXPORTS / "misread" / "none_as_product.csv") == {"no product, but 'NONE'": 3}


def test_woocommerce_quantities_and_commas_in_names(saved):
    path = saved('Order #,Product(s),Items sold\n1,"2× Mug, large, 1× Tea",3\n2,1× 2 x 4 plank,1\n')
    assert contents(path) == [{"Mug, large", "Tea"}, {"2 x 4 plank"}]
    assert values(path, "quantity") == [2, 1, 1]


@pytest.mark.parametrize("heading", ["item_refunded_qty", "Qty Returned", "product_quantity_refunded"])
def test_refunded_quantities(saved, heading):
    assert contents(saved(f"order,sku,qty,{heading}\n1,a,2,1\n1,b,2,2\n1,c,1,-1\n")) == [{"a"}]


def test_a_refund_on_a_later_day_is_not_another_order(saved):
    assert contents(saved("order,sku,qty,date\n1,a,1,2026-01-01\n1,b,-1,2026-01-09\n")) == [{"a"}]


def test_a_key_that_was_named_is_trusted_and_its_conflicts_are_noted():
    path = EXPORTS / "misread" / "receipt_number_reused_by_day.csv"
    assert summary(path, order_column="receipt_no").endswith("Orders with more than one 'date': 2")


def test_the_summary_names_each_column_and_the_encoding():
    assert summary(EXPORTS / "misread" / "order_number_per_customer.csv") == (
        "a line of an order a row, in utf-8 "
        "(order: 'order_id', customer: 'user_id', product id: 'product_id', ignored: 'order_number')"
    )
    assert "in cp1251" in summary(EXPORTS / "misread" / "russian_cp1251.csv")


def test_customers_and_guests(saved):
    path = saved(
        "order,sku,Kunde\n1,a,\n1,b,A@example.com\n2,a,Guest\n3,a,b@example.com\n4,a,a@example.com\n"
    )
    assert Baskets.from_file(path).customers is None
    assert Baskets.from_file(path, customer_column="Kunde").customers.tolist() == [0, -1, 1, 0]


def test_names_beside_skus():
    assert Baskets.from_file(EXPORTS / "lines.csv").names["007"] == "Kettle"


def test_a_date_range_includes_both_its_days(saved):
    path = saved(
        "order,sku,date\n1,a,2026-01-01 23:59\n2,b,2026-01-02\n3,c,2026-01-03 23:59\n4,d,2026-01-04\n"
    )
    assert contents(path, since="2026-01-02", until=date(2026, 1, 3)) == [{"b"}, {"c"}]
    assert left_out(path, since="2026-01-04") == {"outside the date range": 3}
    with pytest.raises(InputError, match="such as 2026-01-31"):
        contents(path, since="May")
    with pytest.raises(InputError, match="need dates"):
        contents(saved("order,sku\n1,a\n"), until="2026-01-01")
