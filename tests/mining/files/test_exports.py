"""The exports of real shop systems, and the public data."""

import subprocess
import sys
from argparse import ArgumentParser

import pandas as pd
import pytest

from mining import Baskets, apriori
from mining.errors import InputError
from mining.files import add_file_arguments, file_options
from tests.mining.files.samples import (
    BY_NAME,
    BY_SKU,
    EXPORTS,
    contents,
    export_rows,
    left_out,
    values,
    write,
)

EXPECTED = {
    "lines.csv": BY_SKU,
    "lines_european_excel.csv": BY_SKU,
    "baskets_padded.csv": BY_NAME,
    "shopify.csv": BY_SKU,
    "shopify_no_skus.csv": BY_NAME,
    "woocommerce_rows.csv": BY_SKU,
    "woocommerce_packed.csv": BY_SKU,
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_export_holds_the_four_sold_baskets(name):
    assert contents(EXPORTS / name) == EXPECTED[name]
    kettle, tea = ("007", "7") if EXPECTED[name] is BY_SKU else ("Kettle", "Green tea")
    rules = apriori(Baskets.from_file(EXPORTS / name), min_count=2)
    (rule,) = (rule for rule in rules if list(rule.antecedent) == [kettle])
    assert (list(rule.consequent), rule.count, rule.support, rule.confidence) == ([tea], 2, 0.5, 1)
    assert rule.lift == pytest.approx(4 / 3)


@pytest.mark.parametrize("name", ["lines.csv", "shopify.csv", "woocommerce_packed.csv"])
def test_rows_far_below_the_header_are_read_like_the_first(tmp_path, name):
    header, *body = export_rows(name)
    copies = [
        [
            cell.replace("100", f"{copy}-") if cell.lstrip("#").isdecimal() and len(cell) > 3 else cell
            for cell in row
        ]
        for copy in range(150)
        for row in body
    ]
    path = write(tmp_path / name, [header, *copies])
    found = contents(path, order_column=header[1] if name.startswith("woo") else header[0])
    assert sorted(map(sorted, found)) == sorted(map(sorted, BY_SKU * 150))


@pytest.mark.parametrize("name", ["shopify.csv", "woocommerce_rows.csv", "woocommerce_packed.csv"])
def test_unsold_orders_are_counted_by_reason(name):
    assert left_out(EXPORTS / name) == {"order cancelled": 2, "order refunded": 2}


@pytest.mark.parametrize("field", ["name", "price", "time"])
@pytest.mark.parametrize(
    "name", ["lines_european_excel.csv", "woocommerce_rows.csv", "woocommerce_packed.csv"]
)
def test_details_agree_with_the_plain_file(name, field):
    assert values(EXPORTS / name, field) == values(EXPORTS / "lines.csv", field)


def test_magento_order_grid_names_the_export_needed():
    with pytest.raises(InputError, match=r"no item column.*sales_order_item.*qty_ordered and parent_item_id"):
        Baskets.from_file(EXPORTS / "magento_order_grid.csv")


def test_magento_order_items(saved):
    path = saved(
        "item_id,order_id,parent_item_id,product_id,sku,qty_ordered,qty_canceled,qty_refunded\n"
        "1,1,NULL,10,SHIRT-M,1.0000,0.0000,0.0000\n"
        "2,1,1,11,SHIRT-M-CHILD,1.0000,0.0000,0.0000\n"
        "3,1,,12,BELT,2.0000,0.0000,1.0000\n"
        "4,2,,12,BELT,2.0000,2.0000,0.0000\n"
    )
    assert contents(path) == [{"SHIRT-M", "BELT"}]
    assert left_out(path) == {"repeats its parent line": 1, "line cancelled or refunded": 1}


@pytest.mark.parametrize(
    "text",
    [
        "order_id,product_id,add_to_cart_order,reordered\n5,a,1,0\n5,b,2,1\n6,a,1,1\n",
        "order_id,product_id,add_to_cart_order,user_id,order_number\n5,a,1,8,1\n5,b,2,8,1\n6,a,1,9,1\n",
        "Order Number,Item #,Item Name,Quantity (- Refund),Item Cost\n5,1,a,1,2\n5,2,b,1,2\n6,1,a,1,2\n",
        "order_id,item_id,product_name\n5,1,a\n5,2,b\n6,3,a\n",
        "Invoice,StockCode,Quantity,Price,Customer ID\n5,a,1,2,8\n5,b,1,2,8\nC7,b,-1,2,8\n6,a,1,2,8\n",
    ],
    ids=["instacart", "instacart joined", "woocommerce line numbers", "line keys", "online retail II"],
)
def test_other_known_headers(saved, text):
    assert contents(saved(text)) == [{"a", "b"}, {"a"}]


def test_flags_become_options():
    parser = ArgumentParser()
    add_file_arguments(parser)
    assert file_options(parser.parse_args([])) == {}
    flags = ["--item-column", "name", "--exclude-items", "honey,X", "--exclude-items", "MUG-1"]
    options = file_options(parser.parse_args(flags))
    assert options == {"item_column": "name", "exclude_items": ["honey", "X", "MUG-1"]}
    assert contents(EXPORTS / "lines.csv", **options) == [*BY_NAME[:2], {"Green tea"}, BY_NAME[3]]


def test_a_small_csv_loads_no_heavy_library():
    script = (
        "import sys; from mining.files import OrderFile\n"
        "with OrderFile(sys.argv[1]) as file: list(file)\n"
        "print(*{'pandas', 'numba', 'dateutil', 'python_calamine', 'django'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, EXPORTS / "lines.csv"]).strip() == b""


def test_groceries(data_dir):
    baskets = contents(data_dir / "groceries.csv")
    assert baskets[0] == {"citrus fruit", "semi-finished bread", "margarine", "ready soups"}
    assert (len(baskets), len(set().union(*baskets))) == (9835, 169)
    assert any("cream cheese" in basket for basket in baskets)


@pytest.mark.parametrize(
    ("name", "size", "customers"), [("tafeng", 91_227, 13_858), ("amazon_beauty", 198_502, 22_363)]
)
def test_customers_and_the_sequence_of_their_orders(data_dir, name, size, customers):
    baskets = Baskets.from_file(data_dir / f"{name}.csv.gz")
    orders = pd.read_csv(data_dir / f"{name}.csv.gz", dtype=str).drop_duplicates("order_id")
    assert (len(baskets), baskets.customers.max() + 1) == (size, customers)
    assert baskets.customers.tolist() == pd.factorize(orders.customer_id)[0].tolist()
    assert [baskets.items[code] for code in baskets.codes[baskets.starts[:-1]]] == orders.sku.tolist()


def test_online_retail(data_dir):
    path = data_dir / "online_retail.csv.gz"
    baskets = Baskets.from_file(path)
    assert len(baskets) == 20_728
    assert {"85123A", "85123a", "POST"} <= set(baskets.items)
    assert left_out(path).total() == 10_624
    assert set(baskets.items) - set(Baskets.from_file(path, exclude_items=["POST", "DOT"]).items) == {
        "POST",
        "DOT",
    }


@pytest.mark.parametrize(("name", "size", "items"), [("retail", 88_162, 16_470), ("chess", 3_196, 75)])
def test_fimi(data_dir, name, size, items):
    baskets = Baskets.from_file(data_dir / f"{name}.dat.gz")
    assert (len(baskets), len(baskets.items)) == (size, items)
