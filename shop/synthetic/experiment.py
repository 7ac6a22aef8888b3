"""Synthetic visitors and their orders, with a planted effect of suggestions."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.utils import timezone

from recommendations.experiments.results import as_stored
from recommendations.experiments.statistics import Look, VisitorOrders, daily_looks
from recommendations.models import Experiment

NAME = "Synthetic example: generated visitors, with a planted gain of 10%"


@dataclass(frozen=True)
class Traffic:
    days: int = 60
    visitors_a_day: int = 4000
    share_held_out: float = 0.5
    conversion: float = 0.04
    more_buyers: float = 0  # the planted effects, as shares
    larger_orders: float = 0
    huge_share: float = 0.003  # of orders, each 100 times the usual size

    def looks(self, seed: int) -> list[Look]:
        """Buyers come back now and then, and order values are log-normal."""
        random = np.random.default_rng(seed)
        shares = [1 - self.share_held_out, self.share_held_out]
        arrivals = random.multinomial(random.poisson(self.visitors_a_day, self.days), shares)
        buyers = random.binomial(arrivals, [self.conversion * (1 + self.more_buyers), self.conversion])
        arrived, held_out = np.divmod(np.repeat(np.arange(buyers.size), buyers.ravel()), 2)

        buyer = np.repeat(np.arange(len(arrived)), random.geometric(0.8, len(arrived)))
        again = np.diff(buyer, prepend=-1) == 0
        day = arrived[buyer] + random.geometric(np.where(again, 0.07, 0.7)) - 1
        amount = random.lognormal(3.2, 0.7, len(buyer)) * np.where(held_out[buyer], 1, 1 + self.larger_orders)
        amount[random.random(len(buyer)) < self.huge_share] *= 100
        return daily_looks(arrivals, VisitorOrders(day, buyer, held_out[buyer] == 1, amount.round(2)))


def load(seed: int) -> None:
    """A finished experiment. Only its daily figures are stored, as of any that ended over a month ago."""
    traffic = Traffic(more_buyers=0.1, huge_share=0)
    end = timezone.now() - timedelta(days=35)
    start = end - timedelta(days=traffic.days - 1)
    days = as_stored(traffic.looks(seed))
    Experiment.objects.get_or_create(name=NAME, defaults={"started_at": start, "ends_at": end, "days": days})
