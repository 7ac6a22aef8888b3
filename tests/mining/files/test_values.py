"""Dates, amounts, statuses and identifiers."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from mining.errors import InputError
from mining.files import OrderFile
from tests.mining.files.samples import contents, left_out, values, write

MOMENT = datetime(2026, 3, 14, 17, 40, tzinfo=UTC).timestamp()
DAY = 86400


@pytest.fixture
def column(tmp_path):
    def save(heading, *cells, separator=","):
        rows = [["order", "sku", heading], *([order, "a", cell] for order, cell in enumerate(cells))]
        return write(tmp_path / "a.csv", rows, delimiter=separator)

    return save


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T17:40:00Z",
        "2026-03-14 13:40:00 -0400",
        "2026-03-14 17:40:00 UTC",
        "2026/03/14 17:40",
        "14/03/2026 17:40",
        "14-03-26 17:40",
        "14.3.2026, 17:40",
        "3/14/2026 5:40 PM",
        "14 Mar 2026 17:40",
        "Mar 14, 2026 5:40:00 PM",
        "March 14, 2026 at 10:40 am PDT",
        "Sat Mar 14 17:40:00 2026",
        "Sat, 14 Mar 2026 19:40:00 GMT+2",
        "20260314174000",
        "46095.736111",
        "1773510000",
        "1773510000000",
    ],
)
def test_date_spellings(column, text):
    assert values(column("date", text), "time") == [MOMENT]


@pytest.mark.parametrize(("first", "last"), [("02/03", "14/03"), ("03/02", "03/14")])
def test_a_much_later_date_settles_day_and_month(column, first, last):
    times = values(column("date", *[f"{first}/2026 17:40"] * 600, f"{last}/2026 17:40"), "time")
    assert times == [MOMENT - 12 * DAY] * 600 + [MOMENT]


def test_day_or_month_first_needs_the_option(column):
    path = column("date", "03/03/2026 17:40", "04/03/2026 17:40")
    with pytest.raises(InputError, match=r"Row 3, column 'date': '04/03/2026 17:40'.*--date-order day-first"):
        contents(path)
    assert values(path, "time", date_order="day-first")[1] == MOMENT - 10 * DAY
    assert values(path, "time", date_order="month-first")[1] == MOMENT + 20 * DAY


def test_year_first_dates_ignore_the_option(column):
    assert values(column("date", "2026/03/04 17:40"), "time", date_order="day-first") == [MOMENT - 10 * DAY]


def test_dates_that_contradict_each_other(column):
    with pytest.raises(InputError, match=r"Row 3.*is not day-first, as other dates are"):
        contents(column("date", "14/03/2026", "03/14/2026"))


@pytest.mark.parametrize("text", ["soon", "17:40", "7", "31/02/2026", "2026-13-01", "9999-01-01", "####"])
def test_not_a_date(column, text):
    with pytest.raises(InputError, match=r"Row 3, column 'date'.*is not a date"):
        contents(column("date", "2026-03-14", text))


def test_dates_without_an_offset_are_in_the_zone_given(column):
    path = column("date", "2026-03-14 18:40", "2026-03-14 17:40Z")
    assert values(path, "time", zone=ZoneInfo("Europe/Paris")) == [MOMENT, MOMENT]


def test_baskets_come_oldest_first_and_an_undated_one_keeps_its_place(saved):
    path = saved("order,sku,date\n1,new,2026-02-01\n2,old,2026-01-01\n3,undated,\n1,more,\n")
    assert contents(path) == [{"old"}, {"undated"}, {"new", "more"}]


@pytest.mark.parametrize(
    "text",
    [
        "1234.5",
        "1,234.50",
        "1.234,50",
        "1 234,5",
        "1'234.50",
        "£1,234.50",
        "1.234,50 €",
        "EUR 1234.50",
        "1.2345e3",
    ],
)
def test_price_spellings(column, text):
    assert values(column("price", text), "price") == [1234.5]


def test_a_later_number_settles_the_decimal_mark(column):
    assert values(column("price", "1.234", "4,50", separator=";"), "price") == [1234, 4.5]
    assert values(column("price", *["1,234"] * 600, "4.50"), "price") == [1234] * 600 + [4.5]


def test_an_unclear_number_needs_the_option_but_does_not_stop_mining(column):
    path = column("quantity", "1.234", separator=";")
    with pytest.raises(InputError, match=r"Row 2, column 'quantity'.*1.234 or 1234.*--decimal point"):
        values(path, "quantity")
    assert values(path, "quantity", decimal="comma") == [1234]
    assert contents(path) == [{"a"}]


@pytest.mark.parametrize("text", ["about 4", "inf", "#DIV/0!", "1e99", "1.2.3", "1-2"])
def test_not_a_price(column, text):
    with pytest.raises(InputError, match="Row 2, column 'price'"):
        values(column("price", text), "price")
    assert contents(column("price", text)) == [{"a"}]


def test_returns_are_left_out(column):
    path = column("qty", "2", "", "0.5", "0", "-1", "−1", "(1)", "1-")
    assert values(path, "quantity") == [2, 1, 0.5]
    assert left_out(path).total() == 5


def test_statuses(column):
    unsold = ["wc-cancelled", "CANCELED", "Cancelled by customer", "Storniert", "refunded", "failed"]
    path = column("status", "paid", "partially_refunded", "On hold", *unsold)
    assert values(path, "order") == ["0", "1", "2"]
    assert values(path, "order", exclude_statuses=["on-hold"]) == ["0", "1"]


@pytest.mark.parametrize(
    ("status", "sold"),
    [
        ("Shipped - Returned to Seller", False),
        ("Shipped - Returning to Seller", False),
        ("Shipped - Rejected by Buyer", False),
        ("Delivered (Refunded)", False),
        ("Closed: cancelled", False),
        ("Shipped - Delivered to Buyer", True),
        ("Shipped - Not Returned", True),
        ("Shipped - Partially Refunded", True),
        ("Ready to ship", True),
    ],
)
def test_any_part_of_a_status_can_undo_the_sale(column, status, sold):
    assert values(column("status", "Shipped", status), "order") == ["0", "1"][: 1 + sold]


@pytest.mark.parametrize(
    ("rows", "basket"),
    [
        ("1,a,1,sale\n1,b,1,sale\n1,b,1,refund", {"a"}),
        ("1,a,1,sale\n1,b,1,sale\n1,b,-1,sale", {"a"}),
        ("1,a,1,sale\n1,b,2,sale\n1,b,-1,refund", {"a", "b"}),
        ("1,a,1,sale\n1,b,1,void\n1,b,1,sale", {"a", "b"}),
        ("1,a,1,sale\n1,b,1,sale\n2,b,-1,refund", {"a", "b"}),
    ],
    ids=["refund", "negative quantity", "one of two", "rung up again", "another order"],
)
def test_a_refund_on_its_own_row_undoes_the_sale_in_its_order(saved, rows, basket):
    assert contents(saved(f"order,sku,qty,type\n{rows}\n")) == [basket]


def test_charges(tmp_path):
    charges = ["PACKING CHARGE", "Postage & Packing", "Freight", "Small order fee", "Card surcharge", "Tip"]
    goods = ["JBL Charge", "Packing tape", "Toffee", "Gift card", "Dinner service"]
    path = write(tmp_path / "a.csv", [["order", "item"], *([1, name] for name in charges + goods)])
    with OrderFile(path) as file:
        assert file.charges == set(charges)


def test_a_status_on_any_row_holds_for_its_order(saved):
    assert contents(saved("order,sku,status\n1,a,\n2,b,paid\n1,c,refunded\n")) == [{"b"}]
    assert contents(saved("order,sku,status,cancelled at\n1,a,paid,today\n1,c,paid,\n2,b,paid,\n")) == [{"b"}]


def test_a_line_with_its_own_status_stands_by_it(saved):
    assert contents(saved("order,sku,status\n1,a,shipped\n1,b,cancelled\n")) == [{"a"}]


def test_in_a_log_of_events_only_purchases_are_sales(column):
    assert values(column("event", "view", "purchase", "add_to_wishlist"), "order") == ["1"]
    assert values(column("state", "cart", "processing", "shipped"), "order") == ["1", "2"]


def test_skus_stay_text(saved):
    skus = ["007", "7", "7.0", "NA", "null", "nan", "1E5", "abc", "ABC", "=1+1"]
    assert contents(saved("order,sku\n" + "".join(f"1,{sku}\n" for sku in skus))) == [set(skus)]


def test_a_product_sold_with_and_without_its_sku_is_one_product(saved):
    path = saved("order,sku,item name\n1,,Tea\n1,,Cup\n2,T1,Tea\n2,C1,Cup\n2,C2,Cup\n")
    assert contents(path) == [{"T1", "Cup"}, {"T1", "C1", "C2"}]


def test_merged_cells_and_totals(saved):
    path = saved("sku,order,date\na,1.0,2026-01-01\nb,,\nc,1,2026-01-01\nd,2,2026-01-02\nTotal,,\n")
    assert contents(path) == [{"a", "b", "c"}, {"d"}]
    assert left_out(path) == {"totals row": 1}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",b", "Row 3, column 'order': the empty cell needs an order number"),
        ("5.00123E+12,b", "Row 3, column 'order'.*spoilt by a spreadsheet"),
        ("2,4.00638E+12", "Row 3, column 'sku'.*spoilt by a spreadsheet"),
        ("2," + "x" * 256, "Row 3, column 'sku'.*limit of 255"),
    ],
)
def test_identifiers_that_cannot_be_trusted(saved, row, message):
    with pytest.raises(InputError, match=message):
        contents(saved(f"order,sku\n1,a\n{row}\n"))
