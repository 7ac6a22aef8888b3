"""What suggestions earned, as the orders stand today. The database does the summing."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from recommendations.host.orders import PURCHASES_AT_ONCE, uncounted
from recommendations.models import DailyTotal, Sale
from recommendations.store.expressions import KeyIn

CLICKS_KEPT = timedelta(days=14)  # a bank transfer's webhook can be that late


@dataclass(frozen=True)
class Totals:
    impressions: int = 0
    clicks: int = 0
    email_clicks: int = 0  # the part of `clicks` that has no impression
    purchases: int = 0
    revenue: Decimal = Decimal(0)
    revenue_without_order: Decimal = Decimal(0)  # the part of `revenue` that no refund can take back

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


class Report:
    """The figures from one day to another, both included, for one channel or for the whole shop."""

    def __init__(self, first: date, last: date, channel: str | None = None) -> None:
        settle(Sale.objects.filter(day__gte=first - CLICKS_KEPT))
        chosen = Q(day__range=(first, last)) & (Q() if channel is None else Q(channel=channel))
        self._daily = DailyTotal.objects.filter(chosen)
        self._sales = _that_count(Sale.objects.filter(chosen))

    def totals(self) -> dict[tuple[date, str, str], Totals]:
        """By day, placement and source."""
        keys = "day", "placement", "source"
        columns = "impressions", "clicks", "email_clicks", "purchases", "revenue"
        daily = self._daily.values_list(*keys).annotate(*[Sum(name) for name in columns])
        # Only version 0.1.0 added purchases to the daily totals, and it recorded no orders.
        found = {row[:3]: Totals(*row[3:]) + Totals(revenue_without_order=row[-1]) for row in daily}
        sales = self._sales.values_list(*keys).annotate(
            Count("pk"), Sum("revenue"), without_order=Sum("revenue", filter=Q(order=""), default=0)
        )
        for row in sales:
            found[row[:3]] = found.get(row[:3], Totals()) + Totals(0, 0, 0, *row[3:])
        return found

    def best_products(self, limit: int) -> list[dict[str, Any]]:
        """Each has a `product`, its `purchases` and what it `earned`."""
        return _best(self._sales, ["product"], limit)

    def best_rules(self, limit: int) -> list[dict[str, Any]]:
        """As `best_products`, with the rule's antecedent in `because`."""
        return _best(self._sales.exclude(because=()), ["product", "because"], limit)


def counted_channels() -> list[str]:
    """The keys of the channels in which anything was counted."""
    named = DailyTotal.objects.exclude(channel="").order_by("channel")
    return list(named.values_list("channel", flat=True).distinct())


def settle(sales: QuerySet[Sale]) -> None:
    """Where one click has led to several orders, keep the first that counts and forget the others.

    Until one of them counts they are all kept, so that a second try after a failed payment is still credited.
    Once one has counted the click is spent, so a refund cannot pass it on to a later order.
    """
    contested = sales.values("click").annotate(orders=Count("pk")).filter(orders__gt=1)
    rivals = sales.filter(KeyIn("click", [row["click"] for row in contested])).order_by("pk")
    rows = list(rivals.values_list("order", "product", "click", "pk"))
    waiting = set(uncounted(rows))
    winners: dict[str, int] = {}
    for row in rows:
        if row not in waiting:
            winners.setdefault(row[2], row[3])
    if losers := [str(pk) for _, _, click, pk in rows if winners.get(click, pk) != pk]:
        Sale.objects.filter(KeyIn("pk", losers)).delete()


def _that_count(sales: QuerySet[Sale]) -> QuerySet[Sale]:
    """The host's orders may be in another database, so they are checked in batches and not joined."""
    newest = sales.order_by("pk").values_list("pk", flat=True).last() or 0
    sales = sales.filter(pk__lte=newest)  # one that arrives from now on would go unchecked
    return sales.exclude(KeyIn("pk", [str(pk) for _, _, pk in uncounted(_purchases(sales))]))


def _purchases(sales: QuerySet[Sale]) -> Iterator[tuple[str, str, int]]:
    """Page by key, because `iterator()` needs a server-side cursor, which pgbouncer may not allow."""
    rows, after = sales.order_by("pk").values_list("order", "product", "pk"), 0
    while batch := list(rows.filter(pk__gt=after)[:PURCHASES_AT_ONCE]):
        yield from batch
        after = batch[-1][2]


def _best(sales: QuerySet[Sale], keys: list[str], limit: int) -> list[dict[str, Any]]:
    sums: Any = sales.values(*keys).annotate(purchases=Count("pk"), earned=Sum("revenue"))
    return list(sums.order_by("-earned", "product")[:limit])
