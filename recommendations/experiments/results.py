"""An experiment's figures, day by day, as the orders stand today."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db.models import Count
from django.utils import timezone

from recommendations.experiments.statistics import Figures, Look, VisitorOrders, daily_looks
from recommendations.host.orders import uncounted
from recommendations.models import Experiment, Visitor, VisitorOrder
from recommendations.models.totals import shop_day


def looks(experiment: Experiment) -> list[Look]:
    """One for each day, the first included."""
    if experiment.days is not None:
        return [Look(Figures(**d["shown"]), Figures(**d["held_out"]), d["cap"]) for d in experiment.days]
    first = shop_day(experiment.started_at)
    last = max((shop_day(min(timezone.now(), experiment.ends_at)) - first).days, 0)

    def place(day: Any) -> int:
        return int(min(max((day - first).days, 0), last))  # the servers' clocks may differ

    # Orders first, so that each buyer is among the visitors.
    stored = VisitorOrder.objects.filter(visitor__experiment=experiment)
    rows = list(stored.values_list("order", "day", "visitor", "visitor__held_out", "amounts"))
    arrivals = np.zeros((last + 1, 2), np.int64)
    visitors = Visitor.objects.filter(experiment=experiment).values_list("day", "held_out")
    for day, held_out, count in visitors.annotate(count=Count("*")):
        arrivals[place(day), int(held_out)] += count

    lost = set(uncounted((order, product) for order, *_, amounts in rows for product in amounts))
    buyers: dict[int, int] = {}
    orders = [
        (place(day), buyers.setdefault(visitor, len(buyers)), held_out, sum(kept))
        for order, day, visitor, held_out, amounts in rows
        if (kept := [amount for product, amount in amounts.items() if (order, product) not in lost])
    ]
    table = np.array(orders, [("day", "i8"), ("buyer", "i8"), ("held_out", "?"), ("amount", "f8")])
    return daily_looks(arrivals, VisitorOrders(*(table[name] for name in VisitorOrders._fields)))


def as_stored(days: Iterable[Look]) -> list[dict[str, Any]]:
    return list(map(asdict, days))
