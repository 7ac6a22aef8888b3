"""Try each step of the margin control on the shop's latest orders, for the admin to show beside it."""

import numpy as np
from django.db import router, transaction
from django.utils import timezone

from mining.baskets import Baskets
from mining.ranking.fit import AnyCatalogue
from mining.ranking.options import Options
from mining.ranking.sources import Source
from mining.ranking.tuning import held_out_pages
from mining.ranking.weights import Tuning
from recommendations.decisions.boosts import MARGIN_STEPS, RELEVANT, margin_factor
from recommendations.host import margins
from recommendations.host.settings import config
from recommendations.models import MarginTrial


def try_margin_steps(
    baskets: Baskets, options: Options, catalogue: AnyCatalogue, tuning: Tuning, *, renew: bool
) -> None:
    """A trial mines the older orders once more, so it is kept until the caller says to `renew` it.

    Each case is one of the latest orders. A list is made for one of its products and reordered as a shopper's
    would be. It is a hit if it holds another product of the order, and it earns that product's margin.
    """
    if config().margin_field is None or (not renew and MarginTrial.objects.exists()):
        return
    if (median := margins.median()) is None:
        return
    known = margins.by_product()
    margin = np.array([known.get(key, median) for key in baskets.items])
    pages = held_out_pages(baskets, options, catalogue, tuning)

    trials = []
    for power in MARGIN_STEPS:
        factors = np.array([margin_factor(each, median, power) for each in margin.tolist()])
        trial = MarginTrial(power=power, cases=len(pages), hits=0, margin=0, measured_at=timezone.now())
        for ranked, bought in pages:
            items = ranked.items[:RELEVANT]
            scores, is_rule = (
                ranked.scores[:RELEVANT] * factors[items],
                ranked.sources[:RELEVANT] == Source.RULE,
            )
            shown = items[np.lexsort((-scores, ~is_rule))[: config().list_length]]
            sold = list(set(shown.tolist()).intersection(bought))
            trial.hits += bool(sold)
            trial.margin += float(margin[sold].sum())
        trials.append(trial)
    with transaction.atomic(router.db_for_write(MarginTrial)):
        MarginTrial.objects.all().delete()
        MarginTrial.objects.bulk_create(trials)
