"""Seeded damage to good files ends in baskets or in a clear error, and no cell is parsed wrongly."""

import gzip
import random
import re
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mining.errors import InputError
from mining.files import OrderFile
from tests.mining.files.samples import LAYOUTS, contents, write
from tests.mining.files.test_forms import workbook

ROUNDS = 120
ODD_CELLS = [
    *[
        "",
        " ",
        '"',
        "\0",
        "\n",
        "nan",
        "-1",
        "0",
        "1",
        "1e999",
        "9" * 400,
        "²",
        "٣",
        "1,234",
        "Total",
        "sep=",
    ],
    *["order", "sku", "name", "id", "items", "date", "Item 1", "line_item_1", "cancelled", "#N/A", "\ufeff"],
    *[
        "[",
        "[]",
        "[[1]]",
        '["\\ud800"]',
        "[1, None]",
        "quantity:x|sku:",
        "name:a|quantity:0|total:1",
        "a|b;c",
    ],
    *[
        "13/13/13",
        "1/2/3",
        "0000-00-00",
        "2026-01-01 25:61",
        "2026-01-01 10:00 +99:00",
        "1 Jan 2026 1:00 XYZ",
    ],
]
ODD_OPTIONS = [
    *({"layout": layout} for layout in ("lines", "baskets", "one-hot")),
    *({f"{role}_column": at} for role in ("order", "item", "date", "quantity") for at in (1, 3, 99, "sku")),
    {"order_column": 1, "item_column": 2},
    *({"separator": mark} for mark in " ]^\\é"),
    *({"encoding": name} for name in ("utf-16", "hex", "idna", "\0")),
    {"item_separator": "|"},
    {"item_separator": ""},
    {"skip_rows": 1},
    {"date_order": "month-first", "decimal": "comma"},
]


def outcome(path, **options):
    """Every line, or the error."""
    try:
        with OrderFile(path, details=True, **options) as file:
            found = [
                line
                for lines in file
                for line in zip(
                    lines.order.tolist(),
                    lines.item.tolist(),
                    lines.quantity.tolist(),
                    map(str, lines.time),
                    strict=True,
                )
            ]
    except InputError as error:
        return str(error)
    for order, item, quantity, _ in found:
        assert 0 < len(order) <= 255
        assert 0 < len(item.encode().decode()) <= 255
        assert "\0" not in item
        assert 0 < quantity < 2**31
    return found


def damaged_rows(rows, chance):
    rows = [list(row) for row in rows]
    for _ in range(chance.randint(1, 4)):
        row = chance.choice(rows)
        at = chance.randrange(len(row) + 1)
        match chance.randrange(6):
            case 0:
                del row[at:]
            case 1:
                rows.insert(chance.randrange(len(rows)), chance.choices(ODD_CELLS, k=at % 5))
            case 2:
                rows = [row[:at] + row[at + 1 :] for row in rows]
            case _:
                row[at : at + 1] = [chance.choice(ODD_CELLS)]
    return rows


def damaged_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data[at : at + chance.choice([0, 1, 1, 1, 9])] = [
            chance.choice([*b'",;\n\r\0', chance.randrange(256)])
        ]
    return bytes(data[: chance.choice([None, None, None, at])])


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_damaged_cells_and_odd_options(tmp_path, layout):
    chance = random.Random(layout)
    kinds = set()
    for _ in range(ROUNDS):
        path = write(
            tmp_path / "a.csv", damaged_rows(LAYOUTS[layout][0], chance), delimiter=chance.choice(",;\t")
        )
        kinds |= {type(outcome(path)), type(outcome(path, **chance.choice(ODD_OPTIONS)))}
    assert kinds == {list, str}


def without_dates(path):
    """A workbook says when it was saved, so the same seed would damage other bytes on each run."""
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            undated = re.sub(rb"\d{4}-\d\d-\d\dT[\d:]+Z", b"2026-01-01T00:00:00Z", content)
            book.writestr(zipfile.ZipInfo(name), undated, zipfile.ZIP_DEFLATED)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["csv", "gzip", "xlsx", "parquet"])
def test_damaged_bytes(tmp_path, saved, kind):
    rows = LAYOUTS["lines"][0]
    path = write(tmp_path / "good", rows)
    if kind == "gzip":
        path.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    elif kind == "xlsx":
        without_dates(workbook(path, Orders=rows))
    elif kind == "parquet":
        pq.write_table(pa.table({name: cells for name, *cells in zip(*rows, strict=True)}), path)
    assert contents(path) == LAYOUTS["lines"][1]
    chance = random.Random(kind)
    assert str in {type(outcome(saved(damaged_bytes(path.read_bytes(), chance)))) for _ in range(ROUNDS)}


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("ragged", [False, True])
def test_quoted_cells_are_read_as_they_were_written(tmp_path, separator, ragged):
    chance = random.Random(separator)
    cells = ["a", "b c", 'a"', '"a"', "a,b", "a;b", "a\nb", 'a,\n"b",c', "é", 'a, "b"']
    rows = [[order, *chance.choices(cells, k=2 - ragged * (order % 2))] for order in range(1500)]
    path = write(tmp_path / "a.csv", [["order", "sku", "other"], *rows], delimiter=separator)
    assert contents(path, layout="lines") == [{row[1].replace("\n", " ")} for row in rows]


def test_a_quote_left_open_far_down_is_refused_with_its_row(saved):
    with pytest.raises(InputError, match="Row 702 is not valid CSV"):
        contents(saved("order,sku\n" + "1,a\n" * 700 + '2,"b\n3,c\n'))
