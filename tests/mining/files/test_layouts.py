"""Synthetic orders in many layouts. Each is read right, or refused with a command that reads it right."""

import csv
import json
import random

import pandas as pd
import pytest

from tests.mining.files.advice import READ, REFUSED, read
from tests.mining.files.samples import contents, write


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


def test_a_plain_name_among_packed_lines(saved):
    path = saved("order_id,line_item_1,line_item_2\n1,sku:a|quantity:1,Gift wrap\n2,sku:b|quantity:2,\n")
    assert contents(path) == [{"a", "Gift wrap"}, {"b"}]


@pytest.mark.parametrize(
    "names", [["Mug, large", "Mug, small", "Tea"], ["Shoe (41)", "Shoe (42)", "Hat (7)"]]
)
def test_names_that_only_look_like_lists(tmp_path, names):
    rows = [["order", "items"], *([order, name] for order in (1, 2) for name in names)]
    assert contents(write(tmp_path / "a.csv", rows)) == [set(names)] * 2
