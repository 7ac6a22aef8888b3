"""Who stands behind each order. Evidence is counted in buyers, so one account or one script counts once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.ranking.bursts import find_bursts


class Buyers(NamedTuple):
    """Both arrays are by order."""

    numbers: NDArray[np.int32]  # a customer's own number, and then one for each guest
    counted: NDArray[np.bool_]  # false for all but the first order of a burst


def find_buyers(baskets: Baskets) -> Buyers:
    """Each guest order has a buyer of its own, except that the guests of one burst are one buyer."""
    firsts, customers = find_bursts(baskets), baskets.customers
    counted = firsts == np.arange(len(baskets))
    if customers is None:
        return Buyers(firsts, counted)
    numbers = np.where(customers >= 0, customers, firsts + customers.max(initial=-1) + 1)
    return Buyers(numbers.astype(np.int32), counted)
