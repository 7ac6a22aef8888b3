"""Tell which lines are sales, and of which product."""

import re
from collections import Counter
from datetime import tzinfo
from functools import reduce

import numpy as np

from mining.errors import InputError
from mining.files import evidence
from mining.files.cells import Cells
from mining.files.columns import Column, Numbers, clean, count_pairs
from mining.files.evidence import MISSING, NOT_BOUGHT, PURCHASES, REASONS, SOLD, YES, kind, status
from mining.files.headings import cell, simplified
from mining.files.options import Choices, UnclearFileError
from mining.files.values import rough_numbers

MAX_TEXT = 255
_NO_PRODUCT = r"^(NONE|None|none|NULL|NaN|N/A|n/a|-|\?|\((none|blank|not set)\))$"
# A long number rounded to 1.23457E+12, or the error of a formula.
_SPOILT = r"^(\d([.,]\d+)?E\+(1[1-9]|[2-9]\d)|#(N/A|[A-Z/0]+[!?]))$"
_PIECE_OF_LIST = re.compile(r"""[^\[{(]*[\]}]|[\[{(]\s*["'].*|\.\.\.""")
_SERVICE = "(postage|carriage|shipping|delivery|freight|handling|pack(ag)?ing|service|payment|bank|card)"
_CHARGE = re.compile(
    rf"(?i)(dotcom |next day )?(postage|carriage|shipping|delivery|freight)( (and|&) {_SERVICE})?|tips?|"
    rf"gratuity|discount|({_SERVICE} (and|&) )?{_SERVICE} (charge|cost|protection)s?|(.* )?(fee|surcharge)s?"
)
_ONLINE_RETAIL = {"POST", "DOT", "M", "m", "C2", "D", "S", "B", "CRUK", "ADJUST", "ADJUST2", "AMAZONFEE"}
_NOT_GOODS = ("shipping", "tax", "fee", "coupon", "discount", "payment")
_TOTAL = r"(?i)^((grand |sub)?totals?:?|sum)$"


def leave_out_extra_rows(cells: Cells) -> None:
    """Leave out empty rows, totals, and the header again where exports were joined end to end."""
    columns = cells.of(*cells.columns)
    cells.kept &= reduce(np.logical_or, map(Column.filled, columns))
    for order in cells.of("order", "id", "customer")[:1]:
        if (heading := cell(cells.layout.header, order.position)) and not heading.isdecimal():
            cells.leave_out(order.matches(f"^{re.escape(heading)}$"), "repeated header")
        cells.leave_out(order.matches(_TOTAL), "totals row")
        for column in [] if order.filled().all() else columns:
            cells.leave_out(~order.filled() & column.matches(_TOTAL), "totals row")


def leave_out_by_status(cells: Cells) -> dict[Column, Column]:
    """Leave out lines whose own status is no sale. Returns the reasons in each status column."""
    known = REASONS | {status(name): clean(name) for name in cells.options.exclude_statuses or () if name}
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
        found = reasons.last_by(order)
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
    ordered = rough_numbers(cells, "quantity", quantity := cells["quantity"])
    cells.leave_out(quantity.marked(ordered <= 0), "quantity of zero or less (a cancellation or return)")
    if returns := [abs(rough_numbers(cells, "returned", each))[each.codes] for each in cells.of("returned")]:
        cells.leave_out(np.nansum(returns, axis=0) >= ordered[quantity.codes], "line cancelled or refunded")


def leave_out_refunded_sales(cells: Cells, reasons: list[Column], order: Column, item: Column) -> None:
    """A refund or a negative quantity on a row of its own undoes that product's sale in the same order."""
    quantity = np.nan_to_num(rough_numbers(cells, "quantity", cells["quantity"]), nan=1)
    refunds = [cells["quantity"].marked(quantity < 0), *(each.among(["refunded"]) for each in reasons)]
    refund = reduce(np.logical_or, refunds)
    lines = (cells.kept | refund) & order.marked(order.take(refund).used)
    pair, units = order.take(lines).pairs(item.take(lines))[0], abs(quantity)[cells["quantity"].codes[lines]]
    lines[lines] = np.bincount(pair, np.where(refund[lines], -units, units))[pair] <= 0
    cells.leave_out(lines, "line cancelled or refunded")


def keep_period(cells: Cells, order: Column, placed: Numbers, zone: tzinfo) -> None:
    if cells.options.since or cells.options.until:
        if "date" not in cells:
            raise InputError("--since and --until need dates, and the file has none. Give --date-column.")
        start, end = (moment.replace(tzinfo=zone).timestamp() for moment in cells.options.period)
        cells.leave_out(~order.marked((start <= placed) & (placed <= end)), "outside the date range")


def find_products(cells: Cells) -> Column:
    """Each line's SKU, or its name where it has none. Leaves out lines with neither, and those excluded."""
    roles = ("sku", "name", "product_id") if "sku" in cells else ("product_id", "name")
    cells.clean(*roles)
    columns, names = cells.of(*roles), cells["name"]
    codes = [column.only(~column.matches(_NO_PRODUCT)) for column in columns]
    if "name" in cells and names.count(zeros := codes[0].among({"0", "-1"} | MISSING - {""})) > 1:
        codes[0] = codes[0].only(~zeros)  # deleted products share a code such as 0
    if "sku" in cells and "name" in cells and not (coded := codes[0].filled()).all():
        # A line with no SKU gets the one that its name has on other lines.
        pairs = list(count_pairs(names.take(coded), codes[0].take(coded)))
        skus = Counter(name for name, _, _ in pairs)
        sku_of = {name: sku for name, sku, _ in pairs if name and skus[name] == 1}
        codes.insert(1, names.map(lambda name: sku_of.get(name, "")))
    item = reduce(Column.otherwise, codes)
    if (blank := ~item.filled()).any():
        cells.leave_out_by(reduce(Column.otherwise, columns).only(blank).compact(), "no product, but {!r}")
        cells.leave_out(blank, "no product")
    excluded = {clean(str(name)).lower() for name in cells.options.exclude_items or ()} - {""}
    for column in columns if excluded else []:
        cells.leave_out(column.among(excluded), "excluded item")
    check_identifiers(cells, item)
    return item


def check_identifiers(cells: Cells, column: Column, choices: Choices | None = None) -> None:
    """Refuse values that would merge different orders or products, or are too long to store."""
    problem = "was spoilt by a spreadsheet, so values may have merged. Export the file again."
    cells.refuse(column, column.matches(_SPOILT), problem, choices)
    long = column.matches(f"^.{{{MAX_TEXT + 1}}}")
    cells.refuse(column, long, f"is longer than the limit of {MAX_TEXT} characters.", choices)


def check_products(cells: Cells, item: Column) -> None:
    """Refuse sold products that are pieces of a list, line numbers or a filler."""
    pieces = [name for name in item.values[:2000] if _PIECE_OF_LIST.fullmatch(name)]
    if 10 * len(pieces) > len(item.values[:2000]) or "..." in pieces:
        raise UnclearFileError(f"{pieces[0][:60]!r} may be a piece of a list. If not, give --layout.")
    if len(item.texts) == len(item) > 200 or 2 * item.among(MISSING).sum() > len(item) > 4:
        raise evidence.missing_column("item", cells.layout.header, cells.layout.body)


def usual_names(cells: Cells, item: Column) -> dict[str, str]:
    """Each product's most frequent name."""
    pairs = sorted(count_pairs(item, cells["name"].take(cells.kept)), key=lambda pair: -pair[2])
    return {sku: name for sku, name, _ in reversed(pairs) if name not in ("", sku)}


def charges(items: list[str], names: dict[str, str], header: list[str]) -> frozenset[str]:
    """The items that are postage or fees, not goods."""
    codes = _ONLINE_RETAIL if {"stockcode", "description"} <= set(map(simplified, header)) else set()
    return frozenset(item for item in items if item in codes or _CHARGE.fullmatch(names.get(item, item)))
