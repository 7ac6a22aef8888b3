"""Record an order: for the clicks that led to it, and for the visitor's group in an experiment."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from django.core import signing
from django.db import router, transaction
from django.db.models import DecimalField
from django.http import HttpRequest

from recommendations.experiments.assignment import Assignment, assignment_of, count
from recommendations.host import visitors
from recommendations.host.catalogue import rolled_up
from recommendations.host.guards import contained
from recommendations.host.orders import order_key
from recommendations.host.settings import config
from recommendations.models import Click, Experiment, OrderTotal, Sale, Visitor, VisitorOrder
from recommendations.models.totals import shop_day
from recommendations.tracking.clicks import CLICK_EARNS_FOR, browser_of
from recommendations.tracking.sales import CLICKS_KEPT, settle

logger = logging.getLogger(__name__)

SALT = "alsobought.shopper"
AMOUNT: Any = DecimalField(max_digits=14, decimal_places=2)  # refuses what would overflow a total
REPORTING_DELAY = 5  # seconds by which a click's report may trail the "add to cart" that it was


class Shopper(NamedTuple):
    """A shopper's pseudonyms at the moment of checking out."""

    browser: str
    visitor: int | None
    at: float
    joins: int | None = None  # the experiment, if this order is the first sign that the visitor keeps cookies
    consents: bool = True

    @classmethod
    def of(cls, request: HttpRequest) -> "Shopper":
        if not visitors.consents(request):
            return cls("", None, time.time(), consents=False)
        if not (assignment := assignment_of(request)):
            return cls(browser_of(request), None, time.time())
        joins = None if assignment.is_counted else assignment.experiment
        return cls(browser_of(request), assignment.visitor, time.time(), joins)


@dataclass
class Bought:
    """One product's lines in an order."""

    amount: Decimal = Decimal(0)
    added_at: float = math.inf


def shopper_reference(request: HttpRequest) -> str:
    """Text that stands in for the request in a later `record_purchase`, as in a payment's webhook."""
    return signing.Signer(salt=SALT).sign_object(Shopper.of(request))


def record_purchase(request: HttpRequest | str, lines: Iterable[Sequence[Any]], order: Any = None) -> None:
    """Call for each order, paid or not, with the shopper's request or their `shopper_reference`.

    A line is (product, total) or (product, total, when it went into the cart). Given `order`, the purchase
    counts only while the order passes EXCLUDE_LINES. A fault is logged and stops nothing.
    """
    if not config().track:
        return
    with contained("Counting a purchase"):
        shopper = _shopper(request)
        if not shopper.consents:
            return
        bought, key = _by_product(lines), "" if order is None else order_key(order)
        database = router.db_for_write(config().product_class)
        # The rest waits for the commit, as a failed order is no sale. But the order's group must be known to
        # whatever runs at the commit, such as its e-mail, so it is written with the order where it can be.
        if database == router.db_for_write(VisitorOrder):
            _count_for_group(shopper, bought, key)
        else:
            transaction.on_commit(lambda: _count_for_group(shopper, bought, key), database)
        transaction.on_commit(lambda: _count_sales(shopper, bought, key), database)


def _shopper(request: HttpRequest | str) -> Shopper:
    if isinstance(request, str):
        return Shopper(*signing.Signer(salt=SALT).unsign_object(request))
    if not visitors.as_sent(request).COOKIES:
        logger.warning(
            "record_purchase() got a request without cookies, so the order was not counted. In a webhook "
            "or a payment gateway's POST, give it the shopper_reference() that you kept from the shopper's "
            "own request."
        )
    return Shopper.of(request)


def _by_product(lines: Iterable[Sequence[Any]]) -> dict[str, Bought]:
    given: list[Any] = [(*line, None)[:3] for line in lines]
    keys = iter(rolled_up(product for product, _, _ in given if product is not None))
    bought: defaultdict[str, Bought] = defaultdict(Bought)
    for product, amount, added in given:
        each = bought["" if product is None else next(keys)]
        each.amount += AMOUNT.clean(str(round(amount, 2)), None)
        if added is not None:
            each.added_at = min(each.added_at, added.timestamp())
    return bought


def _count_for_group(shopper: Shopper, bought: dict[str, Bought], order: str) -> None:
    if shopper.visitor is None:
        return
    with contained("Counting a purchase"):
        if shopper.joins is not None:
            count(Assignment(shopper.joins, shopper.visitor))
        if Visitor.objects.filter(pk=shopper.visitor, experiment__in=Experiment.running()).exists():
            amounts = {key: float(each.amount) for key, each in bought.items()}
            named: Any = order or None  # nulls do not conflict
            row = VisitorOrder(visitor_id=shopper.visitor, day=shop_day(), order=named, amounts=amounts)
            VisitorOrder.objects.bulk_create([row], ignore_conflicts=True)


def _count_sales(shopper: Shopper, bought: dict[str, Bought], order: str) -> None:
    with contained("Counting a purchase"):
        if shopper.browser and (sales := _sales(shopper, bought, order)):
            if order:  # it may have been recorded before, and credited to other clicks
                earlier = Sale.objects.filter(order=order, day__gte=shop_day() - CLICKS_KEPT)
                credited = set(earlier.values_list("product", flat=True))
                sales = [sale for sale in sales if sale.product not in credited]
            Sale.objects.bulk_create(sales, ignore_conflicts=True)
            settle(Sale.objects.filter(click__in=[sale.click for sale in sales]))
        amount = float(sum(each.amount for each in bought.values()))
        named: Any = order or None  # nulls do not conflict
        total = OrderTotal(day=shop_day(), order=named, amount=amount)
        OrderTotal.objects.bulk_create([total], ignore_conflicts=True)


def _sales(shopper: Shopper, bought: dict[str, Bought], order: str) -> list[Sale]:
    """Each product goes to the last click on it that came before it was in the cart."""
    recent = shopper.at - CLICK_EARNS_FOR.total_seconds(), shopper.at
    clicks = Click.objects.filter(browser=shopper.browser, clicked_at__range=recent).order_by("clicked_at")
    last = {
        click.product: click
        for click in clicks
        if click.product in bought
        and bought[click.product].added_at >= max(click.shown_at, click.clicked_at - REPORTING_DELAY)
    }
    return [
        Sale(
            product=key,
            placement=click.placement,
            source=click.source,
            channel=click.channel,
            because=click.because,
            day=shop_day(),
            click=click.id,
            order=order,
            revenue=bought[key].amount,
        )
        for key, click in last.items()
    ]
