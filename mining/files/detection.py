"""Work out from a table's first rows where its header is, and what each column holds."""

import re
from dataclasses import replace
from itertools import chain

from mining.errors import InputError
from mining.files import evidence, headings
from mining.files.basket_rows import find_basket_rows
from mining.files.evidence import BRACKETED, MISSING, is_counter, missing_column, mostly
from mining.files.headings import ITEM_ROLES, Layout, Row, cell, column_of, distinct, roles_of, simplified
from mining.files.one_hot import find_one_hot
from mining.files.options import FileOptions
from mining.files.tables import Table

_NO_CODE = MISSING | {"0"}
_PERSONAL = "mail|address|phone|street|city|zip|postcode"
# A column with one of these words in its heading is not the date or the status of the sale.
_NOT_OF_THE_SALE = "ship|deliver|birth|dob|due|updat|modif|expir|sign|regist|join|launch|since|refund|return"
_NOT_OF_THE_SALE += "|note|comment|remark|memo|message|tags"


def find_layout(table: Table) -> Layout:
    """Try each layout in turn. Baskets with no header come last: almost any text could pass for them."""
    head, options = table.head, table.options
    filled = [top for top, row in enumerate(head) if any(row) and top >= (options.skip_rows or 0)]
    if not filled:
        raise InputError("--skip-rows leaves no rows." if options.skip_rows else "The file is empty.")
    tops = filled[: headings.TITLE_ROWS if options.skip_rows is None and not table.headed else 1]
    top = _header_row(head, tops, options)
    body = list(filter(any, head[top + 1 :]))
    lines = Layout("lines", top, head[top], body, roles_of(head[top], options))
    must_have_header = table.headed or not all(map(str.isdecimal, chain(*options.columns.values())))
    has_products = bool(options.columns.get("sku"))

    if has_products and not must_have_header and _lacks_header(head[tops[0] :], lines):
        return Layout("lines", tops[0], [], head[tops[0] :], roles_of([""] * len(lines.header), options))
    if table.fimi:
        return find_basket_rows(table, filled)
    has_products |= headings.is_header(lines.header, options) and bool(lines.columns(*ITEM_ROLES))
    may_be_one_hot = options.layout == "one-hot" or not (options.layout or has_products)
    if may_be_one_hot and (one_hot := find_one_hot(head, tops, options)):
        return one_hot
    if options.layout != "lines" and not options.item_column and (products := _numbered_columns(lines)):
        return _baskets_in(products, lines, options)
    has_products = has_products or _find_list_column(lines)
    if options.layout == "baskets":
        if has_products or must_have_header or (lines.columns("order", "id") and not options.columns):
            products = lines.columns(*ITEM_ROLES)[:1] or list(range(len(lines.header)))
            return _baskets_in(products, lines, options)
    elif has_products or table.headed or options.layout or options.order_column:
        _check_roles(lines, options)
        if not lines.columns(*ITEM_ROLES):
            headings.check_named(lines.header, options)
            raise missing_column("item", lines.header, lines.body)
        return lines
    return find_basket_rows(table, filled)


def _header_row(head: list[Row], tops: list[int], options: FileOptions) -> int:
    """Of the rows `tops`, the one with the most known headings, then the most cells."""
    headers = [top for top in tops if headings.is_header(head[top], options)]
    candidates = headers or [top for top in tops if not mostly(BRACKETED, head[top], 0)] or tops
    best = max(candidates, key=lambda top: (headings.count_known(head[top]), sum(map(bool, head[top]))))
    first = head[tops[0]]
    unrecognised = not headers or (tops[0] in headers and not headings.count_known(head[best]))
    # pandas writes a header of column numbers, and no heading above its index.
    from_pandas = headings.numbered_columns(first) or (not first[0] and head[best][0])
    return tops[0] if unrecognised and from_pandas else best


def _lacks_header(rows: list[Row], lines: Layout) -> bool:
    """Whether the first row is an order line: its cells have digits, or recur below."""
    if headings.count_known(lines.header) > 1:
        return False
    first, below = [cell(rows[0], col) for col in lines.columns(*lines.roles)], set(chain(*rows[1:]))
    return all([rows[0][0], *first]) and any(re.search(r"\d", text) or text in below for text in first)


def _numbered_columns(lines: Layout) -> list[int]:
    """Product columns such as "Item 1" and "Item 2", if the first row is a header and not a basket."""
    header, body = lines.header, lines.body
    if not (numbered := headings.numbered_columns(header)):
        return []
    if (orders := lines.columns("order", "id")) and not cell(header, orders[0])[-1:].isdecimal():
        has_line_rows = lines.columns(*ITEM_ROLES) and distinct(body, orders[0]) < len(body)
        return [] if has_line_rows else numbered
    # Products may be called "item1" or "1" too. Then the rows below hold more names with that stem.
    stems = {cell(row, col).rstrip("0123456789") for row in body for col in numbered if cell(row, col)}
    first = header[numbered[0]]
    from_pandas = first == "0" and {len(header)} == set(map(len, body)) and not all(chain(*body))
    return numbered if stems and (from_pandas or first.rstrip("0123456789") not in stems) else []


def _baskets_in(products: list[int], lines: Layout, options: FileOptions) -> Layout:
    baskets = replace(lines, kind="baskets", roles=headings.order_roles(lines.roles), products=products)
    _check_roles(baskets, options)
    return baskets


def _find_list_column(lines: Layout) -> bool:
    """If a column may hold a whole order in each cell, make it the product column."""
    header, body = lines.header, lines.body
    headed = [col for col, heading in enumerate(header) if not mostly(BRACKETED, [heading])]
    lists = [col for col in headed if mostly(BRACKETED, column_of(body, col))]
    header_is_data = any(any(row[len(header) :]) or set(header) & set(row) - {""} for row in body)
    if not lists and not header_is_data:
        products = lines.columns(*ITEM_ROLES) or ([0] if len(header) == len(lines.roles) == 1 else [])
        lists = [col for col in products[:1] if mostly(".*[,;|× ].*", column_of(body, col), 0)]
    if lists:
        others = headings.order_roles(lines.roles).items()
        lines.roles = {role: cols for role, cols in others if cols != lists[:1]} | {"name": lists[:1]}
    return bool(lists)


def _check_roles(layout: Layout, options: FileOptions) -> None:
    """Drop each role that the cells contradict, and add those that the cells show."""
    roles, body = layout.roles, layout.body
    # The date may also be the second part of an order key that the user named.
    rest_of_key = layout.columns("order")[1:] if "order" in options.columns else []
    taken = {*layout.columns(*roles), *layout.products}.difference(rest_of_key)
    for role in sorted(roles.keys() - options.columns):
        kept = [col for col in roles[role] if role not in ITEM_ROLES or _holds_products(layout, role, col)]
        roles[role] = sorted(kept, key=lambda col: not any(column_of(body, col)))  # empty columns go last
        if not kept:
            del roles[role]
    for col, heading in enumerate(map(simplified, layout.header)):
        cells = [] if col in taken or re.search(_NOT_OF_THE_SALE, heading) else column_of(body, col)
        settled = {*options.columns, *roles}
        if "status" not in options.columns and evidence.are_statuses(cells):
            roles.setdefault("status", []).append(col)
        elif "date" not in settled and mostly(evidence.DATE, cells):
            roles["date"] = [col]
        elif "quantity" not in settled and not layout.products and evidence.are_quantities(cells):
            roles["quantity"] = [col]


def _holds_products(layout: Layout, role: str, col: int) -> bool:
    """A product's code goes with one name, but a line's number or label does not."""
    heading, body = simplified(layout.header[col]), layout.body
    other = [*layout.columns(*(each for each in ITEM_ROLES[::-1] if each != role)), col][0]
    rows = [row for row in body if {cell(row, col).lower(), cell(row, other).lower()}.isdisjoint(_NO_CODE)]
    own, others, pairs = distinct(rows, col), distinct(rows, other), distinct(rows, col, other)
    if heading in ("name", "title") and _names_customers(layout, col, other, pairs > others):
        return False
    if is_counter(column_of(body, col)):
        return len(rows) < 9 if other == col or not rows else pairs == own == others
    never_repeats = own == len(rows) > others
    if role == "product_id" and heading.startswith("item"):  # as often the line's id as the product's
        return not never_repeats and pairs <= 1.5 * own
    return role == "sku" or not never_repeats or own < (others + 3 if role == "name" else 2 * others)


def _names_customers(layout: Layout, col: int, product: int, varies_by_product: bool) -> bool:
    """Whether a column headed just "Name" is the customer's, which is the same throughout an order."""
    order, body = [*layout.columns("order", "id", "customer"), col][0], layout.body
    named = [row for row in body if cell(row, col)]
    if order == col or len(body) < 2 or distinct(named, order, col) > distinct(named, order):
        return False
    has_larger_orders = distinct(body, order, product) > distinct(body, order)
    has_addresses = re.search(_PERSONAL, simplified(" ".join(layout.header)))
    return bool(product == col or has_larger_orders or varies_by_product or has_addresses)
