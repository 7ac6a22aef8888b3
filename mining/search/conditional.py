"""The search's first level within the baskets of an item: there, the count of {b} is that of {item, b}."""

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import Budget
from mining.compiled import kernel
from mining.search.driver import search
from mining.search.ranked import Cells, RankedBaskets

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]


def frequent_items(
    baskets: Baskets, firsts: Longs, min_count: int, budget: Budget
) -> tuple[Ints, Ints, Ints]:
    """Groups, items and counts, in order of group, where group `n` is the baskets `firsts[n]:firsts[n + 1]`.

    Each group ranks as an item before all the real ones, so the search goes from it through the whole of
    its baskets. It stops at pairs, for which they need no sorting.
    """
    groups, items, rows = len(firsts) - 1, len(baskets.items), len(baskets.codes) + len(baskets)
    cells = budget.array(rows + len(baskets), np.uint32)
    _lay_out(baskets.starts, baskets.codes, groups + 1, cells[:rows], cells[rows:])
    occurrences = rows + np.pad(firsts, (0, items), "edge")
    codes, thresholds = np.arange(-groups, items, dtype=np.int32), np.full(groups + items, min_count)
    ranked = RankedBaskets(codes, np.diff(occurrences), thresholds, cells, occurrences, len(baskets))
    tree = search(ranked, 2, budget)
    pairs = np.flatnonzero(tree.lengths == 2)[::-1]  # the search takes the last group first
    group = tree.ranks[tree.parents[pairs]].astype(np.int32)
    return group, codes[tree.ranks[pairs]], tree.counts[pairs].astype(np.int32)


@kernel
def _lay_out(starts: Longs, codes: Ints, first_cell: int, rows: Cells, pointers: Cells) -> None:
    for basket in range(np.uint64(len(starts) - 1)):
        start, end = np.uint64(starts[basket]), np.uint64(starts[basket + np.uint64(1)])
        pointers[basket] = start + basket
        for line in range(start, end):
            rows[line + basket] = codes[line] + first_cell
        rows[end + basket] = 0
