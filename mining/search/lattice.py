"""Links from each itemset to its subsets, and what follows from them: rules, closed and maximal sets."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.budget import Budget
from mining.compiled import kernel, step
from mining.search.ranked import RankedBaskets
from mining.search.tails import count_tails
from mining.search.tree import Nodes, PrefixTree

NODES_PER_CALL = 1 << 15
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

# A rule is a row of nodes. Its consequent may still take the antecedent's members from MOVABLE on.
WHOLE, ANTECEDENT, CONSEQUENT, MOVABLE = range(4)


class Lattice(NamedTuple):
    """For `at` from `starts[n]` to `starts[n + 1]`, node `n` less `members[at]` is node `without[at]`."""

    parents: Nodes
    ranks: NDArray[np.uint32]
    counts: NDArray[np.uint32]
    table: Nodes  # finds a subset by its parent and rank; open addressing, 0 where free
    starts: NDArray[np.int64]
    members: NDArray[np.int32]
    without: Nodes


def link(found: PrefixTree, ranked: RankedBaskets, budget: Budget) -> tuple[PrefixTree, Lattice]:
    """The tree, with every subset of its itemsets in it, and its links. Nodes keep their numbers.

    With a threshold for each item, an itemset less its first item (its tail) may not be frequent.
    Such tails are added after the frequent itemsets and counted, since confidence needs them.
    """
    uneven = len(ranked.thresholds) > 0 and ranked.thresholds[0] != ranked.thresholds[-1]
    # Only subsets are looked up, and the longest itemsets, often the great majority, are nobody's subset.
    subsets = np.flatnonzero(found.lengths < max(found.lengths.max(), 1))
    table = budget.array(2 * (len(subsets) + uneven * len(found)), np.uint32)
    table[:] = 0
    for first, end in _slices(1, len(subsets)):
        budget.check()
        _index(found.parents, found.ranks, table, subsets[first:end])
    tree = _with_tails(found, table, budget) if uneven else found

    member_count = int(tree.lengths.sum(dtype=np.int64))
    budget.reserve(8 * len(tree) + 4 * member_count)
    without = budget.array(member_count, np.uint32)
    starts, members = tree.spell(
        np.arange(len(tree), dtype=np.uint32), np.arange(len(tree.codes), dtype=np.int32), budget.threads
    )
    lattice = Lattice(tree.parents, tree.ranks, tree.counts, table, starts, members, without)

    def link_range(nodes: tuple[int, int]) -> None:
        for first, end in _slices(*nodes):
            budget.check()
            _link(lattice, first, end)

    # A node's links are made from its parent's, so threads take whole branches.
    roots = np.append(np.flatnonzero(found.lengths == 1), len(found))
    edges = roots[np.searchsorted(roots, [*range(1, len(found), NODES_PER_CALL), len(found)])]
    budget.run(link_range, pairwise(edges.tolist()))
    link_range((len(found), len(tree)))
    if len(tree) > len(found):
        count_tails(ranked, np.arange(len(found), len(tree)), starts, members, tree.counts, budget)
    return tree, lattice


def _slices(first: int, end: int) -> list[tuple[int, int]]:
    return list(pairwise([*range(first, end, NODES_PER_CALL), end]))


def _with_tails(found: PrefixTree, table: Nodes, budget: Budget) -> PrefixTree:
    arrays: list[NDArray[Any]] = [found.parents, found.ranks, found.counts, found.lengths]
    budget.reserve(2 * sum(array.nbytes for array in arrays))
    parents, ranks, counts, lengths = (np.concatenate((array, np.zeros_like(array))) for array in arrays)
    tails, size = np.zeros(len(found), np.uint32), len(found)
    for first, end in _slices(1, len(found)):
        budget.check()
        size = _add_tails(parents, ranks, lengths, table, tails, first, end, size)
    return PrefixTree(parents[:size], ranks[:size], counts[:size], lengths[:size], found.codes)


@step
def _slot(parents: Nodes, ranks: NDArray[np.uint32], table: Nodes, parent: int, rank: Any) -> np.uint64:
    """Where the table holds this child of `parent`, or would."""
    mixed = (np.uint64(parent) * GOLDEN_RATIO + np.uint64(rank)) * GOLDEN_RATIO
    slot = (mixed >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32)
    while table[slot] and (parents[table[slot]] != parent or ranks[table[slot]] != rank):
        slot = (slot if slot else np.uint64(len(table))) - np.uint64(1)
    return slot


@step
def _child(lattice: Lattice, parent: int, rank: int) -> int:
    node: int = lattice.table[_slot(lattice.parents, lattice.ranks, lattice.table, parent, np.uint32(rank))]
    return node


@kernel
def _index(parents: Nodes, ranks: NDArray[np.uint32], table: Nodes, nodes: NDArray[np.intp]) -> None:
    for node in nodes:
        table[_slot(parents, ranks, table, parents[node], ranks[node])] = node


@kernel
def _add_tails(
    parents: Nodes,
    ranks: NDArray[np.uint32],
    lengths: NDArray[np.uint8],
    table: Nodes,
    tails: Nodes,
    first: int,
    end: int,
    size: int,
) -> int:
    for node in range(first, end):
        if parents[node]:
            parent = tails[parents[node]]
            slot = _slot(parents, ranks, table, parent, ranks[node])
            if not table[slot]:
                parents[size], ranks[size], lengths[size] = parent, ranks[node], lengths[node] - 1
                table[slot] = size
                size += 1
            tails[node] = table[slot]
    return size


@kernel
def _link(lattice: Lattice, first: int, end: int) -> None:
    starts, without = lattice.starts, lattice.without
    for node in range(first, end):
        parent, at = lattice.parents[node], starts[node]
        for inherited in range(starts[parent], starts[parent + 1]):
            without[at] = _child(lattice, without[inherited], lattice.ranks[node])
            at += 1
        without[at] = parent


@kernel
def mark_extended(lattice: Lattice, same_count: bool, extended: NDArray[np.bool_]) -> None:
    """Mark the frequent itemsets that have a frequent superset, or one with the same count."""
    for node in range(len(extended)):
        for subset in lattice.without[lattice.starts[node] : lattice.starts[node + 1]]:
            if subset < len(extended) and (not same_count or lattice.counts[subset] == lattice.counts[node]):
                extended[subset] = True


@kernel
def move_one_member(lattice: Lattice, rules: Nodes, min_confidence: float, longer: Nodes) -> int:
    """Move each movable member to the consequent, keeping the rules that stay confident. Returns how many.

    Confidence only falls as the antecedent shrinks, so a rule that fails has no descendant that passes.
    """
    size = 0
    for row in range(len(rules)):
        whole, antecedent = rules[row, WHOLE], rules[row, ANTECEDENT]
        start = lattice.starts[antecedent]
        for at in range(start + rules[row, MOVABLE], lattice.starts[antecedent + 1]):
            smaller = lattice.without[at]
            if smaller and lattice.counts[whole] / lattice.counts[smaller] >= min_confidence:
                longer[size, WHOLE], longer[size, ANTECEDENT] = whole, smaller
                longer[size, CONSEQUENT] = _child(lattice, rules[row, CONSEQUENT], lattice.members[at])
                longer[size, MOVABLE] = at - start
                size += 1
    return size


@kernel
def mark_improving(lattice: Lattice, rules: Nodes, stack: Nodes, improving: NDArray[np.bool_]) -> None:
    """Mark the rules more confident than every rule with their consequent and part of their antecedent."""
    for row in range(len(rules)):
        improving[row] = _improves(lattice, rules[row, WHOLE], rules[row, ANTECEDENT], stack)


@step
def _improves(lattice: Lattice, whole: int, antecedent: int, stack: Nodes) -> bool:
    counts, starts, members = lattice.counts, lattice.starts, lattice.members
    count, antecedent_count = np.int64(counts[whole]), np.int64(counts[antecedent])
    stack[0, WHOLE], stack[0, ANTECEDENT], stack[0, MOVABLE] = whole, antecedent, 0
    size = 1
    while size:
        size -= 1
        in_whole, start = starts[stack[size, WHOLE]], starts[stack[size, ANTECEDENT]]
        for at in range(start + stack[size, MOVABLE], starts[stack[size, ANTECEDENT] + 1]):
            while members[in_whole] != members[at]:
                in_whole += 1
            sub_whole, sub_antecedent = lattice.without[in_whole], lattice.without[at]
            if sub_antecedent:
                if counts[sub_whole] * antecedent_count >= count * counts[sub_antecedent]:
                    return False
                stack[size, WHOLE], stack[size, ANTECEDENT] = sub_whole, sub_antecedent
                stack[size, MOVABLE] = at - start
                size += 1
    return True
