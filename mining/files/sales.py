"""Tell which lines are sales and of which product, and count the others by reason."""

import re
from collections import Counter
from datetime import tzinfo
from functools import reduce

import numpy as np
import pyarrow.compute as pc

from mining.errors import InputError
from mining.files.cells import Cells
from mining.files.columns import Column, Numbers, clean, count_pairs
from mining.files.evidence import MISSING, NOT_BOUGHT, PURCHASES, REASONS, SOLD, YES, kind, status
from mining.files.headings import cell, key
from mining.files.options import BASKETS, Choices, FileOptions, UnclearFileError
from mining.files.values import signs

MAX_TEXT = 255
_NO_PRODUCT = r"^(NONE|None|none|NULL|NaN|N/A|n/a|-|\?|\((none|blank|not set)\))$"
# A long number rounded to 1.23457E+12, or the error of a formula.
_SPOILT = r"^(\d([.,]\d+)?E\+(1[1-9]|[2-9]\d)|#(N/A|[A-Z/0]+[!?]))$"
_STRAY = re.compile(r"""[^\[{(]*[\]}]|[\[{(]\s*["'].*|\.\.\.""")
_CHARGE = re.compile(
    r"(?i)(dotcom |next day )?(postage|carriage|shipping|delivery)( (and|&) (handling|pack(ag)?ing))?|tips?|"
    r"gratuity|discount|(shipping|delivery|handling|service|payment|bank) (fee|charge|cost|protection)s?"
)
_ONLINE_RETAIL = {"POST", "DOT", "M", "m", "C2", "D", "S", "B", "CRUK", "ADJUST", "ADJUST2", "AMAZONFEE"}
_NOT_GOODS = ("shipping", "tax", "fee", "coupon", "discount", "payment")
_TOTAL = r"(?i)^((grand |sub)?totals?:?|sum)$"


def keep_body(cells: Cells) -> None:
    """Leave out empty rows, totals, and the header again where exports were joined end to end."""
    columns = cells.of(*cells.columns)
    cells.kept &= reduce(np.logical_or, map(Column.filled, columns))
    for order in cells.of("order", "id", "customer")[:1]:
        if heading := cell(cells.layout.header, order.position):
            cells.leave_out(order.matches(f"^{re.escape(heading)}$"), "repeated header")
        cells.leave_out(order.matches(_TOTAL), "totals row")
        for column in [] if order.filled().all() else columns:
            cells.leave_out(~order.filled() & column.matches(_TOTAL), "totals row")


def leave_out_by_status(cells: Cells, options: FileOptions) -> dict[Column, Column]:
    """Leave out the lines whose own status is such as cancelled. Returns the reasons in each such column."""
    known = REASONS | {status(name): clean(name) for name in options.exclude_statuses or () if name}
    flagged = cells.of("cancelled")
    statuses = {each: each.map(lambda text: "cancelled" * (kind(text) not in NOT_BOUGHT)) for each in flagged}
    for column in cells.of("status", "payment"):
        words = list(map(status, column.values))
        # In a log of views and purchases, no other event is a sale, whatever it is called.
        events = PURCHASES.intersection(words) and "not placed" in map(REASONS.get, words)
        unsold = dict.fromkeys({*words} - {"", *SOLD, *PURCHASES} if events else (), "not placed") | known
        statuses[column] = column.recode(unsold.get(word, "") for word in words)
    statuses = {column: reasons.only(cells.kept) for column, reasons in statuses.items()}
    for reasons in reversed(statuses.values()):
        cells.leave_out_by(reasons, "order {}")
    return statuses


def leave_out_unsold_orders(cells: Cells, statuses: dict[Column, Column], order: Column) -> dict[str, str]:
    """A status holds for the lines of its order that have none. Returns the reason of each unsold order."""
    unsold: dict[str, str] = {}
    for column, reasons in statuses.items():
        found = reasons.by(order)
        cells.leave_out_by(found.take(order.codes).only(~column.filled()), "order {}")
        unsold |= {order.values[code]: found[code] for code in np.flatnonzero(found.filled())}
    return unsold


def leave_out_unsold_lines(cells: Cells) -> None:
    parents = cells["parent"].where(lambda text: kind(text) not in NOT_BOUGHT)
    cells.leave_out(parents, "repeats its parent line")
    cells.leave_out(cells["line_type"].among(_NOT_GOODS), "shipping, tax, a fee, a coupon or a payment")
    for flags in cells.of("void"):
        void = flags.where(lambda text: kind(text) == YES or status(text) in REASONS)
        cells.leave_out(void, "line cancelled or refunded")
    ordered = signs(cells, "quantity", quantity := cells["quantity"])
    cells.leave_out(quantity.marked(ordered <= 0), "quantity of zero or less (a cancellation or return)")
    if returns := [abs(signs(cells, "returned", each))[each.codes] for each in cells.of("returned")]:
        cells.leave_out(np.nansum(returns, axis=0) >= ordered[quantity.codes], "line cancelled or refunded")


def keep_period(cells: Cells, order: Column, placed: Numbers, options: FileOptions, zone: tzinfo) -> None:
    if options.since or options.until:
        if "date" not in cells:
            raise InputError("--since and --until need dates, and the file has none. Give --date-column.")
        start, end = (moment.replace(tzinfo=zone).timestamp() for moment in options.period)
        cells.leave_out(~order.marked((start <= placed) & (placed <= end)), "outside the date range")


def find_products(cells: Cells, options: FileOptions) -> Column:
    """Each line's SKU, or its name where it has none. Leaves out lines with neither, and those excluded."""
    roles = ("sku", "name", "product_id") if "sku" in cells else ("product_id", "name")
    cells.clean(*roles)
    columns, names = cells.of(*roles), cells["name"]
    codes = [column.only(~column.matches(_NO_PRODUCT)) for column in columns]
    if "name" in cells and names.count(zeros := codes[0].among({"0", "-1"} | MISSING - {""})) > 1:
        codes[0] = codes[0].only(~zeros)  # what deleted products are given
    if "sku" in cells and "name" in cells and not (coded := codes[0].filled()).all():
        pairs = list(count_pairs(names.take(coded), codes[0].take(coded)))  # sold with and without its SKU
        skus = Counter(name for name, _, _ in pairs)
        sku_of = {name: sku for name, sku, _ in pairs if name and skus[name] == 1}
        codes.insert(1, names.map(lambda name: sku_of.get(name, "")))
    item = reduce(Column.otherwise, codes)
    if (blank := ~item.filled()).any():
        cells.leave_out_by(reduce(Column.otherwise, columns).only(blank).compact(), "no product, but {!r}")
        cells.leave_out(blank, "no product")
    excluded = {clean(str(name)).lower() for name in options.exclude_items or ()} - {""}
    for column in columns if excluded else []:
        cells.leave_out(column.among(excluded), "excluded item")
    check_identifiers(cells, item)
    return item


def check_identifiers(cells: Cells, column: Column, choices: Choices | None = None) -> None:
    """Refuse the values that would merge different orders or products, or that no database could hold."""
    problem = "was spoilt by a spreadsheet, so different values may now look alike. Export the file again."
    cells.refuse(column, column.matches(_SPOILT), problem, choices)
    long = column.marked(np.from_dlpack(pc.utf8_length(column.texts)) > MAX_TEXT)
    cells.refuse(column, long, f"is longer than the limit of {MAX_TEXT} characters.", choices)


def check_products(cells: Cells, item: Column, options: FileOptions) -> None:
    """Products recur, and are not the pieces of a list. `item` has the sold lines alone."""
    if options.layout or options.columns.get("item") or cells.layout.kind == "one-hot":
        return
    stray = [name for name in item.values[:2000] if _STRAY.fullmatch(name)]
    pieces = 10 * len(stray) > len(item.values[:2000]) or "..." in stray
    if pieces or len(item.texts) == len(item) > 200:
        doubt = "a piece of a list" if pieces else "the number of a line, since no product comes twice"
        cause = f"{(stray[0] if pieces else item[0])[:60]!r} may be {doubt}. Give --item-column."
        named = {"item_column": cells.names(item)[0]}
        raise UnclearFileError(cause, {"it is a product": named} if item.position >= 0 else BASKETS)


def usual_names(cells: Cells, item: Column) -> dict[str, str]:
    """Each SKU's most frequent name. `item` has the sold lines alone."""
    if "name" not in cells or not cells.of("sku", "product_id"):
        return {}
    pairs = sorted(count_pairs(item, cells["name"].take(cells.kept)), key=lambda pair: -pair[2])
    return {sku: name for sku, name, _ in reversed(pairs) if name not in ("", sku)}


def charges(items: list[str], names: dict[str, str], header: list[str]) -> frozenset[str]:
    """The items that are postage or fees, not goods."""
    codes = _ONLINE_RETAIL if {"stockcode", "description"} <= set(map(key, header)) else set()
    return frozenset(item for item in items if item in codes or _CHARGE.fullmatch(names.get(item, item)))
