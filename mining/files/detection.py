"""Propose a layout from a table's first rows, and keep the columns that the data bears out."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain

from mining.errors import InputError
from mining.files import evidence, headings
from mining.files.evidence import (
    BLANK,
    COUNT,
    FLAGS,
    FRACTION,
    NO,
    NOT_BOUGHT,
    TEXT,
    YES,
    counts,
    kind,
    missing_column,
    mostly,
)
from mining.files.headings import (
    ITEM_ROLES,
    ORDER_ROLES,
    Layout,
    Roles,
    Row,
    cell,
    column_of,
    key,
    only,
    rows_from,
)
from mining.files.options import BASKETS, Choices, FileOptions, UnclearFileError
from mining.files.tables import Table

_PERSONAL = "mail|address|phone|street|city|zip|postcode"
_NOT_OF_THE_SALE = "ship|deliver|birth|dob|due|updat|modif|expir|sign|regist|join|launch|since|refund|return"
_REMARK = re.compile(r"sep=|#\s|# ?$|#[^\W\d]+:|@\w+=|(exported|generated|report)\b.*[:\d]", re.IGNORECASE)
_SPACES: Choices = {"spaces divide products": {"separator": " ", "layout": "baskets"}}


def find_layout(table: Table, options: FileOptions) -> Layout:
    """Tries a product a column, a basket under a header, baskets with no header, and then lines."""
    head, named = table.head, list(chain(*options.columns.values()))
    filled = [top for top, row in enumerate(head) if any(row) and top >= (options.skip_rows or 0)]
    if not filled:
        raise InputError("--skip-rows leaves no rows." if options.skip_rows else "The file is empty.")
    tops = filled[: headings.TITLE_ROWS if options.skip_rows is None and not table.headed else 1]
    headers = [top for top in tops if headings.is_header(head[top], options)]
    top = _header_row(head, tops, headers)
    header, body = head[top], rows_from(head, top + 1)
    roles = headings.roles_of(header, options)
    has_header = table.headed or not all(map(str.isdecimal, named))  # for certain

    if options.columns.get("item") and not has_header and _starts_with_line(head[tops[0] :], header, roles):
        return Layout("lines", tops[0], roles=headings.roles_of([""] * len(header), options))
    if table.fimi:
        return _basket_rows(table, filled, options)
    has_item = bool(options.columns.get("item") or (headers and only(roles, ITEM_ROLES)))
    one_hot = options.layout == "one-hot" or (options.layout is None and not has_item)
    if one_hot and (layout := _one_hot(head, tops, options)):
        return layout

    slots = [] if options.layout == "lines" or options.item_column else _numbered_columns(header, body, roles)
    if not slots and not has_item and (lists := _list_column(header, body, roles)):
        roles = {role: at for role, at in only(roles, ORDER_ROLES).items() if at != lists} | {"name": lists}
        has_item = True
    has_order = only(roles, ("order", "id")) and not named
    if slots or (options.layout == "baskets" and (has_item or has_header or has_order)):
        slots = slots or [at[0] for at in only(roles, ITEM_ROLES).values()][:1] or list(range(len(header)))
        roles = only(headings.roles_of(header, options), ORDER_ROLES)
        return _with_checked_roles(Layout("baskets", top, header, roles, slots), body, options)

    said_lines = options.layout == "lines" or (options.order_column and not options.layout)
    if not (has_item or said_lines or table.headed):
        return _basket_rows(table, filled, options)
    layout = _with_checked_roles(Layout("lines", top, header, dict(roles)), body, options)
    if only(layout.roles, ITEM_ROLES):
        return layout
    headings.check_named(header, options)
    found = [at for at in chain(*only(roles, ITEM_ROLES).values()) if counts(column_of(body, at))]
    choices = {f"{header[at]} is the product": {"item_column": headings.name_of(header, at)} for at in found}
    raise missing_column("item", header, body, choices)


def _header_row(head: list[Row], tops: list[int], headers: list[int]) -> int:
    """The row with the most known headings, or the first if it is as a data frame saves its header."""
    no_lists = [top for top in tops if not mostly(evidence.BRACKETED, head[top], 0)]
    top = max(
        headers or no_lists or tops, key=lambda top: (headings.known(head[top]), sum(map(bool, head[top])))
    )
    unknown = not headers or (tops[0] in headers and not headings.known(head[top]))
    unnamed_index = not head[tops[0]][0] and head[top][0]
    return tops[0] if unknown and (headings.slots_of(head[tops[0]]) or unnamed_index) else top


def _starts_with_line(rows: list[Row], header: Row, roles: Roles) -> bool:
    """A heading has no digit and comes but once, and only a saved index has none."""
    if headings.known(header) and not any(cell(header, at).isdecimal() for at in roles.get("order", ())):
        return False  # but beside an order's number, "Date" is a product
    first, below = [cell(rows[0], at) for at in chain(*roles.values())], set(chain(*rows[1:]))
    return all([rows[0][0], *first]) and any(re.search(r"\d", text) or text in below for text in first)


def _numbered_columns(header: Row, body: list[Row], roles: Roles) -> list[int]:
    slots = headings.slots_of(header)
    if (orders := roles.get("order") or roles.get("id")) and not cell(header, orders[0])[-1:].isdecimal():
        return [] if only(roles, ITEM_ROLES) and _distinct(body, orders[0]) < len(body) else slots
    first = cell(header, slots[0] if slots else -1)
    # Products may be called "item1" or "1" too; then the rows below have more of the kind.
    stems = {cell(row, slot).rstrip("0123456789") for row in body for slot in slots if cell(row, slot)}
    padded = {len(header)} == set(map(len, body)) and not all(chain(*body))  # as a data frame is saved
    return slots if stems and ((padded and first == "0") or first.rstrip("0123456789") not in stems) else []


def _list_column(header: Row, body: list[Row], roles: Roles) -> list[int]:
    """The product column of a table that may have a whole order in a cell, and so needs no order column."""
    named = [at for at, name in enumerate(header) if not mostly(evidence.BRACKETED, [name])]
    lists = [at for at in named if mostly(evidence.BRACKETED, column_of(body, at))]
    if lists or any(any(row[len(header) :]) or set(header) & set(row) - {""} for row in body):
        return lists[:1]
    products = [*chain(*only(roles, ITEM_ROLES).values()), *[0] * (len(header) == 1 == len(roles))]
    return [at for at in products[:1] if mostly(".*[,;|× ].*", column_of(body, at), 0)]


def _with_checked_roles(layout: Layout, body: list[Row], options: FileOptions) -> Layout:
    """Without the columns that are not what their headings say, and with those that show what they are."""
    header, roles = layout.header, layout.roles
    named = {"sku" if role == "item" else role for role in options.columns}
    rest_of_key = roles.get("order", [])[1:] if "order" in named else []  # may be the date as well
    taken = {*chain(*roles.values()), *layout.slots}.difference(rest_of_key)
    for role in sorted(roles.keys() - named):
        found = [at for at in roles[role] if role not in ITEM_ROLES or _is_item(layout, body, role, at)]
        roles[role] = sorted(found, key=lambda at: not any(column_of(body, at)))  # an empty column gives way
        if not found:
            del roles[role]
    for at in sorted(set(range(len(header))) - taken):
        cells = [] if re.search(_NOT_OF_THE_SALE, key(header[at])) else column_of(body, at)
        if "status" not in named and evidence.are_statuses(cells):
            roles["status"] = [*roles.get("status", []), at]
        elif "date" not in {*named, *roles} and mostly(evidence.DATE, cells):
            roles["date"] = [at]
        elif "quantity" not in {*named, *roles} and not layout.slots and evidence.are_quantities(cells):
            roles["quantity"] = [at]
    return layout


def _is_item(layout: Layout, body: list[Row], role: str, at: int) -> bool:
    """A product's code goes with its name. A line's number does not, nor does a customer's name."""
    header, roles = layout.header, layout.roles
    other = next((roles[each][0] for each in ITEM_ROLES[::-1] if each != role and each in roles), at)
    rows = [row for row in body if cell(row, at) not in ("", "0") and cell(row, other)]
    codes, others, pairs = _distinct(rows, at), _distinct(rows, other), _distinct(rows, at, other)
    if key(header[at]) in ("name", "title"):
        order = (roles.get("order") or roles.get("id") or roles.get("customer") or [at])[0]
        if order == at or _distinct(rows, order, at) > _distinct(rows, order) or len(body) < 2:
            return True
        several = _distinct(body, order, other) > _distinct(body, order)
        return not (other == at or several or pairs > others or re.search(_PERSONAL, key(" ".join(header))))
    if counts(column_of(body, at)):
        return len(rows) < 9 if other == at or not rows else pairs == codes == others
    line_keys = codes == len(rows) > others or pairs > 1.5 * codes
    doubtful = key(header[at]).startswith("item") or codes == len(rows) > 2 * others
    return not (line_keys and doubtful and role == "product_id")


def _distinct(rows: list[Row], *positions: int) -> int:
    return len(set(zip(*(column_of(rows, at) for at in positions), strict=True)))


def _one_hot(head: list[Row], tops: list[int], options: FileOptions) -> Layout | None:
    top = max(tops, key=lambda top: sum(map(bool, head[top][1:])))  # the header has no gaps
    header, body = head[top], rows_from(head, top + 1)
    kinds = {at: "".join(map(kind, column_of(body, at))) for at, name in enumerate(header) if name}
    # A product may be called "Date" or "Basket": then its column is like the others.
    sparse = {at for at in kinds if {*kinds[at]} <= FLAGS or _share(kinds[at], NOT_BOUGHT) > 0.5}
    found = only(headings.roles_of(header, options), ORDER_ROLES)
    roles = {
        role: [at for at in found[role] if role in options.columns or at not in sparse] for role in found
    }
    keys = list(chain(*roles.values()))
    if not roles.get("order") and (_distinct(body, 0) == len(body) > 3 or _numbers_rows(column_of(body, 0))):
        keys.append(0)
    others = [at for at in kinds if at not in keys and key(header[at]) != "total"]
    # Most cells will do: a stray one is refused later, with its row.
    numbers = [at for at in others if _share(kinds[at].replace(BLANK, ""), (TEXT, FRACTION)) <= 0.5]
    gappy = [at for at in numbers if at in sparse or _share(kinds[at], NOT_BOUGHT)]
    cells = "".join(kinds[at] for at in gappy)
    slots = gappy if {*cells} <= FLAGS else numbers  # beside flags, other numbers with no gap are keys
    layout = Layout("one-hot", top, header, {role: at for role, at in roles.items() if at}, slots)
    if options.layout:
        return layout

    names, count = {header[at] for at in slots}, Counter(cells)
    has_strays = count[TEXT] + count[FRACTION] >= min(count[YES] + count[COUNT], 2 + len(cells) // 50)
    if has_strays or len(gappy) < max(2, 0.6 * len({*others} - {0})) or {*map(kind, names)} <= FLAGS:
        return None
    # It may yet be baskets of numbered products. But those have no holes, and their first row comes again.
    rows = ["".join(row) for row in zip(*(kinds[at] for at in slots), strict=True)]
    if sum(map(_has_hole, rows)) > 0.24 * len(rows):
        return layout
    recurring = {text for at in gappy for text in column_of(body, at) if kind(text) not in FLAGS} & names
    flags = _share(cells, FLAGS) >= 0.9 > _share(cells, BLANK)
    worded = {*map(kind, names)} & {TEXT, FRACTION}
    fits = flags or _share(cells, NO) >= 0.25 if worded else flags and BLANK not in cells
    return layout if fits and not recurring else None


def _has_hole(kinds: str) -> bool:
    """A basket is padded only at its end, and may hold a product 0 but once."""
    inner = kinds.rstrip(BLANK + NO)
    return BLANK in inner or (NO in inner and kinds.count(NO) > 1)


def _numbers_rows(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and counts(cells)


def _share(kinds: str, wanted: Iterable[str]) -> float:
    return sum(map(kinds.count, wanted)) / max(len(kinds), 1)


def _basket_rows(table: Table, filled: list[int], options: FileOptions) -> Layout:
    """`filled` lists the rows of the head that are not empty."""
    top = filled[0] if options.skip_rows is not None else _below_title(table.head, filled)
    rows = [["" if text in table.padding else text for text in row] for row in table.head[top:] if any(row)]
    if options.layout is None:
        _check_baskets(rows, top, table.fimi, options)
    return Layout("baskets", top, roles=headings.roles_of([""] * max(map(len, rows)), options))


def _below_title(head: list[Row], filled: list[int]) -> int:
    """The first basket's row: below any remarks, and below a title that an empty row sets off."""
    filled = filled[next((at for at, top in enumerate(filled) if not _REMARK.match(head[top][0])), 0) :]
    gap = next((at for at, top in enumerate(filled[:8]) if top != filled[0] + at), 0)
    above = [text for top in filled[:gap] for text in head[top] if text]
    first, below = filled[0], filled[gap:]
    spaced = below[-1] - below[0] >= 1.5 * len(below) - 1  # every other row may be empty
    if not gap or spaced or not set(above).isdisjoint(chain(*head[below[0] :])):
        return first
    if len(above) == 1 and len(above[0].split()) > 1:
        return below[0]
    choices: Choices = {"it is a title": {"skip_rows": below[0]}}
    choices["it is a basket"] = {"skip_rows": first, "layout": "baskets"}
    raise UnclearFileError(f"Row {first + 1} ({above[0][:60]!r}) may be a title or a basket.", choices)


def _check_baskets(rows: list[Row], top: int, spaced: bool, options: FileOptions) -> None:
    """In baskets a product turns up in any column, once a row, and the first row is like the others."""
    flags = [[text for text in row if text and kind(text) in FLAGS] for row in rows]
    if 2 * sum(len(set(row)) < len(row) for row in flags) > len(rows):
        raise UnclearFileError("The rows hold flags, with no row of product names above. Add one.", BASKETS)
    cells, sizes = list(filter(None, chain(*rows))), Counter(sum(map(bool, row)) for row in rows)
    if sizes.keys() == {1} and not options.item_separator and not spaced:
        if not mostly(r".*[,;|].*|[\[{(].*", cells, 0):
            choices = _SPACES | BASKETS if " " in "".join(cells) else BASKETS
            raise UnclearFileError("Every row has one cell. Is a --separator needed?", choices)
        cells = [part.strip(" []{}()'\"") for text in cells for part in re.split("[,;|]", text)]

    seen, first = Counter(cells), list(filter(None, rows[0]))
    even = len(rows) > 2 and any(size > 1 and sizes[size] >= 0.9 * len(rows) for size in sizes)
    shapes = {re.sub(r"\d+", "0", text) for text in set(chain(*rows[1:]))}
    unlike = [seen[text] == 1 and re.sub(r"\d+", "0", text) not in {*shapes, "0"} for text in first]
    headed = not spaced and len(rows) > 2 and (all(unlike) or (any(unlike[:1]) and headings.known(first[:1])))
    header, body = (rows[0], rows[1:]) if headed else ([], rows)
    width = min(map(len, body)) if max(sizes) > 1 else 0
    keys = [at for at in range(width) if _holds_keys(body, at, header, even, spaced)]
    choices = _basket_choice(keys, header, body, top) | BASKETS

    for at, row in enumerate(rows[: headings.TITLE_ROWS]):  # a header with only some of its columns known
        count = headings.known([text for text in row if seen[text] == 1])
        if count >= 2 or (count and not at and headed and (even or len(first) == 1)):
            role = "item" if "order" in headings.roles_of(row, options) else "order"
            raise missing_column(role, row, rows[at + 1 :] if even or at else [], {} if even else choices)

    # A first row of products that sold only once is no header, unless something else speaks for one.
    placed = {(at, text) for row in rows for at, text in enumerate(row) if text}
    apart = even and len(placed) == len(seen) < len(cells)  # no value is in two columns
    numbers = any(mostly(r"\d+", column_of(body, at)) for at in range(len(header)))
    sold_once = list(seen.values()).count(1) - len(first)
    rest_recur = (len(rows) > 9 or len(first) == 1) and sold_once <= len(cells) / 50
    if keys or (len(body) > 2 and header and options.skip_rows is None and (apart or numbers or rest_recur)):
        doubt = f"column {keys[0] + 1} does not look like products" if keys else "row 1 may be a header"
        lines = evidence.proposals(header, body) if len(set(map(len, body))) == 1 else {}
        cause = f"The layout is unclear: {doubt}, and no order column is known among {', '.join(first)[:400]}"
        choices = lines | choices if len(sizes) < 3 else choices | lines
        raise UnclearFileError(f"{cause}. Columns go by heading or number.", choices)


def _basket_choice(keys: list[int], header: Row, body: list[Row], top: int) -> Choices:
    """The reading of a basket a row that passes over the header, and over the columns that hold keys."""
    names = [headings.name_of(header, at) for at in keys]
    options: dict[str, object] = {"layout": "baskets"}
    if header and all(map(str.isdecimal, names)):
        options["skip_rows"] = top + 1
    if not keys:
        return {"the first row is a header": options} if header else {}
    unique = len({tuple(row[at] for at in keys) for row in body}) == len(body)
    options["order_column" if unique else "ignore_column"] = names
    return {f"each row is a basket, but for column {' and '.join(names)}": options}


def _holds_keys(body: list[Row], at: int, header: Row, even: bool, spaced: bool) -> bool:
    """Order numbers and dates have digits, and keep to their own column, or count, or come in runs."""
    own = Counter(cells := column_of(body, at))
    if len(body) + bool(header) < 3 or not all(re.search(r"\d", text) for text in own):
        return False
    others = [text for row in body for position, text in enumerate(row) if position != at]
    apart = own.keys().isdisjoint(others)
    codes = apart and (len(body) > 50 or not cells[0].isdecimal())
    numbered = (codes and len(own) == len(body) > 4) or (_numbers_rows(cells) and (len(body) > 4 or not at))
    narrow = even and at < 2 and len(own) > 2 + len(body) / 50 and len(body[0]) < 20
    lines = narrow and (evidence.grouped(cells) or (len(body) > 20 and len(body[0]) < 3))
    tabular = not spaced and (even or bool(header) or mostly(r".*[^\W\d]", others, 0.5))
    return numbered or lines or evidence.measures(cells) or (apart and tabular)
