"""Cells that list several products."""

import json
import re
from ast import literal_eval
from collections import Counter
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from mining.files.cells import Cells
from mining.files.columns import Column, clean
from mining.files.evidence import BRACKETED, mostly
from mining.files.headings import ITEM_ROLES, cell, role_of, simplified
from mining.files.options import UnclearFileError
from mining.spans import spans

Item = dict[str, str]  # text by role

_ITEM_FIELDS = (*ITEM_ROLES, "quantity", "price", "total", "category")
_ELEMENT = re.compile(r""""([^"]*)"|'([^']*)'(?![^,\s])|(?:None|null|NULL|nan)\b|([^,\s][^,]*)""")
# A line packed into a cell: "name:Kettle|sku:007|quantity:1", or "Product SKU: 007, Product Qty: 1".
_PACKED = r"(?i)(?=\w[\w ]*:)(?:.*[|,] ?)?(?:product )?(?:quantity|qty):.*"
# The ways to write a quantity N beside a name @, such as "2× Lamp" and "Lamp (2)".
_FORMS = ("N ?(?:× ?|[xX*] )@", "@(?: ?[×*]| [xX]) ?N", r"@ ?\((?i:x|qty:? ?)?Nx?\)", "@ ?[:=] ?N", "N @")
_PARTS = str.maketrans({"N": r"(?P<quantity>-?\d+(?:\.\d+)?)", "@": "(?P<name>.+?)"})
_COUNTED = [re.compile(form.translate(_PARTS)) for form in _FORMS]
_MARKS = "\n|;,"


def split_lists(cells: Cells) -> None:
    """Give each product that a cell lists a line of its own."""
    columns = [column.only(cells.kept) for column in cells.of(*ITEM_ROLES)]
    column = max(columns, key=lambda column: bool(column.filled().any())).compact()
    if cells.layout.kind == "one-hot" or (lists := _lists(cells, column)) is None:
        return
    picks, lines = spans(np.cumsum([0, *map(len, lists)]), column.codes)
    cells.rows, cells.kept = cells.rows[lines], cells.kept[lines]
    cells.layout.kind = "baskets"
    of_order = {role: found for role, found in cells.columns.items() if role not in _ITEM_FIELDS}
    cells.columns = {role: [each.take(lines) for each in found] for role, found in of_order.items()}
    items = _with_quantities(list(chain.from_iterable(lists)))
    for role in {"name", *chain.from_iterable(items)}:
        cells[role] = Column.of((item.get(role, "") for item in items), column.position).take(picks)


def _lists(cells: Cells, column: Column) -> list[list[Item]] | None:
    """The products of each distinct cell, or None if the cells are single products."""
    texts, mark, sample = column.values, cells.options.item_separator, list(map(clean, column.values[:300]))
    if cells.options.layout == "lines" and not mark:
        return None
    if mostly(_PACKED, sample, 0.5):
        return [_packed(clean(text)) for text in texts]
    if mostly(BRACKETED, sample):
        mark = mark or next((each for each in ";|" if mostly(f".*[{each}].*", sample, 0.3)), ",")
        return [_bracketed(text.strip().replace(mark, ",")) for text in texts]
    if mostly(_COUNTED[0].pattern, sample) and (mark or "quantity" not in cells):
        gap = rf"[{re.escape(mark or _MARKS)}]\s*(?=-?[\d.]+ ?(?:×|[xX*] ))"  # a name may hold a comma too
    elif mark := mark or _separator(cells, column):
        gap = re.escape(mark)
    elif mostly(_COUNTED[1].pattern, sample) and "quantity" not in cells:
        gap = "\0"  # never found: each cell is one product and its quantity
    else:
        return None
    return [[{"name": part} for part in re.split(gap, text) if part.strip()] for text in texts]


def _separator(cells: Cells, column: Column) -> str | None:
    """The mark between listed products, or None. Refuses where that is unclear."""
    texts, filled = set(map(str.strip, column.values)) - {""}, column.filled()
    one_each = all(order.count(filled) == filled.sum() for order in cells.of("order", "id")[:1])
    one_each &= bool(np.diff(cells.rows).all())  # each order has one product cell, as it would with lists
    marks = [mark for mark in _MARKS + "+/ " * one_each if mark in "".join(texts)]
    if not marks or (cells.options.layout and not one_each):
        return None
    parts = {mark: Counter(part.strip() for text in texts for part in text.split(mark)) for mark in marks}
    mark = min(marks, key=lambda mark: (mark not in _MARKS, len(parts[mark])))
    lists = sorted(text for text in texts if mark in text)
    sold_alone = sum(texts.issuperset(map(str.strip, text.split(mark))) for text in lists)
    likely = 5 * len(lists) >= len(texts) and 2 * sold_alone >= len(lists)
    if one_each and mark in _MARKS:
        plural = re.search(r"(?i)^$|s\b|list|basket", cell(cells.layout.header, column.position))
        if (plural or cells.options.layout) and (max(parts[mark].values()) > 1 or len(texts) < 4):
            return mark
        likely = sold_alone > 0 or 3 * len(lists) >= len(texts)
    if likely or (one_each and 2 * len(texts) > max(filled.sum(), 4 * len(parts[mark]))):
        cause = f"{lists[0][:60]!r} may list several products. If not, give --layout {cells.layout.kind}."
        raise UnclearFileError(cause, {"cells are lists": {"item_separator": mark}})
    return None


def _packed(text: str) -> list[Item]:
    """The lines packed into a cell. The next one begins where the first field's name comes again."""
    mark = r"\|" if "|quantity:" in text else "[|,] ?"
    packs = re.split(f"[;|] ?(?={re.escape(text.partition(':')[0])}:)", text)
    fields = (re.findall(rf"(?:^|{mark})([\w ]+):(.*?)(?={mark}[\w -]+:|$)", pack) for pack in packs)
    return [_item(dict(reversed(each)) or text) for each in fields]  # with no fields, it is a name


def _bracketed(text: str) -> list[Item]:
    """A list as JSON, Python, NumPy, R or PostgreSQL writes it; its elements may be objects or pairs."""
    inner = re.sub(r"(?s)^(?:\w+\([\[{](.*)[\]}]\)|\w*[\[{(](.*)[\]})])$", r"\1\2", text).strip()
    if re.match(r"""(?s)[\[{(]|"[^"]*" ?:|'[^']*' ?:|.*\\""", inner):
        for parse in (json.loads, literal_eval):
            with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
                if isinstance(value := parse(text), dict):  # one product, or a quantity for each
                    value = [value] if _item(value).keys() & ITEM_ROLES else value.items()
                return [_item(element) for element in value if element is not None]
    names = inner.split() if re.fullmatch(r"[\d\s]+", inner) else map("".join, _ELEMENT.findall(inner))
    return [{"name": name} for name in names if name]


def _item(value: Any) -> Item:
    if isinstance(value, list | tuple) and len(value) > 1 and isinstance(value[1], int | float):
        return {"name": str(value[0]), "quantity": str(value[1])}
    if not isinstance(value, dict):
        return {"name": str(value)}
    names = {name: simplified(f"line{name}" if name == "total" else str(name)) for name in value}
    fields = [(role_of(names[name]), str(text)) for name, text in value.items() if text is not None]
    item = {role: text.strip() for (_, role), text in sorted(fields, reverse=True)}
    if "id" in item and item.keys().isdisjoint(ITEM_ROLES):  # beside a name it is often the line's own
        item["product_id"] = item["id"]
    return {role: item[role] for role in _ITEM_FIELDS if role in item}


def _with_quantities(items: list[Item]) -> list[Item]:
    """Take "2× Lamp" apart if nearly all names are written so, or if "Lamp" is also listed alone."""
    names = {clean(item["name"]) for item in items if item.keys() == {"name"}}
    for form in _COUNTED:
        found = {name: match.groupdict() for name in names if (match := form.fullmatch(name))}
        plain = {item["name"] for item in found.values()}
        counted = form in _COUNTED[:2] or any(item["quantity"] == "1" for item in found.values())
        if 2 * len(plain & names) > len(plain) or (counted and len(found) > 0.9 * len(names)):
            return [found.get(clean(item.get("name", "")), item) for item in items]
    return items
