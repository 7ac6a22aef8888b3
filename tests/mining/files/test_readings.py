"""Files that invite a wrong reading. Each is read right, or refused with a command that reads it right."""

import csv
import json
import random
import shlex
from argparse import ArgumentParser
from datetime import date

import pandas as pd
import pytest

from mining import Baskets
from mining.errors import InputError
from mining.files import OrderFile, UnclearFileError, add_file_arguments, file_options
from tests.mining.files.samples import EXPORTS, contents, left_out, values, write

LAMPS = ["Lamp Bulb", "Lamp Bulb Cord", "Bulb Fuse", "Cord", "Lamp Bulb Fuse", "Cord Fuse"]
CODES = ["511 512", "511 512 513", "512 514", "513", "511 512 514", "513 514"]
SOUPS = ["Soup Roll", "Pie", "Soup Roll Juice", "Pie Juice", "Soup Roll"]
MEALS = ["Soup Roll", "Soup Roll Tea", "Roll Pie", "Tea", "Soup Roll", "Pie Tea"]
DISHES = ["61 74", "61 74 58", "74 93", "58", "61 74", "93 58"]
READ, REFUSED = False, True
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


def advised(path, begins="The file begins:", **options):
    """The options of each command that the refusal prints, as a shell would pass them."""
    parser = ArgumentParser()
    parser.add_argument("words", nargs=3)
    add_file_arguments(parser)
    with pytest.raises(UnclearFileError, match=begins) as refusal:
        contents(path, **options)
    commands = [line for line in str(refusal.value).splitlines() if line.startswith("    alsobought ")]
    parsed = [parser.parse_args(shlex.split(command)) for command in commands]
    assert all(each.words == ["alsobought", "rules", str(path)] for each in parsed)
    return [file_options(each) for each in parsed]


def read(path, refused):
    """Every command of a refusal must work, and the first is followed."""
    first, *_ = [contents(path, **options) for options in advised(path)] if refused else [contents(path)]
    return first


@pytest.mark.parametrize("name", MISREAD)
def test_exports_that_invite_a_wrong_reading(name):
    refused, baskets = MISREAD[name]
    assert read(EXPORTS / "misread" / f"{name}.csv", refused) == [set(basket.split()) for basket in baskets]


@pytest.mark.parametrize(
    ("name", "commands"),
    [
        ("id_per_line", [{"order_column": ["CustomerID"], "item_column": "ProductName"}]),
        ("till_export_id", [{"order_column": ["No Nota"], "item_column": "Nama Menu"}]),
        ("table_prefixed_headings", [{"order_column": ["Cafe[datetime]"], "item_column": "Cafe[Name]"}]),
        ("receipt_number_reused_by_day", [{"order_column": ["receipt_no", "date"]}]),
        ("count_headed_transaction", [{"order_column": ["none"]}]),
        ("no_items_only_coupons", []),
    ],
)
def test_a_command_is_printed_only_if_its_reading_holds(name, commands):
    assert advised(EXPORTS / "misread" / f"{name}.csv") == commands


def test_orders_of_one_line_are_pointed_out():
    with pytest.raises(InputError, match="no order has two lines"):
        contents(EXPORTS / "misread" / "id_per_line.csv")


def test_a_label_that_differs_on_each_line_is_no_name():
    assert Baskets.from_file(EXPORTS / "misread" / "line_name_is_a_counter.csv").names == {}


def test_orders_over_two_sheets():
    path = EXPORTS / "misread" / "orders_over_two_sheets.xlsx"
    first = advised(path, begins="could each hold")[0]
    assert first == {"sheet": ["days 1-10", "days 11-20"]}
    assert len(contents(path, **first)) == 6


def synthetic(size):
    chance = random.Random(size)
    return [chance.sample(range(12), 1 + (order + 1) % 4) for order in range(size)]


NAMES = [
    "Green tea",
    "Mug",
    "Kettle",
    "Honey",
    "Oat milk",
    "Jam",
    "Rye bread",
    "Salt",
    "Fig",
    "Nut",
    "Oil",
    "Egg",
]
# o: order from 1; r: row from 1; l: line of its order; n: name; c: code; k: the order's number in its day
LINES = [
    (READ, "order_id,order_number,store_id,item", "{o},{k},{day},{n}"),
    (READ, "Transaction ID,Order ID,Item Name,Sale Date", "90{r},{o},{n},{date}"),
    (READ, "order_id,order_item_id,item_id,product", "{o},{r},{r},{n}"),
    (READ, "Order,Item,Description", "{o},{l}0,{n}"),
    (READ, "Order,Item No,Product", "{o},{l},{n}"),
    (READ, "id,customer,date,product", "{r},c{k},{date},{n}"),
    (READ, "t_dat,customer_id,article_id", "{date},c{k},{c}"),
    (READ, "SalesOrderID,SalesOrderDetailID,OrderQty,ProductID", "{o},{r},1,{c}"),
    (READ, "Order ID,State,Ship Date,Product Name", "{o},Ohio,2026-01-0{l},{n}"),
    (READ, "Bestellnummer;Artikelnummer;Menge", "{o};{c};1"),
    (READ, "order,date,item", "{o},{date} 12:0{l},{n}"),
    (READ, "event_time,event_type,product_id,user_id", "{date} 12:0{l}:00 UTC,purchase,{c},{k}"),
    (READ, "order,item", "{o},{n} x{l}"),
    (READ, "Order ID,Product ID,Product", "{o},{r}7,{n}"),
    (REFUSED, "Beleg,customer_id,date,item", "{o},1,{date},{n}"),
    (REFUSED, ",0,1", "{r},{o},{n}"),
    (REFUSED, "order_id,order_number,item", "{o},{k},{n}"),
    (REFUSED, "order_number,user_id,product_id", "{k},u{day},{c}"),
    (REFUSED, "receipt,store,item", "{k},s{day},{n}"),
    (REFUSED, "receipt,Datum,item", "{k},{date} 12:0{l},{n}"),
    (REFUSED, "receipt,timestamp,item", "{k},{unix},{n}"),
    (REFUSED, "receipt,shift,item", "{k},s{day},{n}"),
    (REFUSED, "order_details_id,order_id,pizza_id,quantity", "{r},{o},{n},1"),
    (REFUSED, "InvoiceLineId,InvoiceId,TrackId,UnitPrice,Quantity", "{r},{o},{c},0.99,1"),
    (REFUSED, "order_id,item_id,Ware", "{o},{l},{n}"),
    (REFUSED, "Zeile,Beleg,Datum,Ware,Preis", "{r},B{o},{date},{n},4.5{l}"),
    (REFUSED, "Ware,Beleg", "{c},{o}"),
    (REFUSED, "Date,Time,Item", "{date},12:{k:02},{n}"),
    (REFUSED, "номер,товар", "{o},{n}"),
    (REFUSED, "", "{o},{n}"),
    (REFUSED, "", "{o},{c}"),
    (REFUSED, "", "{o} {c}"),
    (REFUSED, "", "{r},{o},{c},1"),
    (REFUSED, "", "{date},T{o},{n}"),
]


@pytest.mark.parametrize("size", [12, 400])
@pytest.mark.parametrize(("refused", "header", "row"), LINES)
def test_a_line_a_row(saved, refused, header, row, size):
    rows, baskets = [header] if header else [], synthetic(size)
    for order, basket in enumerate(baskets):
        day, in_day = divmod(order, 4 if size < 100 else 20)
        for line, item in enumerate(basket, 1):
            cells = {
                "o": order + 1,
                "r": len(rows),
                "l": line,
                "n": NAMES[item],
                "c": item + 501,
                "k": in_day + 1,
            }
            cells |= {"day": day, "date": f"2026-05-{day + 1:02}", "unix": 1780000000 + 86400 * day + line}
            rows.append(row.format(**cells))
    expected = [{NAMES[item] if "{n}" in row else str(item + 501) for item in basket} for basket in baskets]
    assert read(saved("\n".join(rows)), refused) == expected


def each(form, mark=", "):
    return lambda names: mark.join(form.format(name, 1 + len(name) % 3) for name in names)


LISTS = {
    "bars": each("{}", "|"),
    "line breaks": each("{}", "\n"),
    "json": json.dumps,
    "python": str,
    "tuple": lambda names: str(tuple(names)),
    "frozenset": lambda names: str(frozenset(names)),
    "numpy": lambda names: str(names).replace(",", ""),
    "r": lambda names: f"c({json.dumps(names)[1:-1]})",
    "postgresql": lambda names: "{" + ",".join(f'"{name}"' if " " in name else name for name in names) + "}",
    "bare": lambda names: f"[{', '.join(names)}]",
    "bracketed semicolons": lambda names: f"[{'; '.join(names)}]",
    "objects": lambda names: str([{"id": len(names), "title": name, "qty": 2} for name in names]),
    "mapping": lambda names: json.dumps(dict.fromkeys(names, 2)),
    "pairs": lambda names: str([(name, 2) for name in names]),
    **{
        form: each(form)
        for form in ("{1} x {0}", "{1}x {0}", "{0} x{1}", "{0} × {1}", "{0} ({1})", "{0}:{1}", "{1} {0}")
    },
    "only some counted": lambda names: ", ".join(
        f"2 x {name}" if at else name for at, name in enumerate(names)
    ),
}


@pytest.mark.parametrize("header", [["order_id", "items"], ["", "Products"], ["items"]], ids=str)
@pytest.mark.parametrize("form", LISTS)
def test_a_list_in_a_cell(tmp_path, form, header):
    baskets = [[NAMES[item] for item in basket] for basket in synthetic(30)]
    rows = [[order, LISTS[form](names)][-len(header) :] for order, names in enumerate(baskets)]
    assert contents(write(tmp_path / "a.csv", [header, *rows], quoting=csv.QUOTE_NONNUMERIC)) == list(
        map(set, baskets)
    )


@pytest.mark.parametrize(
    ("refused", "header", "row"),
    [
        (READ, "", "{python}"),
        (READ, "", "{{{cells}}}"),
        (READ, "Nr,Ware1,Ware2,Ware3,Ware4", "{o},{cells}"),
        (READ, "order_id,Einkauf", '{o},"{python}"'),
        (REFUSED, "", "{o},{cells}"),
        (REFUSED, "", "7,{cells}"),
        (REFUSED, "", "T{o}\t{cells}"),
        (REFUSED, "", "2026-05-01,T{o},{cells}"),
        (REFUSED, "erste,zweite,dritte,vierte", "{cells}"),
        (REFUSED, "Einkauf", '"{cells}"'),
        (REFUSED, "Beleg,Einkauf", '{o},"{cells}"'),
        (REFUSED, "order_id,Einkauf", '{o},"{cells}"'),
        (REFUSED, "order_id,product", '{o},"{cells}"'),
        (REFUSED, "order_id,items", "{o},{plus}"),
        (REFUSED, "order_id,items", "{o},{cells}"),
    ],
)
def test_a_basket_a_row(saved, refused, header, row):
    baskets = [[NAMES[item] for item in basket] for basket in synthetic(30)]
    rows = [
        row.format(o=order, cells=",".join(names), python=names, plus=" + ".join(names))
        for order, names in enumerate(baskets, 1)
    ]
    assert read(saved("\n".join([header, *rows]).lstrip()), refused) == list(map(set, baskets))


@pytest.mark.parametrize(("yes", "no"), [("x", ""), ("1", ""), ("3", ""), ("2", "0")])
@pytest.mark.parametrize("names", [list(range(12)), list(range(500, 512)), [*NAMES[2:], "Date", "Basket"]])
def test_a_pivot_table(tmp_path, names, yes, no):
    baskets = synthetic(60)
    rows = [[at, *(yes if item in basket else no for item in range(12))] for at, basket in enumerate(baskets)]
    path = write(tmp_path / "a.csv", [["order_id", *names], *rows])
    assert contents(path) == [{str(names[item]) for item in basket} for basket in baskets]


@pytest.mark.parametrize("index", [True, False])
def test_a_data_frame_of_numbered_products(tmp_path, index):
    baskets = [[str(500 + item) for item in basket] for basket in synthetic(30)]
    pd.DataFrame(map(pd.Series, baskets)).to_csv(tmp_path / "a.csv", index=index)
    assert contents(tmp_path / "a.csv") == list(map(set, baskets))


def test_a_basket_of_products_with_numbered_names_is_no_header(saved):
    baskets = [["I3"], ["I1"], ["I1", "I2", "I3"], ["I2", "I1"], ["I1"], ["I3", "I2"]]
    text = "".join(f"{order},{','.join(basket)}\n" for order, basket in enumerate(baskets, 1))
    assert read(saved(text), REFUSED) == list(map(set, baskets))


@pytest.mark.parametrize(
    ("refused", "text", "baskets"),
    [
        (REFUSED, "1001,P0\n1002,P1,P3\n1003,P2,P1,P0\n", ["P0", "P1 P3", "P2 P1 P0"]),
        (READ, "Beleg,100,107,114\n1,1,1,0\n2,0,1,0\n3,0,1,1\n", ["100 107", "107", "107 114"]),
        (READ, "order_id,0,1,2\n7,2,0,0\n8,0,4,0\n9,3,0,5\n", ["0", "1", "0 2"]),
        (REFUSED, "Kauf\nJam|Mug\nMug|Fig\nFig|Jam\n", ["Jam Mug", "Mug Fig", "Fig Jam"]),
        (READ, "Kauf\n['Jam']\n['Date']\n['Mug']\n", ["Jam", "Date", "Mug"]),
        (REFUSED, "71,Jam\n71,Fig\n72,Date\n72,Jam\n73,Fig\n", ["Jam Fig", "Date Jam", "Fig"]),
    ],
)
def test_neither_keys_nor_headings_are_confused_with_products(saved, refused, text, baskets):
    assert read(saved(text), refused) == [set(basket.split()) for basket in baskets]


def test_excluding_a_status_with_a_reason_keeps_the_status_itself(saved):
    path = saved("order,sku,status\n1,a,Shipped\n2,b,Shipped - lost\n")
    assert contents(path, exclude_statuses=["Shipped - lost"]) == [{"a"}]


def test_a_returned_line_leaves_the_rest_of_its_order(saved):
    assert contents(saved("order,sku,Return status\n1,a,\n1,b,Returned\n")) == [{"a"}]
    assert "a" in contents(saved("order,sku,Remark\n1,a,\n1,b,Returned\n"))[0]


def test_a_plain_name_among_packed_lines(saved):
    path = saved("order_id,line_item_1,line_item_2\n1,sku:a|quantity:1,Gift wrap\n2,sku:b|quantity:2,\n")
    assert contents(path) == [{"a", "Gift wrap"}, {"b"}]


def summary(path, **options):
    with OrderFile(path, **options) as file:
        return file.describe()


def test_deleted_products_are_told_apart_by_name():
    expected = [{f"Old {thing}", "512"} for thing in ("lamp", "rug", "fan")]
    assert contents(EXPORTS / "misread" / "deleted_products_have_id_0.csv") == expected


def test_arff_is_refused_by_name():
    with pytest.raises(InputError, match="ARFF"):
        contents(EXPORTS / "misread" / "weka_yes_no.arff")


def test_a_filler_for_a_product_is_pointed_out():
    assert left_out(EXPORTS / "misread" / "none_as_product.csv") == {"no product, but 'NONE'": 3}


def test_woocommerce_quantities_and_commas_in_names(saved):
    path = saved('Order #,Product(s),Items sold\n1,"2× Mug, large, 1× Tea",3\n2,1× 2 x 4 plank,1\n')
    assert contents(path) == [{"Mug, large", "Tea"}, {"2 x 4 plank"}]
    assert values(path, "quantity") == [2, 1, 1]


@pytest.mark.parametrize(
    "names", [["Mug, large", "Mug, small", "Tea"], ["Shoe (41)", "Shoe (42)", "Hat (7)"]]
)
def test_names_that_only_look_like_lists(tmp_path, names):
    rows = [["order", "items"], *([order, name] for order in (1, 2) for name in names)]
    assert contents(write(tmp_path / "a.csv", rows)) == [set(names)] * 2


@pytest.mark.parametrize("heading", ["item_refunded_qty", "Qty Returned", "product_quantity_refunded"])
def test_refunded_quantities(saved, heading):
    assert contents(saved(f"order,sku,qty,{heading}\n1,a,2,1\n1,b,2,2\n1,c,1,-1\n")) == [{"a"}]


def test_a_refund_on_a_later_day_is_not_another_order(saved):
    assert contents(saved("order,sku,qty,date\n1,a,1,2026-01-01\n1,b,-1,2026-01-09\n")) == [{"a"}]


def test_a_key_that_was_named_is_trusted_and_its_conflicts_are_noted():
    path = EXPORTS / "misread" / "receipt_number_reused_by_day.csv"
    assert summary(path, order_column="receipt_no").endswith("Orders with more than one 'date': 2")


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        ("order,sku\n1,a\n,b\n", [[{"a"}], [{"a", "b"}]]),
        ("order,sku,date\n1,a,02/03/2026\n2,b,03/02/2026\n", [[{"b"}, {"a"}], [{"a"}, {"b"}]]),
        ("order,sku\n1,a\nNULL,b\n", [[{"a"}], [{"a", "b"}]]),
        ("order,sku,customer\n1,a,5.00123E+12\n", [[{"a"}]]),
        ("order,sku,date\n1,a,soon\n", [[{"a"}]]),
        ("order,sku,qty\n1,a,some\n", [[{"a"}]]),
        ("Shop,Outlet\n\na,b\na\n", [[{"a", "b"}, {"a"}], [{"Shop", "Outlet"}, {"a", "b"}, {"a"}]]),
        ("a b\na\n", [[{"a", "b"}, {"a"}]]),
        ("order,product\n1,a|b\n2,a\n", [[{"a", "b"}, {"a"}]]),
        ("order,item\n1,[a\n1,b]\n2,[a\n", []),
        ("1,0,1\n0,0,1\n", []),
    ],
)
def test_each_command_of_a_refusal_gives_its_reading(saved, text, outcomes):
    path = saved(text, "my orders.csv")
    assert [contents(path, **options) for options in advised(path)] == outcomes


def test_a_command_keeps_the_options_given_and_settles_every_doubt(saved):
    path = saved(
        "Beleg\tWare\tdate\n1\ta\t01/02/2026\n1\tb\t01/02/2026\n2\ta\t02/02/2026\n2\tc\t02/02/2026\n"
    )
    options = advised(path, separator="tab", exclude_items=["b"])[0]
    assert contents(path, **options) == [{"a"}, {"a", "c"}]
    assert options["date_order"] == "day-first"


def test_the_summary_names_each_column_and_the_encoding():
    assert summary(EXPORTS / "misread" / "order_number_per_customer.csv") == (
        "a line of an order a row, in utf-8 "
        "(order: 'order_id', customer: 'user_id', product id: 'product_id', ignored: 'order_number')"
    )
    assert "in cp1251" in summary(EXPORTS / "misread" / "russian_cp1251.csv")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Żurek", "Bułka", "Masło", "Śledź"]),
        ("cp1252", ["Käse", "Brötchen", "Würstchen"]),
        ("cp1252", ["Pâté", "Crème fraîche", "Café moulu"]),
        ("cp1251", ["Чайник"]),
        ("cp1253", ["Σούπα", "Ψωμί", "Γάλα"]),
        ("cp1254", ["Çorba", "Yoğurt", "Şeker", "Fıstık"]),
        ("cp1255", ["מרק עוף", "לחם מלא", "חלב סויה", "עוגת שוקולד"]),
        ("cp1256", ["شاي", "خبز", "حليب"]),
        ("cp874", ["ชาเขียว", "ขนมปัง", "นมสด"]),
        ("cp932", ["緑茶", "おにぎり", "みそ汁", "①弁当"]),
        ("cp949", ["녹차", "우유", "김치"]),
        ("cp950", ["綠茶", "麵包", "牛奶", "雞蛋"]),
        ("gbk", ["绿茶饮料", "全麦面包", "纯牛奶", "新鲜鸡蛋", "东北大米"]),
    ],
)
def test_code_pages(saved, encoding, names):
    text = "order,item\n" + "".join(f"1,{name}\n" for name in names)
    assert contents(saved(text.encode(encoding))) == [set(names)]


def test_prices_in_pounds_saved_by_windows(saved):
    rows = [
        f"{1000 + n // 2},2026-03-{1 + n // 2 % 28:02},{NAMES[n % 3]},1,£{n % 19}.50\n" for n in range(300)
    ]
    path = saved(("order_id,date,product,quantity,price\n" + "".join(rows)).encode("cp1252"))
    assert values(path, "price") == [n % 19 + 0.5 for n in range(300)]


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
