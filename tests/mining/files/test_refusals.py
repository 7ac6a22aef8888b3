"""A refusal prints only commands that read the file right."""

import pytest

from mining.errors import InputError
from tests.mining.files.advice import advised
from tests.mining.files.samples import EXPORTS, contents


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


def test_orders_over_two_sheets():
    path = EXPORTS / "misread" / "orders_over_two_sheets.xlsx"
    first = advised(path, begins="could each hold")[0]
    assert first == {"sheet": ["days 1-10", "days 11-20"]}
    assert len(contents(path, **first)) == 6


def test_arff_is_refused_by_name():
    with pytest.raises(InputError, match="ARFF"):
        contents(EXPORTS / "misread" / "weka_yes_no.arff")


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
