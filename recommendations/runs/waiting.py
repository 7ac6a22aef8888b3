"""New orders wait until several buyers have placed them, and changes to old ones until several have changed.

Lists are public. If a run took in or dropped a single order, comparing them would tell what it held.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recommendations.host.batches import GUEST, Batch
from recommendations.host.settings import config

# What a run remembers of its orders: a row with a hash of each key, and one that also covers the products.
Hashes = NDArray[np.uint64]


def hashes_of(orders: Batch) -> Hashes:
    return np.stack([orders.hashes, orders.contents])


def without_waiting(orders: Batch, known: Hashes) -> Batch:
    """All the orders, or only those that are already known. Each guest's order counts as a buyer."""
    is_new = ~_is_in(orders.hashes, known[0])
    customers = orders.customers[is_new]
    buyers = len(np.unique(customers[customers != GUEST])) + np.count_nonzero(customers == GUEST)
    return orders.select(~is_new) if 0 < buyers < config().min_new_buyers else orders


def waiting_changes(orders: Hashes, known: Hashes) -> int:
    """The known orders that were cancelled, deleted or edited, if too few to publish and none is new."""
    changed = int(np.count_nonzero(~_is_in(known[1], orders[1])))
    return changed if changed < config().min_new_buyers and _is_in(orders[0], known[0]).all() else 0


def _is_in(hashes: Hashes, others: Hashes) -> NDArray[np.bool_]:
    """`np.isin` sorts both, which takes seconds for a million orders."""
    return np.asarray(pc.is_in(pa.array(hashes), pa.array(others)))
