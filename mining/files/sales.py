"""Tell which lines of a file are sales, and count the others by reason."""

import re
from collections import Counter
from functools import lru_cache, reduce

import numpy as np

from mining.files.amounts import MISSING, Amounts
from mining.files.columns import Cells, Column, Mask, clean
from mining.files.headers import ITEM_ROLES, key
from mining.files.layout import Layout
from mining.files.one_hot import NO
from mining.files.options import FileOptions

UNSOLD = {
    "cancelled": "cancelled canceled cancel voided void expired declined rejected fraud trash deleted "
    "storniert annulé annulée cancelado annullato geannuleerd",
    "refunded": "refunded fullyrefunded returned chargeback "
    "erstattet rückerstattet remboursé remboursée reembolsado rimborsato terugbetaald",
    "failed": "failed paymentfailed",
    "draft": "draft checkoutdraft autodraft abandoned incomplete",
}
MAX_TEXT = 255

_REASONS = {status: reason for reason, statuses in UNSOLD.items() for status in statuses.split()}
_NOTHING = NO | MISSING | {"nat"}
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum", re.IGNORECASE)
# A long number rounded to 1.23457E+12, or the error of a formula.
_SPOILT = re.compile(r"\d([.,]\d+)?E\+(1[1-9]|[2-9]\d)|#(N/A|NAME\?|(REF|VALUE|ERROR|DIV/0|NUM|NULL)!)")


class Sales:
    def __init__(self, layout: Layout, options: FileOptions, amounts: Amounts) -> None:
        self.left_out: Counter[str] = Counter()
        self.unsold_orders: dict[str, str] = {}  # order -> reason
        self._layout = layout
        self._amounts = amounts
        self._excluded = {clean(str(item)).casefold() for item in options.exclude_items} - {""}
        self._reasons = _REASONS | {_status(name): clean(name) for name in options.exclude_statuses if name}
        self._last_order = ""
        self._wholly_unsold: set[str] = set()  # by their payment or cancellation, whatever a line says

    def first_pass(self, cells: Cells) -> Cells:
        """The lines that are sales as far as their own rows tell, each with its order and its `item`."""
        cells = self._table_body(cells)
        best_first = ITEM_ROLES if "sku" in cells else ("product_id", "name")
        roles = [role for role in best_first if role in cells]
        item = reduce(Column.otherwise, [cells[role] for role in roles])
        cells = self._with_orders(cells.replace(item=item))
        cells = self._without_unsold(cells)
        cells = self._without(cells, ~cells["item"].filled(), "no product")
        if "parent" in cells:
            child = cells["parent"].where(lambda text: text.lower() not in _NOTHING)
            cells = self._without(cells, child, "repeats its parent line")
        if self._excluded:
            listed = [
                cells[role].where(lambda text: text.casefold() in self._excluded) for role in ITEM_ROLES
            ]
            cells = self._without(cells, np.any(listed, axis=0), "excluded item")
        cells = self._without_returns(cells)
        _check_identifiers(cells, "order", np.ones(len(cells), bool))
        unnamed = np.ones(len(cells), bool)
        for role in roles:
            _check_identifiers(cells, role, unnamed)
            unnamed &= ~cells[role].filled()
        return cells

    def second_pass(self, cells: Cells) -> tuple[Cells, Counter[str]]:
        """Drop the other lines of unsold orders. A line with a status of its own stands by that."""
        if not self.unsold_orders:
            return cells, Counter()
        reasons = cells["order"].map(lambda order: self.unsold_orders.get(order, ""))
        unsold = reasons.filled() & ~cells["status"].filled()
        unsold |= cells["order"].where(self._wholly_unsold.__contains__)
        return cells.take(~unsold), _tally(reasons.take(unsold))

    def _without(self, cells: Cells, lines: Mask, reason: str) -> Cells:
        if not lines.any():
            return cells
        self.left_out[reason] += int(lines.sum())
        return cells.take(~lines)

    def _table_body(self, cells: Cells) -> Cells:
        """Without empty rows, totals, and the header again where exports were joined end to end."""
        filled = {role: column.filled() for role, column in cells.columns.items()}
        cells = cells.take(np.any(list(filled.values()), axis=0))
        if "order" not in cells:
            return cells
        heading = self._layout.header[self._layout.roles["order"]] if self._layout.header else None
        cells = self._without(
            cells, cells["order"].where(lambda text: text == heading != ""), "repeated header"
        )
        total = cells["order"].where(_TOTAL.fullmatch)
        if (unnumbered := ~cells["order"].filled()).any():
            total |= unnumbered & np.any([c.where(_TOTAL.fullmatch) for c in cells.columns.values()], axis=0)
        return self._without(cells, total, "totals row")

    def _with_orders(self, cells: Cells) -> Cells:
        if "order" not in cells:
            return cells
        # A data frame with a gap in the column writes order 1001 as 1001.0.
        order = cells["order"].map(
            lambda text: text[:-2] if text[-2:] == ".0" and text[:-2].isdecimal() else text
        )
        numbered = order.filled()
        if not numbered.all():
            # Merged cells: the order's number and date stand on its first row alone.
            above = np.maximum.accumulate(np.where(numbered, np.arange(len(cells)), -1))
            codes = np.where(above < 0, len(order.values), order.codes[above])
            order = Column(codes, [*order.values, self._last_order])
            continued = ~cells["date"].filled() & order.filled() & ("date" in cells)
            cells.refuse("order", ~numbered & ~continued & cells["item"].filled(), "needs an order number.")
        if len(cells):
            self._last_order = order[-1]
        return cells.replace(order=order)

    def _reason(self, status: str) -> str:
        return self._reasons.get(_status(status), "")

    def _without_unsold(self, cells: Cells) -> Cells:
        if not any(role in cells for role in ("status", "payment", "cancelled")):
            return cells
        cancelled = cells["cancelled"].map(lambda text: "" if text.lower() in _NOTHING else "cancelled")
        of_order = cells["payment"].map(self._reason).otherwise(cancelled)
        reason = cells["status"].map(self._reason).otherwise(of_order)
        unsold = reason.filled()
        if "order" in cells:
            orders = cells["order"]
            self.unsold_orders.update(
                zip(orders.take(unsold).tolist(), reason.take(unsold).tolist(), strict=True)
            )
            self._wholly_unsold.update(orders.take(of_order.filled()).tolist())
        self.left_out += _tally(reason.take(unsold))
        return cells.take(~unsold)

    def _without_returns(self, cells: Cells) -> Cells:
        if "quantity" not in cells:
            return cells
        ordered = self._amounts.study(cells, "quantity")
        returned = np.zeros(len(cells))
        for role in ("cancelled_quantity", "refunded_quantity"):
            if role in cells:
                returned += np.abs(np.nan_to_num(self._amounts.study(cells, role)))
        nothing = ordered <= 0
        cells = self._without(cells, nothing, "quantity of zero or less (a cancellation or return)")
        return self._without(cells, (returned >= ordered)[~nothing], "line cancelled or refunded")


@lru_cache(1024)
def _status(text: str) -> str:
    """Neither WooCommerce's prefix nor an ending such as "by customer" changes a status."""
    return key(re.sub(r"^wc-|[ _-]by[ _-].*", "", clean(text).lower()))


def _tally(reasons: Column) -> Counter[str]:
    return Counter(f"order {reason}" for reason in reasons.tolist())


def _check_identifiers(cells: Cells, role: str, used: Mask) -> None:
    """Refuse the values that would merge different orders or products, or that no database could hold."""
    column = cells[role]
    if max(map(len, column.values), default=0) > MAX_TEXT or any(map(_SPOILT.fullmatch, column.values)):
        problem = (
            "was spoilt by a spreadsheet, so different values may now look alike. Export the file again."
        )
        cells.refuse(role, used & column.where(_SPOILT.fullmatch), problem)
        long = column.where(lambda text: len(text) > MAX_TEXT)
        cells.refuse(role, used & long, f"is longer than the limit of {MAX_TEXT} characters.")
