"""Work out from a table's first rows how it holds its orders, or say why that cannot be told."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain

from mining.errors import InputError
from mining.files.columns import quoted
from mining.files.headers import (
    ITEM_ROLES,
    check_named_columns,
    is_header,
    key,
    known_headings,
    listed,
    roles_of,
    slots_of,
)
from mining.files.options import FileOptions
from mining.files.tables import Row, Table

TITLE_ROWS = 30
YES = frozenset(["1", "1.0", "true", "t", "yes", "y", "x"])
NO = frozenset(["", "0", "0.0", "false", "f", "no", "n", "?", "-", "nan", "na"])
FLAGS = YES | NO
NUMBER = re.compile(r"-?\d+([.,]\d+)?")
NAME_THE_COLUMNS = "name the columns with --order-column and --item-column"


@dataclass(frozen=True)
class Layout:
    kind: str  # one of the choices of --layout
    top: int  # rows above the header, or above the first basket
    header: Row = field(default_factory=list)
    roles: dict[str, int] = field(default_factory=dict)
    slots: list[int] | None = None  # the product columns of a basket; None for all that have no role
    item_separator: str | None = None

    @property
    def skip(self) -> int:
        return self.top + bool(self.header)

    def heading(self, position: int) -> str:
        heading = cell(self.header, position)
        return quoted(heading) if heading else str(position + 1)


def cell(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def find_layout(table: Table, options: FileOptions) -> Layout:
    head = table.head
    filled = [top for top, row in enumerate(head) if any(row) and top >= (options.skip_rows or 0)]
    if not filled:
        raise InputError("The file is empty." if not options.skip_rows else "--skip-rows leaves no rows.")
    tops = filled[: TITLE_ROWS if options.skip_rows is None else 1]
    if not table.headerless:
        if options.layout == "one-hot":
            return _one_hot(head, tops, options) or _one_hot_at(head, _widest(head, tops), options)
        if layout := _headed(head, tops, options):
            return layout
        if options.layout is None and (layout := _one_hot(head, tops, options)):
            return layout
        if options.layout == "lines" or (options.layout is None and options.columns):
            raise _missing_column(head[_widest(head, tops)], options)
    top = filled[0] if options.skip_rows is not None else _below_title(head, filled)
    rows = [row for row in head[top:] if any(row)]
    if options.layout is None and not table.headerless:
        _refuse_other_tables(rows, options)
    if not all(column.isdecimal() for column in options.columns.values()):
        return _baskets_under(rows[0], top, rows[1:], options)
    check_named_columns(max(rows, key=len), options)
    roles = {role: int(column) - 1 for role, column in options.columns.items() if role != "item"}
    return Layout("baskets", top, roles=roles, item_separator=options.item_separator)


def _widest(head: list[Row], tops: list[int]) -> int:
    return max(tops, key=lambda top: (known_headings(head[top]), sum(map(bool, head[top]))))


def _body(head: list[Row], top: int) -> list[Row]:
    return [row for row in head[top + 1 :] if any(row)]


def _headed(head: list[Row], tops: list[int], options: FileOptions) -> Layout | None:
    """The layout under a header that names the product columns."""
    headers = [top for top in tops if is_header(head[top], options)]
    if not headers:
        top = _widest(head, tops)
        cells = set(chain.from_iterable(_body(head, top))) - {""}
        numbered = [head[top][slot] for slot in slots_of(head[top])]
        # Products may be called "item1" or "1" too; then those names come again, or others like them.
        stems = {name.rstrip("0123456789") for name in numbered}
        if numbered and cells and stems.isdisjoint(name.rstrip("0123456789") for name in cells):
            return _baskets_under(head[top], top, _body(head, top), options)
        return None
    top = _widest(head, headers)
    header, body = head[top], _body(head, top)
    check_named_columns(header, options)
    roles = roles_of(header, options)
    if not any(role in roles for role in ITEM_ROLES):
        return _one_hot(head, [top], options) or _baskets_under(header, top, body, options)
    orders = [cell(row, roles["order"]) for row in body]
    if len(set(orders)) == len(orders) and options.layout != "lines":
        if slots_of(header) or options.layout == "baskets" or _list_separator(header, body, options):
            return _baskets_under(header, top, body, options)
        if not options.columns and len(body) > 1 and key(header[roles["order"]]) == "id":
            raise _missing_column(header, options, "order")
    if _holds_customers(header, body, roles) and "name" not in options.columns:
        return _without_name(head, top, options)
    if options.item_separator:
        return _baskets_under(header, top, body, options)
    if not known_headings(header) and all(column.isdecimal() for column in options.columns.values()):
        # Columns given by number: a heading has no digit, and an order number nearly always has.
        if re.search(r"\d", header[roles["order"]]) or header[roles["order"]] in orders:
            return Layout("lines", tops[0], roles=roles)
    return Layout("lines", top, header, roles)


def _holds_customers(header: Row, body: list[Row], roles: dict[str, int]) -> bool:
    """Whether a column called just "Name" follows the order, as a customer's does, and not the product."""
    if "name" not in roles or key(header[roles["name"]]) != "name":
        return False
    named = [row for row in body if cell(row, roles["name"])]
    orders = {cell(row, roles["order"]) for row in named}
    if len({(cell(row, roles["order"]), row[roles["name"]]) for row in named}) > len(orders):
        return False
    code = roles.get("sku", roles.get("product_id"))
    if code is None:
        return len(body) > 1
    personal = any(re.search("mail|address|phone|street|city|zip|postcode", key(name)) for name in header)
    codes = {cell(row, code) for row in named}
    return (
        personal
        or len({(cell(row, roles["order"]), cell(row, code)) for row in body}) > len(orders)
        or len({(cell(row, code), row[roles["name"]]) for row in named}) > len(codes)
    )


def _without_name(head: list[Row], top: int, options: FileOptions) -> Layout:
    header = ["" if key(heading) == "name" else heading for heading in head[top]]
    if not is_header(header, options):
        raise _missing_column(head[top], options, "item")
    return Layout("lines", top, head[top], roles_of(header, options))


def _list_column(header: Row, options: FileOptions) -> int | None:
    roles = roles_of(header, options)
    return next((roles[role] for role in ITEM_ROLES if role in roles), None)


def _list_separator(header: Row, body: list[Row], options: FileOptions) -> str | None:
    """What stands between products, where each order has one row and one cell for them all."""
    column = _list_column(header, options)
    if options.item_separator or column is None:
        return options.item_separator
    cells = [cell(row, column) for row in body]
    if any(text.startswith("[") for text in cells) and all(text.endswith("]") for text in cells if text):
        return ","
    for mark in "|;,":
        if len(cells) > 1 and 3 * sum(mark in text for text in cells) >= len(cells):
            if key(header[column]) in ("items", "products") or options.layout == "baskets":
                return mark
            raise InputError(
                f"Each order has one row, and column {quoted(header[column])} may list several products. "
                f"If it does, give --item-separator '{mark}'; if not, --layout lines."
            )
    return None


def _baskets_under(header: Row, top: int, body: list[Row], options: FileOptions) -> Layout:
    check_named_columns(header, options)
    column, slots = _list_column(header, options), slots_of(header)
    separator = options.item_separator if slots else _list_separator(header, body, options)
    if not slots and separator and column is not None:
        slots = [column]
    return Layout("baskets", top, header, _order_roles(header, options), slots or None, separator)


def _order_roles(header: Row, options: FileOptions) -> dict[str, int]:
    wanted = ("order", "date", "status", "payment", "cancelled")
    return {role: at for role, at in roles_of(header, options).items() if role in wanted}


def _is_count(text: str) -> bool:
    return text.lower() in FLAGS or bool(NUMBER.fullmatch(text))


def _one_hot(head: list[Row], tops: list[int], options: FileOptions) -> Layout | None:
    """The layout, if under some row of names there are only flags, or quantities with many gaps."""
    for top in reversed(tops):
        names = [name for name in head[top] if name]
        wordy = not all(map(_is_count, names))
        if len(names) < 2 or (all(name.lower() in FLAGS for name in names[1:]) and names[2:]):
            continue
        body = _body(head, top)
        if not body or len(body[0]) > len(head[top]) + 1 or not _is_count(cell(body[0], len(names) // 2)):
            continue
        if (layout := _one_hot_at(head, top, options)).slots is None:
            continue
        rows = [[cell(row, slot).lower() for slot in layout.slots] for row in body]
        counts = Counter(chain.from_iterable(rows))
        if len(layout.slots) < 2 or not all(map(_is_count, counts)) or set(names) <= FLAGS:
            continue
        zeros = sum(counts[text] for text in NO if text)
        holes = sum("" in row[: max(at for at, text in enumerate([" ", *row]) if text)] for row in rows)
        if (
            (counts.keys() <= FLAGS and (wordy or zeros) and counts.keys().isdisjoint(names) | bool(zeros))
            or (wordy and 4 * zeros >= counts.total())
            or (wordy and 4 * holes >= len(rows))
        ):
            return layout
    return None


def _one_hot_at(head: list[Row], top: int, options: FileOptions) -> Layout:
    header, body = head[top], _body(head, top)
    check_named_columns(header, options)

    def flags(position: int) -> bool:
        return all(cell(row, position).lower() in FLAGS for row in body)

    # A product may be called "Date" or "Basket": then its column holds flags like the others.
    roles = {
        role: position
        for role, position in _order_roles(header, options).items()
        if role in options.columns or not flags(position)
    }
    slots = [position for position, name in enumerate(header) if name and position not in roles.values()]
    for edge in {*slots[:1], *slots[-1:]}:
        labels = [cell(row, edge) for row in body]
        if "order" not in roles and not flags(edge) and len(set(labels)) == len(labels) > 2 and all(labels):
            slots.remove(edge)
    return Layout("one-hot", top, header, roles, slots)


def _below_title(head: list[Row], filled: list[int]) -> int:
    """Where baskets with no header start: below a title, if one is set off by an empty row."""
    first = filled[0]
    gap = next((at for at, top in enumerate(filled[:8]) if top != first + at), 0)
    above = [text for top in filled[:gap] for text in head[top] if text]
    below = filled[gap:]
    if not gap or below[-1] - below[0] >= 1.5 * len(below):  # every other row may be empty
        return first
    if not set(above).isdisjoint(chain.from_iterable(head[below[0] :])):
        return first
    if len(above) == 1 and len(above[0].split()) > 1:
        return below[0]
    raise InputError(
        f"Row {first + 1} ({quoted(above[0])}) may be a title or a basket. "
        f"Give --skip-rows {below[0]} to start below it, or --skip-rows 0 to keep it."
    )


def _refuse_other_tables(rows: list[Row], options: FileOptions) -> None:
    """Any table can be read as baskets, and nonsense would come of it. Stop where the rows say otherwise."""
    if rows[0][0].startswith(("{", "<", "[{", "%PDF", "```")):
        raise InputError(f"The file starts with {quoted(rows[0][0])}: it is not a table of orders.")
    seen = Counter(chain.from_iterable(rows))
    for row in rows[:TITLE_ROWS]:
        lone = [text for text in row if seen[text] == 1]
        if known_headings(lone) >= 2 or (row is rows[0] and known_headings(lone) and _even(rows)):
            raise _missing_column(row, options)
    if len(rows) > 1 and all(sum(map(bool, row)) == 1 for row in rows) and not options.item_separator:
        raise InputError(
            "Every row has one cell. Give --separator, or --item-separator if that cell lists the products, "
            "or --layout baskets if each basket does hold one product."
        )
    for position in {0, len(rows[-1]) - 1} if _even(rows) else {0}:
        labels = [cell(row, position) for row in rows[1:]]
        own = Counter(cell(row, position) for row in rows)
        if len(labels) > 1 and all(re.search(r"\d", text) and seen[text] == own[text] for text in labels):
            others = [text for text in seen if text and text not in own]
            if _even(rows) or len(own) == len(rows) > 5 or not any(re.search(r"\d", text) for text in others):
                raise InputError(
                    f"The layout is unclear: column {position + 1} ({quoted(labels[0])}, …) does not look "
                    f"like products. For a line of an order a row, {NAME_THE_COLUMNS}, by heading or number. "
                    f"For a basket a row give --layout baskets, with --order-column {position + 1} if that "
                    "is the order number."
                )
    if _even(rows) and len(rows) > 20 and len(rows[0]) > 1 and all(seen[text] == 1 for text in rows[0]):
        raise _missing_column(rows[0], options)


def _even(rows: list[Row]) -> bool:
    """Whether rows have the same number of cells, as those of a table have and baskets have not."""
    sizes = Counter(sum(map(bool, row)) for row in rows)
    return len(rows) > 1 and sizes.most_common(1)[0][1] >= 0.9 * (len(rows) - 1) + 0.5


def _missing_column(header: Row, options: FileOptions, role: str = "") -> InputError:
    check_named_columns(header, options)
    role = role or ("item" if "order" in roles_of(header, options) else "order")
    if {"purchasepoint", "grandtotal"} <= set(map(key, header)):
        return InputError(
            "This is Magento's order grid, which has no item column. Export the sales_order_item table, "
            "with order_id, sku, qty_ordered and parent_item_id."
        )
    return InputError(
        f"The file has no {role} column that is known by its heading ({listed(header)}). Use an export with "
        f"a row for each line of an order, or {NAME_THE_COLUMNS}. If each row is a basket, give "
        "--layout baskets, and --skip-rows 1 to pass over a header."
    )
