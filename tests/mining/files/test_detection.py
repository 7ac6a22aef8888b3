"""Telling the layout, and stopping where it cannot be told."""

import pytest

from mining.errors import InputError
from mining.files import OrderFile
from tests.mining.files.samples import contents, values

AB_A = [{"a", "b"}, {"a"}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n", [{"a", "b"}]),
        ("a,b\na,b\na,c\n", [{"a", "b"}, {"a", "b"}, {"a", "c"}]),
        ("NA,007,7\nNA,nan,\n", [{"NA", "007", "7"}, {"NA"}]),
        ("1,2,3\n2,3\n1\n", [{"1", "2", "3"}, {"2", "3"}, {"1"}]),
        (
            "25,52\n39,120,124\n35,249\n41,422,449\n17,229\n",
            [{"25", "52"}, {"39", "120", "124"}, {"35", "249"}, {"41", "422", "449"}, {"17", "229"}],
        ),
        ("0,1,2\n0,1\n0,2\n", [{"0", "1", "2"}, {"0", "1"}, {"0", "2"}]),
        ("item1,item2\nitem2\n", [{"item1", "item2"}, {"item2"}]),
        ("date,fig\nfig\nfig,date,nut\n", [{"date", "fig"}, {"fig"}, {"fig", "date", "nut"}]),
        ("basket,wine\nwine\nwine,fig,nut\n", [{"basket", "wine"}, {"wine"}, {"wine", "fig", "nut"}]),
        ("Mug, large;Tea, green\nMug, large\n", [{"Mug, large", "Tea, green"}, {"Mug, large"}]),
        ("Shirt | blue,Belt\nBelt,Hat\n", [{"Shirt | blue", "Belt"}, {"Belt", "Hat"}]),
        ("Item(s),Item 1,Item 2\n2,a,b\n1,a,\n", AB_A),
        (",0,1\n0,a,b\n1,a,\n", AB_A),
        (",b\n0,\"['a', 'b']\"\n1,['a']\n", AB_A),
        *((f"a,b,{x},{x},{x}\na,{x},{x},{x},{x}\n", AB_A) for x in ("nan", "NA", "None", "0")),
        ("a,b,c\n1.00,1E+00,0\n1,0.00,0\n0E+00,0,0\n", AB_A),
        ('"a,b"\n"a"\n', AB_A),
        ("V1,V2\na,b\na,\n", AB_A),
        ("tid,Product\n1,\"['a', 'b']\"\n2,['a']\n", AB_A),
        ('items\n"a, b"\na\n', AB_A),
        (",a,b\n0,True,True\n1,True,False\n", AB_A),
        ("a,b\nx,x\nx,\n", AB_A),
        ("a,b,c\nyes,yes,no\nyes,no,no\n", AB_A),
        ("a,b,c,Remarks\n1,1,0,call first\n1,0,0,\n", AB_A),
        ("customer,a,b,c,Total\n17,1,1,0,2\n17,1,0,0,1\n", AB_A),
        ("InvoiceNo,a,b,c\n1,6.0,12.0,0.0\n2,2.0,0.0,-1.0\nTotal,8,12,-1\n", AB_A),
        ("Date,Basket\n1,1\n1,0\n", [{"Date", "Basket"}, {"Date"}]),
        ("007,7,8\n1,1,0\n1,0,0\n", [{"007", "7"}, {"007"}]),
        ("Exported,1 May\nShop,Outlet\norder,sku\n1,a\n1,b\n2,a\n", AB_A),
    ],
)
def test_layouts_that_can_be_told(saved, text, expected):
    assert contents(saved(text)) == expected


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        ("Beleg,Ware\n1,a\n1,b\n2,a\n", "--order-column", {"order_column": "beleg", "item_column": "WARE"}),
        ("Beleg,Ware\n1,a\n1,b\n2,a\n", "--order-column", {"order_column": 1, "item_column": 2}),
        ("T1,a\nT1,b\nT2,a\n", "heading or number", {"order_column": 1, "item_column": 2}),
        ("order,Ware\n1,a\n1,b\n2,a\n", "no item column.*--item-column", {"item_column": "Ware"}),
        ("Beleg,sku,qty\n1,a,1\n1,b,1\n2,a,1\n", "no order column", {"order_column": "Beleg"}),
        ("1,a,b\n2,a\n3\n", "--layout baskets", {"layout": "baskets", "order_column": 1}),
        ('order,product\n1,"a,b"\n2,a\n', "--item-separator ,", {"item_separator": ","}),
        ("a b\na\n", "--separator", {"separator": " "}),
        ("Shop,Outlet\n\na,b\na\n", "--skip-rows 2", {"skip_rows": 2}),
    ],
)
def test_the_message_names_the_option_that_settles_it(saved, text, message, options):
    with pytest.raises(InputError, match=message):
        contents(saved(text))
    assert contents(saved(text), **options) == AB_A


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        ("order,sku\n", "no sold order lines"),
        ("order,sku,status\n1,a,cancelled\n", "no sold order lines. Lines left out .order cancelled.: 1"),
        ('[{"order": 1, "sku": "a"}]', "not a table of orders"),
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=cup\n1 2\n1\n", "SPMF with @ITEM lines"),
        ("# shop\n@ITEM=1=tea, green\n@ITEM=2=cup\n1 2\n1\n", "SPMF with @ITEM lines"),
        ("1 2 3:10:3 4 3\n1 2:7:3 4\n", "SPMF with utilities"),
        ("1 -1 2 3 -1 -2\n1 -1 -2\n", "SPMF with utilities or sequences"),
        ("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0".encode("latin-1"), "binary"),
        ("Kunde,Ware\nAnna,Tee\nAnna,Honig\nBen,Tee\n", "no order column.*Kunde, Ware"),
        ("Ware,Notiz,Beleg\nA1,,R1\nA2,eilig,R1\nA1,,R2\n", "layout is unclear"),
        ("1,0,1\n0,0,1\n1,1,0\n", "no row of product names"),
        ("id,sku,price\n1,a,2\n2,b,3\n", "no order column"),
        ("order,name,total\n1,A. Buyer,5\n2,B. Buyer,6\n", "no item column"),
        ("order,discount,tax,total\n1,0.00,0.00,5.10\n2,0.00,0.40,6.25\n", "no item column"),
        ("order_id,user_id,order_number,order_dow\n7,1,1,2\n8,1,2,0\n9,2,1,3\n", "no item column"),
        ("a,b,c\n1,0,1\n0,0,1\n1,0,0\n0,oops,1\n0,1,1\n", "Row 5, column 'b': 'oops' is not 0, 1"),
        ("order,item,qty\n1,a,1\n1,Mug, large,1\n", "Row 3, column 4: the row has 4 cells and the header 3"),
        ('a,b\n"12 inch,b\nc,"d"\n', "Row 2 is not valid CSV"),
        ('a,b\n"12 inch,b\nc,d\n', "Row 2 is not valid CSV"),
    ],
)
def test_files_that_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        contents(saved(text))


def test_the_description_names_the_columns_that_are_not_products(saved):
    with OrderFile(saved("Title\norder,a,b,Remarks\n7,1,0,call first\n")) as file:
        assert (
            file.describe() == "a product a column, in utf-8, from row 2 (order: 'order', ignored: 'Remarks')"
        )


def test_many_ignored_columns_are_counted_and_not_listed(saved):
    more = "".join(f",Field {letter}" for letter in "ABCDEFGH")
    with OrderFile(saved(f"order,sku{more}\n1,a\n")) as file:
        assert file.describe().endswith("sku: 'sku', ignored: 8 columns)")


def test_a_mistyped_column_lists_the_headings(saved):
    with pytest.raises(InputError, match="There is no column 'when' among order, sku"):
        contents(saved("order,sku\n1,a\n"), date_column="when")


@pytest.mark.parametrize(
    "text",
    [
        "order,name,sku\n1,A. Buyer,a\n1,A. Buyer,b\n",
        "order,name,sku\n1,A. Buyer,a\n1,,b\n",
        "order,name,sku\n1,A. Buyer,a\n2,B. Buyer,a\n",
        "order,name,email,sku\n1,A. Buyer,a@example.com,a\n2,B. Buyer,b@example.com,b\n",
    ],
)
def test_a_customer_is_not_taken_for_a_product_name(saved, text):
    assert values(saved(text), "name") == ["", ""]


@pytest.mark.parametrize(
    "options", [{"layout": "wide"}, {"exclude_items": "POST"}, {"separator": "::"}, {"skip_rows": -1}]
)
def test_wrong_options(saved, options):
    with pytest.raises(InputError, match="must be"):
        contents(saved("a,b\n"), **options)
