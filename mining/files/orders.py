"""Tell which lines make an order. An order has one day, one customer and one shop."""

import numpy as np

from mining.files.cells import Cells
from mining.files.columns import Column, Numbers, filled_above, filled_runs, to_arrow
from mining.files.evidence import MISSING, missing_column, mostly, proposals
from mining.files.options import Choices, FileOptions, UnclearFileError
from mining.files.sales import check_identifiers
from mining.files.values import days

ONE_DAY_SECONDS = 12 * 3600  # a restaurant's bill may run past midnight
STRAY_SHARE = 0.01  # of orders that were edited later, or passed to another customer
_GUESTS = MISSING | {"0", "-1", "guest", "anonymous", "unknown", "walk-in", "walk-in customer"}
_UNNUMBERED = {"they are no sales": {"unnumbered": "skip"}, "the order goes on": {"unnumbered": "above"}}


class Reading:
    """The orders that a key of one or more columns gives. `times` has the seconds of each date's text."""

    def __init__(self, cells: Cells, key: list[Column], times: Numbers, unnumbered: str | None) -> None:
        self.key, self.headings = key, cells.headings(*key)
        names = cells.names(*key)
        self.choice: Choices = {f"the order is {' with '.join(names)}": {"order_column": names}}
        self.order = _orders(cells, key, times, unnumbered)
        self.count = self.order.count(cells.kept)
        found = {fact: self._conflicts(cells, fact, times) for fact in cells.of("date", "shop", "customer")}
        self.conflicts = {fact: lines for fact, lines in found.items() if len(lines)}
        strays = STRAY_SHARE * self.count
        self.faults = [fact for fact, lines in self.conflicts.items() if self.order.count(lines) > strays]

    def _conflicts(self, cells: Cells, fact: Column, times: Numbers) -> Numbers:
        """Lines whose day, shop or customer is not that of their order's last."""
        lines = filled_runs(self.order, fact, within=cells.kept)
        orders, own = self.order.codes[lines], fact.codes[lines]
        last = np.zeros(len(self.order.texts), own.dtype)
        last[orders] = own
        dated = fact is cells["date"]
        differs = abs(times[last[orders]] - times[own]) > ONE_DAY_SECONDS if dated else last[orders] != own
        return lines.compress(differs)


def _orders(cells: Cells, key: list[Column], times: Numbers, unnumbered: str | None) -> Column:
    """The key's columns as one, which is blank where the first is."""
    first, *others = (_key_part(cells, key, column, times) for column in key)
    if not (numbered := first.filled()).all():
        # Merged cells: the order's number and date stand on its first row alone.
        merged = ~cells["date"].filled() & ("date" in cells and not unnumbered) | (unnumbered == "above")
        first = first.otherwise(first.take(filled_above(numbered)).only(merged))
    order = first
    for part in others:
        above = filled_above(part.filled())
        order = order.joined(part.take(above).only(first.codes[above] == first.codes))
    return order.only(first.filled())


def _key_part(cells: Cells, key: list[Column], column: Column, times: Numbers) -> Column:
    """Beside a number a date counts by its day. A customer may order twice a day, if the times tell."""
    part = _identifiers(column)
    if len(key) == 1 or column.position != cells["date"].position:
        return part
    by_customer = key[0].position == cells["customer"].position
    times_tell = by_customer and key[0].joined(part).count(cells.kept) < 0.9 * cells.kept.sum()
    return part if times_tell else days(cells["date"], times)


def find_orders(cells: Cells, item: Column, times: Numbers, options: FileOptions) -> Column:
    """Each line's order. A key that the user named is trusted, and what speaks against it is noted."""
    if "customer" in cells:
        check_identifiers(cells, cells["customer"], {"customers can be ignored": {"customer_column": "none"}})
        customer = _identifiers(cells["customer"])
        customer = customer.map(str.lower) if customer.matches("@").any() else customer
        cells["customer"] = customer.only(~customer.among(_GUESTS))
    keys = [cells.columns["order"]] if options.columns.get("order") else _possible_keys(cells)
    cells.columns.pop("id", None)
    if not keys:
        starts = np.diff(cells.rows, prepend=-1) != 0
        return Column(np.cumsum(starts) - 1, to_arrow(cells.rows[starts]).cast("string"))
    readings = [Reading(cells, key, times, options.unnumbered) for key in keys]
    if not options.order_column and all(each.faults for each in readings):
        wider = best = max(readings, key=lambda each: each.count)
        while faults := [fact for fact in wider.faults if fact not in wider.key]:
            wider = Reading(cells, [*wider.key, faults[0]], times, options.unnumbered)
        problem = f"differs from a later line of the same {best.headings}, whose numbers may be reused."
        line = best.conflicts[best.faults[0]][0]
        raise cells.refusal(best.faults[0], line, problem, wider.choice | best.choice)
    best = readings[0] if options.order_column else _choose(cells, readings, item)
    for fact, lines in best.conflicts.items():
        cells.notes.append(f"Orders with more than one {cells.headings(fact)}: {best.order.count(lines):,}")
    cells.columns["order"] = best.key
    cells.leave_out(~best.order.filled() & (options.unnumbered == "skip"), "no order number")
    cells.refuse(best.key[0], ~best.order.filled(), "needs an order number.", _UNNUMBERED)
    check_identifiers(cells, best.order)
    return best.order


def order_times(cells: Cells, order: Column, times: Numbers) -> Numbers:
    """For each of `order`'s texts, the time of its earliest line, or NaN."""
    placed, lines = np.full(len(order.texts), np.nan), filled_runs(order, cells["date"], within=cells.kept)
    np.fmin.at(placed, order.codes[lines], times[cells["date"].codes[lines]])
    return placed


def _identifiers(column: Column) -> Column:
    """A data frame with a gap in the column writes the gap as NaN, and 1001 as 1001.0."""
    return column.replace(r"^(?:(\d+)\.0|(?i:nan|null|none|n/?a|\(not set\)))$", r"\1")


def _possible_keys(cells: Cells) -> list[list[Column]]:
    lines, header, body = cells.layout.kind == "lines", cells.layout.header, cells.body
    # Where an id never repeats, it is the key of the line.
    ids = [each for each in cells.of("id") if not lines or each.count(cells.kept) < max(cells.kept.sum(), 2)]
    columns = cells.of("order") or ids
    filled = {column: np.count_nonzero(column.filled() & cells.kept) for column in columns}
    if columns or not lines:
        return [[column] for column in columns if filled[column] >= 0.9 * max(filled.values())]
    if "customer" not in cells or "date" not in cells:
        raise missing_column("order", header, body, {})
    names = cells.names(*cells.of("customer", "date"))
    if all(each["order_column"][0] in names for each in [*proposals(header, body).values()][:1]):
        return [cells.of("customer", "date")]  # no other column looks more like an order's number
    raise missing_column("order", header, body, {"an order is a customer's day": {"order_column": names}})


def _choose(cells: Cells, readings: list[Reading], item: Column) -> Reading:
    """The one reading that holds. A key that no two lines share gives way: it numbers the lines."""
    holding, size = [each for each in readings if not each.faults], np.count_nonzero(cells.kept)
    best, *others = [each for each in holding if each.count < size] or holding
    for other in others:
        agreed = min(best.count, other.count) * (1 + STRAY_SHARE)
        if best.order.joined(other.order).count(cells.kept) > agreed:
            choices = best.choice | other.choice if best.count > other.count else other.choice | best.choice
            raise UnclearFileError(f"{best.headings} and {other.headings} name different orders.", choices)
    runs = 1 + np.count_nonzero(best.order.codes[1:] != best.order.codes[:-1])
    restarts = "date" not in cells and "customer" not in cells and size / 1.5 > runs >= max(5, 2 * best.count)
    crowded = size > 30 * best.count and len(item.texts) > 10
    crowded = crowded and best.order.joined(item).count(cells.kept) < 0.7 * size
    lone = best.count == size > 50 and mostly(r".*\d:\d\d.*", list(map(str, cells.body)))  # times tell more
    if cells.layout.kind == "lines" and (restarts or crowded or lone):
        choices = proposals(cells.layout.header, cells.body)
        doubt = "no two lines share one" if lone else f"numbers such as {best.order[0][:60]!r} come again"
        if choices or not lone:
            raise UnclearFileError(f"{best.headings} may not be the order: {doubt}.", choices | best.choice)
    return best
