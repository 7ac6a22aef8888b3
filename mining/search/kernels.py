"""The depth-first search for frequent itemsets.

A frame is a frequent prefix with its extensions: the later items that are frequent together with it.
Only extensions of one prefix are joined, so an infrequent itemset is never extended. Each extension
knows its baskets, as pointers into rows where they are sparse and as a bitset where they are dense.

The search allocates nothing and keeps all its state in a `Workspace`. It returns to Python when an
array is full or it has worked for a while, and the next call goes on from there.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.compiled import kernel, step
from mining.search.ranked import Cells

Words = NDArray[np.uint64]
Record = Any

DONE, PAUSED, OUTPUT_FULL, EXTENSIONS_FULL, CELLS_FULL, BITS_FULL = range(6)
EFFORT_PER_CALL = 1 << 24  # cells or words visited: some hundredths of a second
ONE = np.uint64(1)

# Measured costs, in units of one word of a bitset intersection.
INTERSECTION_COST = 20
CELL_COST = 6
ROW_COST = 40

# `start` is where its bitset or its pointers begin, and `stop` where the pointers end.
EXTENSION = np.dtype((np.record, [(name, np.uint32) for name in ("rank", "count", "start", "stop")]))
FRAME = np.dtype(
    (
        np.record,
        [
            (name, np.int64)
            for name in (
                "count",  # baskets that hold the prefix
                "first",  # its extensions are first to end - 1; in its rows they are the cells 1, 2, ...
                "end",
                "next",  # extensions from here on are done: the search takes the last one first
                "words",  # the length of a bitset, or 0 where it has rows
                "cells_end",
                "bits_end",
                "output_start",
            )
        ],
    )
)
PROGRESS = np.dtype(
    (np.record, [(name, np.int64) for name in ("depth", "threshold", "output_end", "effort")])
)


class Workspace(NamedTuple):
    progress: NDArray[Any]
    frames: NDArray[Any]  # by the prefix's length
    extensions: NDArray[Any]  # this and the next two are stacks, with a part for each frame
    cells: Cells
    bits: Words
    tally: Cells  # this and the next two are by cell, and all zero between uses
    renamed: Cells
    frequent: Words
    ranks: Cells  # the output in preorder: each itemset's last item, count and length
    counts: Cells
    lengths: NDArray[np.uint8]


@kernel
def grow(
    work: Workspace, baskets: Cells, thresholds: NDArray[np.int64], last_root: int, max_length: int
) -> int:
    """Write out the itemsets whose first item ranks from `frames[0].next - 1` down to `last_root`."""
    progress = work.progress[0]
    progress.effort = 0
    while progress.effort < EFFORT_PER_CALL:
        length = progress.depth + 1
        frame, child = work.frames[length - 1], work.frames[length]
        if length == 1:
            if frame.next == last_root:
                return DONE
            progress.threshold = thresholds[frame.next - 1]
        elif frame.next == frame.first:
            progress.depth -= 1
            continue
        chosen = work.extensions[frame.next - 1]
        if chosen.count < progress.threshold:
            frame.next -= 1
            continue

        later = frame.end - frame.next
        perfect = length > 1 and chosen.count == frame.count and length + later <= max_length
        repeated = progress.output_end - frame.output_start if perfect else 0
        if progress.output_end + repeated >= len(work.ranks):
            return OUTPUT_FULL
        if frame.end + later > len(work.extensions):
            return EXTENSIONS_FULL
        child.first = child.end = frame.end
        if later and length < max_length and not perfect:
            if frame.words:
                status = _join_bitsets(work, progress, frame, child)
            else:
                rows = baskets if length == 1 else work.cells
                status = _sweep_rows(work, progress, frame, child, rows, length + 1 < max_length)
            if status != DONE:
                return status

        _write(work, progress, chosen.rank, chosen.count, length)
        # An item in all of the prefix's baskets changes no count: what was found without it holds with it.
        for known in range(frame.output_start, frame.output_start + repeated):
            _write(work, progress, work.ranks[known], work.counts[known], work.lengths[known] + 1)
        frame.next -= 1
        if child.end > child.first:
            child.count, child.next, child.output_start = chosen.count, child.end, progress.output_end
            progress.depth = length
    return PAUSED


@kernel
def start_from_bitsets(work: Workspace, baskets: Cells, words: int) -> None:
    """Give each single item a bitset of its baskets, in place of pointers. The workspace must be unused."""
    single_items, unused = work.frames[0], work.frames[1]
    _make_bitsets(work, baskets, words, unused, single_items)


@step
def popcount(word: Any) -> Any:
    """The number of bits set. The compiler knows this formula, and emits the processor's one instruction."""
    pairs = word - (word >> ONE & np.uint64(0x5555555555555555))
    fours = (pairs & np.uint64(0x3333333333333333)) + (pairs >> np.uint64(2) & np.uint64(0x3333333333333333))
    eights = (fours + (fours >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(eights * np.uint64(0x0101010101010101) >> np.uint64(56))


@step
def _lowest_set_bit(word: Any) -> Any:
    return popcount(~word & (word - ONE))


@step
def _write(work: Workspace, progress: Record, rank: Any, count: Any, length: Any) -> None:
    at = np.uint64(progress.output_end)
    work.ranks[at], work.counts[at], work.lengths[at] = rank, count, length
    progress.output_end += 1


@step
def _join_bitsets(work: Workspace, progress: Record, frame: Record, child: Record) -> int:
    """Intersect the chosen extension's baskets with each later one's; keep the frequent results."""
    bits, words, top, end = work.bits, np.uint64(frame.words), frame.bits_end, child.end
    needed = (frame.end - frame.next) * frame.words
    if top + needed > len(bits):
        return BITS_FULL
    mine, threshold = np.uint64(work.extensions[frame.next - 1].start), progress.threshold
    for index in range(frame.next, frame.end):
        other = work.extensions[np.uint64(index)]
        theirs, both, count = np.uint64(other.start), np.uint64(top), 0
        for word in range(words):
            shared = bits[mine + word] & bits[theirs + word]
            bits[both + word] = shared
            count += popcount(shared)
        joined = work.extensions[np.uint64(end)]
        joined.rank, joined.count, joined.start = other.rank, count, top
        end += count >= threshold
        top += (count >= threshold) * frame.words
    child.end, child.words, child.bits_end = end, frame.words, top
    progress.effort += needed
    return DONE


@step
def _sweep_rows(
    work: Workspace, progress: Record, frame: Record, child: Record, rows: Cells, deeper: bool
) -> int:
    """Count every later item at once, in one sweep of the chosen extension's own baskets."""
    chosen = work.extensions[frame.next - 1]
    pointers = rows[chosen.start : chosen.stop]
    if _rows_with_items(rows, pointers) < progress.threshold:
        return DONE
    free = work.cells[frame.cells_end :]
    size = _copy_rows(rows, pointers, free, len(free) // 2 - (frame.end - frame.next) - 1)
    if size < 0:
        return CELLS_FULL
    if frame.bits_end + size // 2 > len(work.bits):
        return BITS_FULL
    progress.effort += size
    kept = _find_extensions(work, free[:size], progress.threshold, frame, child)
    width = child.end - child.first
    _clear_tally(work.tally, free[:size], frame)
    if not deeper or width < 2:
        return DONE
    filled = _drop_infrequent(work, free[:size], child)
    words = (len(pointers) + 63) // 64
    by_bitsets = width * width // 2 * (words + INTERSECTION_COST)
    by_rows = kept * (ROW_COST + CELL_COST * kept // len(pointers) // 2)
    if by_bitsets < by_rows and (width + 1) * words <= size // 2:
        _make_bitsets(work, free[:filled], words, frame, child)
    else:
        _make_pointers(work, filled, frame, child)
    return DONE


@step
def _rows_with_items(rows: Cells, pointers: Cells) -> Any:
    """How many rows go on after the pointer. This also loads them into the processor's cache."""
    count = 0
    for pointer in pointers:
        count += rows[pointer] != 0
    return count


@step
def _copy_rows(rows: Cells, pointers: Cells, target: Cells, room: int) -> Any:
    """Copy from each pointer to its row's closing 0. Returns the cells used, or -1 once past `room`."""
    size = 0
    for pointer in pointers:
        if size > room:
            return -1
        for cell in rows[pointer:]:
            target[np.uint64(size)] = cell
            size += 1
            if cell == 0:
                break
    return size


@step
def _find_extensions(work: Workspace, rows: Cells, threshold: int, frame: Record, child: Record) -> int:
    """Push the frequent cells, in order, as the child's extensions. Returns the sum of their counts."""
    tally, frequent, kept = work.tally, work.frequent, 0
    lowest, highest = frame.next - frame.first + 1, frame.end - frame.first
    first_word, last_word = len(frequent), -1
    if highest - lowest < 2 * len(rows):  # looking at every count afterwards costs less than watching them
        for cell in rows:
            tally[cell] += 1
        first_word, last_word = lowest >> 6, highest >> 6
        for later in range(np.uint64(lowest), np.uint64(highest + 1)):
            frequent[later >> 6] |= np.uint64(tally[later] >= threshold) << np.uint64(later & 63)
    else:
        for cell in rows:
            tally[cell] += 1
            if tally[cell] == threshold and cell:
                frequent[cell >> 6] |= ONE << np.uint64(cell & 63)
                first_word, last_word = min(first_word, cell >> 6), max(last_word, cell >> 6)
    for word in range(first_word, last_word + 1):
        while frequent[word]:
            found = word * 64 + _lowest_set_bit(frequent[word])
            frequent[word] &= frequent[word] - ONE
            extension = work.extensions[child.end]
            extension.rank = work.extensions[frame.first + found - 1].rank
            extension.count, extension.start = tally[found], found
            kept += tally[found]
            child.end += 1
    return kept


@step
def _clear_tally(tally: Cells, rows: Cells, frame: Record) -> None:
    later = tally[frame.next - frame.first + 1 : frame.end - frame.first + 1]
    if len(later) < 8 * len(rows):
        for index in range(len(later)):
            later[index] = 0
        tally[0] = 0
    else:
        for cell in rows:
            tally[cell] = 0


@step
def _drop_infrequent(work: Workspace, rows: Cells, child: Record) -> Any:
    """Rewrite the rows in place with the child's cells. Returns their new size."""
    for index in range(child.first, child.end):
        work.renamed[work.extensions[index].start] = index - child.first + 1
    size = np.uint64(0)
    for cell in rows:
        new = work.renamed[cell]
        rows[size] = new
        size += np.uint64((new != 0) | (cell == 0))
    for index in range(child.first, child.end):
        work.renamed[work.extensions[index].start] = 0
    return np.int64(size)


@step
def _make_bitsets(work: Workspace, rows: Cells, words: int, frame: Record, child: Record) -> None:
    """One bitset for each extension, after a spare one that takes the closing zeros."""
    child.words, child.bits_end = words, frame.bits_end + (child.end - child.first + 1) * words
    bits = work.bits[frame.bits_end : child.bits_end]
    for word in range(len(bits)):
        bits[word] = 0
    row = 0
    for cell in rows:
        bits[np.uint64(cell * words + (row >> 6))] |= ONE << np.uint64(row & 63)
        row += cell == 0
    for index in range(child.first, child.end):
        work.extensions[index].start = frame.bits_end + (index - child.first + 1) * words


@step
def _make_pointers(work: Workspace, size: int, frame: Record, child: Record) -> None:
    """For each extension, point past it in each row where something follows it."""
    cells, cursors, top = work.cells, work.tally, frame.cells_end + size
    for index in range(child.first, child.end):
        work.extensions[index].start = cursors[index - child.first + 1] = top
        top += work.extensions[index].count
    cursors[0] = top  # a spare cell that takes the closing zeros
    for at in range(np.uint64(frame.cells_end + 1), np.uint64(frame.cells_end + size)):
        cell = cells[at - ONE]
        cells[cursors[cell]] = at
        cursors[cell] += (cell != 0) & (cells[at] != 0)
    for index in range(child.first, child.end):
        work.extensions[index].stop = cursors[index - child.first + 1]
        cursors[index - child.first + 1] = 0
    cursors[0] = 0
    child.words, child.cells_end, child.bits_end = 0, top, frame.bits_end
