"""Work out a table's layout from its first rows, or say why it cannot be told."""

import re
from functools import partial

from mining.errors import InputError
from mining.files.columns import quoted
from mining.files.headerless import basket_rows
from mining.files.headers import (
    ITEM_ROLES,
    check_named_columns,
    is_header,
    key,
    known_headings,
    missing_column,
    order_roles,
    roles_of,
    slots_of,
)
from mining.files.layout import Layout, cell, column_of, rows_below
from mining.files.one_hot import one_hot_layout
from mining.files.options import FileOptions
from mining.files.tables import TITLE_ROWS, Row, Table

_VAGUE = ("name", "title")  # of a product, or of a person
_PERSONAL = re.compile("mail|address|phone|street|city|zip|postcode")


def find_layout(table: Table, options: FileOptions) -> Layout:
    head = table.head
    filled = [top for top, row in enumerate(head) if any(row) and top >= (options.skip_rows or 0)]
    if not filled:
        raise InputError("--skip-rows leaves no rows." if options.skip_rows else "The file is empty.")
    if table.has_header is False:
        return basket_rows(table, filled, options)
    tops = filled[: TITLE_ROWS if options.skip_rows is None and not table.has_header else 1]
    headers = [top for top in tops if is_header(head[top], options)]
    top = max(headers or tops, key=lambda top: (known_headings(head[top]), sum(map(bool, head[top]))))
    if not headers and (slots_of(head[tops[0]]) or head[tops[0]][0] == "" < head[top][0]):
        top = tops[0]  # as a data frame is saved: numbered columns, or an index with no heading
    header, body = head[top], rows_below(head, top)
    roles = roles_of(header, options)
    itemised = bool(headers) and any(role in roles for role in ITEM_ROLES)
    one_hot = options.layout == "one-hot" or (options.layout is None and not itemised)
    if one_hot and (layout := one_hot_layout(head, tops, options)):
        return layout
    if options.layout != "lines" and (layout := _headed_baskets(header, top, body, options)):
        return layout
    if itemised and options.layout != "baskets":
        if _is_data(header, body, options):
            return Layout("lines", tops[0], roles=roles)
        return Layout("lines", top, header, _line_roles(header, body, options))
    if options.layout != "baskets" and (options.layout or options.columns or table.has_header):
        raise missing_column(header, options)
    named = not all(column.isdecimal() for column in options.columns.values())
    labelled = options.layout == "baskets" and "order" in roles and not options.columns
    if table.has_header or named or labelled:
        check_named_columns(header, options)
        return Layout("baskets", top, header, order_roles(header, options), None, options.item_separator)
    return basket_rows(table, filled, options)


def _is_data(first: Row, body: list[Row], options: FileOptions) -> bool:
    """With columns given by number there may be no header: an order number has a digit, or comes again."""
    if known_headings(first) or not all(column.isdecimal() for column in options.columns.values()):
        return False
    order = roles_of(first, options)["order"]
    return bool(re.search(r"\d", first[order])) or first[order] in column_of(body, order)


def _line_roles(header: Row, body: list[Row], options: FileOptions) -> dict[str, int]:
    check_named_columns(header, options)
    roles = roles_of(header, options)
    if "name" not in options.columns and _holds_customers(header, body, roles):
        roles = roles_of(["" if key(heading) in _VAGUE else heading for heading in header], options)
        if not any(role in roles for role in ITEM_ROLES):
            raise missing_column(header, options, "item")
    if "order" not in options.columns and key(header[roles["order"]]) == "id" and _one_row_each(body, roles):
        raise missing_column(header, options, "order")  # that is the key of the line
    if {"product_id", "name"} <= roles.keys() and key(header[roles["product_id"]]).startswith("item"):
        keys, pairs = _distinct(roles, body, "product_id"), _distinct(roles, body, "product_id", "name")
        if keys == len(body) > _distinct(roles, body, "name") or pairs > 1.5 * keys:
            del roles["product_id"]  # this "item id" numbers the lines too
    return roles


def _distinct(roles: dict[str, int], rows: list[Row], *wanted: str) -> int:
    return len({tuple(cell(row, roles[role]) for role in wanted) for row in rows})


def _one_row_each(body: list[Row], roles: dict[str, int]) -> bool:
    return len(body) > 1 and len(set(column_of(body, roles["order"]))) == len(body)


def _holds_customers(header: Row, body: list[Row], roles: dict[str, int]) -> bool:
    """Whether a column called just "Name" may follow the order, as a customer's does, and not the product."""
    if "name" not in roles or key(header[roles["name"]]) not in _VAGUE:
        return False
    named = [row for row in body if cell(row, roles["name"])]

    distinct = partial(_distinct, roles)
    if distinct(named, "order", "name") > distinct(named, "order"):
        return False
    code = next((role for role in ("sku", "product_id") if role in roles), None)
    if code is None:
        return len(body) > 1
    coded = [row for row in named if cell(row, roles[code])]
    return (
        any(_PERSONAL.search(key(heading)) for heading in header)
        or distinct(body, "order", code) > distinct(body, "order")
        or distinct(coded, code, "name") > distinct(coded, code)
    )


def _headed_baskets(header: Row, top: int, body: list[Row], options: FileOptions) -> Layout | None:
    """A basket a row, with its products in numbered columns or listed in one."""
    slots, separator = _numbered_columns(header, body, options), options.item_separator
    if not slots and (found := _list_column(header, body, options)):
        slots, separator = [found[0]], found[1]
    if not slots:
        return None
    check_named_columns(header, options)
    roles = {role: at for role, at in order_roles(header, options).items() if at not in slots}
    return Layout("baskets", top, header, roles, slots, separator)


def _numbered_columns(header: Row, body: list[Row], options: FileOptions) -> list[int]:
    slots = slots_of(header)
    if not slots or "item" in options.columns:
        return []
    roles = roles_of(header, options)
    if "order" in roles and known_headings(header):
        lines = any(role in roles for role in ITEM_ROLES) and not _one_row_each(body, roles)
        return [] if lines else slots
    # Products may be called "item1" or "1" too; then the rows below have more of the kind.
    stems = {cell(row, slot).rstrip("0123456789") for row in body for slot in slots if cell(row, slot)}
    return slots if stems and header[slots[0]].rstrip("0123456789") not in stems else []


def _list_column(header: Row, body: list[Row], options: FileOptions) -> tuple[int, str] | None:
    """The column whose cells list an order's products, and what stands between them."""
    roles = roles_of(header, options)
    position = next((roles[role] for role in ITEM_ROLES if role in roles), None)
    for at in range(len(header)) if position is None else [position]:
        cells = [text for text in column_of(body, at) if text]
        if cells and all(re.fullmatch(r"\[.*\]", text) for text in cells) and header[at][:1] != "[":
            return at, options.item_separator or ","
    if position is None:
        return None
    if options.item_separator:
        return position, options.item_separator
    plural = key(header[position]) in ("items", "products") or options.layout == "baskets"
    if not (_one_row_each(body, roles) if "order" in roles else plural):
        return None
    cells = column_of(body, position)
    for mark in "|;,":
        if 3 * sum(mark in text for text in cells) >= len(cells) > 0:
            if plural:
                return position, mark
            raise InputError(
                f"Each order has one row, and column {quoted(header[position])} may list several products. "
                f"If it does, give --item-separator '{mark}'; if not, --layout lines."
            )
    return None
