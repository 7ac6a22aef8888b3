"""Spreads the search over threads, and gives it room for as long as the budget allows."""

from itertools import pairwise
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.budget import FEWER_ITEMSETS, Budget
from mining.errors import BudgetExceededError
from mining.search import kernels
from mining.search.kernels import Workspace
from mining.search.ranked import RankedBaskets
from mining.search.tree import PrefixTree

# Subsets are written before their supersets, so the largest budget is spent before this length is reached.
LONGEST = 40
TASKS_PER_THREAD = 12
INITIAL_SIZE = 1 << 15
ARRAYS_TO_DOUBLE = {
    kernels.OUTPUT_FULL: ("ranks", "counts", "lengths"),
    kernels.EXTENSIONS_FULL: ("extensions",),
    kernels.CELLS_FULL: ("cells",),
    kernels.BITS_FULL: ("bits",),
}

Branches = tuple[NDArray[Any], ...]  # ranks, counts, lengths


def search(ranked: RankedBaskets, max_length: int | None, budget: Budget) -> PrefixTree:
    """Every frequent itemset. Threads take ranges of first items; the result's order is the ranges'."""
    longest = min(max_length or LONGEST, LONGEST)
    shares = np.linspace(ranked.occurrences[0], ranked.occurrences[-1], TASKS_PER_THREAD * budget.threads + 1)
    edges = sorted(set(np.searchsorted(ranked.occurrences, shares).tolist()))
    waiting: SimpleQueue[tuple[int, int]] = SimpleQueue()
    for roots in pairwise(edges):
        waiting.put(roots)
    found: dict[int, Branches] = {}

    def take_ranges(_: int) -> None:
        searcher = _Searcher(ranked, longest, budget)
        while True:
            try:
                first, end = waiting.get_nowait()
            except Empty:
                return searcher.release()
            found[first] = searcher.branches(first, end)

    budget.run(take_ranges, range(min(budget.threads, len(edges) - 1)))
    empty_set = (np.zeros(1, np.uint32), np.full(1, ranked.basket_count, np.uint32), np.zeros(1, np.uint8))
    parts = [empty_set, *(found[first] for first in sorted(found, reverse=True))]
    size = sum(array.nbytes for part in parts for array in part)
    budget.reserve(size)
    tree = PrefixTree.from_preorder(parts, ranked.codes)
    budget.reserve(-size)
    return tree


class _Searcher:
    """One thread's workspace."""

    def __init__(self, ranked: RankedBaskets, max_length: int, budget: Budget) -> None:
        self.ranked, self.max_length, self.budget = ranked, max_length, budget
        items = len(ranked.codes)
        self.work = Workspace(
            progress=np.zeros(1, kernels.PROGRESS),
            frames=np.zeros(LONGEST + 2, kernels.FRAME),
            extensions=np.empty(2 * items, kernels.EXTENSION),
            cells=np.empty(INITIAL_SIZE, np.uint32),
            bits=np.empty(INITIAL_SIZE, np.uint64),
            tally=np.zeros(items + 1, np.uint32),
            renamed=np.zeros(items + 1, np.uint32),
            frequent=np.zeros(items // 64 + 1, np.uint64),
            ranks=np.empty(INITIAL_SIZE, np.uint32),
            counts=np.empty(INITIAL_SIZE, np.uint32),
            lengths=np.empty(INITIAL_SIZE, np.uint8),
        )
        budget.reserve(sum(array.nbytes for array in self.work))
        roots = self.work.extensions[:items]
        roots["rank"], roots["count"] = np.arange(items), ranked.counts
        roots["start"], roots["stop"] = ranked.occurrences[:-1], ranked.occurrences[1:]
        self.work.frames["end"][0] = items
        if ranked.dense:
            words = (ranked.basket_count + 63) // 64
            while len(self.work.bits) < (items + 1) * words:
                self._double("bits")
            kernels.start_from_bitsets(self.work, ranked.cells[: ranked.occurrences[0]], words)

    def branches(self, first: int, end: int) -> Branches:
        """The itemsets whose first item ranks from `first` to `end - 1`."""
        self.work.frames["next"][0] = end
        written = self.work.progress["output_end"]
        written[0] = size = 0
        while True:
            status = kernels.grow(
                self.work, self.ranked.cells, self.ranked.thresholds, first, self.max_length
            )
            self.budget.add_itemsets(int(written[0]) - size)
            self.budget.check()
            size = int(written[0])
            if status == kernels.DONE:
                break
            for name in ARRAYS_TO_DOUBLE.get(status, ()):
                self._double(name)
        output = (self.work.ranks[:size], self.work.counts[:size], self.work.lengths[:size])
        self.budget.reserve(sum(array.nbytes for array in output))
        return tuple(array.copy() for array in output)

    def release(self) -> None:
        self.budget.reserve(-sum(array.nbytes for array in self.work))

    def _double(self, name: str) -> None:
        old = getattr(self.work, name)
        if 2 * len(old) > 2**32:
            raise BudgetExceededError(
                f"The search outgrew its 32-bit addresses. {FEWER_ITEMSETS}.", "min_support"
            )
        new = self.budget.array(2 * len(old), old.dtype)
        new[: len(old)] = old
        self.work = self.work._replace(**{name: new})
        self.budget.reserve(-old.nbytes)
