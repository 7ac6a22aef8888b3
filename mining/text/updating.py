"""Carry the stored neighbours over to a catalogue in which a few products are new, renamed or gone.

Only those products are searched for. The others keep their neighbours, whose order may be slightly off, since
each new name changes how rare the words are. So all names should be compared anew from time to time.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mining.text.likeness import NEIGHBOURS, Codes, Likeness
from mining.text.neighbours import Scores, find_neighbours, with_neighbours

MOST_CHANGED = 0.1  # of the products; with more, all are compared anew


def with_updated_neighbours(
    likeness: Likeness, earlier: Likeness, earlier_codes: NDArray[np.intp], threads: int | None = None
) -> Likeness:
    """`earlier_codes` has, for each product of `likeness`, its code in `earlier`, or -1 if it is new."""
    is_kept = earlier_codes >= 0
    is_kept[is_kept] = _text_hashes(likeness)[is_kept] == _text_hashes(earlier)[earlier_codes[is_kept]]
    kept, changed = np.flatnonzero(is_kept), np.flatnonzero(~is_kept)
    few_changed = len(kept) >= (1 - MOST_CHANGED) * max(len(likeness), len(earlier))
    if not few_changed or earlier.neighbour_codes is None or earlier.neighbour_scores is None:
        return with_neighbours(likeness, threads)

    new_code = np.full(len(earlier) + 1, -1, np.int32)  # the last place answers for the padding, -1
    new_code[earlier_codes[kept]] = kept
    codes = np.empty((len(likeness), NEIGHBOURS), np.int32)
    scores = np.empty(codes.shape, np.float16)
    codes[kept] = new_code[earlier.neighbour_codes[earlier_codes[kept]]]
    scores[kept] = earlier.neighbour_scores[earlier_codes[kept]]
    codes[changed], scores[changed] = find_neighbours(likeness, changed, threads)
    scores[codes < 0] = 0

    # Likeness goes both ways, so each changed product is offered to those that are near it.
    for product in changed.tolist():
        are_kept = (codes[product] >= 0) & is_kept[codes[product]]
        _offer(product, codes[product, are_kept], scores[product, are_kept], codes, scores)
    return replace(likeness, neighbour_codes=codes, neighbour_scores=scores)


def _offer(product: int, others: Codes, likenesses: Scores, codes: Codes, scores: Scores) -> None:
    """Make the product a neighbour of each of the others, unless all that it has are nearer."""
    all_codes = np.column_stack([codes[others], np.full(len(others), product)])
    all_scores = np.column_stack([scores[others], likenesses])
    nearest = (-all_scores).argsort(axis=1, kind="stable")[:, :NEIGHBOURS]
    codes[others] = np.take_along_axis(all_codes, nearest, axis=1)
    scores[others] = np.take_along_axis(all_scores, nearest, axis=1)


def _text_hashes(likeness: Likeness) -> NDArray[np.int64]:
    """By product: a number that changes with its words, their order, and which of them are in its name."""
    words = likeness.words
    word_hashes = np.fromiter(map(hash, likeness.vocabulary), np.int64)
    roles = 2 * likeness.word_places.astype(np.int64) + (words.values == 1)
    hashes = np.zeros(len(likeness), np.int64)
    np.add.at(hashes, words.rows(), word_hashes[words.columns] * (2 * roles + 1))
    return hashes
