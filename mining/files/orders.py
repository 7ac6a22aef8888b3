"""Tell which lines make an order. An order has one day, one customer and one shop."""

import numpy as np

from mining.files.cells import Cells
from mining.files.columns import Column, Mask, Numbers, filled_above, to_arrow
from mining.files.evidence import MISSING, missing_column, mostly, propose_columns
from mining.files.options import Choices, UnclearFileError
from mining.files.sales import check_identifiers
from mining.files.values import days

DAY_SECONDS = 12 * 3600  # a restaurant's bill may run past midnight
STRAY_SHARE = 0.01  # of orders may break that rule, having been edited
_GUESTS = MISSING | {"0", "-1", "guest", "anonymous", "unknown", "walk-in", "walk-in customer"}
_UNNUMBERED = {"they are no sales": {"unnumbered": "skip"}, "the order goes on": {"unnumbered": "above"}}


class Grouping:
    """The orders that one or more key columns give."""

    def __init__(self, cells: Cells, key: list[Column]) -> None:
        self.key, self.headings, names = key, cells.headings(*key), cells.names(*key)
        self.choice: Choices = {f"the order is {' with '.join(names)}": {"order_column": names}}
        self.order = _orders(cells, key)
        self.count = self.order.count(cells.kept)
        self.runs = 1 + int(np.count_nonzero(np.diff(self.order.codes[cells.kept])))
        self.together = self.runs <= (1 + STRAY_SHARE) * self.count  # each order's rows are neighbours
        found = {each: self._conflicts(cells, each) for each in cells.of("date", "shop", "customer")}
        self.conflicts = {column: lines for column, lines in found.items() if lines.any()}
        strays = STRAY_SHARE * self.count
        self.faults = [column for column, lines in self.conflicts.items() if self.order.count(lines) > strays]

    def _conflicts(self, cells: Cells, column: Column) -> Mask:
        """The lines whose day, shop or customer differs from that on their order's last line."""
        lines = cells.kept & self.order.filled() & column.filled()
        orders, own = self.order.codes[lines], column.codes[lines]
        last = np.zeros(len(self.order.texts), own.dtype)
        last[orders] = own
        times, is_date = cells.times, column is cells["date"]
        lines[lines] = abs(times[last[orders]] - times[own]) > DAY_SECONDS if is_date else last[orders] != own
        return lines


def _orders(cells: Cells, key: list[Column]) -> Column:
    """The key's columns joined into one, which is blank where the first is."""
    first, *others = (_key_part(cells, key, column) for column in key)
    if not (numbered := first.filled()).all():
        # Merged cells: the order's number and date stand on its first row alone.
        given = cells.options.unnumbered
        merged = ~cells["date"].filled() & ("date" in cells and not given) | (given == "above")
        first = first.otherwise(first.take(filled_above(numbered)).only(merged))
    order = first
    for part in others:
        above = filled_above(part.filled())
        order = order.joined(part.take(above).only(first.codes[above] == first.codes))
    return order.only(first.filled())


def _key_part(cells: Cells, key: list[Column], column: Column) -> Column:
    """In a longer key a date counts by its day; beside a customer, by its time if lines share times."""
    part = _identifiers(column)
    if len(key) == 1 or column.position != cells["date"].position:
        return part
    by_customer = key[0].position == cells["customer"].position
    shares_times = by_customer and key[0].joined(part).count(cells.kept) < 0.9 * cells.kept.sum()
    return part if shares_times else days(cells["date"], cells.times)


def find_orders(cells: Cells, item: Column) -> tuple[Column, bool]:
    """Each line's order, and whether the data bears it out. A key that the user named is trusted."""
    if "customer" in cells:
        check_identifiers(cells, cells["customer"], {"customers can be ignored": {"customer_column": "none"}})
        customer = _identifiers(cells["customer"])
        customer = customer.map(str.lower) if customer.matches("@").any() else customer
        cells["customer"] = customer.only(~customer.among(_GUESTS))
    keys = [cells.columns["order"]] if cells.options.columns.get("order") else _possible_keys(cells)
    cells.columns.pop("id", None)
    if not keys:
        starts = np.diff(cells.rows, prepend=-1) != 0
        return Column(np.cumsum(starts) - 1, to_arrow(cells.rows[starts]).cast("string")), True
    groupings = [Grouping(cells, key) for key in keys]
    if not cells.options.order_column and all(each.faults for each in groupings):
        _refuse_reused_numbers(cells, max(groupings, key=lambda each: each.count))
    best = groupings[0] if cells.options.order_column else _choose(cells, groupings)
    doubt, choices = _doubt(cells, best, item)
    if doubt and not cells.options.order_column:
        cause = f"{best.headings} may not be the order: {doubt}. If it is, name it with --order-column."
        raise UnclearFileError(cause, choices)
    for column, lines in best.conflicts.items():
        cells.notes.append(f"Orders with more than one {cells.headings(column)}: {best.order.count(lines):,}")
    cells.columns["order"] = best.key
    cells.leave_out(~best.order.filled() & (cells.options.unnumbered == "skip"), "no order number")
    cells.refuse(best.key[0], ~best.order.filled(), "needs an order number.", _UNNUMBERED)
    check_identifiers(cells, best.order)
    return best.order, not doubt and (best.together or not best.faults)


def order_times(cells: Cells, order: Column) -> Numbers:
    """Each order's earliest time, or NaN."""
    placed = np.full(len(order.texts), np.nan)
    np.fmin.at(placed, order.codes[cells.kept], cells.times[cells["date"].codes[cells.kept]])
    return placed


def _identifiers(column: Column) -> Column:
    """A data frame with a gap in the column writes the gap as NaN, and 1001 as 1001.0."""
    return column.replace(r"^(?:(\d+)\.0|(?i:nan|null|none|n/?a|\(not set\)))$", r"\1")


def _possible_keys(cells: Cells) -> list[list[Column]]:
    lines, header, body = cells.layout.kind == "lines", cells.layout.header, cells.layout.body
    # A column headed "id" that never repeats numbers the lines, not the orders.
    ids = [each for each in cells.of("id") if not lines or each.count(cells.kept) < max(cells.kept.sum(), 2)]
    columns = cells.of("order") or ids
    filled = {column: np.count_nonzero(column.filled() & cells.kept) for column in columns}
    if columns or not lines:
        return [[column] for column in columns if filled[column] >= 0.9 * max(filled.values())]
    if "customer" not in cells or "date" not in cells:
        raise missing_column("order", header, body)
    names = cells.names(*cells.of("customer", "date"))
    if all(each["order_column"][0] in names for each in propose_columns(header, body).values()):
        return [cells.of("customer", "date")]  # no other column looks more like an order's number
    raise missing_column("order", header, body, {"an order is a customer's day": {"order_column": names}})


def _refuse_reused_numbers(cells: Cells, plain: Grouping) -> None:
    """Orders have several days, shops or customers, so offer a key that includes those."""
    wider, lines = plain, plain.conflicts[plain.faults[0]]
    while faults := [column for column in wider.faults if column not in wider.key]:
        wider = Grouping(cells, [*wider.key, faults[0]])
    just_edited = plain.together and 2 * plain.order.count(lines) < plain.count
    choices = plain.choice | wider.choice if just_edited else wider.choice | plain.choice
    problem = f"differs from a later line of the same {plain.headings}, whose numbers may be reused."
    cells.refuse(plain.faults[0], lines, problem, choices)


def _choose(cells: Cells, groupings: list[Grouping]) -> Grouping:
    """Of several order columns, the one without faults. One that never repeats only numbers the lines."""
    sound, size = [each for each in groupings if not each.faults], np.count_nonzero(cells.kept)
    best, *others = [each for each in sound if each.count < size] or sound
    for other in others:
        agreed = min(best.count, other.count) * (1 + STRAY_SHARE)
        if best.order.joined(other.order).count(cells.kept) > agreed:
            choices = best.choice | other.choice if best.count > other.count else other.choice | best.choice
            raise UnclearFileError(f"{best.headings} and {other.headings} name different orders.", choices)
    return best


def _doubt(cells: Cells, best: Grouping, item: Column) -> tuple[str, Choices]:
    """Why the orders seem too large or too small, if they do, and what else to try."""
    layout, size = cells.layout, np.count_nonzero(cells.kept)
    if layout.kind != "lines":
        rows = 1 + np.count_nonzero(np.diff(cells.rows[cells.kept]))
        merged = size > rows > (1 + STRAY_SHARE) * best.count and not best.together
        return "several baskets share one" * bool(merged), {"each row is an order": {"order_column": "none"}}
    restarts = not cells.of("date", "customer") and size / 1.5 > best.runs >= max(5, 2 * best.count)
    large = size > 30 * best.count and len(item.texts) > 10
    if restarts or (large and best.order.joined(item).count(cells.kept) < 0.7 * size):
        return "its numbers come again", propose_columns(layout.header, layout.body)
    # Some shops do sell one product an order, so a heading that says "order" takes more to overrule.
    has_times = size > 50 and mostly(r".*\d:\d\d.*", list(map(str, layout.body)))
    if best.count == size > 9 and (has_times or "order" not in best.headings.lower()):
        choices = propose_columns(layout.header, layout.body)
        return "no order has two lines" * bool(choices), choices
    return "", {}
