"""Every layout, saved in every ordinary way, gives what the clean file gives."""

import csv
import gzip
import os
import unicodedata
import zipfile
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mining.errors import InputError
from tests.mining.files.samples import BY_NAME, BY_SKU, EXPORTS, LAYOUTS, contents, values, write

every_layout = pytest.mark.parametrize(("rows", "expected"), LAYOUTS.values(), ids=LAYOUTS)

EDITS = {
    "clean": lambda rows: rows,
    "title": lambda rows: [["Sales report"], [], *rows],
    "padded title": lambda rows: [["Sales report", "", ""], ["", "", ""], *rows],
    "remarks": lambda rows: [["# Exported: 2026-05-01"], ["# Source: till"], *rows],
    "blank rows": lambda rows: [[], *rows[:2], [], ["  "], *rows[2:], ["", ""], []],
    "double spacing": lambda rows: [row for filled in rows for row in (filled, [])],
    "padding": lambda rows: [[f" {cell}\u00a0" for cell in row] for row in rows],
    "empty last column": lambda rows: [[*row, ""] for row in rows],
    "empty first column": lambda rows: [["", *row] for row in rows],
    "split accents": lambda rows: [[unicodedata.normalize("NFD", cell) for cell in row] for row in rows],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("edit", EDITS)
def test_edits_and_separators(tmp_path, layout, edit):
    """The separators take turns, so that each meets every layout and every edit."""
    rows, expected = LAYOUTS[layout]
    separator = ",;\t|"[(list(LAYOUTS).index(layout) + list(EDITS).index(edit)) % 4]
    assert contents(write(tmp_path / "a.csv", EDITS[edit](rows), delimiter=separator)) == expected


@every_layout
@pytest.mark.parametrize(
    "saving",
    [
        {"encoding": "utf-8-sig", "quoting": csv.QUOTE_ALL},
        {"encoding": "utf-16", "delimiter": "\t"},
        {"encoding": "cp1252"},
        {"lineterminator": "\r"},
        {"lineterminator": "\n"},
    ],
    ids=str,
)
def test_encodings_and_line_ends(tmp_path, rows, expected, saving):
    assert contents(write(tmp_path / "a.csv", rows, **saving)) == expected


@every_layout
def test_spaces_around_quoted_cells_and_a_declared_separator(saved, rows, expected):
    text = "".join(" ; ".join(f'"{cell}"' for cell in row) + " \n" for row in rows)
    assert contents(saved(text)) == contents(saved("sep=;\n" + text)) == expected


@pytest.mark.parametrize("layout", ["lines", "shopify", "packed", "numbered columns", "lists"])
def test_header_case_column_order_and_joined_exports(tmp_path, layout):
    (header, *body), expected = LAYOUTS[layout]
    header = [heading.upper().replace("_", " ") for heading in header]
    rows = [row[::-1] for row in [header, *body[:2], header, *body[2:]]]
    assert contents(write(tmp_path / "a.csv", rows)) == expected


@every_layout
def test_compressed(tmp_path, saved, rows, expected):
    plain = write(tmp_path / "a.csv", rows)
    assert contents(saved(gzip.compress(plain.read_bytes()), "no-extension")) == expected
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(plain, "export/a.csv")
    assert contents(tmp_path / "a.zip") == expected


@pytest.mark.skipif(not os.path.exists("/dev/fd"), reason="no /dev/fd on this system")
def test_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, (EXPORTS / "lines.csv").read_bytes())
    os.close(writing)
    assert contents(f"/dev/fd/{reading}") == BY_SKU
    os.close(reading)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@every_layout
def test_xlsx(tmp_path, saved, rows, expected):
    path = workbook(tmp_path / "a.xlsx", Orders=EDITS["title"](rows))
    assert contents(path) == contents(saved(gzip.compress(path.read_bytes()), "a.xlsx.gz")) == expected


def test_xlsx_numbers_and_dates(tmp_path):
    rows = [["Order", "SKU", "Date"], [1, 71053, datetime(1970, 1, 2)], [1, "007", datetime(1970, 1, 2)]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Made by", "the till"]], Orders=rows)
    assert contents(path) == [{"71053", "007"}]
    assert values(path, "time") == [86400, 86400]


def test_two_sheets_of_orders_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", May=[["order", "sku"], [1, "a"]], June=[["order", "sku"], [2, "b"]])
    with pytest.raises(InputError, match=r"'May', 'June'.*--sheet"):
        contents(path)
    assert contents(path, sheet="June") == [{"b"}]
    assert contents(path, sheet=["May", "June"]) == [{"a"}, {"b"}]
    with pytest.raises(InputError, match="no sheet 'July'"):
        contents(path, sheet="July")


def test_sheets_with_other_headings_are_not_joined(tmp_path):
    path = workbook(tmp_path / "a.xlsx", May=[["order", "sku"], [1, "a"]], June=[["sku", "order"], ["b", 2]])
    with pytest.raises(InputError, match="different headings"):
        contents(path, sheet=["May", "June"])


def test_a_formula_error_is_not_a_product(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Orders=[[], [None, "order", "sku"], [None, 1, "#N/A"]])
    with pytest.raises(InputError, match=r"Row 3, column 'sku'.*spoilt"):
        contents(path)


@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - {"baskets"}))
def test_parquet(tmp_path, layout):
    (header, *body), expected = LAYOUTS[layout]
    columns = {name: [row[at] or None for row in body] for at, name in enumerate(header)}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert contents(tmp_path / "a.parquet") == expected


def test_parquet_types(tmp_path):
    table = {
        "order_id": [123456789012345.0, 123456789012345.0, 123456789012346.0],
        "sku": pa.array(["007", "7", "7"]).dictionary_encode(),
        "date": pa.array([2 * 10**18, 2 * 10**18, 10**18], pa.timestamp("ns", "UTC")),
        "customer": [{"name": "A"}] * 3,
    }
    pq.write_table(pa.table(table), tmp_path / "a.parquet")
    assert contents(tmp_path / "a.parquet") == [{"7"}, {"007", "7"}]


def test_parquet_lists(tmp_path):
    pq.write_table(pa.table({"basket": [*map(sorted, BY_NAME), [], None]}), tmp_path / "a.parquet")
    assert contents(tmp_path / "a.parquet") == BY_NAME


@pytest.mark.parametrize("name", ["a.dat", "a.txt"])
def test_fimi(saved, name):
    assert contents(saved("0 1 2 \n\n1  2\n3\n0 1\n", name)) == [
        {"0", "1", "2"},
        {"1", "2"},
        {"3"},
        {"0", "1"},
    ]


@pytest.mark.parametrize(
    "name", ["Größe", "crème brûlée", "£5 voucher", "niño €", "Чайник", "緑茶 ✅", "PÃO DE AÇÚCAR", "№ 4 ℃"]
)
def test_names_survive_decoding(saved, name):
    text = f"order,item\n1,{name}\n"
    assert contents(saved(text)) == [{name}]
    if text.encode("cp1252", "replace").decode("cp1252") == text:
        assert contents(saved(text.encode("cp1252"))) == [{name}]


def test_utf_16_without_a_byte_order_mark(saved):
    assert contents(saved("order,item\n1,café\n".encode("utf-16-le"))) == [{"café"}]


def test_an_accent_far_down_the_file(saved):
    text = "order,item\n" + "1,tea with a long name\n" * 60_000 + "2,café\n"
    assert contents(saved(text.encode("cp1252")))[-1] == contents(saved(text))[-1] == {"café"}


def test_another_encoding_by_option(saved):
    path = saved("order,item\n1,Чайник\n".encode("cp1251"))
    assert contents(path, encoding="cp1251") == [{"Чайник"}]
    with pytest.raises(InputError, match="not utf-8 text"):
        contents(path, encoding="utf-8")
    with pytest.raises(InputError, match="no text encoding called 'klingon'"):
        contents(path, encoding="klingon")
