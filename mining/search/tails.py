"""Counts the itemsets that rules need but that fall short of their own items' thresholds."""

import numpy as np
from numpy.typing import NDArray

from mining.budget import Budget
from mining.compiled import kernel, step
from mining.search.kernels import EFFORT_PER_CALL, ONE, Words, popcount
from mining.search.ranked import Cells, RankedBaskets

WORDS = 8
BLOCK = 64 * WORDS  # baskets counted at a time, so that the bitsets stay small


def count_tails(
    ranked: RankedBaskets,
    nodes: NDArray[np.int64],
    starts: NDArray[np.int64],
    members: NDArray[np.int32],
    counts: NDArray[np.uint32],
    budget: Budget,
) -> None:
    """Fill in `counts[nodes]`, looking only at the baskets of each node's first item."""
    nodes = nodes[np.argsort(members[starts[nodes]], kind="stable")]
    groups = np.split(nodes, np.flatnonzero(np.diff(members[starts[nodes]])) + 1)

    def count_share(thread: int) -> None:
        bits = np.zeros((len(ranked.codes) + 2, WORDS), np.uint64)
        for group in groups[thread :: budget.threads]:
            rank = members[starts[group[0]]]
            pointers = ranked.cells[ranked.occurrences[rank] : ranked.occurrences[rank + 1]]
            stride = BLOCK * (1 + EFFORT_PER_CALL // (WORDS * len(group)))
            for first in range(0, len(pointers), stride):
                budget.check()
                _count(ranked.cells, pointers[first : first + stride], group, starts, members, counts, bits)

    budget.run(count_share, range(budget.threads))


@kernel
def _count(
    cells: Cells,
    pointers: Cells,
    nodes: NDArray[np.int64],
    starts: NDArray[np.int64],
    members: NDArray[np.int32],
    counts: NDArray[np.uint32],
    bits: Words,
) -> None:
    """`bits` has a row for each cell, of which 0 marks every basket, and a last one to work in."""
    shared = bits[-1]
    for first in range(0, len(pointers), BLOCK):
        block = pointers[first : first + BLOCK]
        _flip(cells, block, bits)
        for node in nodes:
            for word in range(WORDS):
                shared[word] = bits[0, word]
            for rank in members[starts[node] + 1 : starts[node + 1]]:
                for word in range(WORDS):
                    shared[word] &= bits[rank + 1, word]
            for word in range(WORDS):
                counts[node] += popcount(shared[word])
        _flip(cells, block, bits)


@step
def _flip(cells: Cells, pointers: Cells, bits: Words) -> None:
    """Set the bits of these rows; a second call clears them."""
    for row in range(len(pointers)):
        for cell in cells[pointers[row] :]:
            bits[cell, row >> 6] ^= ONE << np.uint64(row & 63)
            if not cell:
                break
