"""Write a file's orders and their lines, except those that the shop already has."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import Max
from django.utils import timezone
from numpy.typing import NDArray

from mining.errors import InputError
from mining.files import Lines
from mining.files.columns import Column, fill_gaps, to_arrow
from mining.files.sales import MAX_TEXT
from shop.importing.customers import customer_keys
from shop.importing.products import ProductWriter
from shop.importing.tables import chunks, insert, primary_keys
from shop.models import Order, OrderLine

ALREADY_IMPORTED = -1
SAME_TIME_SECONDS = 27 * 3600  # two exports may be in different time zones
WITHDRAWN = {
    "cancelled": Order.Status.CANCELLED,
    "failed": Order.Status.CANCELLED,
    "refunded": Order.Status.REFUNDED,
}


class OrderWriter:
    def __init__(self, product_writer: ProductWriter, prefix: str) -> None:
        self.lines = 0
        self.left_out: Counter[str] = Counter()
        self._product_writer = product_writer
        self._prefix = prefix
        self._created = np.empty(0, np.int64)  # orders of this import, which a later batch may add lines to
        self._last_time = timezone.now().timestamp()

    @property
    def orders(self) -> int:
        return len(self._created)

    def write(self, lines: Lines) -> None:
        keys = self._order_keys(lines)[lines.order.codes]
        new = np.flatnonzero(keys != ALREADY_IMPORTED)
        self.left_out["order already imported"] += len(lines.item) - len(new)
        self.lines += len(new)
        products = self._product_writer.keys(lines.item.take(new))
        # By product, each statement touches a few pages of that index instead of hundreds.
        by_product = np.argsort(products, kind="stable")
        new = new[by_product]
        insert(
            OrderLine,
            order_id=keys[new],
            product_id=products[by_product],
            quantity=np.ceil(lines.quantity[new]).astype(np.int64),  # the shop sells whole units
            unit_price=np.nan_to_num(lines.price[new]).clip(0).round(2),
        )

    def withdraw(self, unsold: dict[str, str]) -> int:
        """Mark the orders that were sales in an earlier export, and are none in this one."""
        placed = Order.objects.filter(status=Order.Status.PLACED)
        return sum(
            placed.filter(reference__in=chunk).update(status=status)
            for reason, status in WITHDRAWN.items()
            for chunk in chunks([order for order in unsold if unsold[order] == reason])
        )

    def _order_keys(self, lines: Lines) -> NDArray[np.int64]:
        """A primary key for each of the batch's distinct orders; new ones are created."""
        references = lines.order.values
        if max(map(len, references)) > MAX_TEXT:
            raise InputError(f"With --prefix, an order's number is longer than {MAX_TEXT} characters.")
        first = np.unique(lines.order.codes, return_index=True)[1]
        times = lines.time[first]
        found = primary_keys(Order, "reference", list(filter(None, references))) | {"": ALREADY_IMPORTED}
        keys = np.array([found.get(reference, 0) for reference in references], np.int64)
        earlier = (keys > 0) & ~np.isin(keys, self._created)
        self._check_same_orders(lines, keys, times, np.flatnonzero(earlier))
        keys[earlier] = ALREADY_IMPORTED
        new = np.flatnonzero(keys == 0)
        keys[new] = self._create(
            [references[code] for code in new], times[new], lines.customer.take(first[new])
        )
        return keys

    def _create(self, references: list[str], times: NDArray[np.float64], customers: Column) -> list[int]:
        if not references:
            return []
        times = fill_gaps(times, self._last_time)
        self._last_time = times[-1]
        moments = np.datetime_as_string(times.astype("datetime64[s]")).tolist()
        users = customer_keys(customers, self._prefix)
        before = Order.objects.aggregate(last=Max("pk"))["last"] or 0
        insert(
            Order,
            reference=references,
            placed_at=[moment.replace("T", " ") for moment in moments],  # Django's connections are in UTC
            customer_id=pc.if_else(
                to_arrow(users).cast(pa.bool_()), to_arrow(users), pa.nulls(len(users), pa.int64())
            ),
            status=[Order.Status.PLACED.value] * len(references),
        )
        created = dict(Order.objects.filter(pk__gt=before).values_list("reference", "pk"))
        keys = [created[reference] for reference in references]
        self._created = np.concatenate((self._created, keys))
        return keys

    def _check_same_orders(
        self, lines: Lines, keys: NDArray[np.int64], times: NDArray[np.float64], earlier: NDArray[np.intp]
    ) -> None:
        """Any shop has an order 1001: one that shares neither the day nor a product is another order."""
        codes = dict(zip(keys[earlier].tolist(), earlier.tolist(), strict=True))
        for chunk in chunks(list(codes)):
            for key, placed_at in Order.objects.filter(pk__in=chunk).values_list("pk", "placed_at"):
                if abs(placed_at.timestamp() - times[codes[key]]) <= SAME_TIME_SECONDS:
                    del codes[key]
        if not codes:
            return
        products = self._product_writer.existing_keys(lines.item)
        in_file = set(zip(keys[lines.order.codes].tolist(), products.tolist(), strict=True))
        for chunk in chunks(list(codes)):
            stored = OrderLine.objects.filter(order__in=chunk).values_list("order", "product")
            alike = {order for order, product in stored if product is None or (order, product) in in_file}
            for key in chunk:
                if key not in alike:
                    raise InputError(
                        f"The shop already has a different order {lines.order.values[codes[key]]!r}. If this "
                        "file is from another shop or till, keep its numbers apart with --prefix, such as "
                        "--prefix outlet-."
                    )
