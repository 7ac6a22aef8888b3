"""Delete what tracking and experiments hold about one shopper."""

from collections.abc import Iterable
from typing import Any

from django.db import router, transaction
from django.db.models import Q
from django.http import HttpRequest

from recommendations.experiments.assignment import read_cookie
from recommendations.host.orders import order_key
from recommendations.models import Click, OrderTotal, Sale, Visitor, VisitorOrder
from recommendations.store.expressions import KeyIn
from recommendations.tracking.clicks import browser_of


def erase_shopper(orders: Iterable[Any], request: HttpRequest | None = None) -> None:
    """Delete the rows about these orders, and about each browser that placed one of them.

    No row names a customer, so their orders are the way to find them. `request`, if it is the shopper's own,
    also finds a browser that has not ordered.
    """
    placed = Q(KeyIn("order", [order_key(order) for order in orders]))
    with transaction.atomic(router.db_for_write(Sale)):
        earning = Click.objects.filter(pk__in=Sale.objects.filter(placed).values("click"))
        browsers = set(earning.values_list("browser", flat=True))
        numbers = set(VisitorOrder.objects.filter(placed).values_list("visitor", flat=True))
        if request is not None:
            browsers.add(browser_of(request))
            if assignment := read_cookie(request):
                numbers.add(assignment.visitor)
        clicks = Click.objects.filter(browser__in=browsers)
        Sale.objects.filter(placed | Q(click__in=clicks.values("pk"))).delete()
        clicks.delete()
        VisitorOrder.objects.filter(visitor__in=numbers).delete()
        Visitor.objects.filter(pk__in=numbers).delete()
        OrderTotal.objects.filter(placed).delete()
