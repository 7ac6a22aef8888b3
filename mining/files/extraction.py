"""Turn the rows of any layout into cells with one order line each."""

import json
import re
from ast import literal_eval
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from mining.files.columns import Cells, Column, clean
from mining.files.layout import Layout, padding_of
from mining.files.one_hot import YES, is_no
from mining.files.tables import Row, Table, check_width, pick

# WooCommerce packs a line into a cell: "name:Kettle|product_id:30|sku:007|quantity:1|total:39.00".
PACKED_FIELDS = ("sku", "name", "product_id", "quantity", "total")
_PACKED = re.compile(r"(?:^|\|)(\w+):(.*?)(?=\|[\w -]+:|$)")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE][-+]\d\d)?")


def extract(table: Table, layout: Layout, unwanted: set[str]) -> Iterator[Cells]:
    roles = {role: position for role, position in layout.roles.items() if role not in unwanted}
    headings = {role: layout.heading(position) for role, position in roles.items()}
    positions = list(roles.values())
    above = layout.skip

    def cells(columns: list[Column], size: int) -> Cells:
        by_role = {role: column.map(clean) for role, column in zip(roles, columns, strict=True)}
        return Cells(np.arange(size) + above + 1, by_role, headings)

    if layout.kind == "lines":
        width = len(layout.header) or max(map(len, table.head))
        for columns in table.columns(above, width, positions):
            yield cells(columns, len(columns[0]))
            above += len(columns[0])
    else:
        padding = set() if table.has_header is False else padding_of(table.head)
        for rows in table.batches(above):
            if layout.kind == "one-hot":
                check_width(rows, above, len(layout.header))
            yield _spread(rows, cells(pick(rows, positions), len(rows)), layout, padding)
            above += len(rows)


def _spread(rows: list[Row], orders: Cells, layout: Layout, padding: set[str]) -> Cells:
    """A line for each product cell of rows that are whole orders."""
    sizes = np.fromiter(map(len, rows), np.int64, len(rows))
    row = np.repeat(np.arange(len(rows)), sizes)
    position = np.arange(len(row)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    text = Column.of(chain.from_iterable(rows)).map(clean)
    if layout.slots is None:
        keep = ~np.isin(position, list(layout.roles.values()))
    else:
        # Numbered headings may stop short of the longest basket.
        keep = np.isin(position, layout.slots) | (position >= len(layout.header))
    if layout.kind == "one-hot":
        keep &= ~text.where(is_no)
    else:
        keep &= text.where(lambda value: value not in padding)
    lines, text, position = orders.take(row[keep]), text.take(keep), position[keep]
    if layout.kind == "one-hot":
        return _flagged(lines, text, Column(position.astype(np.int32), layout.header), layout)
    if layout.item_separator:
        lines, text = _split(lines, text, layout.item_separator)
    headings = lines.headings | dict.fromkeys(PACKED_FIELDS, "with the products")
    lines = Cells(lines.rows, lines.columns, headings)
    if layout.slots and any("quantity:" in value for value in text.values):
        return lines.replace(**{name: text.map(_packed_field(name)) for name in PACKED_FIELDS})
    return lines.replace(name=text)


def _flagged(lines: Cells, flags: Column, names: Column, layout: Layout) -> Cells:
    quantities = flags.map(lambda value: "1" if value.lower() in YES else value)
    wrong = ~quantities.where(_NUMBER.fullmatch)
    if wrong.any():
        heading = layout.heading(names.codes[wrong.argmax()])
        cells = Cells(lines.rows, {"flag": flags}, {"flag": heading})
        cells.refuse("flag", wrong, "is not 0, 1, true, false or a quantity.")
    headings = lines.headings | dict.fromkeys(("name", "quantity"), "with the products")
    return Cells(lines.rows, lines.columns | {"name": names, "quantity": quantities}, headings)


def _packed_field(name: str) -> Callable[[str], str]:
    return lambda text: str(dict(reversed(_PACKED.findall(text))).get(name, "")).strip()


def _split(lines: Cells, text: Column, separator: str) -> tuple[Cells, Column]:
    lists = [_items(value, separator) for value in text.tolist()]
    line = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64))
    return lines.take(line), Column.of(chain.from_iterable(lists)).map(clean)


def _items(text: str, separator: str) -> list[str]:
    """The products of "milk, bread", or of a list as Python or JSON writes it."""
    if not (text.startswith("[") and text.endswith("]")):
        return text.split(separator)
    try:
        items = (json.loads if text.startswith('["') else literal_eval)(text)
        return [str(item) for item in items if item is not None]
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return text[1:-1].split(separator)
