"""What suggestions earned, as the orders stand today."""

from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from recommendations.host.orders import standing
from recommendations.models import DailyTotal, Sale

CLICKS_KEPT = timedelta(days=14)  # a bank transfer's webhook can be that late
TOTALS = ("day", "placement", "source", "impressions", "clicks", "purchases", "revenue")  # of `DailyTotal`


class Entry(NamedTuple):
    """A day's total, or one sale. Only a sale has a product."""

    day: date
    placement: str
    source: str
    impressions: int
    clicks: int
    purchases: int
    revenue: Decimal
    product: str = ""
    because: tuple[str, ...] = ()
    order: str = ""


def entries(first: date, last: date) -> list[Entry]:
    totals = DailyTotal.objects.filter(day__range=(first, last)).values_list(*TOTALS)
    return [Entry(*total) for total in totals] + [sale for sale in _sales(first, last) if sale.day >= first]


def _sales(first: date, last: date) -> list[Entry]:
    """A click earns its first order that counts, so a second try after a failed payment is still credited."""
    stored = Sale.objects.filter(day__range=(first - CLICKS_KEPT, last)).order_by("pk")
    columns = "click", "order", "product", "day", "placement", "source", "revenue", "because"
    sales = list(stored.values_list(*columns))
    counts = standing(order for _, order, *_ in sales).counts
    spent: set[str] = set()
    credited: set[tuple[str, str]] = set()
    found = []
    for click, order, product, day, placement, source, revenue, because in sales:
        line = order or click, product
        if click not in spent and line not in credited and counts(order, product):
            spent.add(click)
            credited.add(line)
            found.append(Entry(day, placement, source, 0, 0, 1, revenue, product, because, order))
    return found
