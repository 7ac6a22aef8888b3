"""Before an experiment starts: how small a gain this shop's orders could show, and how soon."""

import math
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db.models import Count, Min
from django.utils import timezone
from numpy.typing import ArrayLike

from recommendations.experiments.statistics import LEAST_BUYERS, cap_of, detectable_gain
from recommendations.host.orders import first_order_time, orders_per_buyer
from recommendations.models import OrderTotal
from recommendations.models.totals import shop_day

RECENT = timedelta(days=90)  # the forecast takes these days' orders as typical
LEAST_TOTALS, MOST_TOTALS = 50, 10_000  # how many order totals it takes to judge how they vary
USUAL_UNEVENNESS = 2.4  # of order totals in two public data sets: an electronics shop and a gift wholesaler


@dataclass(frozen=True)
class Forecast:
    days: int  # of past orders that it rests on
    orders: int
    buyers: int
    unevenness: float  # of what those buyers spent
    knows_totals: bool  # if not, order totals are taken to vary as in other shops

    def smallest_gain(self, days: int, share_held_out: float) -> float | None:
        """The smallest gain in revenue per visitor that would probably show; None with too few buyers."""
        buyers = self.buyers * days / self.days
        groups = [buyers * share_held_out, buyers * (1 - share_held_out)]
        if min(groups) < LEAST_BUYERS:
            return None
        return detectable_gain(sum(self.unevenness / size for size in groups))

    def days_needed(self, gain: float, longest: int) -> int | None:
        """With half of the visitors held out. None if it takes longer than `longest` days."""
        shown = (
            days for days in range(1, longest + 1) if (self.smallest_gain(days, 0.5) or math.inf) <= gain
        )
        return next(shown, None)


def forecast() -> Forecast | None:
    """None if there are no recent orders to go by."""
    days, counts = _recent_orders()
    if not counts:
        return None
    recorded = OrderTotal.objects.filter(amount__gt=0).order_by("-pk").values_list("amount", flat=True)
    totals = list(recorded[:MOST_TOTALS])
    knows_totals = len(totals) >= LEAST_TOTALS
    # A buyer's spending varies both with how often they order and with the size of an order.
    unevenness = _unevenness(counts) * (_unevenness(totals) if knows_totals else USUAL_UNEVENNESS)
    return Forecast(days, sum(counts), len(counts), unevenness, knows_totals)


def _recent_orders() -> tuple[int, list[int]]:
    """A number of days, and how many orders each buyer placed in them."""
    now = timezone.now()
    if (first := first_order_time()) is not None:
        age = math.ceil((now.timestamp() - first) / timedelta(days=1).total_seconds())
        return min(max(age, 1), RECENT.days), orders_per_buyer(now - RECENT)
    # The host's lines have no time, so go by the orders that `record_purchase` has seen.
    seen = OrderTotal.objects.aggregate(first=Min("day"), orders=Count("pk"))
    return (shop_day() - (seen["first"] or shop_day())).days + 1, [1] * int(seen["orders"])


def _unevenness(values: ArrayLike) -> float:
    """The mean square as a multiple of the squared mean: 1 if all are equal. Capped as in the comparison."""
    given = np.asarray(values, np.float64)
    capped = given.clip(0, cap_of(given))
    return float(np.square(capped).mean() / capped.mean() ** 2)
