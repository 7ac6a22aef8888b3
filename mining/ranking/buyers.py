"""Who stands behind each order. Evidence is counted in buyers, so one account or one script is one voice."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.ranking.rules import scrambled

BURST_DENSITY = 5  # times the rate at which such an order comes over the whole history
WIDEST_GAP = 20  # orders between two of a burst
SLOTS = 2**20
COUNTED = 3  # of a burst's orders, where the shop's usual order is in none


class Buyers(NamedTuple):
    """By basket. A guest is a buyer of their own, and the excess of a burst goes to one of its guests."""

    numbers: NDArray[np.int32]
    counted: NDArray[np.bool_]  # false for the excess of a burst


def find_buyers(baskets: Baskets, hashes: NDArray[np.uint64]) -> Buyers:
    """A burst is identical orders close together, all of guests or all of one customer."""
    size = len(baskets)
    keys = hashes if baskets.customers is None else hashes + scrambled(baskets.customers + 1)
    order = _perhaps_repeated(keys)
    order = order[keys[order].argsort(kind="stable")]
    keys, places = keys[order], np.arange(len(order))

    starts = np.append(True, keys[1:] != keys[:-1])[: len(order)]
    alike = _run_lengths(starts)
    starts |= np.diff(order, prepend=0) > np.clip(size // (BURST_DENSITY * alike), 1, WIDEST_GAP)
    first, lengths = np.maximum.accumulate(places * starts), np.ones(size, np.int32)
    lengths[order] = _run_lengths(starts)
    median = np.sort(lengths)[size // 2] if size else 1  # `np.median` is slow where most are equal
    excess = places - first >= COUNTED * median

    counted, numbers = np.ones(size, bool), np.arange(size, dtype=np.int32)
    counted[order[excess]], numbers[order[excess]] = False, order[first[excess]]
    if (customers := baskets.customers) is not None:
        numbers = np.where(customers >= 0, customers, numbers + customers.max(initial=-1) + 1)
    return Buyers(numbers, counted)


def _perhaps_repeated(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """The places of each key that ever comes twice within WIDEST_GAP, and of a few others: little to sort."""
    slots, repeated = keys.astype(np.uint32) % SLOTS, np.zeros(SLOTS, bool)
    for gap in range(1, WIDEST_GAP + 1):
        repeated[slots[gap:][slots[gap:] == slots[:-gap]]] = True
    return np.flatnonzero(repeated[slots])


def _run_lengths(starts: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each place, the length of the run that it is in."""
    lengths = np.diff(np.flatnonzero(starts), append=len(starts))
    return np.repeat(lengths, lengths)
