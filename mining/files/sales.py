"""Tell which lines of a file are sales, and count the others by reason."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np

from mining.files.amounts import MISSING, Amounts
from mining.files.columns import Cells, Column, Mask, clean
from mining.files.headers import ITEM_ROLES, key
from mining.files.layouts import Layout
from mining.files.options import FileOptions

UNSOLD = {
    "cancelled": "cancelled canceled cancel voided void expired declined rejected fraud trash deleted",
    "refunded": "refunded fullyrefunded returned chargeback",
    "failed": "failed paymentfailed",
    "draft": "draft checkoutdraft autodraft abandoned incomplete",
}
MAX_TEXT = 255

_REASONS = {status: reason for reason, statuses in UNSOLD.items() for status in statuses.split()}
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum", re.IGNORECASE)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")


class Sales:
    def __init__(self, layout: Layout, options: FileOptions, amounts: Amounts) -> None:
        self.left_out: Counter[str] = Counter()
        self.unsold_orders: dict[str, str] = {}  # order -> reason
        self._layout = layout
        self._amounts = amounts
        self._excluded = {clean(str(item)).casefold() for item in options.exclude_items} - {""}
        self._reasons = _REASONS | {_status(name): clean(name) for name in options.exclude_statuses if name}
        self._last_order = ""

    def first_pass(self, cells: Cells) -> Cells:
        """The lines that are sales as far as their own rows tell, each with its order and its `item`."""
        cells = self._table_body(cells)
        item = cells["sku"]
        for role in ("name", "product_id") if "sku" in cells else ("product_id", "name"):
            item = item.otherwise(cells[role]) if role in cells else item
        cells = self._with_orders(cells.replace(item=item))
        cells = self._without(cells, ~cells["item"].filled(), "no product")
        cells = self._without_unsold(cells)
        if "parent" in cells:
            child = cells["parent"].where(lambda text: text.lower() not in {"", "0", *MISSING})
            cells = self._without(cells, child, "repeats its parent line")
        if self._excluded:
            listed = [
                cells[role].where(lambda text: text.casefold() in self._excluded) for role in ITEM_ROLES
            ]
            cells = self._without(cells, np.any(listed, axis=0), "excluded item")
        cells = self._without_returns(cells)
        for role in ("order", *ITEM_ROLES):
            if role in cells:
                _check_identifiers(cells, role)
        return cells

    def second_pass(self, cells: Cells) -> tuple[Cells, Counter[str]]:
        """Drop the lines that have no status of their own, but share an order with a row that has."""
        if not self.unsold_orders:
            return cells, Counter()
        reasons = cells["order"].map(lambda order: self.unsold_orders.get(order, ""))
        unsold = reasons.filled() & ~cells["sold"].filled()
        return cells.take(~unsold), Counter(f"order {reason}" for reason in reasons.take(unsold).tolist())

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
        order = cells["order"].map(lambda text: text[:-2] if re.fullmatch(r"\d+\.0", text) else text)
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
        cells = cells.replace(order=order)
        self._note_unsold(cells)
        return cells

    def _reason(self, cells: Cells) -> Column:
        reason = cells["cancelled"].map(lambda text: "" if text.lower() in {"", *MISSING} else "cancelled")
        for role in ("payment", "status"):
            reason = cells[role].map(lambda text: self._reasons.get(_status(text), "")).otherwise(reason)
        return reason

    def _note_unsold(self, cells: Cells) -> None:
        reason = self._reason(cells)
        unsold = reason.filled()
        self.unsold_orders.update(
            zip(cells["order"].take(unsold).tolist(), reason.take(unsold).tolist(), strict=True)
        )

    def _without_unsold(self, cells: Cells) -> Cells:
        if not any(role in cells for role in ("status", "payment", "cancelled")):
            return cells
        reason = self._reason(cells)
        unsold = reason.filled()
        self.left_out.update(f"order {text}" for text in reason.take(unsold).tolist())
        return cells.replace(sold=cells["status"].otherwise(cells["payment"])).take(~unsold)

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
    return key(clean(text).lower().removeprefix("wc-"))


def _check_identifiers(cells: Cells, role: str) -> None:
    column = cells[role]
    if role != "name":
        problem = (
            "was rounded by a spreadsheet, so different numbers may now look alike. Export the file again."
        )
        cells.refuse(role, column.where(_ROUNDED.fullmatch), problem)
    if max(map(len, column.values), default=0) > MAX_TEXT:
        long = column.where(lambda text: len(text) > MAX_TEXT)
        if role == "name":  # a long name matters only where it identifies the product
            long &= cells["item"].where(lambda text: len(text) > MAX_TEXT)
        cells.refuse(role, long, f"is longer than the limit of {MAX_TEXT} characters.")
