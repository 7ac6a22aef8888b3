"""Read an order file as its sold lines, or refuse it with commands that were tried on it."""

import csv
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, tzinfo
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from mining.errors import InputError
from mining.files import sales
from mining.files.cells import Cells
from mining.files.columns import Column, Numbers, fill_gaps
from mining.files.detection import find_layout
from mining.files.evidence import are_dates_or_amounts
from mining.files.formats import unpack
from mining.files.headings import Row, check_named
from mining.files.lists import split_lists
from mining.files.options import Choices, FileOptions, UnclearFileError
from mining.files.orders import find_orders, order_times
from mining.files.tables import Table
from mining.files.values import read_amounts, read_dates
from mining.flags import as_flags, given

BATCH_LINES = 30_000
_SHAPE_OPTIONS = {"layout", "order_column", "item_column", "separator", "item_separator"}
_KINDS = {"lines": "a line of an order a row", "baskets": "a basket a row", "one-hot": "a product a column"}


@dataclass(frozen=True)
class Lines:
    """A batch of sold lines. An order whose rows are apart may go on in a later batch."""

    order: Column  # its number, or else its row's
    item: Column  # the SKU, or else the name
    customer: Column  # the order's; blank for a guest
    name: Column
    category: Column
    time: Numbers  # the order's, in seconds since 1970, or NaN
    quantity: Numbers
    price: Numbers  # of one unit, or NaN


class OrderFile:
    """A context manager that reads the file on entry. Iterate it for `Lines`.

    Without `details`, prices, quantities and categories are not read, so a fault in them stops nothing.
    Dates with no offset are in `zone`. `progress` is called with the share of the file read. A refusal
    prints `command`, the command line as it was typed, with more options.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        details: bool = False,
        zone: tzinfo = UTC,
        progress: Callable[[float], object] = lambda share: None,
        command: str | None = None,
        **options: Any,
    ) -> None:
        self.path, self._details, self._zone, self._progress = Path(path), details, zone, progress
        self._given = given(options, options)
        self._command = command or f"alsobought rules {shlex.quote(str(path))}{as_flags(self._given)}"
        self._head: list[Row] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._source = unpack(self.path, stack)
            try:
                self._read(FileOptions(**self._given))
            except UnclearFileError as error:
                raise self._with_commands(error) from None
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def _with_commands(self, error: UnclearFileError) -> UnclearFileError:
        rows = [f"    {' | '.join(row)[:150]}" for row in self._head if any(row)][:4]
        lines, choices = [str(error), *["The file begins:"] * bool(rows), *rows], {}
        for belief, options in islice(self._try(error.choices, {}), 4):
            result = f"{len(self._order.texts):,} baskets of {len(self._item.texts):,} items"
            lines += [f"If {belief} ({result}):", f"    {self._command}{as_flags(options)}"]
            choices[belief] = options
        return UnclearFileError("\n".join(lines), choices)

    def _try(self, choices: Choices, chosen: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
        """The choices whose readings hold. If one is refused, that refusal's choices are added."""
        for belief, more in choices.items():
            options = chosen | {name: more[name] for name in more if name not in self._given | chosen}
            try:
                if len(chosen) < len(options) < 7:
                    self._read(FileOptions(**self._given, **options))
                    if _SHAPE_OPTIONS.isdisjoint(options) or self._looks_like_baskets():
                        yield belief, options
            except InputError as error:
                further = islice(self._try(getattr(error, "choices", {}), options), 2)
                yield from ((f"{belief}, and {rest}", completed) for rest, completed in further)

    def _looks_like_baskets(self) -> bool:
        """Most lines have a product, products recur, and some order has two."""
        return (
            self._orders_hold
            and self.sold_lines > max(len(self._item.texts), self.left_out["no product"])
            and len(self._order.joined(self._item).texts) > len(self._order.texts)
            and not are_dates_or_amounts(self._item.values[:500])
        )

    def _read(self, options: FileOptions) -> None:
        self._cells = cells = self._load(options)
        self.left_out = cells.left_out  # lines, by reason
        sales.leave_out_extra_rows(cells)
        split_lists(cells)
        statuses = sales.leave_out_by_status(cells)
        item = sales.find_products(cells)
        sales.leave_out_unsold_lines(cells)
        cells.times = read_dates(cells, self._zone)
        order, self._orders_hold = find_orders(cells, item)
        self.unsold_orders = sales.leave_out_unsold_orders(cells, statuses, order)  # order -> its reason
        sales.leave_out_refunded_sales(cells, [*statuses.values()], order, item)
        placed = order_times(cells, order)
        sales.keep_period(cells, order, placed, self._zone)
        self._amounts = read_amounts(cells, self._table.separator) if self._details else {}

        order, self._item = order.take(cells.kept), item.take(cells.kept).compact()
        self._order, self._times = order.compact(), placed[order.used]
        self._customers = self._sold("customer").last_by(self._order)
        self.sold_lines = len(self._item)
        if not self.sold_lines and not (self._details and self.unsold_orders):  # an import cancels those
            reasons = "".join(f" Lines left out ({why}): {n:,}." for why, n in self.left_out.items())
            raise InputError(f"The file has no sold order lines.{reasons}")
        if not (options.layout or options.columns.get("sku") or cells.layout.kind == "one-hot"):
            sales.check_products(cells, self._item)
        self.names = sales.usual_names(cells, self._item) if cells.of("sku", "product_id") else {}
        self.charges = sales.charges(self._item.values, self.names, cells.layout.header)
        self.numbered = "order" in cells  # whether orders have numbers
        self.keyed_by_customer = cells["customer"].position in [key.position for key in cells.of("order")]

    def _load(self, options: FileOptions) -> Cells:
        try:
            with ExitStack() as stack:
                self._table = table = Table(self._source, options, stack)
                self._head = table.head
                layout = find_layout(table)
                check_named(layout.header or [""] * max(map(len, table.head)), options)
                for role in () if self._details else ("price", "total", "category"):
                    layout.roles.pop(role, None)
                return Cells(table, layout, self._progress)
        except (UnicodeError, csv.Error) as error:
            raise InputError(f"The file is not {options.encoding or 'valid'} text: {error}.") from error

    def _sold(self, role: str) -> Column:
        return self._cells[role].take(self._cells.kept)

    def __iter__(self) -> Iterator[Lines]:
        described, codes = (self._item, self._sold("name"), self._sold("category")), self._order.codes
        amounts = {role: (numbers, self._sold(role).codes) for role, numbers in self._amounts.items()}
        start, ends = 0, np.append(np.flatnonzero(codes[1:] != codes[:-1]) + 1, len(codes))
        while start < len(codes):
            batch = slice(start, start := ends[np.searchsorted(ends, min(start + BATCH_LINES, len(codes)))])
            order, nothing = self._order.take(batch), np.full(start - batch.start, np.nan)
            found = {role: numbers[cells[batch]] for role, (numbers, cells) in amounts.items()}
            quantity = np.nan_to_num(found.get("quantity", nothing), nan=1)
            price = found.get("price", nothing)
            price = np.where(np.isnan(price), found.get("total", nothing) / quantity, price)
            customer, placed = self._customers.take(order.codes).compact(), self._times[order.codes]
            item, name, category = (each.take(batch).compact() for each in described)
            yield Lines(order.compact(), item, customer, name, category, placed, quantity, price)

    def coded(self) -> tuple[Numbers, Numbers, list[str], Numbers | None, Numbers | None]:
        """The arguments of `Baskets.from_codes`."""
        orders, dated, known = self._order.codes, ~np.isnan(self._times), self._customers.filled()
        times = fill_gaps(self._times, self._times[dated].min())[orders] if dated.any() else None
        customers = np.full(len(known), -1, np.int32)
        customers[known] = self._customers.take(known).compact().codes
        return orders, self._item.codes, self._item.values, times, customers[orders] if known.any() else None

    def describe(self) -> str:
        """How the file was read, for the user to check."""
        cells, layout = self._cells, self._cells.layout
        roles = sorted((cells[role].position, role) for role in cells.columns if cells[role].position >= 0)
        parts = [f"{role.replace('_', ' ')}: {cells.headings(*cells.of(role))}" for _, role in roles]
        used = {*(column.position for column in cells.of(*cells.columns)), *layout.products}
        width = len(layout.header or self._head[layout.top] * (layout.kind == "lines"))
        if ignored := [layout.heading(col) for col in range(width) if col not in used]:
            parts.append("ignored: " + (f"{len(ignored)} columns" if ignored[5:] else ", ".join(ignored)))
        start = f", from row {layout.top + 1}" if layout.top else ""
        columns = f" ({', '.join(parts)})" if parts else ""
        return ". ".join([f"{_KINDS[layout.kind]}, in {self._table.source}{start}{columns}", *cells.notes])
