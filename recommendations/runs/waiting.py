"""New orders wait until several buyers have placed them.

Lists are public. If a run took in a single order, comparing them before and after would tell what it held.
"""

import numpy as np

from recommendations import store
from recommendations.host.batches import GUEST, Batch
from recommendations.host.settings import config
from recommendations.models import MiningRun


def without_waiting(orders: Batch, live: MiningRun | None) -> Batch:
    """All the orders, or only those that the live run already knows. Each guest's order counts as a buyer."""
    known = store.orders_taken(live) if live else None
    if known is None:
        return orders
    is_new = ~np.isin(orders.hashes, known)
    customers = orders.customers[is_new]
    buyers = len(np.unique(customers[customers != GUEST])) + np.count_nonzero(customers == GUEST)
    return orders.select(~is_new) if 0 < buyers < config().min_new_buyers else orders
