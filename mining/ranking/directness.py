"""How much of a pair's sales is due to the pair itself, and not to chance or to other items in its orders.

Cups sell with saucers, and both with teapots. A cart that holds a cup and a saucer should not count that as
two reasons for a teapot. So each sale of a lead is divided between chance and the partners in its order, by a
few steps of expectation-maximisation.
"""

import numpy as np

from mining.baskets import Baskets
from mining.compiled import kernel
from mining.ranking.arrays import Floats, Ints, Longs
from mining.ranking.pairs import LeadGroup, Pairs
from mining.ranking.transactions import ConditionalBaskets

ROUNDS = 2
SALES_SMOOTHING = 10.0  # added to a partner's sales, so that a rare one does not explain much
COUNT_SMOOTHING = 2  # a pair keeps count / (count + this) of its rate


def directness(group: LeadGroup, pairs: Pairs, projected: Baskets, support: Floats) -> Floats:
    """By pair, from 0 to 1. `projected` is `group.project(pairs)`, and `support` is by item."""
    chance = support[group.leads]
    partner_sales = support[pairs.partner] * (group.lead_weights / chance)[pairs.lead_number]
    rate_per_sale = pairs.count / (pairs.count + COUNT_SMOOTHING) / (partner_sales + SALES_SMOOTHING)
    explained = pairs.weight  # to begin with, a partner explains every sale of the lead that it was in
    for _ in range(ROUNDS):
        rates = explained * rate_per_sale  # how often a sale of the partner brings one of the lead
        explained = np.zeros(len(pairs))
        _divide_sales(group.baskets, projected.starts, projected.codes, chance, rates, explained)
    return explained / np.maximum(pairs.weight, 1e-9)


@kernel
def _divide_sales(
    baskets: ConditionalBaskets, starts: Longs, rows: Ints, chance: Floats, rates: Floats, explained: Floats
) -> None:
    """Divide each basket's weight between chance and the partners in it, in proportion to their rates."""
    for lead in range(len(chance)):
        for basket in range(baskets.firsts[lead], baskets.firsts[lead + 1]):
            present, total_rate = rows[starts[basket] : starts[basket + 1]], chance[lead]
            for row in present:
                total_rate += rates[np.uint32(row)]
            weight_per_rate = baskets.weights[basket] / total_rate
            for row in present:
                explained[np.uint32(row)] += weight_per_rate * rates[np.uint32(row)]
