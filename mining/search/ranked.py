"""The one read of the baskets: items ranked, each basket sorted by rank, and where each item occurs."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import Budget
from mining.compiled import kernel, read_only
from mining.errors import InputError

Cells = NDArray[np.uint32]

MAX_LINES = 1_000_000_000  # cells are addressed with 32 bits
BLOCK_LINES = 1 << 16  # a block is sorted within the processor's cache
DENSE = 0.2  # from this share of the baskets for the average item, bitsets are quicker than rows


@dataclass(frozen=True, eq=False)
class RankedBaskets:
    """Items rank by threshold, then by count, so an itemset's first item sets its threshold.

    `cells` holds every basket as its ascending `rank + 1`s and a closing 0. After the baskets,
    `cells[occurrences[rank]:occurrences[rank + 1]]` points just past that item in each of its baskets.
    """

    codes: NDArray[np.int32]  # rank -> item code
    counts: NDArray[np.int64]
    thresholds: NDArray[np.int64]
    cells: Cells
    occurrences: NDArray[np.int64]
    basket_count: int
    dense: bool = False  # whether the search should start from a bitset for each item


def check_lines(baskets: Baskets) -> None:
    if max(len(baskets.codes), len(baskets)) > MAX_LINES:
        raise InputError(f"At most {MAX_LINES:,} order lines and baskets can be mined at once.")


def rank_baskets(
    baskets: Baskets, thresholds: NDArray[np.int64], allowed: NDArray[np.bool_], budget: Budget
) -> RankedBaskets:
    """Keep only the allowed items that could be in a frequent itemset."""
    check_lines(baskets)
    starts = read_only(baskets.starts, np.int64)
    lines = read_only(baskets.codes, np.int32).view(np.uint32)
    block_lines = max(BLOCK_LINES, 16 * len(baskets.items))
    edges = np.append(np.searchsorted(starts[:-1], np.arange(0, len(lines) + 1, block_lines)), len(baskets))
    blocks = [starts[first : last + 1] for first, last in pairwise(edges)]

    block_counts = np.zeros((len(blocks), len(baskets.items)), np.uint32)
    for block, tally in zip(blocks, block_counts, strict=True):
        _count_items(lines[block[0] : block[-1]], tally)
    counts = block_counts.sum(axis=0, dtype=np.int64)
    lowest = thresholds[allowed & (counts >= thresholds)].min(initial=len(baskets) + 1)
    codes = np.flatnonzero(allowed & (counts >= lowest))
    codes = codes[np.lexsort((counts[codes], thresholds[codes]))]
    cell_of_code = np.zeros(len(baskets.items), np.uint32)
    cell_of_code[codes] = np.arange(1, len(codes) + 1)

    block_counts = block_counts[:, codes]
    row_starts = np.cumsum(np.append(0, block_counts.sum(axis=1, dtype=np.int64) + np.diff(edges)))
    occurrences = np.cumsum(np.append(row_starts[-1], counts[codes]))
    block_occurrences = np.cumsum(block_counts, axis=0, dtype=np.uint32) - block_counts
    block_occurrences += occurrences[:-1].astype(np.uint32)
    cells = budget.array(occurrences[-1], np.uint32)

    def sort(index: int) -> None:
        block, firsts = blocks[index], np.ascontiguousarray(block_occurrences[index])
        cursors = np.empty(len(block), np.uint32)
        _sort_block(block, lines, cell_of_code, cells, row_starts[index], firsts, firsts.copy(), cursors)

    budget.run(sort, range(len(blocks)))
    dense = bool(counts[codes].sum() >= DENSE * len(codes) * len(baskets))
    return RankedBaskets(
        codes.astype(np.int32), counts[codes], thresholds[codes], cells, occurrences, len(baskets), dense
    )


@kernel
def _count_items(lines: Cells, tally: Cells) -> None:
    for code in lines:
        tally[code] += 1


@kernel
def _sort_block(
    starts: NDArray[np.int64],
    lines: Cells,
    cell_of_code: Cells,
    cells: Cells,
    row_start: Any,
    firsts: Cells,
    lasts: Cells,
    cursors: Cells,
) -> None:
    """Transposing twice sorts every basket without a comparison."""
    for basket in range(len(starts) - 1):
        cursors[basket] = row_start
        for code in lines[starts[basket] : starts[basket + 1]]:
            if cell_of_code[code]:
                rank = np.uint32(cell_of_code[code] - 1)
                cells[lasts[rank]] = basket
                lasts[rank] += 1
                row_start += 1
        cells[row_start] = 0
        row_start += 1
    for index in range(len(firsts)):
        for occurrence in range(firsts[index], lasts[index]):
            row = cells[occurrence]
            cells[cursors[row]] = index + 1
            cursors[row] += 1
            cells[occurrence] = cursors[row]
